# SPDX-License-Identifier: Apache-2.0
"""Network namespaces that stand in for virtual machines."""

import ipaddress
import re
from typing import TYPE_CHECKING

from midonet_ext.sandbox import errors
from midonet_ext.sandbox import processes

if TYPE_CHECKING:
    from openstack.network.v2 import _proxy as network_api
    from openstack.network.v2 import port as port_api

# The host of all VMs, unless the sandbox is a production one.
HOST = 'hypervisor'

_NAME = re.compile(r'[A-Za-z0-9][\w.-]{0,63}', re.ASCII)
_ATTACH = """
set -e
bridge=$1 outside=$2
ip link add "$bridge" type bridge mcast_snooping 0 2>/dev/null || true
for link in "$bridge" "$outside"; do
    ip link set "$link" addrgenmode none 2>/dev/null || true
done
ip link set "$bridge" up
ip link set "$outside" master "$bridge" up
"""
_PLUG = f"""
set -e
outside=$2 namespace=$3 device=$4 mac=$5
[ -e "/run/netns/$namespace" ] || ip netns add "$namespace"
ip link delete "$outside" 2>/dev/null || true
ip link add "$outside" type veth \\
    peer name "$device" address "$mac" netns "$namespace"
{_ATTACH}
ip -n "$namespace" link set lo up
ip -n "$namespace" link set "$device" up
"""
# It runs on the node. The VM's namespace is listed in the sandbox's own.
_PLUG_INTO_OVS = """
set -e
tap=$1 namespace=$2 port=$3 mac=$4
inside() { nsenter -t 1 -m ip netns exec "$namespace" "$@"; }
inside ip link add eth0 address "$mac" type veth peer name "$tap" netns $$
inside ethtool -K eth0 tx off
inside ip link set lo up
inside ip link set eth0 up
sysctl -qe "net.ipv6.conf.$tap.disable_ipv6=1"
ip link set "$tap" up
ovs-vsctl --timeout=60 add-port br-int "$tap" tag=4095 \\
    -- set interface "$tap" \\
    "external_ids:iface-id=$port" "external_ids:attached-mac=$mac"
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
    links = [_bridge(network_id), f've{link_id[:13]}']
    return ['sh', '-c', _PLUG, 'plug', *links, inside, device, mac]


def attach_command(network_id: str, link: str) -> list[str]:
    """Return a command that adds a link to a network's bridge."""
    return ['sh', '-c', _ATTACH, 'attach', _bridge(network_id), link]


def _bridge(network_id: str) -> str:
    return f'br{network_id[:13]}'


class Hypervisor:
    """Plugs VMs into the Linux bridges that all nodes share."""

    def __init__(
        self, supervisor: processes.Supervisor, host: str = HOST
    ) -> None:
        self.supervisor = supervisor
        self.host = host

    def run(self, command: list[str]) -> None:
        self.supervisor.run('vms', command)

    def plug(self, port: 'port_api.Port', inside: str) -> None:
        """Put the port in that namespace, as its eth0."""
        self.run(
            plug_command(
                port.network_id, port.id, inside, 'eth0', port.mac_address
            )
        )


class OvsHypervisor(Hypervisor):
    """Plugs VMs into one node's Open vSwitch, as Nova does."""

    def plug(self, port: 'port_api.Port', inside: str) -> None:
        arguments = f'tap{port.id[:11]}', inside, port.id, port.mac_address
        command = ['sh', '-c', _PLUG_INTO_OVS, 'plug', *arguments]
        self.supervisor.run('vms', command, holder=self.host)


def create(
    api: 'network_api.Proxy',
    hypervisor: Hypervisor,
    name: str,
    network: str,
) -> str:
    """Plug a namespace into a new port; return its address, IPv4 if any."""
    inside, run = namespace(name), hypervisor.run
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
            binding_host_id=hypervisor.host,
        )
        if port.binding_vif_type == 'binding_failed':
            api.delete_port(port)
            raise errors.SandboxError(
                f'{hypervisor.host} does not reach network {network}'
            )
    except BaseException:
        run(['ip', 'netns', 'delete', inside])
        raise
    hypervisor.plug(port, inside)
    processes.wait_until(
        lambda: api.get_port(port.id).status == 'ACTIVE', f'the port of {name}'
    )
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
