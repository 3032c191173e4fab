# SPDX-License-Identifier: Apache-2.0
"""The tables of Neutron's objects and of their effects."""

from typing import TypeVar

from midonet_ext.sandbox.midonet import storage
from midonet_ext.sandbox.midonet.neutron import effects
from midonet_ext.sandbox.midonet.neutron import models
from midonet_ext.sandbox.simulation.messages import Failure

_Value = TypeVar('_Value')


class State:
    """The tables, and the indexes that spare requests from scanning them.

    A table's kind is the name that error messages give to its objects.
    """

    def __init__(self, store: storage.Storage, wires_ports: bool) -> None:
        self.store = store
        self._wires_ports = wires_ports
        table = store.table
        # Overrides of ``wires_ports``, by port id.
        self.wired = table('wired', bool)

        self.networks = table('NeutronNetwork', models.Network)
        self.subnets = table('NeutronSubnet', models.Subnet)
        self.ports = table('NeutronPort', models.Port)
        self.groups = table('SecurityGroup', models.SecurityGroup)
        self.rules = table('SecurityGroupRule', models.SecurityGroupRule)
        self.routers = table('NeutronRouter', models.Router)
        self.floating_ips = table('FloatingIp', models.FloatingIp)

        self.bridges = table('Network', effects.Bridge)
        self.dhcps = table('Dhcp', effects.Dhcp)
        self.dhcp_hosts = table('DhcpHost', effects.DhcpHost)
        self.arp = table('ArpEntry', effects.ArpEntry)
        self.macs = table('MacEntry', effects.MacEntry)
        self.bridge_ports = table('Port', effects.BridgePort)
        self.filters = table('Chain', effects.Filter)
        self.bindings = table('Binding', effects.Binding)
        # By port id, the host from which the next fetches connection state.
        self.previous_hosts = table('PreviousHost', str)
        self.virtual_routers = table('Router', effects.VirtualRouter)
        self.router_ports = table('RouterPort', effects.RouterPort)
        self.nat = table('StaticNat', effects.StaticNat)

        self.hosts_by_name = store.hosts.index(lambda h: [h['name']])
        self.members_by_host = store.members.index(lambda m: [m['hostId']])
        self.rules_by_group = self.rules.index(
            lambda r: [r['security_group_id']]
        )
        self.routers_by_gateway = self.routers.index(
            lambda r: [r['gw_port_id']]
        )
        self.floating_ips_by_port = self.floating_ips.index(
            lambda f: [f['port_id']]
        )
        self.dhcps_by_bridge = self.dhcps.index(lambda d: [d['network_id']])
        self.dhcp_hosts_by_subnet = self.dhcp_hosts.index(
            lambda h: [h['subnet_id']]
        )
        self.arp_by_bridge = self.arp.index(lambda e: [e['network_id']])
        self.macs_by_bridge = self.macs.index(lambda e: [e['network_id']])
        self.ports_by_bridge = self.bridge_ports.index(
            lambda p: [p['network_id']]
        )
        self.filters_by_group = self.filters.index(
            lambda f: f['security_groups']
        )
        self.bindings_by_host = self.bindings.index(lambda b: [b['hostId']])
        self.bindings_by_interface = self.bindings.index(
            lambda b: [f'{b["hostId"]}/{b["interfaceName"]}']
        )
        self.ports_by_router = self.router_ports.index(
            lambda p: [p['router_id']]
        )
        self.router_ports_by_peer = self.router_ports.index(
            lambda p: [p['peer_id']]
        )
        self.nat_by_router = self.nat.index(lambda n: [n['router_id']])
        self.nat_by_port = self.nat.index(lambda n: [n['port_id']])

        # The hosts whose bindings the current write has changed.
        self.changed_hosts: set[str] = set()

    def is_active(self, port_id: str) -> bool:
        """Tell whether a live agent has wired the port's interface."""
        binding = self.bindings.get(port_id)
        return (
            binding is not None
            and self.store.hosts[binding['hostId']]['alive']
            and self.wired.get(port_id, self._wires_ports)
        )

    def is_uplink(self, network_id: str) -> bool:
        network = find(self.networks, network_id)
        return network['provider:network_type'] == models.UPLINK

    def next_tunnel_key(self) -> int:
        key = self.store.counters.get('tunnel_key', {'n': 1})['n'] + 1
        self.store.counters.put('tunnel_key', {'n': key})
        return key

    def wipe(self) -> None:
        """Empty every table but the agents' own."""
        for table in vars(self).values():
            if isinstance(table, storage.Table) and table is not self.wired:
                table.discard(*table)


def find(table: storage.Table[_Value], key: str | None) -> _Value:
    """Return an object, or answer 404."""
    if key is None or key not in table:
        raise Failure(404, f'There is no {table.kind} with ID {key}.')
    return table[key]


def insert(table: storage.Table[_Value], key: str, value: _Value) -> None:
    """Store a new object, or answer 409."""
    if key in table:
        raise Failure(409, f'A {table.kind} with ID {key} exists.')
    table.put(key, value)
