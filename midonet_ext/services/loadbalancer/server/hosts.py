# SPDX-License-Identifier: Apache-2.0
"""Which hosts can run a pool: those on which its VIP gets traffic."""

from collections.abc import Collection
import functools

from neutron.db import models_v2
from neutron.db.models import l3 as l3_models
from neutron.plugins.ml2 import models as ml2_models
from neutron_lib import constants
import sqlalchemy as sa

from midonet_ext.db.models import loadbalancer as models
from midonet_ext.scheduler import bindings
from midonet_ext.scheduler import reachability
from midonet_ext.services.loadbalancer import kind

Address = models_v2.IPAllocation
RouterPort = l3_models.RouterPort


def filters_of_pool(
    connection: sa.Connection, state: bindings.State
) -> reachability.HostFilters:
    """The VIP's subnets count, or until there is a VIP, the pool's own."""
    if not _can_tell(state.driver):
        return {}
    of_vip = (
        sa.select(Address.subnet_id)
        .join(models.Vip, models.Vip.port_id == Address.port_id)
        .where(models.Vip.pool_id == state.resource_id)
    )
    own = sa.select(models.Pool.subnet_id).filter_by(id=state.resource_id)
    subnet_ids = connection.scalars(of_vip).all()
    subnet_ids = subnet_ids or connection.scalars(own).all()
    return filters_of_subnets(connection, state.driver, subnet_ids)


def filters_of_subnets(
    connection: sa.Connection, driver: str, subnet_ids: Collection[str]
) -> reachability.HostFilters:
    if not _can_tell(driver):
        return {}
    links = reachability.links_of_subnets(connection.execute, subnet_ids)
    filters = dict(reachability.filters(connection.execute, links))
    # DVR does not count a VIP's port, so it sets no router up for one.
    distributed = (
        sa.select(RouterPort.router_id)
        .join(Address, Address.port_id == RouterPort.port_id)
        .where(RouterPort.port_type == constants.DEVICE_OWNER_DVR_INTERFACE)
        .where(Address.subnet_id.in_(subnet_ids))
    )
    for router_id in sorted(set(connection.scalars(distributed))):
        reason = f'without a VM of the distributed router {router_id}'
        filters[reason] = functools.partial(_lacks_vm, connection, router_id)
    return filters


def _can_tell(driver: str) -> bool:
    return driver == kind.PLUGGING_DRIVER and reachability.is_known()


def _lacks_vm(connection: sa.Connection, router_id: str, host: str) -> bool:
    """A router that has no VM anywhere yet rules out no host."""
    port, binding = models_v2.Port, ml2_models.PortBinding
    subnet_ids = (
        sa.select(Address.subnet_id)
        .join(RouterPort, RouterPort.port_id == Address.port_id)
        .where(RouterPort.router_id == router_id)
        .where(RouterPort.port_type == constants.DEVICE_OWNER_DVR_INTERFACE)
        .correlate(None)
    )
    hosts = connection.scalars(
        sa.select(sa.func.lower(binding.host))
        .join(port, port.id == binding.port_id)
        .join(Address, Address.port_id == port.id)
        .where(Address.subnet_id.in_(subnet_ids), binding.host != '')
        .where(
            port.device_owner.startswith(constants.DEVICE_OWNER_COMPUTE_PREFIX)
        )
        .distinct()
    ).all()
    return bool(hosts) and host.lower() not in hosts
