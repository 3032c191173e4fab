# SPDX-License-Identifier: Apache-2.0
"""Service agents' devices, as the API shows them."""

from typing import Any

from neutron_lib import constants
import sqlalchemy as sa

from midonet_ext import exceptions
from midonet_ext.db.models import scheduler as scheduler_models
from midonet_ext.scheduler import liveness

Agent = liveness.Agent
Device = scheduler_models.ServiceDevice

_FIELDS = (
    'id',
    'name',
    'driver',
    'admin_state_up',
    'capacity',
    'used',
    'load',
)


def of_agent(connection: sa.Connection, agent_id: str) -> list[dict[str, Any]]:
    rows = connection.execute(
        sa.select(Device, liveness.is_silent().label('is_silent'))
        .join(Agent, Agent.id == Device.agent_id)
        .where(Agent.id == agent_id)
        .order_by(Device.name)
    )
    return list(map(_view, rows))


def get(
    connection: sa.Connection, agent_id: str, id_or_name: str
) -> dict[str, Any]:
    for device in of_agent(connection, agent_id):
        if id_or_name.lower() in (device['id'], device['name']):
            return device
    raise exceptions.DeviceNotFound(id=id_or_name, agent_id=agent_id)


def set_enabled(
    connection: sa.Connection, agent_id: str, id_or_name: str, enabled: bool
) -> dict[str, Any]:
    device = get(connection, agent_id, id_or_name)
    update = sa.update(Device).filter_by(id=device['id'])
    connection.execute(update.values(admin_state_up=enabled))
    return {**device, 'admin_state_up': enabled}


def _view(row: Any) -> dict[str, Any]:
    status = constants.ERROR if row.error else constants.ACTIVE
    reason = row.error
    if row.is_silent:
        status, reason = constants.DOWN, 'the agent is dead'
    shown = {field: getattr(row, field) for field in _FIELDS}
    return {**shown, 'status': status, 'status_description': reason}
