# SPDX-License-Identifier: Apache-2.0
"""The ``agent-devices`` extension: ``/agents/{agent_id}/devices``."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from neutron import policy
from neutron_lib import context as n_context
from neutron_lib.api import converters
from neutron_lib.plugins import directory

from midonet_ext.extensions import _routes


@runtime_checkable
class _DeviceService(Protocol):
    """What this route needs of a plugin's ``service``."""

    def get_devices(
        self, context: n_context.Context, agent_id: str
    ) -> Sequence[_routes.Reply]: ...

    def get_device(
        self, context: n_context.Context, agent_id: str, id_or_name: str
    ) -> _routes.Reply: ...

    def set_device_enabled(
        self,
        context: n_context.Context,
        agent_id: str,
        id_or_name: str,
        enabled: bool,
    ) -> _routes.Reply: ...


class _DevicesController(_routes.Controller):
    name = 'devices'
    parent = 'agent'

    def index(
        self, request: _routes.Request, agent_id: str, **_: object
    ) -> _routes.Reply:
        agent_id = _authorize(request, 'get_agent_device', agent_id)
        return {'devices': _service().get_devices(request.context, agent_id)}

    def show(
        self, request: _routes.Request, agent_id: str, id: str, **_: object
    ) -> _routes.Reply:
        agent_id = _authorize(request, 'get_agent_device', agent_id)
        return {'device': _service().get_device(request.context, agent_id, id)}

    def update(
        self,
        request: _routes.Request,
        agent_id: str,
        id: str,
        body: object = None,
    ) -> _routes.Reply:
        agent_id = _authorize(request, 'update_agent_device', agent_id)
        changes = _routes.unwrap(body, 'device', 'admin_state_up')
        enabled = converters.convert_to_boolean(changes.get('admin_state_up'))
        device = _service().set_device_enabled(
            request.context, agent_id, id, enabled
        )
        return {'device': device}


def _service() -> _DeviceService:
    """Return any plugin's service, as all keep their devices in one table."""
    for plugin in directory.get_unique_plugins():
        service = getattr(plugin, 'service', None)
        if isinstance(service, _DeviceService):
            return service
    _routes.no_such_route()


def _authorize(request: _routes.Request, action: str, agent_id: str) -> str:
    """Enforce the policy, and return the agent's id as it is stored."""
    policy.enforce(request.context, action, {})
    return str(_routes.find_agent(request, agent_id)['id'])


class Agent_devices(_routes.Descriptor):
    """Show service agents' devices, and disable them."""

    alias = 'agent-devices'
    title = 'Service agent devices'
    routes = [_DevicesController]
