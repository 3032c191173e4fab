# SPDX-License-Identifier: Apache-2.0
from neutron_lib.policy import rules
from oslo_policy import policy

RULES = [
    policy.DocumentedRuleDefault(
        name='get_firewall_group:status_description',
        check_str=rules.ADMIN,
        scope_types=['project'],
        description="See the reason for a group's status, which names hosts",
        operations=[
            {'method': 'GET', 'path': '/fwaas/firewall_groups'},
            {'method': 'GET', 'path': '/fwaas/firewall_groups/{id}'},
        ],
    ),
]
