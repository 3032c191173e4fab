# SPDX-License-Identifier: Apache-2.0
"""Routers with VMs behind them, and real packets between those."""

import contextlib
import itertools
import select
import socket
import struct
import subprocess
import threading

from midonet_ext.common import netns
from midonet_ext.sandbox import namespaces
from midonet_ext.sandbox import vms
from midonet_ext.tests import support

UNLIMITED = {
    'quotas': dict.fromkeys(
        [
            'quota_router',
            *(f'quota_firewall_{r}' for r in ('group', 'policy', 'rule')),
        ],
        -1,
    )
}
# The options of a sandbox with neutron-fwaas's own plugin and driver.
STOCK_FIREWALL = {
    'agents': 'l3',
    'l3_agent': 'neutron-l3-agent',
    'settings': {
        **UNLIMITED,
        'DEFAULT': {
            'core_plugin': 'ml2',
            'service_plugins': 'router,firewall_v2',
        },
        'agent': {'extensions': 'fwaas_v2'},
        'fwaas': {'enabled': True, 'driver': 'iptables_v2'},
        'service_providers': {
            'service_provider': 'FIREWALL_V2:fwaas_db:neutron_fwaas.services.'
            'firewall.service_drivers.agents.agents.FirewallAgentDriver:default'
        },
    },
}
LISTENING = (22, 80, 443)
_PING_IDS = itertools.count(1)


class Vm:
    def __init__(self, api, network, stack, node=None):
        name, sandbox = support.new_id()[:8], api.cloud.sandbox
        self.address = sandbox.add_vm(name, network, node)
        (self.port,) = api.cloud.call('GET', '/ports', name=name)['ports']
        holder = sandbox.supervisor.main_process(namespaces.SERVICE).pid
        self._path = f'/proc/{holder}/root/run/netns/{vms.namespace(name)}'
        self._stack = stack
        self._listeners = {port: self._listen(port) for port in LISTENING}

    @property
    def address6(self):
        addresses = (each['ip_address'] for each in self.port['fixed_ips'])
        return next(each for each in addresses if ':' in each)

    def socket(self, address, kind=socket.SOCK_STREAM, protocol=0):
        family = socket.AF_INET6 if ':' in address else socket.AF_INET
        with netns.entered(self._path):
            made = socket.socket(family, kind, protocol)
        made.settimeout(0.5)
        return self._stack.enter_context(made)

    def _listen(self, port):
        listener = self.socket('::')
        listener.bind(('::', port))
        listener.listen(4096)
        return listener

    def tries(self, address, port):
        """Return what the firewall did to a TCP connection."""
        with self.socket(address) as client:
            try:
                client.connect((address, port))
            except ConnectionRefusedError:
                return 'reject'
            except OSError:
                return 'deny'
            return 'allow'

    def reaches(self, address, port):
        """Wait for it: neighbours have to be found first."""
        return support.eventually(lambda: self.tries(address, port) == 'allow')

    def pings(self, address):
        # A new id each time, or a router would treat it as it did the last.
        number = next(_PING_IDS)
        # The protocol, a request's and a reply's types, and where the type is.
        protocol, kind, reply, place = (
            (socket.IPPROTO_ICMPV6, 128, 129, 0)
            if ':' in address
            else (socket.IPPROTO_ICMP, 8, 0, 20)
        )
        checksum = 0xFFFF - (kind << 8) - number
        request = struct.pack('!BxHHxx', kind, checksum, number)
        with self.socket(address, socket.SOCK_RAW, protocol) as raw:
            raw.sendto(request, (address, 0))
            with contextlib.suppress(TimeoutError):
                while raw.recv(99)[place] != reply:
                    pass
                return True
        return False

    def run_ip(self, lines):
        with netns.entered(self._path):
            subprocess.run(
                ['ip', '-batch', '-'],
                input='\n'.join(lines),
                text=True,
                check=True,
            )

    def resolves(self, server, timeout=0.5):
        """Return whether a DNS server answers a query, in any way."""
        query = struct.pack('!6H', 7, 0, 1, 0, 0, 0) + b'\2vm\0\0\1\0\1'
        with self.socket(server, socket.SOCK_DGRAM) as client:
            client.settimeout(timeout)
            with contextlib.suppress(OSError):
                client.sendto(query, (server, 53))
                return client.recv(512)[:2] == query[:2]
        return False

    def connect(self, server, port):
        """Return both ends of a new connection, which may cross a NAT."""
        listener = server._listeners[port]
        while select.select([listener], [], [], 0)[0]:
            listener.accept()[0].close()
        near = self.socket(server.address)
        for end in near, listener:
            end.settimeout(30)
        near.connect((server.address, port))
        return near, self._stack.enter_context(listener.accept()[0])


