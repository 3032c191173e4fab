# SPDX-License-Identifier: Apache-2.0
"""Translates networks into bridges, and subnets into DHCP data."""

from midonet_ext.sandbox.midonet.neutron import devices
from midonet_ext.sandbox.midonet.neutron import effects
from midonet_ext.sandbox.midonet.neutron import models
from midonet_ext.sandbox.midonet.neutron import translator
from midonet_ext.sandbox.midonet.neutron.state import find
from midonet_ext.sandbox.midonet.neutron.state import insert
from midonet_ext.sandbox.simulation.messages import Failure


class NetworkTranslator(translator.Translator[models.Network]):
    """Gives each network a bridge, unless it is an uplink."""

    def create(self, new: models.Network) -> None:
        insert(self.table, new['id'], new)
        if not self.state.is_uplink(new['id']):
            self.state.bridges.put(new['id'], _bridge(new))

    def update(self, old: models.Network, new: models.Network) -> None:
        self.table.put(new['id'], new)
        if not self.state.is_uplink(new['id']):
            find(self.state.bridges, new['id'])
            self.state.bridges.put(new['id'], _bridge(new))

    def delete(self, old: models.Network) -> None:
        devices.delete_bridge(self.state, old['id'])
        self.table.delete(old['id'])


class SubnetTranslator(translator.Translator[models.Subnet]):
    """Gives DHCP data to each IPv4 subnet of a bridge."""

    def create(self, new: models.Subnet) -> None:
        if self._has_dhcp(new):
            find(self.state.bridges, new['network_id'])
            insert(self.state.dhcps, new['id'], _dhcp(new))
            if new['id'] in self.table:
                raise Failure(500, 'The subnet exists without its DHCP data.')
        insert(self.table, new['id'], new)

    def update(self, old: models.Subnet, new: models.Subnet) -> None:
        if self._has_dhcp(new):
            before, dhcp = find(self.state.dhcps, new['id']), _dhcp(new)
            dhcp['network_id'] = before['network_id']
            dhcp['metadata_hops'] = before['metadata_hops']
            if before['server'] != before['gateway']:
                dhcp['server'] = before['server']
            self.state.dhcps.put(new['id'], dhcp)
        self.table.put(new['id'], new)

    def delete(self, old: models.Subnet) -> None:
        find(self.state.networks, old['network_id'])
        devices.delete_dhcp(self.state, old['id'])
        self.table.delete(old['id'])

    def _has_dhcp(self, subnet: models.Subnet) -> bool:
        is_uplink = self.state.is_uplink(subnet['network_id'])
        return not is_uplink and effects.is_ipv4(subnet['cidr'])


def _bridge(network: models.Network) -> effects.Bridge:
    return {
        'id': network['id'],
        'tenant_id': network['tenant_id'],
        'name': network['name'],
        'admin_state_up': network['admin_state_up'],
        'qos_policy_id': network['qos_policy_id'],
    }


def _dhcp(subnet: models.Subnet) -> effects.Dhcp:
    return {
        'network_id': subnet['network_id'],
        'cidr': subnet['cidr'],
        'enabled': subnet['enable_dhcp'],
        'gateway': subnet['gateway_ip'],
        'server': subnet['gateway_ip'],
        'dns_servers': subnet['dns_nameservers'],
        'host_routes': subnet['host_routes'],
        'metadata_hops': [],
    }
