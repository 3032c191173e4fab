# SPDX-License-Identifier: Apache-2.0
"""Which networks and addresses a project's load balancers may use.

haproxy sends from the VIP's port, so it reaches only what the project's own
servers could. A device such as a BIG-IP reaches many projects' networks in one
address space, so the addresses that it is given must be checked.
"""

from collections.abc import Collection
from typing import TypedDict

import netaddr
from neutron.db import models_v2
from neutron.db import rbac_db_models
from neutron_lib import context as n_context
from neutron_lib import exceptions as n_exc
from neutron_lib.plugins import directory
from oslo_config import cfg
import sqlalchemy as sa

from midonet_ext.conf import lbaas as conf
from midonet_ext.db import engine as db_engine

Allocation = models_v2.IPAllocation
Network = models_v2.Network
Rbac = rbac_db_models.NetworkRBAC
Subnet = models_v2.Subnet

_EVERY_PROJECT = '*'


class SubnetFields(TypedDict):
    """The fields that we read of a subnet, as the core plugin shows it."""

    id: str
    network_id: str
    ip_version: int
    gateway_ip: str | None


def get_usable_subnet(
    context: n_context.Context, subnet_id: str
) -> SubnetFields:
    """Return a subnet, if Neutron would let the caller have a port on it."""
    core = directory.get_plugin()
    subnet: SubnetFields = core.get_subnet(context, subnet_id)
    network = core.get_network(context, subnet['network_id'])
    is_own = network['project_id'] == context.project_id
    # A project can see an external network, but cannot put a port on it.
    if not (context.is_admin or is_own or network['shared']):
        raise n_exc.SubnetNotFound(subnet_id=subnet_id)
    return subnet


def is_isolated(provider: str) -> bool:
    """Return whether a provider's traffic goes through the VIP's port."""
    return provider in cfg.CONF[conf.GROUP].isolated_providers


def network_is_usable_by(
    project_id: str | sa.SQLColumnExpression[str],
) -> sa.ColumnElement[bool]:
    """Match the networks that a project owns, or that are shared with it."""
    is_shared = (
        sa.exists()
        .where(
            Rbac.object_id == Network.id,
            Rbac.action == rbac_db_models.ACCESS_SHARED,
            sa.or_(
                Rbac.target_project == project_id,
                Rbac.target_project == _EVERY_PROJECT,
            ),
        )
        .correlate_except(Rbac)
    )
    return sa.or_(Network.project_id == project_id, is_shared)


def forbidden_members(
    connection: sa.Connection, project_id: str, addresses: Collection[str]
) -> set[str]:
    """Return those addresses that a shared device may not send to."""
    usable = network_is_usable_by(project_id)
    ranges = _subnet_ranges(connection, usable)
    outside = {address for address in addresses if address not in ranges}
    return outside | _addresses_in_use(connection, ~usable, addresses)


def is_forbidden_vip(
    connection: sa.Connection, project_id: str, subnet_id: str, address: str
) -> bool:
    """Return whether a VIP's address is in use on another project's network.

    A shared device would answer in place of the address's owner.
    """
    # An admin may have put the VIP on a network that its project cannot use.
    own = connection.scalar(
        sa.select(Subnet.network_id).filter_by(id=subnet_id)
    )
    others = ~network_is_usable_by(project_id) & (Network.id != own)
    return bool(_addresses_in_use(connection, others, [address]))


def _addresses_in_use(
    connection: sa.Connection,
    networks: sa.ColumnElement[bool],
    addresses: Collection[str],
) -> set[str]:
    """Return those addresses that are in use on the matching networks.

    Private subnets may overlap, so there only a port's address counts.
    Otherwise one wide subnet would close a range to all other projects. A
    network that is external to every project is an admin's, and has hosts
    without ports, so all of its addresses count.
    """
    is_external = sa.exists().where(
        Rbac.object_id == Network.id,
        Rbac.action == rbac_db_models.ACCESS_EXTERNAL,
        Rbac.target_project == _EVERY_PROJECT,
    )
    external = _subnet_ranges(connection, networks & is_external)
    taken = {address for address in addresses if address in external}
    on_ports = sa.select(Allocation.ip_address).join(
        Network, Network.id == Allocation.network_id
    )
    for batch in db_engine.batches(addresses):
        query = on_ports.where(networks, Allocation.ip_address.in_(batch))
        taken.update(connection.scalars(query))
    return taken


def _subnet_ranges(
    connection: sa.Connection, networks: sa.ColumnElement[bool]
) -> netaddr.IPSet:
    cidrs = sa.select(Subnet.cidr).join(
        Network, Network.id == Subnet.network_id
    )
    return netaddr.IPSet(connection.scalars(cidrs.where(networks)).all())
