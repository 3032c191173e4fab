# SPDX-License-Identifier: Apache-2.0
"""Bind a port to another host, and tell whether it is up there."""

import datetime

from neutron.db import models_v2
from neutron.db import provisioning_blocks
from neutron.plugins.ml2 import models as ml2_models
from neutron_lib import constants
from neutron_lib import context as n_context
from neutron_lib.api.definitions import portbindings
from neutron_lib.callbacks import resources
from neutron_lib.db import api as db_api
from neutron_lib.db import standard_attr
from neutron_lib.plugins import directory
from oslo_utils import timeutils
import sqlalchemy as sa

from midonet_ext.common import errors

Context = n_context.Context
Port = models_v2.Port
PortBinding = ml2_models.PortBinding
Level = ml2_models.PortBindingLevel

NOT_BOUND = portbindings.VIF_TYPE_UNBOUND, portbindings.VIF_TYPE_BINDING_FAILED
# The time that an agent gets to finish its work after a port has come up.
_SETTLING_TIME = datetime.timedelta(seconds=5)


class BindingFailed(errors.ExpectedError):
    """ML2 cannot bind a port on a move's target, so the move must go back."""


def rebind(context: Context, which: sa.ColumnElement[bool], host: str) -> None:
    """Bind the ports that match to a host, unless they are bound there."""
    query = sa.select(Port.id).join(
        PortBinding, PortBinding.port_id == Port.id
    )
    is_due = (PortBinding.host != host) | PortBinding.vif_type.in_(NOT_BOUND)
    with db_api.CONTEXT_WRITER.using(context) as session:
        port_ids = session.scalars(query.where(which, is_due)).all()
    for port_id in port_ids:
        if release(context, port_id, host):
            bind_released(context, port_id)
        else:
            changes = {'port': {portbindings.HOST_ID: host}}
            directory.get_plugin().update_port(context, port_id, changes)


@db_api.retry_if_session_inactive()
def release(context: Context, port_id: str, host: str) -> bool:
    """Give a port a new host without telling the agents that it is unbound.

    ``update_port`` tells them. An Open vSwitch agent that looks just then puts
    the port on the dead VLAN, and cuts off the copy that serves. Call
    ``bind_released`` after the commit. Return False, and change nothing, for a
    port that is disabled, on this host already, or bound by another driver.
    """
    with db_api.CONTEXT_WRITER.using(context) as session:
        connection = session.connection()
        levels = (
            sa.select(Level.driver)
            .join(Port, Port.id == Level.port_id)
            .where(Port.id == port_id, Port.admin_state_up, Level.host != host)
        )
        if connection.scalars(levels).all() != ['openvswitch']:
            return False
        connection.execute(
            sa.update(PortBinding)
            .filter_by(port_id=port_id)
            .values(host=host, vif_type=NOT_BOUND[0], vif_details='')
        )
        connection.execute(sa.delete(Level).filter_by(port_id=port_id))
        down = {'status': constants.PORT_STATUS_DOWN}
        connection.execute(sa.update(Port).filter_by(id=port_id).values(down))
        # Only the new host's L2 agent may make the port active again.
        provisioning_blocks.add_provisioning_component(
            context,
            port_id,
            resources.PORT,
            provisioning_blocks.L2_AGENT_ENTITY,
        )
    return True


def bind_released(context: Context, port_id: str) -> None:
    """Have ML2 bind the port, and tell the agents of the result."""
    directory.get_plugin().get_bound_port_context(context, port_id)


def are_up(
    context: Context,
    which: sa.ColumnElement[bool],
    host: str,
    settled: bool = False,
) -> bool | None:
    """Return whether the enabled ports that match are all active on a host.

    Return None if there is no such port, and raise BindingFailed. With
    ``settled``, they must have been active for a few seconds, which stands in
    for the word of an agent that cannot be asked.
    """
    stamps = standard_attr.StandardAttribute
    with db_api.CONTEXT_READER.using(context) as session:
        rows = session.execute(
            sa.select(Port.id, Port.status, stamps.updated_at)
            .add_columns(PortBinding.host, PortBinding.vif_type)
            .join(PortBinding, PortBinding.port_id == Port.id)
            .join(stamps, stamps.id == Port.standard_attr_id)
            .where(which, Port.admin_state_up)
        ).all()
    latest = timeutils.utcnow() - _SETTLING_TIME * settled
    is_up = []
    for row in rows:
        is_here = row.host.lower() == host.lower()
        if is_here and row.vif_type == portbindings.VIF_TYPE_BINDING_FAILED:
            raise BindingFailed(f'its port {row.id} cannot be bound')
        is_settled = not settled or (row.updated_at or latest) <= latest
        is_up.append(
            is_here
            and is_settled
            and row.status == constants.PORT_STATUS_ACTIVE
        )
    return all(is_up) if rows else None
