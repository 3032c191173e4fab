# SPDX-License-Identifier: Apache-2.0
"""The ``agent-drain-list`` extension: ``/agent_drains``."""

from neutron import policy
from neutron_lib.plugins import directory

from midonet_ext.extensions import _routes


class _DrainsController(_routes.Controller):
    name = 'agent_drains'

    def index(self, request: _routes.Request, **_: object) -> _routes.Reply:
        policy.enforce(request.context, 'get_agent_drain', {})
        plugin = directory.get_plugin('agent_drain')
        agent_ids = request.GET.getall('agent_id')
        return {self.name: plugin.get_drains(request.context, agent_ids)}


class Agent_drain_list(_routes.Descriptor):
    """List the agents that are being drained, or have been."""

    alias = 'agent-drain-list'
    title = 'List of agent drains'
    routes = [_DrainsController]
