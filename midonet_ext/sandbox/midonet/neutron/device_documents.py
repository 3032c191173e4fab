# SPDX-License-Identifier: Apache-2.0
"""The JSON in which MidoNet's own API shows ports, bridges and tables."""

import ipaddress

from midonet_ext.sandbox.midonet.documents import Document
from midonet_ext.sandbox.midonet.neutron import effects
from midonet_ext.sandbox.midonet.neutron import models
from midonet_ext.sandbox.midonet.neutron.state import State

_METADATA_PREFIX = '169.254.169.254/32'


def binding(base: str, state: State, port_id: str) -> Document:
    stored = state.bindings[port_id]
    host = f'{base}/hosts/{stored["hostId"]}'
    return {
        **stored,
        'portId': port_id,
        'uri': f'{host}/ports/{port_id}',
        'host': host,
        'port': f'{base}/ports/{port_id}',
    }


def bridge_port(base: str, state: State, port: effects.BridgePort) -> Document:
    peers = state.router_ports_by_peer.keys(port['id'])
    return {
        **_port(base, state, port['id'], peers[0] if peers else None),
        'type': 'Bridge',
        'adminStateUp': port['admin_state_up'],
        'tunnelKey': port['tunnel_key'],
        'qosPolicyId': port['qos_policy_id'],
        'vlanId': 0,
        'deviceId': port['network_id'],
        'device': f'{base}/bridges/{port["network_id"]}',
    }


def router_port(base: str, state: State, port: effects.RouterPort) -> Document:
    router = f'{base}/routers/{port["router_id"]}'
    prefixes = list(port['addresses'].values())
    first = ipaddress.ip_interface(prefixes[0]) if prefixes else None
    return {
        **_port(base, state, port['id'], port['peer_id']),
        'type': 'Router',
        'adminStateUp': True,
        'tunnelKey': port['tunnel_key'],
        'qosPolicyId': None,
        'networkAddress': str(first.network[0]) if first else None,
        'networkLength': first.network.prefixlen if first else 0,
        'portSubnet': prefixes,
        'portAddress': str(first.ip) if first else None,
        'portMac': port['mac'],
        'rtrPortVni': None,
        'offRampVxlan': None,
        'serviceContainerId': None,
        'serviceContainer': None,
        'bgpStatus': None,
        'deviceId': port['router_id'],
        'device': router,
        'peeringTable': f'{router}/ports/{port["id"]}/peering_table',
    }


def bridge(base: str, stored: effects.Bridge) -> Document:
    """Show the fields that a network sets. MidoNet shows more."""
    uri = f'{base}/bridges/{stored["id"]}'
    return {
        'id': stored['id'],
        'tenantId': stored['tenant_id'],
        'name': stored['name'],
        'adminStateUp': stored['admin_state_up'],
        'qosPolicyId': stored['qos_policy_id'],
        'uri': uri,
        'arpTable': f'{uri}/arp_table',
        'dhcpSubnets': f'{uri}/dhcp',
    }


def arp_entry(base: str, entry: effects.ArpEntry) -> Document:
    ip, mac = entry['ip'], entry['macs'][-1]
    table = f'{base}/bridges/{entry["network_id"]}/arp_table'
    return {
        'ip': ip,
        'mac': mac,
        'uri': f'{table}/{ip}_{mac.replace(":", "-")}',
    }


def dhcp_subnet(base: str, dhcp: effects.Dhcp) -> Document:
    uri = _dhcp_uri(base, dhcp)
    address, _, length = dhcp['cidr'].partition('/')
    metadata_routes: list[models.Route] = [
        {'destination': _METADATA_PREFIX, 'nexthop': hop}
        for hop in dhcp['metadata_hops']
    ]
    routes = dhcp['host_routes'] + metadata_routes
    return {
        'subnetPrefix': address,
        'subnetLength': int(length),
        'defaultGateway': dhcp['gateway'],
        'serverAddr': dhcp['server'],
        'dnsServerAddrs': dhcp['dns_servers'] or None,
        'interfaceMTU': None,
        'opt121Routes': [_option_121_route(route) for route in routes],
        'enabled': dhcp['enabled'],
        'hosts': f'{uri}/hosts',
        'uri': uri,
    }


def dhcp_host(
    base: str, dhcp: effects.Dhcp, host: effects.DhcpHost
) -> Document:
    return {
        'macAddr': host['mac'],
        'ipAddr': host['ip'],
        'name': None,
        'extraDhcpOpts': [
            {'optName': each['opt_name'], 'optValue': each['opt_value']}
            for each in host['options']
        ],
        'uri': f'{_dhcp_uri(base, dhcp)}/hosts/{host["mac"]}',
    }


def _port(
    base: str, state: State, port_id: str, peer_id: str | None
) -> Document:
    """Return the fields that both types of port have."""
    uri = f'{base}/ports/{port_id}'
    bound = state.bindings.get(port_id)
    host = bound and f'{base}/hosts/{bound["hostId"]}'
    inbound = outbound = None
    if port_id in state.filters:
        inbound = effects.derived_id(port_id, effects.INBOUND_CHAIN)
        outbound = effects.derived_id(port_id, effects.OUTBOUND_CHAIN)
    return {
        'id': port_id,
        'active': state.is_active(port_id),
        'hostId': bound and bound['hostId'],
        'interfaceName': bound and bound['interfaceName'],
        'host': host,
        'hostInterfacePort': host and f'{host}/ports/{port_id}',
        'peerId': peer_id,
        'peer': peer_id and f'{base}/ports/{peer_id}',
        'inboundFilterId': inbound,
        'inboundFilter': inbound and f'{base}/chains/{inbound}',
        'outboundFilterId': outbound,
        'outboundFilter': outbound and f'{base}/chains/{outbound}',
        'vifId': None,
        'inboundMirrorIds': [],
        'outboundMirrorIds': [],
        'postInFilterMirrorIds': [],
        'preOutFilterMirrorIds': [],
        'insertionIds': [],
        'uri': uri,
        'portGroups': f'{uri}/port_groups',
        'link': f'{uri}/link',
    }


def _dhcp_uri(base: str, dhcp: effects.Dhcp) -> str:
    prefix = dhcp['cidr'].replace('/', '_')
    return f'{base}/bridges/{dhcp["network_id"]}/dhcp/{prefix}'


def _option_121_route(route: models.Route) -> Document:
    address, _, length = route['destination'].partition('/')
    return {
        'destinationPrefix': address,
        'destinationLength': int(length),
        'gatewayAddr': route['nexthop'],
    }
