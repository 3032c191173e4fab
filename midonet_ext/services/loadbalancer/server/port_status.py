# SPDX-License-Identifier: Apache-2.0
"""Make a pool's status follow the port of its VIP."""

from collections.abc import Collection, Mapping
import datetime
from typing import NamedTuple

from neutron_lib import constants
from neutron_lib.api.definitions import portbindings
from neutron_lib.db import standard_attr
from oslo_utils import timeutils
import sqlalchemy as sa

from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import loadbalancer as models
from midonet_ext.moves import ports
from midonet_ext.scheduler import bindings
from midonet_ext.services.loadbalancer import kind

Port, PortBinding = ports.Port, ports.PortBinding

# A port that has just changed gets this long to come up.
_WIRING_TIME = datetime.timedelta(seconds=60)


class _PortState(NamedTuple):
    pool_id: str
    admin_state_up: bool
    status: str
    host: str
    vif_type: str
    updated_at: datetime.datetime | None


def states(
    connection: sa.Connection, pool_ids: Collection[str]
) -> dict[str, bindings.State]:
    """Do as ``bindings.states`` does, and account for the VIPs' ports."""
    return with_ports(connection, bindings.states(connection, pool_ids))


def with_ports(
    connection: sa.Connection, by_pool: Mapping[str, bindings.State]
) -> dict[str, bindings.State]:
    """Show an applied pool as pending or failed while its port is not up."""
    result = dict(by_pool)
    applied = [
        pool_id
        for pool_id, state in by_pool.items()
        if state.driver == kind.PLUGGING_DRIVER
        and state.reported >= state.revision
        and not state.error
    ]
    stamps = standard_attr.StandardAttribute
    query = (
        sa.select(models.Vip.pool_id, Port.admin_state_up, Port.status)
        .add_columns(PortBinding.host, PortBinding.vif_type, stamps.updated_at)
        .join(Port, Port.id == models.Vip.port_id)
        .join(PortBinding, PortBinding.port_id == Port.id)
        .join(stamps, stamps.id == Port.standard_attr_id)
        .where(models.Vip.admin_state_up)
        # No agent has asked for any other port yet.
        .where(Port.admin_state_up | (PortBinding.host != ''))
    )
    for batch in db_engine.batches(applied):
        rows = connection.execute(query.where(models.Vip.pool_id.in_(batch)))
        for port in map(_PortState._make, rows):
            result[port.pool_id] = _follow(by_pool[port.pool_id], port)
    return result


def _follow(state: bindings.State, port: _PortState) -> bindings.State:
    if not port.admin_state_up:
        problem = 'is disabled'
    elif port.vif_type == portbindings.VIF_TYPE_BINDING_FAILED:
        problem = 'cannot be bound'
    elif port.host.lower() != (state.host or '').lower():
        problem = f'is bound to {port.host or "no host"}'
    elif port.status == constants.PORT_STATUS_ACTIVE:
        return state
    elif timeutils.utcnow() - _WIRING_TIME < (
        port.updated_at or datetime.datetime.min
    ):
        return state._replace(reported=state.revision - 1)
    else:
        problem = 'is down'
    return state._replace(error=f"the VIP's port {problem}")
