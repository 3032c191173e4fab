# SPDX-License-Identifier: Apache-2.0
"""The load balancers' part in the service framework."""

from collections.abc import Collection
import contextlib
import ipaddress

from neutron.db import models_v2
from neutron.plugins.ml2 import models as ml2_models
from neutron_lib import context as n_context
from oslo_log import log as logging
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import loadbalancer as models
from midonet_ext.moves import ports as moved_ports
from midonet_ext.runtime import jobs
from midonet_ext.scheduler import bindings
from midonet_ext.scheduler import placement
from midonet_ext.scheduler import reachability
from midonet_ext.services.framework import service
from midonet_ext.services.loadbalancer import kind
from midonet_ext.services.loadbalancer import messages
from midonet_ext.services.loadbalancer.server import hosts
from midonet_ext.services.loadbalancer.server import port_binding
from midonet_ext.services.loadbalancer.server import ports
from midonet_ext.services.loadbalancer.server import statistics

LOG = logging.getLogger(__name__)

_SWEEP_INTERVAL = 60.0


class PoolService(service.Service):
    """Describes pools to their agents, and stores what the agents measure.

    It also adds two periodic jobs, which repair the VIPs' ports.
    """

    kind = kind.KIND

    def __init__(self) -> None:
        super().__init__()
        self.worker.jobs += [
            jobs.Job(
                'delete orphaned ports',
                lambda _: _delete_orphans,
                _SWEEP_INTERVAL,
            ),
            jobs.Job(
                'repair port bindings',
                lambda _: self._repair_bindings,
                _SWEEP_INTERVAL,
            ),
        ]

    def describe(
        self, session: orm.Session, resource_ids: Collection[str]
    ) -> dict[str, messages.PoolDescription]:
        pools = session.scalars(
            sa.select(models.Pool)
            .where(models.Pool.id.in_(resource_ids))
            .options(orm.selectinload('*'))
        )
        return {pool.id: _describe(session, pool) for pool in pools.all()}

    def observe(
        self,
        session: orm.Session,
        state: bindings.State,
        seen: messages.PoolMeasurements,
    ) -> None:
        if row := session.get(models.Stats, state.resource_id):
            statistics.record(row, state.device_id, seen['counters'])
        is_healthy = models.PoolMember.id.not_in(seen['failing'])
        session.connection().execute(
            sa.update(models.PoolMember)
            .filter_by(pool_id=state.resource_id)
            .where(models.PoolMember.healthy != is_healthy)
            .values(healthy=is_healthy)
        )

    def host_filters(
        self, connection: sa.Connection, state: bindings.State
    ) -> reachability.HostFilters:
        return hosts.filters_of_pool(connection, state)

    def why_not_serving(
        self, context: n_context.Context, state: bindings.State
    ) -> str | None:
        if state.driver != kind.PLUGGING_DRIVER:
            return None
        port = port_binding.is_port_of(state.resource_id)
        is_up = moved_ports.are_up(context, port, state.host or '')
        return "its VIP's port is not up yet" if is_up is False else None

    def names(
        self, session: orm.Session, resource_ids: Collection[str]
    ) -> dict[str, str]:
        query = sa.select(models.Pool.id, models.Pool.name)
        return {
            row.id: row.name
            for batch in db_engine.batches(resource_ids)
            for row in session.execute(query.where(models.Pool.id.in_(batch)))
        }

    def _repair_bindings(self) -> float:
        """Advance each pool whose VIP's port is not bound to the pool's host.

        The new revision makes the agent read the port again, and bind it. If
        the host does not reach the port's network, the pool moves.
        """
        with self.editing(n_context.get_admin_context()) as edit:
            for pool_id in port_binding.misbound_pool_ids(edit.session):
                LOG.warning('The port of pool %s needs binding', pool_id)
                if state := edit.advance(pool_id):
                    with contextlib.suppress(placement.NothingFits):
                        edit.move_if_unfit(state)
        return _SWEEP_INTERVAL


def _delete_orphans() -> float:
    ports.delete_orphans(n_context.get_admin_context())
    return _SWEEP_INTERVAL


def _describe(
    session: orm.Session, pool: models.Pool
) -> messages.PoolDescription:
    monitors = (link.monitor for link in pool.links)
    vip = pool.vip if pool.vip and pool.vip.admin_state_up else None
    return {
        'protocol': pool.protocol,
        'lb_method': pool.lb_method,
        'admin_state_up': pool.admin_state_up,
        'members': [
            _describe_member(member)
            for member in pool.members
            if member.admin_state_up
        ],
        'monitors': [
            _describe_monitor(monitor)
            for monitor in monitors
            if monitor.admin_state_up
        ],
        'vip': _describe_vip(session, vip) if vip else None,
    }


def _describe_member(member: models.PoolMember) -> messages.MemberDescription:
    return {
        'id': member.id,
        'address': member.address,
        'protocol_port': member.protocol_port,
        'weight': member.weight,
    }


def _describe_monitor(monitor: models.Monitor) -> messages.MonitorDescription:
    return {
        'id': monitor.id,
        'type': monitor.type,
        'delay': monitor.delay,
        'timeout': monitor.timeout,
        'max_retries': monitor.max_retries,
        'http_method': monitor.http_method,
        'url_path': monitor.url_path,
        'expected_codes': monitor.expected_codes,
    }


def _describe_vip(
    session: orm.Session, vip: models.Vip
) -> messages.VipDescription:
    return {
        'id': vip.id,
        'address': vip.address,
        'protocol_port': vip.protocol_port,
        'connection_limit': vip.connection_limit,
        'persistence': vip.persistence,
        'cookie_name': vip.cookie_name,
        'port': _describe_port(session, vip.port_id),
    }


def _describe_port(
    session: orm.Session, port_id: str
) -> messages.PortDescription:
    port, allocation = models_v2.Port, models_v2.IPAllocation
    subnet, route = models_v2.Subnet, models_v2.SubnetRoute
    binding = ml2_models.PortBinding
    row = session.execute(
        sa.select(port.id, port.network_id, port.mac_address)
        .add_columns(port.admin_state_up, models_v2.Network.mtu)
        .add_columns(binding.host, binding.vif_type)
        .join(models_v2.Network, models_v2.Network.id == port.network_id)
        .outerjoin(binding, binding.port_id == port.id)
        .where(port.id == port_id)
    ).all()[0]
    addresses, routes = [], {}
    for address, subnet_id, cidr, gateway in session.execute(
        sa.select(allocation.ip_address, subnet.id, subnet.cidr)
        .add_columns(subnet.gateway_ip)
        .join(subnet, subnet.id == allocation.subnet_id)
        .where(allocation.port_id == port_id)
        .order_by(allocation.ip_address)
    ).all():
        network = ipaddress.ip_network(cidr)
        addresses.append(f'{address}/{network.prefixlen}')
        if gateway:
            routes['::/0' if network.version == 6 else '0.0.0.0/0'] = gateway
        own = sa.select(route.destination, route.nexthop)
        routes.update(
            session.execute(own.filter_by(subnet_id=subnet_id)).all()
        )
    is_bound = row.vif_type not in moved_ports.NOT_BOUND
    return {
        'id': row.id,
        'network_id': row.network_id,
        'mac_address': row.mac_address,
        'mtu': row.mtu,
        'host': row.host if row.admin_state_up and is_bound else None,
        'addresses': addresses,
        'routes': routes,
    }
