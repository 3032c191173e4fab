# SPDX-License-Identifier: Apache-2.0
from typing import Any

from neutron import policy
from neutron_lib.plugins import directory

from midonet_ext.extensions import _loadbalancer
from midonet_ext.extensions import _routes
from midonet_ext.services.loadbalancer import kind


class _PoolsOnAgent(_routes.Controller):
    name = 'loadbalancer-pools'
    parent = 'agent'

    def index(self, request: Any, agent_id: str, **_: Any) -> Any:
        policy.enforce(request.context, f'get_{self.name}', {})
        plugin: Any = directory.get_plugin(kind.PLUGIN_TYPE)
        return {'pools': plugin.get_pools_on_agent(request.context, agent_id)}


class _AgentOfPool(_routes.Controller):
    name = 'loadbalancer-agent'
    parent = 'pool'
    prefix = _loadbalancer.API_PREFIX

    def index(self, request: Any, pool_id: str, **_: Any) -> Any:
        policy.enforce(request.context, f'get_{self.name}', {})
        plugin: Any = directory.get_plugin(kind.PLUGIN_TYPE)
        agent_id = plugin.get_pool_agent_id(request.context, pool_id)
        return {'agent': _routes.find_agent(request, agent_id)}


# Neutron derives this name from the file's.
class Lbaas_agent_scheduler(_routes.Descriptor):
    """Show which agent hosts which pool."""

    alias = 'lbaas_agent_scheduler'
    title = 'Loadbalancer Agent Scheduler'
    routes = [_PoolsOnAgent, _AgentOfPool]
