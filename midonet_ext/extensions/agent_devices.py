# SPDX-License-Identifier: Apache-2.0
from typing import Any

from neutron import policy
from neutron_lib.api import converters
from neutron_lib.db import api as db_api

from midonet_ext.extensions import _routes
from midonet_ext.scheduler import devices


class _Devices(_routes.Controller):
    name = 'devices'
    parent = 'agent'

    @db_api.retry_db_errors
    def index(self, request: Any, agent_id: str, **_: Any) -> Any:
        agent_id = _authorize(request, 'get_agent_device', agent_id)
        with db_api.CONTEXT_READER.using(request.context) as session:
            return {
                'devices': devices.of_agent(session.connection(), agent_id)
            }

    @db_api.retry_db_errors
    def show(self, request: Any, agent_id: str, id: str, **_: Any) -> Any:
        agent_id = _authorize(request, 'get_agent_device', agent_id)
        with db_api.CONTEXT_READER.using(request.context) as session:
            return {'device': devices.get(session.connection(), agent_id, id)}

    @db_api.retry_db_errors
    def update(
        self, request: Any, agent_id: str, id: str, body: Any = None
    ) -> Any:
        agent_id = _authorize(request, 'update_agent_device', agent_id)
        changes = _routes.unwrap(body, 'device', 'admin_state_up')
        enabled = converters.convert_to_boolean(changes.get('admin_state_up'))
        with db_api.CONTEXT_WRITER.using(request.context) as session:
            connection = session.connection()
            device = devices.set_enabled(connection, agent_id, id, enabled)
        return {'device': device}


def _authorize(request: Any, action: str, agent_id: str) -> str:
    policy.enforce(request.context, action, {})
    return str(_routes.find_agent(request, agent_id)['id'])


# Neutron derives this name from the file's.
class Agent_devices(_routes.Descriptor):
    """Show service agents' devices, and disable them."""

    alias = 'agent-devices'
    title = 'Service agent devices'
    routes = [_Devices]
