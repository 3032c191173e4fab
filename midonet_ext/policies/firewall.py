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
    base.rule(
        'get_firewall_group_counters',
        rules.ADMIN_OR_PROJECT_READER,
        "Read the packets and bytes that a group's rules have counted",
        'GET /fwaas/firewall_groups/{firewall_group_id}/counters',
    ),
    base.rule(
        'get_firewall_group_log',
        rules.ADMIN_OR_PROJECT_READER,
        "Read a group's log of denied connections",
        'GET /fwaas/firewall_groups/{firewall_group_id}/log',
    ),
    base.rule(
        'update_firewall_group_log',
        rules.ADMIN_OR_PROJECT_MEMBER,
        "Switch a group's log on or off, and set its rate limit",
        'PUT /fwaas/firewall_groups/{firewall_group_id}/log',
    ),
    base.rule(
        'get_firewall_policy_check',
        f'{rules.ADMIN_OR_PROJECT_READER} or '
        'field:firewall_policies:shared=True',
        'Find the rules of a policy that can never match',
        'GET /fwaas/firewall_policies/{firewall_policy_id}/check',
    ),
    base.rule(
        'get_firewall_trace',
        rules.ADMIN_OR_PROJECT_READER,
        "Trace a connection through the project's routers and groups",
        'GET /fwaas/firewall_trace',
    ),
]
