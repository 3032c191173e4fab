# SPDX-License-Identifier: Apache-2.0
"""The ``lbaas_agent_scheduler`` extension: pools and their agents."""

from neutron import policy
from neutron_lib.plugins import directory

from midonet_ext.extensions import _loadbalancer as definition
from midonet_ext.extensions import _routes


class _PoolsOnAgentController(_routes.Controller):
    name = 'loadbalancer-pools'
    parent = 'agent'

    def index(
        self, request: _routes.Request, agent_id: str, **_: object
    ) -> _routes.Reply:
        policy.enforce(request.context, f'get_{self.name}', {})
        plugin = directory.get_plugin(definition.PLUGIN_TYPE)
        return {'pools': plugin.get_pools_on_agent(request.context, agent_id)}


class _AgentOfPoolController(_routes.Controller):
    name = 'loadbalancer-agent'
    parent = 'pool'
    prefix = definition.API_PREFIX

    def index(
        self, request: _routes.Request, pool_id: str, **_: object
    ) -> _routes.Reply:
        policy.enforce(request.context, f'get_{self.name}', {})
        plugin = directory.get_plugin(definition.PLUGIN_TYPE)
        agent_id = plugin.get_pool_agent_id(request.context, pool_id)
        return {'agent': _routes.find_agent(request, agent_id)}


class Lbaas_agent_scheduler(_routes.Descriptor):
    """Show which agent hosts which pool."""

    alias = 'lbaas_agent_scheduler'
    title = 'Loadbalancer Agent Scheduler'
    routes = [_PoolsOnAgentController, _AgentOfPoolController]
