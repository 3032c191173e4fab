# SPDX-License-Identifier: Apache-2.0
"""Many routers on one node, each under a probe."""

import contextlib
import socket
import threading
import types

from midonet_ext.tests import support
from midonet_ext.tests.fullstack import networks

DENIED, ALLOWED = networks.Probe.DENIED, networks.Probe.ALLOWED


class Fleet:
    """One client reaches one server, at a different address by each router.

    Each router joins a subnet of the client's network to one of the server's.
    """

    def __init__(self, api, stack, size, node, hypervisor=None):
        self.cloud = cloud = api.cloud
        (self.agent,) = networks.l3_agents(cloud, host=node)
        cidrs = [
            [f'10.{side}.{n}.0/24' for n in range(size)] for side in (31, 32)
        ]
        (near, near_subnets), (far, far_subnets) = (
            api.network(*c) for c in cidrs
        )
        self._client = networks.Vm(api, near, stack, hypervisor)
        self._server = networks.Vm(api, far, stack, hypervisor)
        self._client.run_ip(
            f'address replace 10.31.{n}.99/24 dev eth0\n'
            f'route replace 10.32.{n}.0/24 via 10.31.{n}.1'
            for n in range(size)
        )
        self._server.run_ip(
            f'address replace 10.32.{n}.99/24 dev eth0\n'
            f'route replace 10.31.{n}.0/24 via 10.32.{n}.1'
            for n in range(size)
        )
        policy = api.policy(f'deny udp {DENIED}', 'allow udp')
        self.routers, self.groups = [], []
        for n in range(size):
            router = api.create('/routers')['id']
            self.add(router, self.agent)
            api.attach(router, near_subnets[n])
            port = api.attach(router, far_subnets[n])
            self.routers.append(router)
            if n % 3 == 0:
                self.groups.append(api.group([port], policy, policy))
        for group in self.groups:
            api.settle(group)

    def add(self, router, agent):
        path = f'/agents/{agent["id"]}/l3-routers'
        self.cloud.call('POST', path, {'router_id': router})

    def remove(self, router, agent):
        self.cloud.call('DELETE', f'/agents/{agent["id"]}/l3-routers/{router}')

    @contextlib.contextmanager
    def probing(self, interval=0.02):
        """Yield each router's total outage in seconds, and fail on a leak."""
        size, done = len(self.routers), threading.Event()
        seen = types.SimpleNamespace(
            last=[0.0] * size, lost=[0] * size, leaks=0
        )
        with contextlib.ExitStack() as stack:
            sender, *receivers = (
                stack.enter_context(vm.socket('0.0.0.0', socket.SOCK_DGRAM))
                for vm in (self._client, self._server, self._server)
            )
            for receiver, port in zip(
                receivers, (ALLOWED, DENIED), strict=True
            ):
                receiver.bind(('0.0.0.0', port))
                receiver.setblocking(False)

            def run():
                # Counted in rounds, so that our own pauses are no gap.
                now = 0.0
                while not done.wait(interval):
                    now += interval
                    _round(sender, receivers, seen, now)

            def wait_for_traffic():
                before = max(seen.last)
                support.eventually(lambda: min(seen.last) > before, 180)

            thread = threading.Thread(target=run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(done.set)
            wait_for_traffic()
            before = list(seen.lost)
            seen.wait_for_traffic = wait_for_traffic
            yield seen
            wait_for_traffic()
        seen.outages = [
            max(after - earlier, 0) * interval
            for earlier, after in zip(before, seen.lost, strict=True)
        ]
        assert seen.leaks == 0


def _round(sender, receivers, seen, now):
    for n in range(len(seen.last)):
        seen.lost[n] += 1
        for port in [ALLOWED, DENIED][: 1 + (n % 3 == 0)]:
            with contextlib.suppress(OSError):
                sender.sendto(bytes([n]), (f'10.32.{n}.99', port))
    allowed, denied = receivers
    with contextlib.suppress(BlockingIOError):
        while True:
            (n,) = allowed.recv(1)
            seen.lost[n] -= 1
            seen.last[n] = now
    with contextlib.suppress(BlockingIOError):
        while denied.recv(1):
            seen.leaks += 1
