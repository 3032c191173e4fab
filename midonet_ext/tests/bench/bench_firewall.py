# SPDX-License-Identifier: Apache-2.0
"""The firewall beside neutron-fwaas's iptables driver."""

from concurrent import futures
import contextlib
import functools
import ipaddress
import itertools
import random
import socket
import statistics
import time
import types

from neutron import privileged
from neutron.agent.linux import iptables_manager
from neutron.common import config
from neutron.conf.agent import common as agent_conf
from neutron_fwaas.services.firewall.service_drivers.agents import (
    firewall_agent_api,
)
from neutron_fwaas.services.firewall.service_drivers.agents.drivers.linux import (  # noqa: E501
    iptables_fwaas_v2,
)
from oslo_config import cfg
import pytest

from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.node import router as node_router
from midonet_ext.services.firewall.node import stages
from midonet_ext.tests import clouds
from midonet_ext.tests import firewalls
from midonet_ext.tests import lab
from midonet_ext.tests.bench import measuring
from midonet_ext.tests.fullstack import networks

# The last rule of every policy allows it.
MEASURED = lab.Packet('udp', '10.1.255.1', '10.2.255.1', 1, 65_000)
LAST_RULE = 'allow 4 udp * * * 65000'

pytestmark = pytest.mark.timeout(3600)


def port_rules(count):
    """No two are neighbours, and the actions alternate."""
    return [
        f'{"allow" if n % 2 else "deny"} 4 udp * * * {1000 + 2 * n}'
        for n in range(count - 1)
    ] + [LAST_RULE]


def mixed_rules(count):
    chance = random.Random(1)

    def network(second):
        prefix = chance.choice([0, 20, 24, 32, 32])
        host = f'10.{second}.{chance.randrange(240)}.{chance.randrange(256)}'
        return ipaddress.ip_network(f'{host}/{prefix}', strict=False)

    def ports():
        first = chance.randrange(1, 3000)
        ranges = ['1:1023', '1024:49151', f'{first}:{first + 4}']
        return chance.choice(ranges) if chance.random() < 0.1 else first

    return [
        f'{chance.choice(["allow", "allow", "deny", "reject"])} 4 '
        f'{chance.choice(["tcp", "udp"])} '
        f'{network(1)} {network(2)} * {ports()}'
        for _ in range(count - 1)
    ] + [LAST_RULE]


@pytest.fixture(scope='module', autouse=True)
def _in_process_agent(tmp_path_factory):
    """Neither contender pays for the hop to a privsep daemon."""
    config.register_common_config_options()
    agent_conf.register_root_helper(cfg.CONF)
    cfg.CONF.register_opts(firewall_agent_api.FWaaSOpts, 'fwaas')
    cfg.CONF([], default_config_files=[], default_config_dirs=[])
    locks = str(tmp_path_factory.mktemp('locks'))
    cfg.CONF.set_override('lock_path', locks, 'oslo_concurrency')
    privileged.default.set_client_mode(False)


class Router(types.SimpleNamespace):
    # The stock driver keeps routers in a set.
    __hash__ = object.__hash__


def new_router(stack):
    kernel = stack.enter_context(lab.running())
    # As in any Neutron router, NAT keeps connection tracking on.
    nat = 'iptables -t nat -A POSTROUTING -o qg-x -j MASQUERADE'
    kernel.run(*nat.split())
    return Router(
        kernel=kernel,
        ns_name=kernel.namespace,
        router={},
        router_id='router',
        get_internal_device_name='qr-{}'.format,
        iptables_manager=iptables_manager.IptablesManager(
            namespace=kernel.namespace, use_ipv6=True
        ),
    )


def our_applier(router):
    firewall = node_router.FirewallEnforcer(router)

    def apply(lines):
        group = types.SimpleNamespace(
            id='g', revision=1, port_ids=['server'], ingress=lines, egress=[]
        )
        firewall.refresh(lambda: [group])
        assert firewall.error is None

    return apply


def stock_applier(router):
    driver = iptables_fwaas_v2.IptablesFwaasDriver()

    @functools.cache
    def to_rule(line):
        action, _, protocol, *_, port = line.split()
        return {
            'id': line,
            'enabled': True,
            'action': action,
            'ip_version': 4,
            'protocol': protocol,
            'destination_port': port,
        }

    def apply(lines):
        group = {
            'id': 'g' * 36,
            'project_id': 'p',
            'admin_state_up': True,
            'ingress_rule_list': list(map(to_rule, lines)),
            'egress_rule_list': [],
        }
        driver.update_firewall_group('legacy', [(router, ['server'])], group)

    return apply


def grower(router, apply, lines):
    """Return a function that applies one more rule each time."""
    ports = itertools.count(60_000, 2)

    def grow():
        lines.insert(0, f'allow 4 udp * * * {next(ports)}')
        apply(list(lines))

    grow()
    added = MEASURED._replace(destination_port=60_000)
    assert router.kernel.verdict(added, 'allow') == 'allow'
    denied = MEASURED._replace(destination_port=60_001)
    assert router.kernel.verdict(denied, 'deny') == 'deny'
    return grow


@pytest.mark.parametrize(('size', 'speedup'), [(1000, 4), (10_000, 20)])
def test_one_more_rule(figures, size, speedup):
    with contextlib.ExitStack() as stack:
        contenders = {}
        for name, applier, policy in [
            ('ours', our_applier, port_rules),
            ('stock', stock_applier, port_rules),
            ('ours, mixed', our_applier, mixed_rules),
        ]:
            router = new_router(stack)
            contenders[name] = grower(router, applier(router), policy(size))
        took = measuring.medians(contenders, 15 if size < 5000 else 5)
    for name, seconds in took.items():
        figures.add(f'one more rule, {size}: {name}', 1000 * seconds, 'ms')
    figures.add('stock / ours', took['stock'] / took['ours'], at_least=speedup)


def test_a_new_flow(figures):
    count, sources = 2000, itertools.count(1)

    def sender(router):
        assert router.kernel.verdict(MEASURED, 'allow') == 'allow'
        # One batch for each round, so that no flow is seen twice.
        batches = [
            [
                MEASURED._replace(source=source, source_port=port).frame()
                for port in range(1, count + 1)
            ]
            for source in (f'10.1.254.{next(sources)}' for _ in range(22))
        ]
        link = router.kernel.links['client']
        return lambda: list(map(link.send, batches.pop()))

    with contextlib.ExitStack() as stack:
        contenders = {'no firewall': sender(new_router(stack))}
        for name, applier, lines in [
            ('ours', our_applier, port_rules(10_000)),
            ('stock', stock_applier, port_rules(10_000)),
            ('ours, mixed 1000', our_applier, mixed_rules(1000)),
            ('ours, mixed 10000', our_applier, mixed_rules(10_000)),
        ]:
            router = new_router(stack)
            applier(router)(lines)
            contenders[name] = sender(router)
            if applier is our_applier:
                tables = len(stages.arrange(map(rules.parse, lines)))
                figures.add(f'lookups: {name}', tables)
        took = measuring.medians(contenders, 21)
    for name, seconds in took.items():
        figures.add(f'a new flow: {name}', 1e6 * seconds / count, 'us')
    ratio = took['ours'] / took['no firewall']
    figures.add('ours / no firewall', ratio, at_most=1.5)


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
