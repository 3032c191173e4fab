# SPDX-License-Identifier: Apache-2.0
"""Policy rules for service agents' devices, and for draining agents."""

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
    ),
    base.rule(
        'delete_agent_drain',
        rules.ADMIN,
        'Let a drained agent take work again',
        'DELETE /agents/{agent_id}/drain',
    ),
]
