# SPDX-License-Identifier: Apache-2.0
"""The compiler's output, judged by the kernel."""

import collections
from concurrent import futures
import logging
import random
import threading
import time

import pytest

from midonet_ext.privileged import conntrack
from midonet_ext.privileged import nftables
from midonet_ext.services.firewall.node import compiler
from midonet_ext.services.firewall.node import table
from midonet_ext.tests import lab
from midonet_ext.tests import policies

ALLOW_ALL = ['allow 4 * * * * *', 'allow 6 * * * * *']
QUERY = lab.Packet('udp', '10.1.0.1', '10.2.0.1', 4000, 53)
ANSWER = lab.Packet('udp', '10.2.0.1', '10.1.0.1', 53, 4000)


@pytest.fixture
def kernel():
    with lab.running() as running:
        yield running


@pytest.fixture(
    params=[0, compiler.MOST_PORTS_TO_COMPARE], ids=['few ports', 'many ports']
)
def _each_size(request, kernel):
    """A router with many guarded ports finds their guards in another way."""
    kernel.idle_ports = request.param


on_each_size = pytest.mark.usefixtures('_each_size')


@on_each_size
def test_random_policies_give_the_verdicts_of_first_match(kernel):
    chance = random.Random(4)
    seen = collections.Counter()
    for number in range(60):
        egress = policies.random_policy(chance) if number % 2 else ALLOW_ALL
        ingress = policies.random_policy(chance)
        kernel.load(client=lab.port(egress=egress), server=lab.port(ingress))
        for _ in range(150):
            packet = policies.random_packet(chance)
            expected = policies.first_match(egress, packet)
            if expected == 'allow':
                expected = policies.first_match(ingress, packet)
            verdict = kernel.verdict(packet, expected)
            assert verdict == expected, (packet, egress, ingress)
            seen[verdict] += 1
    assert kernel.arrivals(0.1) == []
    assert min(seen[each] for each in ('allow', 'deny', 'reject')) > 500


@on_each_size
def test_a_reply_passes_only_while_its_flow_is_allowed(kernel):
    kernel.load(server=lab.port(['allow 4 udp * * * 53']))
    assert kernel.verdict(ANSWER, 'deny', 'server') == 'deny'
    assert kernel.verdict(QUERY, 'allow') == 'allow'
    assert kernel.verdict(ANSWER, 'allow', 'server') == 'allow'
    kernel.load(server=lab.port(['allow 4 udp * * * 54']))
    assert kernel.verdict(ANSWER, 'deny', 'server') == 'deny'


@on_each_size
@pytest.mark.parametrize('side', ['client', 'server'])
def test_an_untracked_packet_does_not_cross_a_guarded_port(kernel, side):
    kernel.load(**{side: lab.port(ALLOW_ALL, ALLOW_ALL)})
    assert kernel.verdict(QUERY, 'allow') == 'allow'
    kernel.run('iptables', '-t', 'raw', '-A', 'PREROUTING', '-j', 'NOTRACK')
    assert kernel.verdict(QUERY, 'deny') == 'deny'
    kernel.load()
    assert kernel.verdict(QUERY, 'allow') == 'allow'


def test_with_no_ports_the_table_goes(kernel):
    kernel.load(server=lab.port())
    assert kernel.verdict(QUERY, 'deny') == 'deny'
    for _ in range(2):
        kernel.load()
    assert kernel.run('nft', 'list', 'ruleset') == ''
    assert kernel.verdict(QUERY, 'allow') == 'allow'


@on_each_size
def test_no_packet_slips_by_while_a_transaction_commits(kernel):
    # A long walk before the denial leaves a packet halfway more often.
    wide = [f'deny 4 udp * * * {1000 + n}:{2000 + n}' for n in range(300)]
    denials = ['deny 4 udp * * * 53', 'deny 4 udp * * * 54']
    denials += [f'deny 4 udp * * * {port}' for port in range(100, 140)]
    kernel.load(server=lab.port([*wide, *denials, *ALLOW_ALL]))
    done = threading.Event()

    def flood():
        frame = QUERY.frame()
        while not done.is_set():
            kernel.links['client'].send(frame)

    sender = threading.Thread(target=flood)
    sender.start()
    try:
        for port in range(3000, 3060):
            changed = [f'deny 4 udp * * * {port}', *wide, *denials]
            kernel.load(server=lab.port([*changed, *ALLOW_ALL]))
            if port % 3 == 0:
                # This one refills every chain.
                kernel.restart_agent()
                kernel.load(server=lab.port([*changed, *ALLOW_ALL]))
    finally:
        done.set()
        sender.join()
    assert kernel.arrivals(0.1) == []
    assert (
        kernel.verdict(QUERY._replace(destination_port=55), 'allow') == 'allow'
    )


