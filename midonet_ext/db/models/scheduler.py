# SPDX-License-Identifier: Apache-2.0
"""The tables that say where resources run."""

from neutron_lib.db import model_base
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext.db.models import base

_NAME = sa.String(64)


class ServiceDevice(model_base.BASEV2):
    """A place where a service agent runs resources, such as one BIG-IP."""

    __tablename__ = 'midonet_service_devices'
    __table_args__ = (
        sa.UniqueConstraint(
            'agent_id', 'name', name='uniq_midonet_service_devices0agent0name'
        ),
        model_base.BASEV2.__table_args__,
    )

    id: orm.Mapped[str] = orm.mapped_column(base.UUID, primary_key=True)
    agent_id: orm.Mapped[str] = orm.mapped_column(
        base.UUID, sa.ForeignKey('agents.id', ondelete='CASCADE')
    )
    name: orm.Mapped[str] = orm.mapped_column(_NAME)
    admin_state_up: orm.Mapped[bool] = orm.mapped_column(default=True)
    # The number of its bindings. Only an update that finds room raises this.
    used: orm.Mapped[int] = orm.mapped_column(default=0)
    # The rest is the agent's report.
    driver: orm.Mapped[str] = orm.mapped_column(_NAME)
    capacity: orm.Mapped[int]
    load: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)
    error: orm.Mapped[str | None] = orm.mapped_column(base.TEXT)
    # The agent no longer manages it, but resources are still bound to it.
    retired: orm.Mapped[bool]


def _device() -> sa.ForeignKey:
    return sa.ForeignKey(ServiceDevice.id, ondelete='SET NULL')


class Binding(model_base.BASEV2):
    """Which device hosts a resource, and which revision the device runs.

    A resource has this row for all of its life, even while it has no device.
    """

    __tablename__ = 'midonet_service_bindings'

    resource_id: orm.Mapped[str] = orm.mapped_column(
        base.UUID, primary_key=True
    )
    # What the resource needs. ``zones`` is a JSON list, and empty for any.
    agent_type: orm.Mapped[str] = orm.mapped_column(base.TEXT)
    driver: orm.Mapped[str] = orm.mapped_column(_NAME)
    zones: orm.Mapped[str] = orm.mapped_column(sa.Text)
    device_id: orm.Mapped[str | None] = orm.mapped_column(base.UUID, _device())
    # After a move, this device keeps its copy until the new one is up.
    old_device_id: orm.Mapped[str | None] = orm.mapped_column(
        base.UUID, _device()
    )
    # Each change of the resource raises this.
    revision: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)
    # The revision at which the resource was bound to its present device.
    placed: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)
    # The last revision that an agent tried to apply, and how that failed.
    reported: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)
    error: orm.Mapped[str | None] = orm.mapped_column(base.TEXT)


class Counter(model_base.BASEV2):
    """How often an event has happened to one kind of resource."""

    __tablename__ = 'midonet_counters'

    name: orm.Mapped[str] = orm.mapped_column(_NAME, primary_key=True)
    resource: orm.Mapped[str] = orm.mapped_column(_NAME, primary_key=True)
    value: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)
