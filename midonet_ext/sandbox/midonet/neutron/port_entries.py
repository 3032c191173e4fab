# SPDX-License-Identifier: Apache-2.0
"""The filter and the DHCP, MAC and ARP entries that a port's owner asks for.

Each function does nothing for a port whose owner has no such entry.
"""

from midonet_ext.sandbox.midonet.neutron import devices
from midonet_ext.sandbox.midonet.neutron import effects
from midonet_ext.sandbox.midonet.neutron import models
from midonet_ext.sandbox.midonet.neutron.state import State
from midonet_ext.sandbox.midonet.neutron.state import find

_FILTERED = (models.VM, *models.LOAD_BALANCERS)
_STATIC = (models.VM, models.INTERFACE, models.GATEWAY, models.REMOTE_SITE)


def put_filter(state: State, port: models.Port) -> None:
    if port['device_owner'] not in _FILTERED:
        return
    for group_id in port['security_groups']:
        find(state.groups, group_id)
    ips = [each['ip_address'] for each in port['fixed_ips']]
    own: list[models.AddressPair] = [
        {
            'ip_address': f'{ip}/{32 if effects.is_ipv4(ip) else 128}',
            'mac_address': port['mac_address'],
        }
        for ip in ips
    ]
    chains: effects.Filter = {
        'enabled': port['port_security_enabled'],
        'security_groups': port['security_groups'],
        'member_ips': ips,
        'allowed_sources': own + port['allowed_address_pairs'],
    }
    state.filters.put(port['id'], chains)


def add_dhcp_hosts(state: State, port: models.Port) -> None:
    for subnet_id, ip in _ipv4_addresses(port, models.VM):
        find(state.dhcps, subnet_id)
        host: effects.DhcpHost = {
            'subnet_id': subnet_id,
            'port_id': port['id'],
            'ip': ip,
            'mac': port['mac_address'],
            'options': port['extra_dhcp_opts'],
        }
        state.dhcp_hosts.put(f'{port["id"]}/{subnet_id}/{ip}', host)


def remove_dhcp_hosts(state: State, port: models.Port) -> None:
    for subnet_id, ip in _ipv4_addresses(port, models.VM):
        find(state.dhcps, subnet_id)
        state.dhcp_hosts.discard(f'{port["id"]}/{subnet_id}/{ip}')


def add_dhcp_server(state: State, port: models.Port) -> None:
    for subnet_id, ip in _ipv4_addresses(port, models.DHCP):
        dhcp = find(state.dhcps, subnet_id)
        hops = [*dhcp['metadata_hops'], ip]
        state.dhcps.put(
            subnet_id, {**dhcp, 'server': ip, 'metadata_hops': hops}
        )


def remove_dhcp_server(state: State, port: models.Port) -> None:
    """Make the gateway the server again, even if another DHCP port exists."""
    for subnet_id, ip in _ipv4_addresses(port, models.DHCP):
        if dhcp := state.dhcps.get(subnet_id):
            hops = [each for each in dhcp['metadata_hops'] if each != ip]
            state.dhcps.put(
                subnet_id,
                {**dhcp, 'server': dhcp['gateway'], 'metadata_hops': hops},
            )


def put_mac(state: State, port: models.Port) -> None:
    if port['device_owner'] in _STATIC:
        entry: effects.MacEntry = {
            'network_id': port['network_id'],
            'port_id': port['id'],
            'mac': port['mac_address'],
        }
        state.macs.put(port['id'], entry)


def arp_address(port: models.Port) -> str | None:
    """Return the address with a static ARP entry. Only the first has one."""
    if port['device_owner'] not in _STATIC or not port['fixed_ips']:
        return None
    ip = port['fixed_ips'][0]['ip_address']
    return ip if effects.is_ipv4(ip) else None


def add_arp(state: State, port: models.Port) -> None:
    if ip := arp_address(port):
        devices.add_arp(state, port['network_id'], ip, port['mac_address'])


def remove_arp(state: State, port: models.Port) -> None:
    if ip := arp_address(port):
        devices.remove_arp(state, port['network_id'], ip, port['mac_address'])


def _ipv4_addresses(port: models.Port, owner: str) -> list[tuple[str, str]]:
    """List subnet ids with addresses, if the port has that owner."""
    return [
        (each['subnet_id'], each['ip_address'])
        for each in port['fixed_ips']
        if port['device_owner'] == owner
        and effects.is_ipv4(each['ip_address'])
    ]
