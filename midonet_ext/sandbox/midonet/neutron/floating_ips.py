# SPDX-License-Identifier: Apache-2.0
"""Translates floating IPs into static NAT and ARP entries."""

from midonet_ext.sandbox.midonet.neutron import devices
from midonet_ext.sandbox.midonet.neutron import effects
from midonet_ext.sandbox.midonet.neutron import models
from midonet_ext.sandbox.midonet.neutron import translator
from midonet_ext.sandbox.midonet.neutron.state import State
from midonet_ext.sandbox.midonet.neutron.state import find
from midonet_ext.sandbox.midonet.neutron.state import insert
from midonet_ext.sandbox.simulation.messages import Failure


class FloatingIpTranslator(translator.Translator[models.FloatingIp]):
    """Builds a floating IP's effect while it has a port."""

    def create(self, new: models.FloatingIp) -> None:
        insert(self.table, new['id'], new)
        _associate(self.state, new)

    def update(self, old: models.FloatingIp, new: models.FloatingIp) -> None:
        # A change of only the fixed address has no effect.
        if (
            old['port_id'] != new['port_id']
            or old['router_id'] != new['router_id']
        ):
            _disassociate(self.state, old)
            _associate(self.state, new)
        self.table.put(new['id'], new)

    def delete(self, old: models.FloatingIp) -> None:
        _disassociate(self.state, old)
        self.table.delete(old['id'])


def release_port(state: State, port_id: str) -> None:
    """Disassociate the floating IPs of a port that is being deleted."""
    for floating_ip in state.floating_ips_by_port.values(port_id):
        _disassociate(state, floating_ip, status_without_gateway=500)
        released = floating_ip.copy()
        released['router_id'] = released['port_id'] = None
        released['fixed_ip_address'] = None
        state.floating_ips.put(released['id'], released)


def _associate(state: State, floating_ip: models.FloatingIp) -> None:
    if floating_ip['port_id'] is None:
        return
    find(state.ports, floating_ip['port_id'])
    find(state.bridge_ports, floating_ip['port_id'])
    port = _external_port(state, floating_ip, 409)
    if floating_ip['fixed_ip_address'] is None:
        raise Failure(400, 'The fixed address is missing.')
    address = floating_ip['floating_ip_address']
    devices.add_arp(state, port['network_id'], address, port['mac_address'])
    nat: effects.StaticNat = {
        'router_id': find(state.routers, floating_ip['router_id'])['id'],
        'port_id': floating_ip['port_id'],
        'floating_ip_address': address,
        'fixed_ip_address': floating_ip['fixed_ip_address'],
    }
    state.nat.put(floating_ip['id'], nat)


def _disassociate(
    state: State,
    floating_ip: models.FloatingIp,
    status_without_gateway: int = 409,
) -> None:
    if floating_ip['port_id'] is None:
        return
    port = _external_port(state, floating_ip, status_without_gateway)
    address = floating_ip['floating_ip_address']
    devices.remove_arp(state, port['network_id'], address, port['mac_address'])
    state.nat.discard(floating_ip['id'])


def _external_port(
    state: State, floating_ip: models.FloatingIp, status_if_none: int
) -> models.Port:
    """Find the port that links the router to the floating IP's subnet.

    The gateway serves every subnet of its network, and any other port only
    its own.
    """
    router = find(state.routers, floating_ip['router_id'])
    network_id = find(state.bridges, floating_ip['floating_network_id'])['id']
    address = floating_ip['floating_ip_address']
    subnet_ids = {
        subnet_id
        for subnet_id in state.dhcps_by_bridge.keys(network_id)
        if effects.contains(state.dhcps[subnet_id]['cidr'], address)
    }
    if gateway_id := router['gw_port_id']:
        peer_id = effects.derived_id(gateway_id, effects.GATEWAY_PEER)
        find(state.router_ports, peer_id)
        if subnet_ids and state.ports[gateway_id]['network_id'] == network_id:
            return state.ports[gateway_id]
    for port in state.ports_by_router.values(router['id']):
        if port['peer_id'] and not subnet_ids.isdisjoint(port['addresses']):
            return find(state.ports, port['peer_id'])
    raise Failure(
        status_if_none,
        f'Router {router["id"]} has no port on the subnet of {address}.',
    )
