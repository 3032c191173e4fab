# SPDX-License-Identifier: Apache-2.0
"""Policy rules for service agents' devices, drains and rebalances."""

from neutron_lib.policy import rules

from midonet_ext.policies import base

RULES = [
    base.rule(
        'get_agent_device',
        rules.ADMIN,
        "List and show a service agent's devices",
        'GET /agents/{agent_id}/devices',
        'GET /agents/{agent_id}/devices/{id}',
    ),
    base.rule(
        'update_agent_device',
        rules.ADMIN,
        'Disable or enable a device',
        'PUT /agents/{agent_id}/devices/{id}',
    ),
    base.rule(
        'create_agent_drain',
        rules.ADMIN,
        'Drain an agent, or plan to',
        'POST /agents/{agent_id}/drain',
    ),
    base.rule(
        'get_agent_drain',
        rules.ADMIN,
        "Show a drain's progress",
        'GET /agents/{agent_id}/drain',
        'GET /agent_drains',
    ),
    base.rule(
        'delete_agent_drain',
        rules.ADMIN,
        'Let a drained agent take work again',
        'DELETE /agents/{agent_id}/drain',
    ),
    base.rule(
        'create_agent_rebalance',
        rules.ADMIN,
        "Even out the agents' loads, or plan to",
        'POST /agent_rebalance',
    ),
    base.rule(
        'get_agent_rebalance',
        rules.ADMIN,
        "Show a rebalance's progress",
        'GET /agent_rebalance',
    ),
    base.rule(
        'delete_agent_rebalance',
        rules.ADMIN,
        'Cancel a rebalance',
        'DELETE /agent_rebalance',
    ),
]
