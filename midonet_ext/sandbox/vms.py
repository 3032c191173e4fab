# SPDX-License-Identifier: Apache-2.0
"""Network namespaces that stand in for virtual machines."""

from collections.abc import Callable
import ipaddress
import re
from typing import TYPE_CHECKING

from midonet_ext.sandbox import errors

if TYPE_CHECKING:
    from openstack.network.v2 import _proxy as network_api

_NAME = re.compile(r'[A-Za-z0-9][\w.-]{0,63}', re.ASCII)
_PLUG = """
set -e
bridge=$1 outside=$2 namespace=$3 device=$4 mac=$5
[ -e "/run/netns/$namespace" ] || ip netns add "$namespace"
ip link add "$bridge" type bridge mcast_snooping 0 2>/dev/null || true
ip link delete "$outside" 2>/dev/null || true
ip link add "$outside" type veth \\
    peer name "$device" address "$mac" netns "$namespace"
for link in "$bridge" "$outside"; do
    ip link set "$link" addrgenmode none 2>/dev/null || true
done
ip link set "$bridge" up
ip link set "$outside" master "$bridge" up
ip -n "$namespace" link set lo up
ip -n "$namespace" link set "$device" up
"""


def namespace(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise errors.SandboxError(
            "a VM's name takes letters, digits and . _ - only"
        )
    return f'vm-{name}'


def plug_command(
    network_id: str, link_id: str, inside: str, device: str, mac: str
) -> list[str]:
    """Return a command that joins a namespace to a network's bridge."""
    links = [f'br{network_id[:13]}', f've{link_id[:13]}']
    return ['sh', '-c', _PLUG, 'plug', *links, inside, device, mac]


def create(
    api: 'network_api.Proxy',
    run: Callable[[list[str]], None],
    name: str,
    network: str,
) -> str:
    """Plug a namespace into a new port; return its address, IPv4 if any."""
    inside = namespace(name)
    network_id = api.find_network(network, ignore_missing=False).id
    subnets = {each.id: each for each in api.subnets(network_id=network_id)}
    if not subnets:
        raise errors.SandboxError(f'network {network} has no subnet')
    run(['ip', 'netns', 'add', inside])
    try:
        port = api.create_port(
            name=name,
            network_id=network_id,
            device_owner='compute:sandbox',
            binding_host_id='hypervisor',
        )
    except BaseException:
        run(['ip', 'netns', 'delete', inside])
        raise
    run(plug_command(network_id, port.id, inside, 'eth0', port.mac_address))
    addresses = []
    ip = ['ip', '-n', inside]
    for fixed in port.fixed_ips:
        subnet = subnets[fixed['subnet_id']]
        address = ipaddress.ip_address(fixed['ip_address'])
        length = ipaddress.ip_network(subnet.cidr).prefixlen
        flags = ['nodad'] if address.version == 6 else []
        run(
            [
                *ip,
                'address',
                'add',
                f'{address}/{length}',
                'dev',
                'eth0',
                *flags,
            ]
        )
        if subnet.gateway_ip:
            run([*ip, 'route', 'replace', 'default', 'via', subnet.gateway_ip])
        addresses.append(address)
    return str(min(addresses, key=lambda address: address.version))
