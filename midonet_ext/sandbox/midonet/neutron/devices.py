# SPDX-License-Identifier: Apache-2.0
"""Changes to bridges, routers and their ports that several kinds make."""

from midonet_ext.sandbox.midonet.neutron import bindings
from midonet_ext.sandbox.midonet.neutron import effects
from midonet_ext.sandbox.midonet.neutron.state import State
from midonet_ext.sandbox.midonet.neutron.state import find
from midonet_ext.sandbox.midonet.neutron.state import insert
from midonet_ext.sandbox.simulation.messages import Failure


def add_arp(state: State, network_id: str, ip: str, mac: str) -> None:
    """Add a static ARP entry. It hides the address's older entries."""
    key = f'{network_id}/{ip}'
    macs = state.arp[key]['macs'] if key in state.arp else []
    if mac in macs:
        raise Failure(500, f'The ARP entry of {ip} and {mac} exists.')
    state.arp.put(
        key, {'network_id': network_id, 'ip': ip, 'macs': [*macs, mac]}
    )


def remove_arp(state: State, network_id: str, ip: str, mac: str) -> None:
    key = f'{network_id}/{ip}'
    if entry := state.arp.get(key):
        if macs := [each for each in entry['macs'] if each != mac]:
            state.arp.put(key, {**entry, 'macs': macs})
        else:
            state.arp.delete(key)


def delete_dhcp(state: State, subnet_id: str) -> None:
    state.dhcp_hosts.discard(*state.dhcp_hosts_by_subnet.keys(subnet_id))
    state.dhcps.discard(subnet_id)


def delete_bridge(state: State, network_id: str) -> None:
    """Delete a bridge with all that is on it. The ports' filters stay."""
    for port_id in state.ports_by_bridge.keys(network_id):
        delete_bridge_port(state, port_id)
    for subnet_id in state.dhcps_by_bridge.keys(network_id):
        delete_dhcp(state, subnet_id)
    state.arp.discard(*state.arp_by_bridge.keys(network_id))
    state.macs.discard(*state.macs_by_bridge.keys(network_id))
    state.bridges.discard(network_id)


def delete_bridge_port(state: State, port_id: str) -> None:
    """Delete a bridge port with its binding, its link and its NAT rules."""
    bindings.drop(state, port_id)
    for peer in state.router_ports_by_peer.values(port_id):
        state.router_ports.put(peer['id'], {**peer, 'peer_id': None})
    state.nat.discard(*state.nat_by_port.keys(port_id))
    state.bridge_ports.discard(port_id)


def add_router_port(state: State, port: effects.RouterPort) -> None:
    find(state.virtual_routers, port['router_id'])
    if port['peer_id']:
        find(state.bridge_ports, port['peer_id'])
        if port['peer_id'] in state.router_ports_by_peer:
            raise Failure(409, f'Port {port["peer_id"]} is linked already.')
    insert(state.router_ports, port['id'], port)


def delete_router_port(state: State, port_id: str) -> None:
    """Delete a router port, if it exists, with its routes and its SNAT."""
    port = state.router_ports.get(port_id)
    if port is None:
        return
    router = state.virtual_routers[port['router_id']].copy()
    router['extra_routes'] = [
        each for each in router['extra_routes'] if each['port_id'] != port_id
    ]
    if port['is_gateway']:
        router['snat_address'] = None
    state.virtual_routers.put(port['router_id'], router)
    bindings.drop(state, port_id)
    state.router_ports.delete(port_id)
