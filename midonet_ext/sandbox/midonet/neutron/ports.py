# SPDX-License-Identifier: Apache-2.0
"""Translates ports into bridge ports."""

from midonet_ext.sandbox.midonet.neutron import bindings
from midonet_ext.sandbox.midonet.neutron import devices
from midonet_ext.sandbox.midonet.neutron import effects
from midonet_ext.sandbox.midonet.neutron import floating_ips
from midonet_ext.sandbox.midonet.neutron import models
from midonet_ext.sandbox.midonet.neutron import port_entries
from midonet_ext.sandbox.midonet.neutron import translator
from midonet_ext.sandbox.midonet.neutron.state import find
from midonet_ext.sandbox.midonet.neutron.state import insert
from midonet_ext.sandbox.simulation.messages import Failure


class PortTranslator(translator.Translator[models.Port]):
    """Builds what a port's owner asks for, and nothing on an uplink."""

    def create(self, new: models.Port) -> None:
        state, owner = self.state, new['device_owner']
        is_built = owner != models.FLOATING_IP and not state.is_uplink(
            new['network_id']
        )
        insert(self.table, new['id'], new)
        if not is_built:
            return
        find(state.bridges, new['network_id'])
        if owner != models.REMOTE_SITE:
            self._put_bridge_port(new, state.next_tunnel_key())
            bindings.bind_by_name(state, new['id'], new)
        port_entries.put_filter(state, new)
        port_entries.add_dhcp_hosts(state, new)
        port_entries.add_dhcp_server(state, new)
        port_entries.put_mac(state, new)
        port_entries.add_arp(state, new)

    def update(self, old: models.Port, new: models.Port) -> None:
        state = self.state
        self.table.put(new['id'], new)
        self._clear_gw_port_id(new['id'])
        owners = {old['device_owner'], new['device_owner']}
        if len(owners) > 1 and old['network_id'] in state.bridges:
            if owners != {models.VM, models.INTERFACE}:
                raise Failure(500, 'The owner cannot be changed in this way.')
            bindings.drop(state, new['id'])
        bridge_port = state.bridge_ports.get(new['id'])
        if bridge_port is None:
            return
        is_interface = new['device_owner'] == models.INTERFACE
        if is_interface and new['fixed_ips'] != old['fixed_ips']:
            raise Failure(404, 'There is no Route for the new address.')
        # A port cannot move to another bridge.
        old = {**old, 'network_id': bridge_port['network_id']}
        new = {**new, 'network_id': bridge_port['network_id']}
        self._put_bridge_port(new, bridge_port['tunnel_key'])
        state.filters.discard(new['id'])
        port_entries.put_filter(state, new)
        port_entries.remove_dhcp_hosts(state, old)
        port_entries.add_dhcp_hosts(state, new)
        port_entries.put_mac(state, new)
        # A new MAC address alone leaves the old ARP entry.
        if port_entries.arp_address(old) != port_entries.arp_address(new):
            port_entries.remove_arp(state, old)
            port_entries.add_arp(state, new)

    def delete(self, old: models.Port) -> None:
        state, owner = self.state, old['device_owner']
        if owner != models.FLOATING_IP and not state.is_uplink(
            old['network_id']
        ):
            self._delete_effect(old)
        if owner == models.INTERFACE:
            peer_id = effects.derived_id(old['id'], effects.INTERFACE_PEER)
            devices.delete_router_port(state, peer_id)
        elif owner == models.GATEWAY:
            peer_id = effects.derived_id(old['id'], effects.GATEWAY_PEER)
            devices.delete_router_port(state, peer_id)
        self._clear_gw_port_id(old['id'])
        state.filters.discard(old['id'])
        self.table.delete(old['id'])

    def _delete_effect(self, port: models.Port) -> None:
        state = self.state
        if port['device_owner'] == models.INTERFACE:
            find(state.virtual_routers, port['device_id'])
        port_entries.remove_dhcp_hosts(state, port)
        port_entries.remove_dhcp_server(state, port)
        port_entries.remove_arp(state, port)
        state.macs.discard(port['id'])
        floating_ips.release_port(state, port['id'])
        devices.delete_bridge_port(state, port['id'])

    def _put_bridge_port(self, port: models.Port, tunnel_key: int) -> None:
        bridge_port: effects.BridgePort = {
            'id': port['id'],
            'network_id': port['network_id'],
            'admin_state_up': port['admin_state_up'],
            'tunnel_key': tunnel_key,
            'qos_policy_id': port['qos_policy_id'],
        }
        self.state.bridge_ports.put(port['id'], bridge_port)

    def _clear_gw_port_id(self, port_id: str) -> None:
        """Change the document of the router that has this gateway port.

        MidoNet does so on any PUT of the port too, though the link stays.
        """
        for router in self.state.routers_by_gateway.values(port_id):
            self.state.routers.put(
                router['id'], {**router, 'gw_port_id': None}
            )
