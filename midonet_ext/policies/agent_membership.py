# SPDX-License-Identifier: Apache-2.0
from neutron_lib.policy import rules
from oslo_policy import policy

_COLLECTION = '/agent_memberships'
_RESOURCE = '/agent_memberships/{id}'

RULES = [
    policy.DocumentedRuleDefault(
        name='create_agent_membership',
        check_str=rules.ADMIN,
        scope_types=['project'],
        description='Admit a MidoNet agent to the overlay',
        operations=[{'method': 'POST', 'path': _COLLECTION}],
    ),
    policy.DocumentedRuleDefault(
        name='get_agent_membership',
        check_str=rules.ADMIN,
        scope_types=['project'],
        description='List and show agent memberships',
        operations=[
            {'method': 'GET', 'path': _COLLECTION},
            {'method': 'GET', 'path': _RESOURCE},
        ],
    ),
    policy.DocumentedRuleDefault(
        name='delete_agent_membership',
        check_str=rules.ADMIN,
        scope_types=['project'],
        description='Remove a MidoNet agent from the overlay',
        operations=[{'method': 'DELETE', 'path': _RESOURCE}],
    ),
]
