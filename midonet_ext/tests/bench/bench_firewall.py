# SPDX-License-Identifier: Apache-2.0
"""The firewall beside neutron-fwaas's driver, on rules of one port each."""

from concurrent import futures
import contextlib
import socket
import statistics
import time

import pytest

from midonet_ext.tests import clouds
from midonet_ext.tests import firewalls
from midonet_ext.tests.bench import firewall_drivers as drivers
from midonet_ext.tests.bench import measuring
from midonet_ext.tests.fullstack import networks

pytestmark = [
    pytest.mark.timeout(3600),
    pytest.mark.usefixtures('in_process_agent'),
]


def port_rules(count):
    """No two are neighbours, and the actions alternate."""
    return [
        f'{"allow" if n % 2 else "deny"} 4 udp * * * {1000 + 2 * n}'
        for n in range(count - 1)
    ] + [drivers.LAST_RULE]


@pytest.mark.parametrize(('size', 'speedup'), [(1000, 4), (10_000, 20)])
def test_one_more_rule(figures, size, speedup):
    with contextlib.ExitStack() as stack:
        routers = {
            'ours': drivers.Ours(stack, port_rules(size)),
            'stock': drivers.Stock(stack, port_rules(size)),
        }
        for router in routers.values():
            added = router.add_rule()
            denied = added._replace(destination_port=60_001)
            assert router.kernel.verdict(added, 'allow') == 'allow'
            assert router.kernel.verdict(denied, 'deny') == 'deny'
        contenders = {name: each.add_rule for name, each in routers.items()}
        took = measuring.medians(contenders, 15 if size < 5000 else 5)
    for name, seconds in took.items():
        figures.add(f'one more rule, {size}: {name}', 1000 * seconds, 'ms')
    figures.add('stock / ours', took['stock'] / took['ours'], at_least=speedup)


def test_a_new_flow(figures):
    rounds = 41
    with contextlib.ExitStack() as stack:
        routers = {
            'no firewall': drivers.Unguarded(stack),
            'ours': drivers.Ours(stack, port_rules(10_000)),
            'stock': drivers.Stock(stack, port_rules(10_000)),
        }
        senders = {n: each.new_flows(rounds) for n, each in routers.items()}
        took = measuring.medians(senders, rounds)
    for name, seconds in took.items():
        figures.add(f'a new flow: {name}', 1e6 * seconds / drivers.BATCH, 'us')
    ratio = took['ours'] / took['no firewall']
    figures.add('ours / no firewall', ratio, at_most=1.5)


@pytest.mark.parametrize('ports', [4, 5, 50])
def test_an_open_connection_among_guarded_ports(figures, ports):
    rounds, lines = 101, [drivers.LAST_RULE]
    with contextlib.ExitStack() as stack:
        routers = {
            'none': drivers.Unguarded(stack),
            'ours': drivers.Ours(stack, lines, ports - 1),
            'stock': drivers.Stock(stack, lines, ports - 1),
        }
        senders = {n: r.open_connection(rounds) for n, r in routers.items()}
        took = measuring.medians(senders, rounds)
    for name in 'ours', 'stock':
        figures.add(f'{ports} ports: {name} / none', took[name] / took['none'])
    figures.add('stock / ours', took['stock'] / took['ours'], at_least=1)


class Tenant:
    """Has a router with a firewall of 1,000 rules, and adds to those."""

    def __init__(self, cloud, stack):
        self.api = api = firewalls.Api(cloud)
        site = networks.Site(api, stack)
        self.client, self.server = site.vms
        texts = [
            ' '.join(r.split()[0:3:2] + r.split()[-1:])
            for r in port_rules(1000)
        ]
        self.policy = api.policy(*texts)
        self.group = api.group(
            [site.ports[1]], self.policy, api.policy('deny')
        )
        self._settle()

    def _settle(self):
        while (
            self.api.show(firewalls.GROUPS, self.group)['status'] != 'ACTIVE'
        ):
            time.sleep(0.2)

    def time_to_open(self, port):
        target = self.server.address, port
        receiver = self.server.socket(target[0], socket.SOCK_DGRAM)
        receiver.bind(target)
        receiver.settimeout(0.002)
        sender = self.client.socket(target[0], socket.SOCK_DGRAM)

        def passes():
            sender.sendto(b'x', target)
            with contextlib.suppress(TimeoutError):
                return receiver.recv(1)

        with (
            self.api.cloud.sandbox.network(),
            futures.ThreadPoolExecutor() as pool,
        ):
            rule = self.api.rule(f'allow udp {port}')
            assert not passes()
            started_at = time.perf_counter()
            call = pool.submit(self.api.insert, self.policy, rule)
            while not passes():
                assert not call.done() or call.result()
            took = time.perf_counter() - started_at
            call.result()
            self._settle()
        return took


def test_from_api_call_to_rule_in_force(tmp_path, figures):
    options = {
        'ours': {'agents': 'l3', 'settings': dict(networks.UNLIMITED)},
        'stock': networks.STOCK_FIREWALL,
    }
    with contextlib.ExitStack() as stack:
        tenants = {}
        for name, its in options.items():
            running = clouds.running(tmp_path / name, nodes=1, **its)
            tenants[name] = Tenant(stack.enter_context(running), stack)
        times = {name: [] for name in tenants}
        for port in range(60_000, 60_015):
            for name, tenant in tenants.items():
                times[name].append(tenant.time_to_open(port))
    took = {name: statistics.median(each) for name, each in times.items()}
    for name, seconds in took.items():
        figures.add(f'API call to rule in force: {name}', 1000 * seconds, 'ms')
    figures.add('stock / ours', took['stock'] / took['ours'], at_least=2)
