# SPDX-License-Identifier: Apache-2.0
from typing import Any

from neutron import policy
from neutron_lib.api import converters
from neutron_lib.plugins import directory

from midonet_ext import exceptions
from midonet_ext._i18n import _
from midonet_ext.extensions import _routes

_MOST_PARALLEL = 100


class _Drain(_routes.Controller):
    name = 'drain'
    parent = 'agent'
    statuses = {'end': 204}
    collection_methods = {'end': 'DELETE'}

    def index(self, request: Any, agent_id: str, **unused: Any) -> Any:
        agent = _authorize(request, 'get', agent_id)
        return {'drain': _plugin().get_drain(request.context, agent)}

    def create(self, request: Any, agent_id: str, body: Any = None) -> Any:
        agent = _authorize(request, 'create', agent_id)
        body = {'drain': {}} if body in (None, {}) else body
        options = _routes.unwrap(body, 'drain', 'dry_run', 'max_parallel')
        most = options.get('max_parallel')
        if isinstance(most, str) and most.isdecimal() and len(most) < 9:
            most = int(most)
        if most is not None and not (
            type(most) is int and 1 <= most <= _MOST_PARALLEL
        ):
            raise exceptions.InvalidRequest(
                reason=_('max_parallel takes a whole number from 1 to %d.')
                % _MOST_PARALLEL
            )
        is_dry = converters.convert_to_boolean(options.get('dry_run', False))
        run = _plugin().plan_drain if is_dry else _plugin().start_drain
        return {'drain': run(request.context, agent, most)}

    def end(self, request: Any, agent_id: str, **unused: Any) -> None:
        agent = _authorize(request, 'delete', agent_id)
        _plugin().end_drain(request.context, agent)


def _plugin() -> Any:
    return directory.get_plugin('agent_drain')


def _authorize(request: Any, verb: str, agent_id: str) -> dict[str, Any]:
    policy.enforce(request.context, f'{verb}_agent_drain', {})
    return _routes.find_agent(request, agent_id)


# Neutron derives this name from the file's.
class Agent_drain(_routes.Descriptor):
    """Move all networks, routers or pools off an agent."""

    alias = 'agent-drain'
    title = 'Agent drain'
    routes = [_Drain]
