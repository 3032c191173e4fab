# SPDX-License-Identifier: Apache-2.0
"""Adds and removes router interfaces."""

from midonet_ext.sandbox.midonet.neutron import bindings
from midonet_ext.sandbox.midonet.neutron import devices
from midonet_ext.sandbox.midonet.neutron import effects
from midonet_ext.sandbox.midonet.neutron import models
from midonet_ext.sandbox.midonet.neutron import port_entries
from midonet_ext.sandbox.midonet.neutron.state import State
from midonet_ext.sandbox.midonet.neutron.state import find
from midonet_ext.sandbox.simulation.messages import Failure


def add(state: State, interface: models.RouterInterface) -> None:
    """Link a new router port to the port, or on an uplink bind it."""
    port = find(state.ports, interface['port_id'])
    is_uplink = state.is_uplink(port['network_id'])
    if port['device_owner'] != models.INTERFACE:
        _convert(state, port, interface['id'])
    peer: effects.RouterPort = {
        'id': effects.derived_id(port['id'], effects.INTERFACE_PEER),
        'router_id': interface['id'],
        'is_gateway': False,
        'peer_id': None if is_uplink else port['id'],
        'mac': port['mac_address'],
        'tunnel_key': state.next_tunnel_key() if is_uplink else 0,
        'addresses': _addresses(state, port, interface['subnet_ids']),
    }
    devices.add_router_port(state, peer)
    if is_uplink:
        bindings.bind_by_name(state, peer['id'], port)
        if peer['id'] not in state.bindings:
            raise Failure(404, 'The port names no host and interface.')


def remove(state: State, interface: models.RouterInterface) -> None:
    """Take addresses off the router port. It stays, and stays linked."""
    if interface['port_id'] not in state.ports:
        return
    peer_id = effects.derived_id(interface['port_id'], effects.INTERFACE_PEER)
    peer = find(state.router_ports, peer_id)
    addresses = {
        subnet_id: prefix
        for subnet_id, prefix in peer['addresses'].items()
        if subnet_id not in interface['subnet_ids']
    }
    state.router_ports.put(peer_id, {**peer, 'addresses': addresses})


def _convert(state: State, port: models.Port, router_id: str) -> None:
    """Make an interface of a port with another owner."""
    if port['id'] in state.bridge_ports:
        port_entries.remove_dhcp_hosts(state, port)
    state.filters.discard(port['id'])
    state.ports.put(
        port['id'],
        {**port, 'device_owner': models.INTERFACE, 'device_id': router_id},
    )


def _addresses(
    state: State, port: models.Port, subnet_ids: list[str]
) -> dict[str, str]:
    """Return the port's addresses on the subnets, or else their gateways."""
    found = []
    for subnet_id in subnet_ids:
        subnet = find(state.subnets, subnet_id)
        cidr, ips = (
            subnet['cidr'],
            [e['ip_address'] for e in port['fixed_ips']],
        )
        if not ips:
            if subnet['gateway_ip'] is None:
                raise Failure(400, 'The interface would have no address.')
            ips = [subnet['gateway_ip']]
        found += [
            (subnet_id, effects.with_length(ip, cidr))
            for ip in ips
            if effects.contains(cidr, ip)
        ]
    if sum(effects.is_ipv4(prefix) for _, prefix in found) > 1:
        raise Failure(400, 'An interface takes only one IPv4 subnet.')
    return dict(found)
