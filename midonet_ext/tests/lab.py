# SPDX-License-Identifier: Apache-2.0
"""A client, a router and a server, in namespaces, with no Neutron."""

import contextlib
import ipaddress
import select
import socket
import struct
import subprocess
import types
from typing import NamedTuple

from midonet_ext import privileged
from midonet_ext.common import netns
from midonet_ext.services.firewall import objects
from midonet_ext.services.firewall.node import activity
from midonet_ext.services.firewall.node import router as node_router
from midonet_ext.tests import support

NETWORKS = {
    'client': {4: '10.1.0.0/16', 6: 'fd01::/32'},
    'server': {4: '10.2.0.0/16', 6: 'fd02::/32'},
}
_ROUTER_MAC = '02:00:00:00:00:01'
_HOST_MAC = '02:00:00:00:00:02'
_ETHERTYPES = {4: 0x0800, 6: 0x86DD}
_SET_UP = """
ip -n {router} link add qr-{side} address {router_mac} type veth \\
    peer name eth0 address {host_mac} netns {host}
ip -n {host} link set eth0 up
ip -n {router} -batch - <<END
link set qr-{side} up
address add 172.16.{n}.1/24 dev qr-{side}
address add fdff:{n}::1/64 dev qr-{side} nodad
neighbour add 172.16.{n}.2 lladdr {host_mac} dev qr-{side}
neighbour add fdff:{n}::2 lladdr {host_mac} dev qr-{side}
route add {v4} via 172.16.{n}.2
route add {v6} via fdff:{n}::2
END
"""
_SYSCTLS = (
    'net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1 '
    'net.ipv4.icmp_ratemask=0 net.ipv6.icmp.ratemask=200'
)


class Packet(NamedTuple):
    protocol: str
    source: str
    destination: str
    source_port: int = 1
    destination_port: int = 1

    @property
    def version(self):
        return 6 if ':' in self.source else 4

    def frame(self):
        """The first packet of a connection."""
        addresses = b''.join(ipaddress.ip_address(a).packed for a in self[1:3])
        ports = struct.pack('!HH', *self[3:])
        icmp = (1, b'\x08') if self.version == 4 else (58, b'\x80')
        number, before, after = {
            'tcp': (
                6,
                ports + struct.pack('!IIHH', 1, 0, 0x5002, 99),
                b'\0\0',
            ),
            'udp': (17, ports + b'\0\x08', b''),
            'icmp': (icmp[0], icmp[1] + b'\0', ports),
        }[self.protocol]
        size = len(before) + 2 + len(after)
        pseudo = addresses + struct.pack('!HH', number, size)
        covered = (b'' if number == 1 else pseudo) + before + after
        if self.version == 4:
            start = struct.pack('!HHIBB', 0x4500, 20 + size, 0, 64, number)
            header = start + _checksum(start + addresses) + addresses
        else:
            header = (
                struct.pack('!IHBB', 6 << 28, size, number, 64) + addresses
            )
        link = bytes.fromhex((_ROUTER_MAC + _HOST_MAC).replace(':', ''))
        link += _ETHERTYPES[self.version].to_bytes(2)
        return link + header + before + _checksum(covered) + after


def _checksum(data):
    return (0xFFFF - int.from_bytes(data) % 0xFFFF).to_bytes(2)


def port(ingress=(), egress=(), log_rate=0):
    """Describe a port's group. A rule's id is its direction and its index."""
    return {
        'ingress': list(ingress),
        'egress': list(egress),
        'ingress_rule_ids': [f'in{n}' for n in range(len(ingress))],
        'egress_rule_ids': [f'out{n}' for n in range(len(egress))],
        'log_rate': log_rate,
    }


class Lab:
    def __init__(self, names, stack):
        self.namespace = names['router']
        # How many more ports each group has, which no packet crosses.
        self.idle_ports = 0
        self.restart_agent()
        self.links = {}
        for side in NETWORKS:
            with netns.entered(f'/run/netns/{names[side]}'):
                link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
                link.bind(('eth0', 3))
            self.links[side] = stack.enter_context(link)

    def run(self, *command, **options):
        command = ['ip', 'netns', 'exec', self.namespace, *command]
        return subprocess.check_output(command, text=True, **options)

    def restart_agent(self):
        router = types.SimpleNamespace(
            ns_name=self.namespace,
            router={},
            router_id='router',
            get_internal_device_name='qr-{}'.format,
        )
        self.enforcer = node_router.FirewallEnforcer(router)
        self._reader = activity.ActivityReader()

    def port_ids(self, side):
        return [*(f'{side}{n}' for n in range(self.idle_ports)), side]

    def load(self, sweep=True, **ports):
        """Give each side's port a group, which is named after the side."""
        groups = [
            objects.RouterFirewallGroup(
                id=side, revision=1, port_ids=self.port_ids(side), **fields
            )
            for side, fields in ports.items()
        ]
        self.enforcer.refresh(lambda: groups)
        if sweep:
            self.enforcer.sweep()
        assert self.enforcer.error is None

    def activity(self, side='server'):
        self._reader._read_all_at = 0
        self._reader.read([self.enforcer])
        return self._reader.latest['router'][side]

    def arrivals(self, timeout=0):
        """Return the sides, one for each test packet that has reached it."""
        sides = {link: side for side, link in self.links.items()}
        found = []
        while ready := select.select(sides, [], [], 0 if found else timeout)[
            0
        ]:
            for link in ready:
                frame, address = link.recvfrom(2000)
                if address[2] == socket.PACKET_HOST and frame:
                    found.append(sides[link])
        return found

    def verdict(self, packet, expected, side='client'):
        """Send it, and wait for an effect only if one is expected."""
        self.links[side].send(packet.frame())
        arrived = self.arrivals(0 if expected == 'deny' else 5)
        outcomes = ['reject' if each == side else 'allow' for each in arrived]
        return ' and '.join(outcomes) or 'deny'


@contextlib.contextmanager
def running():
    support.require_root()
    for program in 'nft', 'conntrack':
        support.require_program(program)
    privileged.default.set_client_mode(False)
    unique = support.new_id()[:8]
    names = {r: f'lab-{unique}-{r}' for r in ('router', *NETWORKS)}
    with contextlib.ExitStack() as stack:
        for name in names.values():
            subprocess.run(['ip', 'netns', 'add', name], check=True)
            stack.callback(subprocess.run, ['ip', 'netns', 'delete', name])
        script = f'ip netns exec {names["router"]} sysctl -qw {_SYSCTLS}'
        for number, (side, networks) in enumerate(NETWORKS.items(), 1):
            script += _SET_UP.format(
                router=names['router'],
                host=names[side],
                side=side,
                n=number,
                v4=networks[4],
                v6=networks[6],
                router_mac=_ROUTER_MAC,
                host_mac=_HOST_MAC,
            )
        subprocess.run(['sh', '-ec', script], check=True)
        yield Lab(names, stack)
