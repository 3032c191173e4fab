# SPDX-License-Identifier: Apache-2.0
"""The load balancers' tables."""

from neutron_lib.db import model_base
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext.db.models import base
from midonet_ext.db.models import scheduler as scheduler_models

_WORD = sa.String(32)
_ADDRESS = sa.String(64)


def _pool(ondelete: str | None = 'CASCADE') -> sa.ForeignKey:
    return sa.ForeignKey('midonet_lb_pools.id', ondelete=ondelete)


class Resource(model_base.HasProject):
    """The columns that pools, VIPs, members and monitors all have."""

    id: orm.Mapped[str] = orm.mapped_column(base.UUID, primary_key=True)
    admin_state_up: orm.Mapped[bool]


class Part:
    """The columns of a VIP, a member or a monitor link, as part of a pool.

    They hold the pool's revisions at which the part was created and last
    changed. Comparing those with the revision that the agent has reported
    gives the part's status.
    """

    created: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)
    changed: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)


class Pool(model_base.BASEV2, Resource):
    """A load balancer: the unit that is scheduled to an agent's device."""

    __tablename__ = 'midonet_lb_pools'

    id: orm.Mapped[str] = orm.mapped_column(
        base.UUID,
        sa.ForeignKey(scheduler_models.Binding.resource_id),
        primary_key=True,
    )
    name: orm.Mapped[str] = orm.mapped_column(base.TEXT)
    description: orm.Mapped[str] = orm.mapped_column(base.TEXT)
    subnet_id: orm.Mapped[str] = orm.mapped_column(
        base.UUID, sa.ForeignKey('subnets.id')
    )
    protocol: orm.Mapped[str] = orm.mapped_column(_WORD)
    lb_method: orm.Mapped[str] = orm.mapped_column(_WORD)

    vip: orm.Mapped['Vip | None'] = orm.relationship(
        lambda: Vip, viewonly=True, uselist=False
    )
    members: orm.Mapped[list['PoolMember']] = orm.relationship(
        lambda: PoolMember, viewonly=True, order_by=lambda: PoolMember.id
    )
    links: orm.Mapped[list['MonitorLink']] = orm.relationship(
        lambda: MonitorLink,
        viewonly=True,
        order_by=lambda: MonitorLink.monitor_id,
    )


class Vip(model_base.BASEV2, Resource, Part):
    """The virtual IP address and port at which clients reach a pool."""

    __tablename__ = 'midonet_lb_vips'

    name: orm.Mapped[str] = orm.mapped_column(base.TEXT)
    description: orm.Mapped[str] = orm.mapped_column(base.TEXT)
    pool_id: orm.Mapped[str] = orm.mapped_column(
        base.UUID, _pool(None), unique=True
    )
    subnet_id: orm.Mapped[str] = orm.mapped_column(
        base.UUID, sa.ForeignKey('subnets.id')
    )
    port_id: orm.Mapped[str] = orm.mapped_column(
        base.UUID, sa.ForeignKey('ports.id')
    )
    address: orm.Mapped[str] = orm.mapped_column(_ADDRESS)
    protocol: orm.Mapped[str] = orm.mapped_column(_WORD)
    protocol_port: orm.Mapped[int]
    connection_limit: orm.Mapped[int]
    persistence: orm.Mapped[str | None] = orm.mapped_column(_WORD)
    cookie_name: orm.Mapped[str | None] = orm.mapped_column(sa.String(1024))


class PoolMember(model_base.BASEV2, Resource, Part):
    """A server to which a pool sends connections."""

    __tablename__ = 'midonet_lb_members'
    __table_args__ = (
        sa.UniqueConstraint(
            'pool_id',
            'address',
            'protocol_port',
            name='uniq_midonet_lb_members0pool0address0port',
        ),
        model_base.BASEV2.__table_args__,
    )

    pool_id: orm.Mapped[str] = orm.mapped_column(base.UUID, _pool())
    address: orm.Mapped[str] = orm.mapped_column(_ADDRESS)
    protocol_port: orm.Mapped[int]
    weight: orm.Mapped[int]
    healthy: orm.Mapped[bool] = orm.mapped_column(default=True)


class Monitor(model_base.BASEV2, Resource):
    """A health check, which any number of pools can use."""

    __tablename__ = 'midonet_lb_monitors'

    type: orm.Mapped[str] = orm.mapped_column(_WORD)
    delay: orm.Mapped[int]
    timeout: orm.Mapped[int]
    max_retries: orm.Mapped[int]
    http_method: orm.Mapped[str] = orm.mapped_column(sa.String(16))
    url_path: orm.Mapped[str] = orm.mapped_column(base.TEXT)
    expected_codes: orm.Mapped[str] = orm.mapped_column(sa.String(64))

    links: orm.Mapped[list['MonitorLink']] = orm.relationship(
        lambda: MonitorLink,
        viewonly=True,
        order_by=lambda: MonitorLink.pool_id,
    )


class MonitorLink(model_base.BASEV2, Part):
    """The use of one health monitor by one pool."""

    __tablename__ = 'midonet_lb_pool_monitors'

    pool_id: orm.Mapped[str] = orm.mapped_column(
        base.UUID, _pool(), primary_key=True
    )
    monitor_id: orm.Mapped[str] = orm.mapped_column(
        base.UUID, sa.ForeignKey(Monitor.id), primary_key=True
    )

    monitor: orm.Mapped[Monitor] = orm.relationship(Monitor, viewonly=True)


class Stats(model_base.BASEV2):
    """A pool's traffic counters, summed over restarts and moves."""

    __tablename__ = 'midonet_lb_pool_stats'

    pool_id: orm.Mapped[str] = orm.mapped_column(
        base.UUID, _pool(), primary_key=True
    )
    bytes_in: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)
    bytes_out: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)
    total_connections: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)
    active_connections: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)
    # The device's id and its last totals, as a JSON list. A device's counters
    # start again after a crash or a move.
    last_reading: orm.Mapped[str] = orm.mapped_column(base.TEXT)