def carries(sender, receiver, timeout):
    sender.send(b'x')
    receiver.settimeout(timeout)
    with contextlib.suppress(TimeoutError):
        return bool(receiver.recv(99))
    return False


class Site:
    """A router, and behind each of its ports a network with one VM."""

    def __init__(self, api, stack, size=2, ipv6=False, **router):
        self.api, self.cloud, self._stack = api, api.cloud, stack
        self.router = api.create('/routers', **router)['id']
        self.namespace = f'qrouter-{self.router}'
        self.ports, self.ports6, self.vms, self.subnets = [], [], [], []
        for n in range(size):
            cidrs = [f'10.0.{n}.0/24', *[f'fd00:{n}::/64'] * ipv6]
            network, subnets = api.network(*cidrs)
            self.subnets.append(subnets[0])
            self.ports.append(api.attach(self.router, subnets[0]))
            self.ports6 += [api.attach(self.router, s) for s in subnets[1:]]
            self.vms.append(self.vm(network))
        for vm in self.vms[1:]:
            self.vms[0].reaches(vm.address, 22)

    def vm(self, network, node=None):
        return Vm(self.api, network, self._stack, node)

    def agents(self):
        path = f'/routers/{self.router}/l3-agents'
        return self.cloud.call('GET', path)['agents']

    @property
    def node(self):
        (agent,) = self.agents()
        return agent['host']

    def active_node(self):
        def find():
            active = [
                a['host'] for a in self.agents() if a['ha_state'] == 'active'
            ]
            return len(active) == 1 and active[0]

        return support.eventually(find, 120)

    def fail_over(self):
        old = self.active_node()
        self.run(
            "sh -c 'ip link set $(ls /sys/class/net | grep ha-) down'", old
        )
        support.eventually(lambda: self.active_node() != old, 120)

    def run(self, command, node=None):
        """Run it in the router's namespace."""
        inside = f'ip netns exec {self.namespace} {command}'
        return on_node(self.cloud, node or self.node, inside)

    def move(self):
        (old,) = self.agents()
        (new,) = (a for a in l3_agents(self.cloud) if a['id'] != old['id'])
        self.cloud.call(
            'DELETE', f'/agents/{old["id"]}/l3-routers/{self.router}'
        )
        body = {'router_id': self.router}
        self.cloud.call('POST', f'/agents/{new["id"]}/l3-routers', body)

    def delete(self):
        for port in self.ports + self.ports6:
            path = f'/routers/{self.router}/remove_router_interface'
            self.cloud.call('PUT', path, {'port_id': port})
        self.cloud.call('DELETE', f'/routers/{self.router}')

    def is_on(self, node):
        return self.namespace in on_node(self.cloud, node, 'ls /run/netns')


def on_node(cloud, node, command):
    entry = ' '.join(cloud.sandbox.command([], node=node))
    return cloud.run(f'{entry} {command}').stdout


def l3_agents(cloud, **query):
    return cloud.agents(agent_type='L3 agent', **query)


def health(cloud, node):
    (agent,) = l3_agents(cloud, host=node)
    return agent['configurations']['extension_health']


class Probe:
    """Sends datagrams to a denied port and an allowed one, without a pause."""

    DENIED, ALLOWED = 7000, 7001

    def __init__(self, client, *servers):
        self.sent = self.leaked = self.passed = 0
        self._client = client.socket(client.address, socket.SOCK_DGRAM)
        self._receivers = {}
        for server in servers:
            for port in self.DENIED, self.ALLOWED:
                receiver = server.socket(server.address, socket.SOCK_DGRAM)
                receiver.bind((server.address, port))
                receiver.setblocking(False)
                self._receivers[server.address, port] = receiver
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        self.wait_for_traffic()
        return self

    def __exit__(self, *error):
        self._done.set()
        self._thread.join()
        assert self.leaked == 0

    def wait_for_traffic(self):
        goal = self.passed + 200
        support.eventually(lambda: self.passed > goal, 180)

    def _run(self):
        while not self._done.wait(0.002):
            for target, receiver in self._receivers.items():
                with contextlib.suppress(OSError):
                    self._client.sendto(b'x', target)
                    self.sent += target[1] == self.DENIED
                with contextlib.suppress(BlockingIOError):
                    while receiver.recv(9):
                        self.leaked += target[1] == self.DENIED
                        self.passed += target[1] == self.ALLOWED
