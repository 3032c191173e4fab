# SPDX-License-Identifier: Apache-2.0
"""The ``agent-audit`` extension: ``/agent_findings``."""

from neutron import policy
from neutron_lib.plugins import directory

from midonet_ext.extensions import _routes


class _FindingsController(_routes.Controller):
    name = 'agent_findings'

    def index(self, request: _routes.Request, **_: object) -> _routes.Reply:
        policy.enforce(request.context, 'get_agent_finding', {})
        filters = {
            key: request.GET.getall(key) for key in ('agent_id', 'kind')
        }
        plugin = directory.get_plugin()
        return {self.name: plugin.get_agent_findings(request.context, filters)}


class Agent_audit(_routes.Descriptor):
    """Show where the memberships and the MidoNet cluster disagree."""

    alias = 'agent-audit'
    title = 'MidoNet agent audit'
    routes = [_FindingsController]
