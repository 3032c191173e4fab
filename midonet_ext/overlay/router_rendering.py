# SPDX-License-Identifier: Apache-2.0
"""Read from Neutron's tables the routers, links and floating IPs to build."""

import collections
from collections.abc import Collection, Iterator, Mapping, Set

from neutron.db import models_v2
from neutron.db.models import l3 as l3_models
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.cluster import documents
from midonet_ext.common import text
from midonet_ext.overlay import limits
from midonet_ext.overlay import tables

Router = tables.Router
RouterPort = tables.RouterPort
FloatingIp = tables.FloatingIp
_Address = models_v2.IPAllocation

# Neutron takes a gateway off its router first, and deletes the port later.
_ATTACHED = (
    sa.select(RouterPort, Router.enable_snat)
    .join(Router, Router.id == RouterPort.router_id)
    .where(
        RouterPort.port_type.is_distinct_from(documents.GATEWAY_OWNER)
        | (RouterPort.port_id == Router.gw_port_id)
    )
)
_ADDRESSES = (
    sa.select(RouterPort.port_id, _Address.ip_address, tables.Subnet.cidr)
    .join(_Address, _Address.port_id == RouterPort.port_id)
    .join(tables.Subnet, tables.Subnet.id == _Address.subnet_id)
    .where(_Address.ip_address.not_like('%:%'))
)


class RouterRenderer:
    """Renders by id. The routers in ``adopted`` count as MidoNet's already."""

    def __init__(self, connection: sa.Connection, adopted: Set[str]) -> None:
        self._connection = connection
        self._adopted = adopted

    def routers(self, ids: Collection[str]) -> Iterator[documents.Document]:
        """Render routers, and the routes whose next hops they reach."""
        ours = self._ours(ids)
        routes = tables.details(
            self._connection, l3_models.RouterRoute.router_id, ours
        )
        prefixes = self._prefixes(list(routes))
        query = sa.select(Router, Router.project_id.label('tenant_id'))
        for row in tables.rows(self._connection, query, Router.id, ours):
            yield documents.Router.from_json(row)
            if reachable := [
                route
                for route in routes[row['id']]
                if not limits.of_route(route)
                and any(
                    documents.contains(prefix, route['nexthop'])
                    for prefix in prefixes[row['id']]
                )
            ]:
                yield documents.Routes.from_json({**row, 'routes': reachable})

    def port_ids(self, router_ids: Collection[str]) -> set[str]:
        """Return the ports that name the routers, whether attached or not."""
        port = tables.Port
        rows = tables.rows(
            self._connection, sa.select(port.id), port.device_id, router_ids
        )
        return {row['id'] for row in rows}

    def links(
        self, ports: Collection[tables.Row]
    ) -> dict[str, documents.Link | None]:
        """Return the links of those of the ports that MidoNet's routers own.

        Neutron commits a port first, and checks and attaches it afterwards.
        Until then, its link is None.
        """
        owned = [
            p for p in ports if p['device_owner'] in documents.ROUTER_OWNERS
        ]
        ours = self._ours({port['device_id'] for port in owned})
        by_id = {p['id']: p for p in owned if p['device_id'] in ours}
        attached = self._attached(RouterPort.port_id, by_id)
        addresses = self._addresses(attached)
        return {
            port_id: _link(port, attached[port_id], addresses.get(port_id))
            if port_id in attached
            and attached[port_id]['router_id'] == port['device_id']
            else None
            for port_id, port in by_id.items()
        }

    def floating_ips(
        self, ids: Collection[str]
    ) -> Iterator[documents.Document]:
        """Render those on MidoNet networks, unless an L3 agent serves them."""
        query = sa.select(
            FloatingIp,
            FloatingIp.project_id.label('tenant_id'),
            FloatingIp.fixed_port_id.label('port_id'),
        ).where(tables.is_on_midonet(FloatingIp.floating_network_id))
        rows = list(tables.rows(self._connection, query, FloatingIp.id, ids))
        ours = self._ours({row['router_id'] for row in rows} - {None})
        for row in rows:
            if not row['router_id'] or row['router_id'] in ours:
                yield documents.FloatingIp.from_json(row)

    def _ours(self, ids: Collection[str]) -> set[str]:
        query = sa.select(Router.id).where(tables.is_midonet_router(Router.id))
        rows = tables.rows(self._connection, query, Router.id, ids)
        return {row['id'] for row in rows} | {
            i for i in ids if i in self._adopted
        }

    def _attached(
        self, column: sa.ColumnElement[str], ids: Collection[str]
    ) -> dict[str, tables.Row]:
        rows = tables.rows(self._connection, _ATTACHED, column, ids)
        return {row['port_id']: row for row in rows}

    def _addresses(self, port_ids: Collection[str]) -> dict[str, str]:
        """Return each port's first IPv4 address, with its prefix length."""
        rows = tables.rows(
            self._connection, _ADDRESSES, RouterPort.port_id, port_ids
        )
        addresses: dict[str, str] = {}
        for row in sorted(rows, key=lambda row: row['ip_address']):
            address = f'{row["ip_address"]}/{row["cidr"].partition("/")[2]}'
            addresses.setdefault(row['port_id'], address)
        return addresses

    def _prefixes(
        self, router_ids: Collection[str]
    ) -> Mapping[str, list[str]]:
        attached = self._attached(RouterPort.router_id, router_ids)
        prefixes = collections.defaultdict(list)
        for port_id, address in self._addresses(attached).items():
            prefixes[attached[port_id]['router_id']].append(address)
        return prefixes


def _link(
    port: tables.Row, router: tables.Row, address: str | None
) -> documents.Link:
    if port['device_owner'] == documents.GATEWAY_OWNER:
        return documents.Link(address, bool(router['enable_snat']))
    if port['network_type'] != constants.TYPE_UPLINK:
        return documents.Link(address)
    name = text.json_object(port['profile']).get('interface_name')
    return documents.Link(address, False, port['host'], name and str(name))
