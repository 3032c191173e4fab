# SPDX-License-Identifier: Apache-2.0
"""Read routers from Neutron's tables, with all that steers a packet."""

from collections.abc import Iterator
import dataclasses
import ipaddress
from typing import Any, NamedTuple

from neutron.db import models_v2
from neutron.db.models import l3 as l3_models
from neutron.db.models import port_forwarding
from neutron_lib import constants
import sqlalchemy as sa

from midonet_ext.services.firewall import rules

Address = rules.Address
Network = ipaddress.IPv4Network | ipaddress.IPv6Network

_Router = l3_models.Router
_RouterPort = l3_models.RouterPort
_FloatingIp = l3_models.FloatingIP
_Allocation = models_v2.IPAllocation
_Subnet = models_v2.Subnet
_GATEWAY_PORT = constants.DEVICE_OWNER_ROUTER_GW
_HA_PORT = constants.DEVICE_OWNER_ROUTER_HA_INTF


class Interface(NamedTuple):
    """A router's port, with one of its addresses."""

    router_id: str
    port_id: str
    network_id: str
    subnet_id: str
    is_gateway: bool
    address: Address
    subnet: Network
    subnet_gateway: Address | None


class Route(NamedTuple):
    """A router's extra route, or a subnet's host route."""

    destination: Network
    nexthop: Address


class PortForwarding(NamedTuple):
    """Some ports of a floating IP, and where they lead."""

    floating_ip: Address
    protocol: str
    external_ports: range
    fixed_ip: Address
    internal_ports: range


@dataclasses.dataclass(frozen=True)
class Router:
    """A router, as far as it decides where a packet goes."""

    id: str
    name: str | None
    is_up: bool
    has_snat: bool
    interfaces: list[Interface]
    routes: list[Route]
    # The fixed IP of each floating IP. One that forwards ports has none.
    floating_ips: dict[Address, Address | None]
    port_forwardings: list[PortForwarding]


class Topology:
    """The routers of one project, or of all if ``project_id`` is None."""

    def __init__(
        self, connection: sa.Connection, project_id: str | None
    ) -> None:
        self._connection = connection
        self._is_visible = (
            sa.true()
            if project_id is None
            else _Router.project_id == project_id
        )

    def router(self, router_id: str) -> Router | None:
        row = self._connection.execute(
            sa.select(
                _Router.id,
                _Router.name,
                _Router.admin_state_up,
                _Router.enable_snat,
            ).where(_Router.id == router_id, self._is_visible)
        ).first()
        if row is None:
            return None
        return Router(
            row.id,
            row.name,
            row.admin_state_up,
            row.enable_snat,
            self.interfaces(_Router.id == row.id),
            self._routes(l3_models.RouterRoute, router_id=row.id),
            self._floating_ips(row.id),
            list(self._port_forwardings(row.id)),
        )

    def interfaces(
        self, *conditions: sa.ColumnElement[bool]
    ) -> list[Interface]:
        rows = self._connection.execute(
            sa.select(
                _Router.id,
                _RouterPort.port_id,
                _Subnet.network_id,
                _Subnet.id.label('subnet_id'),
                _Router.gw_port_id,
                _Allocation.ip_address,
                _Subnet.cidr,
                _Subnet.gateway_ip,
            )
            .join(_RouterPort, _RouterPort.router_id == _Router.id)
            .join(_Allocation, _Allocation.port_id == _RouterPort.port_id)
            .join(_Subnet, _Subnet.id == _Allocation.subnet_id)
            .where(_RouterPort.port_type != _HA_PORT)
            .where(self._is_visible, *conditions)
            .order_by(_Router.id, _Allocation.ip_address)
        )
        return [
            Interface(
                row.id,
                row.port_id,
                row.network_id,
                row.subnet_id,
                row.port_id == row.gw_port_id,
                ipaddress.ip_address(row.ip_address),
                ipaddress.ip_network(row.cidr, strict=False),
                row.gateway_ip and ipaddress.ip_address(row.gateway_ip),
            )
            for row in rows
        ]

    def host_routes(self, subnet_id: str) -> list[Route]:
        return self._routes(models_v2.SubnetRoute, subnet_id=subnet_id)

    def routers_at(
        self, address: Address, network_id: str | None = None
    ) -> list[str]:
        """Return the routers that have an address or a floating IP.

        With no network, look on their external networks.
        """
        own = (
            sa.select(_RouterPort.router_id)
            .join(_Allocation, _Allocation.port_id == _RouterPort.port_id)
            .where(_Allocation.ip_address == str(address))
        )
        floating = sa.select(_FloatingIp.router_id).where(
            _FloatingIp.floating_ip_address == str(address)
        )
        if network_id:
            own = own.where(_Allocation.network_id == network_id)
            floating = floating.filter_by(floating_network_id=network_id)
        else:
            own = own.where(_RouterPort.port_type == _GATEWAY_PORT)
        found = self._connection.scalars(sa.union(own, floating)).all()
        query = sa.select(_Router.id).where(_Router.id.in_(found))
        return sorted(self._connection.scalars(query.where(self._is_visible)))

    def _routes(self, model: Any, **owner: str) -> list[Route]:
        query = sa.select(model.destination, model.nexthop).filter_by(**owner)
        return [
            Route(
                ipaddress.ip_network(destination, strict=False),
                ipaddress.ip_address(nexthop),
            )
            for destination, nexthop in sorted(self._connection.execute(query))
        ]

    def _floating_ips(self, router_id: str) -> dict[Address, Address | None]:
        query = sa.select(
            _FloatingIp.floating_ip_address, _FloatingIp.fixed_ip_address
        ).filter_by(router_id=router_id)
        return {
            ipaddress.ip_address(floating): (
                ipaddress.ip_address(fixed) if fixed else None
            )
            for floating, fixed in self._connection.execute(query)
        }

    def _port_forwardings(self, router_id: str) -> Iterator[PortForwarding]:
        table = port_forwarding.PortForwarding.__table__
        for row in self._connection.execute(
            sa.select(table, _FloatingIp.floating_ip_address)
            .join(_FloatingIp, _FloatingIp.id == table.c.floatingip_id)
            .where(_FloatingIp.router_id == router_id)
        ):
            yield PortForwarding(
                ipaddress.ip_address(row.floating_ip_address),
                row.protocol,
                range(row.external_port_start, row.external_port_end + 1),
                ipaddress.ip_address(row.internal_ip_address),
                range(row.internal_port_start, row.internal_port_end + 1),
            )
