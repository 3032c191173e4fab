# SPDX-License-Identifier: Apache-2.0
"""The whole topology in one document, for tests to check."""

from typing import TypedDict

from midonet_ext.sandbox.midonet.neutron import effects
from midonet_ext.sandbox.midonet.neutron import models
from midonet_ext.sandbox.midonet.neutron import security_groups
from midonet_ext.sandbox.midonet.neutron.state import State


class BindingStatus(effects.Binding):
    """A binding, and whether the agent has wired its interface."""

    active: bool


class RouterStatus(TypedDict):
    """What a router does, whatever its document says."""

    admin_state_up: bool
    # The Neutron port that is linked as the gateway.
    gateway_port_id: str | None
    # The next hop of the default route.
    default_gateway: str | None
    snat_address: str | None
    # The addresses, with prefix lengths, by the id of the Neutron port.
    interfaces: dict[str, list[str]]
    extra_routes: list[models.Route]


class Topology(TypedDict):
    """Neutron's documents as a GET returns them, and then their effects.

    Each key is the id of a Neutron object. The exception is an interface on
    an uplink network, whose binding has the router port's id.
    """

    networks: dict[str, models.Network]
    subnets: dict[str, models.Subnet]
    ports: dict[str, models.Port]
    security_groups: dict[str, models.SecurityGroup]
    security_group_rules: dict[str, models.SecurityGroupRule]
    routers: dict[str, models.Router]
    floating_ips: dict[str, models.FloatingIp]

    bridges: dict[str, effects.Bridge]
    bridge_ports: dict[str, effects.BridgePort]
    filters: dict[str, effects.Filter]
    bindings: dict[str, BindingStatus]
    previous_hosts: dict[str, str]
    # For each bridge, MAC addresses by IP address.
    arp: dict[str, dict[str, str]]
    # For each bridge, port ids by MAC address.
    mac_tables: dict[str, dict[str, str]]
    # For each subnet, a DHCP port's address, or else the gateway's.
    dhcp_servers: dict[str, str | None]
    # For each subnet with DHCP data, MAC addresses by IP address.
    dhcp_hosts: dict[str, dict[str, str]]
    virtual_routers: dict[str, RouterStatus]
    # By floating IP.
    nat: dict[str, effects.StaticNat]


def take(state: State) -> Topology:
    """Describe the topology. The result shares objects with the tables."""
    groups = security_groups.GroupTranslator(state, state.groups)
    return {
        'networks': dict(state.networks),
        'subnets': dict(state.subnets),
        'ports': dict(state.ports),
        'security_groups': {
            key: groups.read(group) for key, group in state.groups.items()
        },
        'security_group_rules': dict(state.rules),
        'routers': dict(state.routers),
        'floating_ips': dict(state.floating_ips),
        'bridges': dict(state.bridges),
        'bridge_ports': dict(state.bridge_ports),
        'filters': dict(state.filters),
        'bindings': {
            key: {**binding, 'active': state.is_active(key)}
            for key, binding in state.bindings.items()
        },
        'previous_hosts': dict(state.previous_hosts),
        'arp': {
            key: {
                e['ip']: e['macs'][-1] for e in state.arp_by_bridge.values(key)
            }
            for key in state.bridges
        },
        'mac_tables': {
            key: {
                e['mac']: e['port_id']
                for e in state.macs_by_bridge.values(key)
            }
            for key in state.bridges
        },
        'dhcp_servers': {
            key: state.dhcps[key]['server'] if key in state.dhcps else None
            for key in state.subnets
        },
        'dhcp_hosts': {
            key: {
                h['ip']: h['mac']
                for h in state.dhcp_hosts_by_subnet.values(key)
            }
            for key in state.dhcps
        },
        'virtual_routers': {
            key: _router(state, key) for key in state.virtual_routers
        },
        'nat': dict(state.nat),
    }


def _router(state: State, router_id: str) -> RouterStatus:
    router = state.virtual_routers[router_id]
    status: RouterStatus = {
        'admin_state_up': router['admin_state_up'],
        'gateway_port_id': None,
        'default_gateway': None,
        'snat_address': router['snat_address'],
        'interfaces': {},
        'extra_routes': [
            {'destination': each['destination'], 'nexthop': each['nexthop']}
            for each in router['extra_routes']
        ],
    }
    for port in state.ports_by_router.values(router_id):
        if port['is_gateway']:
            (subnet_id,) = port['addresses']
            dhcp = state.dhcps.get(subnet_id)
            status['gateway_port_id'] = port['peer_id']
            status['default_gateway'] = dhcp['gateway'] if dhcp else None
        else:
            port_id = effects.derived_id(port['id'], effects.INTERFACE_PEER)
            status['interfaces'][port_id] = list(port['addresses'].values())
    return status