def test_anyone_elses_change_shows_in_the_generation(kernel):
    name = kernel.namespace
    _, generation = nftables.load(name, 'add table inet mine')
    assert nftables.generations([name, 'absent']) == {name: generation}
    kernel.run('nft', 'add chain inet mine more')
    assert nftables.generations([name]) != {name: generation}


def test_a_refused_script_changes_nothing(kernel):
    kernel.load(server=lab.port())
    error, _ = nftables.load(kernel.namespace, table.REMOVAL + 'rubbish')
    assert 'syntax error' in error
    assert kernel.verdict(QUERY, 'deny') == 'deny'


def test_the_rule_that_decides_is_the_first_that_matches(kernel):
    chance = random.Random(5)
    for _ in range(12):
        # With no rule for all, packets get deep into the policy.
        policy = [
            line.replace('reject', 'deny').replace('allow', 'deny')
            for line in policies.random_policy(chance)
            if line.count('*') < 3 and '/0' not in line
        ]
        kernel.load()
        kernel.load(server=lab.port(policy))
        expected = collections.Counter()
        for _ in range(300):
            packet = policies.random_packet(chance)
            place = policies.first_index(policy, packet)
            expected['default' if place is None else f'in{place}'] += 1
            kernel.links['client'].send(packet.frame())
        assert packets(kernel) == expected, policy


def packets(kernel):
    counters = kernel.activity()['counters']['ingress']
    return {rule: count for rule, (count, _) in counters.items() if count}


def marks(kernel):
    found = kernel.run('conntrack', '--dump').split()
    return [int(word[5:]) for word in found if word.startswith('mark=')]


def test_a_sweep_clears_every_mark_while_connections_come_and_go(kernel):
    kernel.load(server=lab.port(ALLOW_ALL))
    timeout = 'net.netfilter.nf_conntrack_udp_timeout'
    kernel.run('sysctl', '-qw', f'{timeout}=900')
    for port in range(1, 20_001):
        kernel.links['client'].send(QUERY._replace(source_port=port).frame())
    for protocol in 'udp', 'icmp':
        packet = lab.Packet(protocol, 'fd01::1', 'fd02::1')
        kernel.links['client'].send(packet.frame())
    assert sum(map(bool, marks(kernel))) == 20_002
    kernel.restart_agent()
    kernel.load(sweep=False, server=lab.port(ALLOW_ALL))
    with futures.ThreadPoolExecutor() as pool:
        sweep = pool.submit(conntrack.clear_firewall_marks, kernel.namespace)
        while not sweep.done():
            for port in range(1, 500):
                packet = QUERY._replace(protocol='tcp', source_port=port)
                kernel.links['client'].send(packet.frame())
            kernel.run('conntrack', '--delete', '--proto', 'tcp')
        sweep.result()
    assert len(marks(kernel)) > 20_000
    assert not any(marks(kernel))


def test_an_open_connection_skips_the_rules(kernel):
    kernel.load(server=lab.port(['allow 4 udp * * * 53']))
    assert kernel.verdict(QUERY, 'allow') == 'allow'
    entry = kernel.enforcer.guards[0].policy.entry
    kernel.run('nft', f'flush chain inet {table.NAME} {entry}')
    assert kernel.verdict(QUERY, 'allow') == 'allow'
    assert kernel.verdict(ANSWER, 'allow', 'server') == 'allow'
    assert kernel.verdict(QUERY._replace(source_port=1), 'deny') == 'deny'


def test_neutrons_half_of_the_mark_is_kept(kernel):
    scope = 0x401_0000
    mark = f'-j CONNMARK --set-xmark {scope}/0xffff0000'
    kernel.run(*f'iptables -t mangle -A PREROUTING {mark}'.split())
    kernel.load(client=lab.port(egress=ALLOW_ALL), server=lab.port(ALLOW_ALL))
    assert kernel.verdict(QUERY, 'allow') == 'allow'
    (marked,) = marks(kernel)
    assert marked & ~0xFFFF == scope != marked
    kernel.restart_agent()
    kernel.load(server=lab.port(ALLOW_ALL))
    assert marks(kernel) == [scope]


@pytest.mark.parametrize('event', ['restart', 'restored table', 'failover'])
def test_a_mark_from_elsewhere_opens_nothing(kernel, event):
    kernel.load(server=lab.port(ALLOW_ALL))
    queries = [QUERY._replace(source_port=port) for port in range(1, 256)]
    for query in queries:
        assert kernel.verdict(query, 'allow') == 'allow'
    closed = lab.port(['allow 4 tcp * * * *'])
    kernel.load(server=closed)
    # Some connection now has each token that there is.
    update = 'conntrack -U -f ipv4 -p udp --sport $n --mark $((n * 257))'
    kernel.run('sh', '-ec', f'for n in $(seq 255); do {update}; done')
    assert len(set(marks(kernel))) == 255
    if event == 'restart':
        kernel.restart_agent()
    elif event == 'failover':
        kernel.enforcer.distrust_marks()
    else:
        kernel.run('nft', f'flush table inet {table.NAME}')
    for sweep in False, True:
        kernel.load(sweep, server=closed)
        assert {kernel.verdict(each, 'deny') for each in queries} == {'deny'}
    assert kernel.arrivals(0.1) == []


