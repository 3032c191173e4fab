# SPDX-License-Identifier: Apache-2.0
"""Service agents' devices, as the API shows them."""

from typing import TypedDict

from neutron_lib import constants
import sqlalchemy as sa

from midonet_ext import exceptions
from midonet_ext.db.models import scheduler as scheduler_models
from midonet_ext.scheduler import liveness

Agent = liveness.Agent
Device = scheduler_models.ServiceDevice


class DeviceView(TypedDict):
    """A device in a reply of ``/agents/{id}/devices``."""

    id: str
    name: str
    driver: str
    admin_state_up: bool
    capacity: int
    used: int
    load: int
    status: str
    status_description: str | None


def of_agent(connection: sa.Connection, agent_id: str) -> list[DeviceView]:
    rows = connection.execute(
        sa.select(Device, liveness.is_silent().label('is_silent'))
        .join(Agent, Agent.id == Device.agent_id)
        .where(Agent.id == agent_id)
        .order_by(Device.name)
    )
    views = []
    for row in rows:
        status = constants.ERROR if row.error else constants.ACTIVE
        reason = row.error
        if row.is_silent:
            status, reason = constants.DOWN, 'the agent is dead'
        views.append(
            DeviceView(
                id=row.id,
                name=row.name,
                driver=row.driver,
                admin_state_up=row.admin_state_up,
                capacity=row.capacity,
                used=row.used,
                load=row.load,
                status=status,
                status_description=reason,
            )
        )
    return views


def get(
    connection: sa.Connection, agent_id: str, id_or_name: str
) -> DeviceView:
    for device in of_agent(connection, agent_id):
        if id_or_name.lower() in (device['id'], device['name']):
            return device
    raise exceptions.DeviceNotFound(id=id_or_name, agent_id=agent_id)


def set_enabled(
    connection: sa.Connection, agent_id: str, id_or_name: str, enabled: bool
) -> DeviceView:
    device = get(connection, agent_id, id_or_name)
    update = sa.update(Device).filter_by(id=device['id'])
    connection.execute(update.values(admin_state_up=enabled))
    return {**device, 'admin_state_up': enabled}
