# SPDX-License-Identifier: Apache-2.0
"""Policy rules for what we add to neutron-fwaas's API."""

from neutron_lib.policy import rules

from midonet_ext.policies import base

RULES = [
    base.rule(
        'get_firewall_group:status_description',
        rules.ADMIN,
        "See the reason for a group's status, which names hosts",
        'GET /fwaas/firewall_groups',
        'GET /fwaas/firewall_groups/{id}',
    ),
]