def test_an_idle_connection_is_cut_however_many_changes_it_missed(kernel):
    kernel.load(server=lab.port(ALLOW_ALL))
    for side, packet in ('client', QUERY), ('server', ANSWER):
        assert kernel.verdict(packet, 'allow', side) == 'allow'
    kernel.run('conntrack', '-U', '-f', 'ipv4', '--timeout', '900')
    (first_mark,) = marks(kernel)
    for port in range(1, 270):
        kernel.load(server=lab.port([f'allow 4 tcp * * * {port}']))
        assert kernel.verdict(QUERY, 'deny') == 'deny'
    assert marks(kernel) == [0] != [first_mark]


@on_each_size
def test_a_connection_that_a_route_diverts_meets_the_new_ports_rules(kernel):
    groups = {
        'client': lab.port(egress=ALLOW_ALL),
        'server': lab.port(ALLOW_ALL),
    }
    kernel.load(**groups)
    assert kernel.verdict(QUERY, 'allow') == 'allow'
    kernel.run(*['ip', 'route', 'add', '10.2.0.1', 'via', '172.16.1.2'])
    kernel.run('sysctl', '-qw', 'net.ipv4.conf.all.send_redirects=0')
    kernel.run('sysctl', '-qw', 'net.ipv4.conf.qr-client.send_redirects=0')
    assert kernel.verdict(QUERY, 'deny') == 'deny'
    kernel.load(**groups | {'client': lab.port(ALLOW_ALL[:1], ALLOW_ALL)})
    kernel.links['client'].send(QUERY.frame())
    assert kernel.arrivals(5) == ['client']


def test_counters_outlast_all_but_a_change_of_their_own_rules(kernel):
    policy = ['allow 4 udp * * * 53', 'deny 4 udp * * * 54']
    kernel.load(server=lab.port(policy))
    for port, verdict in [(53, 'allow'), (54, 'deny'), (55, 'deny')] * 2:
        query = QUERY._replace(destination_port=port)
        assert kernel.verdict(query, verdict) == verdict
    counted = {'in0': [1, 28], 'in1': [2, 56], 'default': [2, 56]}
    assert kernel.activity()['counters']['ingress'] == counted

    kernel.restart_agent()
    kernel.load(server=lab.port(policy, ALLOW_ALL, log_rate=1))
    assert kernel.verdict(QUERY, 'allow') == 'allow'
    assert kernel.activity()['counters']['ingress'] == counted
    kernel.load(server=lab.port(policy[::-1]))
    assert packets(kernel) == {}


def test_the_log_names_each_denied_connection_once(kernel, caplog):
    policy = ['allow 4 udp * * * 53', 'deny 6 tcp * * * *']
    sent = [
        QUERY._replace(destination_port=54),
        lab.Packet('tcp', 'fd01::1', 'fd02::1', 7, 22),
        lab.Packet('icmp', '10.1.0.1', '10.2.0.1'),
    ]
    with caplog.at_level(logging.INFO, 'midonet_ext.firewall.denied'):
        for log_rate in 0, 10, 10:
            kernel.load(server=lab.port(policy, log_rate=log_rate))
            for packet in sent * 20:
                kernel.links['client'].send(packet.frame())
            assert kernel.verdict(QUERY, 'allow') == 'allow'
            entries = kernel.activity()['denied']
            assert bool(entries) == bool(log_rate)
    fields = 'protocol firewall_rule_id source destination destination_port'
    assert {tuple(map(each.get, fields.split())) for each in entries} == {
        ('udp', None, '10.1.0.1', '10.2.0.1', 54),
        ('tcp', 'in1', 'fd01::1', 'fd02::1', 22),
        ('icmp', None, '10.1.0.1', '10.2.0.1', None),
    }
    lines = [line for line in caplog.messages if line.startswith('Denied')]
    assert len(lines) == len(entries) < 3 * 20
    assert any(
        'firewall_group_id=server firewall_rule_id=in1 ' in line
        for line in lines
    )


def test_the_log_keeps_to_its_rate(kernel):
    kernel.load(server=lab.port(log_rate=2))
    frames = [QUERY._replace(source_port=p).frame() for p in range(1, 1001)]
    started_at = time.monotonic()
    for frame in frames:
        kernel.links['client'].send(frame)
    most = 2 * (2 + time.monotonic() - started_at)
    assert 2 <= len(kernel.activity()['denied']) <= most
    assert packets(kernel) == {'default': 1000}
