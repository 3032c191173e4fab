# SPDX-License-Identifier: Apache-2.0
"""Work out which routers' ports a new connection crosses.

This follows what Neutron's L3 agent sets up. A router translates the
destination, chooses a route, filters, and then translates the source.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from neutron_lib.exceptions import l3 as l3_exc

from midonet_ext import exceptions
from midonet_ext._i18n import _
from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.server import topology

_MAX_ROUTERS = 16
_MAX_NAMED_ROUTERS = 5


class Crossing(NamedTuple):
    """A connection at one port, with its addresses as the rules see them."""

    router: topology.Router
    port_id: str
    direction: str
    connection: rules.Connection


class Unroutable(Exception):
    """The connection gets no further, whatever the firewall says."""


def follow(
    cloud: topology.Topology,
    connection: rules.Connection,
    first_router_id: str | None = None,
) -> Iterator[Crossing]:
    """Yield each crossing. Raise Unroutable where the way ends too soon."""
    router_id = first_router_id or _find_first_router(cloud, connection)
    network_id = None
    for _count in range(_MAX_ROUTERS):
        if router_id is None:
            return
        router = cloud.router(router_id)
        if router is None:
            raise l3_exc.RouterNotFound(router_id=router_id)
        if not router.is_up:
            raise Unroutable(_('Router %s is disabled.') % router.id)
        connection = _translate_destination(router, connection)
        if _is_own(router, connection.destination):
            return
        entry = _find_entry(router, connection.source, network_id)
        exit_, nexthop = _route(router, connection.destination)
        yield Crossing(router, entry.port_id, rules.EGRESS, connection)
        yield Crossing(router, exit_.port_id, rules.INGRESS, connection)
        if exit_.is_gateway:
            connection = _translate_source(router, exit_, connection)
        network_id = exit_.network_id
        router_id = min(cloud.routers_at(nexthop, network_id), default=None)
    raise Unroutable(_('The routes form a loop.'))


def _find_first_router(
    cloud: topology.Topology, connection: rules.Connection
) -> str | None:
    """Return None if the destination is on the source's own subnet."""
    source, destination = connection.source, connection.destination
    inside = [each for each in cloud.interfaces() if not each.is_gateway]
    if near := [each for each in inside if source in each.subnet]:
        if all(destination in each.subnet for each in near):
            return None
        found = {
            each.router_id
            for each in near
            if each.address == _first_hop(cloud, each, destination)
        }
    else:
        found = set(cloud.routers_at(destination)) or {
            each.router_id for each in inside if destination in each.subnet
        }
    if len(found) == 1:
        return found.pop()
    if found:
        names = ', '.join(sorted(found)[:_MAX_NAMED_ROUTERS])
        raise exceptions.AmbiguousTrace(count=len(found), router_ids=names)
    raise Unroutable(
        _('No router that you can see leads from %(source)s to %(target)s.')
        % {'source': source, 'target': destination}
    )


def _first_hop(
    cloud: topology.Topology,
    interface: topology.Interface,
    destination: topology.Address,
) -> topology.Address | None:
    """Return where a VM on the interface's subnet sends a packet."""
    route = _longest_match(cloud.host_routes(interface.subnet_id), destination)
    return route.nexthop if route else interface.subnet_gateway


def _longest_match(
    routes: Iterable[topology.Route], address: topology.Address
) -> topology.Route | None:
    matching = (route for route in routes if address in route.destination)
    return max(matching, key=lambda r: r.destination.prefixlen, default=None)


def _route(
    router: topology.Router, address: topology.Address
) -> tuple[topology.Interface, topology.Address]:
    """Return the interface that leads to an address, and the next hop."""
    connected = [topology.Route(i.subnet, address) for i in router.interfaces]
    route = _longest_match([*connected, *router.routes], address)
    for each in router.interfaces:
        if route:
            if route.nexthop in each.subnet:
                return each, route.nexthop
        elif each.is_gateway and each.address.version == address.version:
            # Another router's floating IP may be on any external subnet.
            return each, address
    raise Unroutable(
        _('Router %(id)s has no route to %(address)s.')
        % {'id': router.id, 'address': address}
    )


def _find_entry(
    router: topology.Router, source: topology.Address, network_id: str | None
) -> topology.Interface:
    """The first router gets a packet by the port that leads to its source."""
    on_network = [i for i in router.interfaces if i.network_id == network_id]
    return on_network[0] if on_network else _route(router, source)[0]


def _is_own(router: topology.Router, address: topology.Address) -> bool:
    own = (interface.address for interface in router.interfaces)
    return address in own or address in router.floating_ips


def _translate_destination(
    router: topology.Router, connection: rules.Connection
) -> rules.Connection:
    if fixed_ip := router.floating_ips.get(connection.destination):
        return connection._replace(destination=fixed_ip)
    protocol = rules.protocol_name(connection.protocol)
    for each in router.port_forwardings:
        if (each.floating_ip, each.protocol) == (
            connection.destination,
            protocol,
        ) and connection.destination_port in each.external_ports:
            offset = each.external_ports.index(connection.destination_port)
            port = each.internal_ports[offset % len(each.internal_ports)]
            return connection._replace(
                destination=each.fixed_ip, destination_port=port
            )
    return connection


def _translate_source(
    router: topology.Router,
    gateway: topology.Interface,
    connection: rules.Connection,
) -> rules.Connection:
    for floating_ip, fixed_ip in router.floating_ips.items():
        if fixed_ip == connection.source:
            return connection._replace(source=floating_ip)
    if router.has_snat and connection.source.version == 4:
        return connection._replace(source=gateway.address)
    return connection
