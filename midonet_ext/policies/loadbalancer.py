# SPDX-License-Identifier: Apache-2.0
"""Policy rules for load balancers."""

from neutron_lib.policy import rules
from oslo_policy import policy

from midonet_ext.policies import base

_READER = rules.ADMIN_OR_PROJECT_READER
_MEMBER = rules.ADMIN_OR_PROJECT_MEMBER


def _of_resource(name: str) -> list[policy.DocumentedRuleDefault]:
    """Return the rules to create, get, update and delete a resource."""
    path, noun = f'/lb/{name}s', name.replace('_', ' ')
    item = path + '/{id}'
    return [
        base.rule(
            f'create_{name}', _MEMBER, f'Create a {noun}', f'POST {path}'
        ),
        base.rule(
            f'get_{name}',
            _READER,
            f'List and show {noun}s',
            f'GET {path}',
            f'GET {item}',
        ),
        base.rule(
            f'update_{name}', _MEMBER, f'Update a {noun}', f'PUT {item}'
        ),
        base.rule(
            f'delete_{name}', _MEMBER, f'Delete a {noun}', f'DELETE {item}'
        ),
    ]


RULES = [
    *_of_resource('pool'),
    base.rule(
        'create_pool:provider',
        '@',
        'Name a provider when creating a pool',
        'POST /lb/pools',
    ),
    *_of_resource('vip'),
    *_of_resource('member'),
    *_of_resource('health_monitor'),
    base.rule(
        'get_pool_stats',
        _READER,
        "Show a pool's statistics",
        'GET /lb/pools/{id}/stats',
    ),
    base.rule(
        'create_pool_health_monitor',
        _MEMBER,
        'Add a health monitor to a pool',
        'POST /lb/pools/{pool_id}/health_monitors',
    ),
    base.rule(
        'delete_pool_health_monitor',
        _MEMBER,
        'Take a health monitor off a pool',
        'DELETE /lb/pools/{pool_id}/health_monitors/{id}',
    ),
    base.rule(
        'get_loadbalancer-pools',
        rules.ADMIN,
        'List the pools that an agent hosts',
        'GET /agents/{agent_id}/loadbalancer-pools',
    ),
    base.rule(
        'get_loadbalancer-agent',
        rules.ADMIN,
        'Show the agent that hosts a pool',
        'GET /lb/pools/{pool_id}/loadbalancer-agent',
    ),
]
