# SPDX-License-Identifier: Apache-2.0
"""The ``agent-drain`` extension: ``/agents/{agent_id}/drain``."""

from typing import Any

from neutron import policy
from neutron_lib.api import converters
from neutron_lib.plugins import directory

from midonet_ext.extensions import _routes

_MAX_PARALLEL_LIMIT = 100


class _DrainController(_routes.Controller):
    name = 'drain'
    parent = 'agent'
    statuses = {'end': 204}
    collection_methods = {'end': 'DELETE'}

    def index(
        self, request: _routes.Request, agent_id: str, **unused: object
    ) -> _routes.Reply:
        agent = _authorize(request, 'get', agent_id)
        return {'drain': _plugin().get_drain(request.context, agent)}

    def create(
        self, request: _routes.Request, agent_id: str, body: object = None
    ) -> _routes.Reply:
        agent = _authorize(request, 'create', agent_id)
        body = {'drain': {}} if body in (None, {}) else body
        options = _routes.unwrap(body, 'drain', 'dry_run', 'max_parallel')
        max_parallel = _routes.whole_number(
            options, 'max_parallel', _MAX_PARALLEL_LIMIT
        )
        is_dry_run = converters.convert_to_boolean(
            options.get('dry_run', False)
        )
        run = _plugin().plan_drain if is_dry_run else _plugin().start_drain
        return {'drain': run(request.context, agent, max_parallel)}

    def end(
        self, request: _routes.Request, agent_id: str, **unused: object
    ) -> None:
        agent = _authorize(request, 'delete', agent_id)
        _plugin().end_drain(request.context, agent)


def _plugin() -> Any:
    return directory.get_plugin('agent_drain')


def _authorize(
    request: _routes.Request, verb: str, agent_id: str
) -> _routes.Reply:
    """Enforce the policy, and return the agent."""
    policy.enforce(request.context, f'{verb}_agent_drain', {})
    return _routes.find_agent(request, agent_id)


class Agent_drain(_routes.Descriptor):
    """Move all networks, routers or pools off an agent."""

    alias = 'agent-drain'
    title = 'Agent drain'
    routes = [_DrainController]
