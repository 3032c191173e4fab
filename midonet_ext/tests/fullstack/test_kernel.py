# SPDX-License-Identifier: Apache-2.0
"""The compiler's output, judged by the kernel."""

import collections
import random
import threading

import pytest

from midonet_ext.privileged import nftables
from midonet_ext.services.firewall.node import compiler
from midonet_ext.tests import lab
from midonet_ext.tests import policies

ALLOW_ALL = ['allow 4 * * * * *', 'allow 6 * * * * *']
QUERY = lab.Packet('udp', '10.1.0.1', '10.2.0.1', 4000, 53)
ANSWER = lab.Packet('udp', '10.2.0.1', '10.1.0.1', 53, 4000)


@pytest.fixture
def kernel():
    with lab.running() as running:
        yield running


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


def test_a_reply_passes_only_while_its_flow_is_allowed(kernel):
    kernel.load(server=lab.port(['allow 4 udp * * * 53']))
    assert kernel.verdict(ANSWER, 'deny', 'server') == 'deny'
    assert kernel.verdict(QUERY, 'allow') == 'allow'
    assert kernel.verdict(ANSWER, 'allow', 'server') == 'allow'
    kernel.load(server=lab.port(['allow 4 udp * * * 54']))
    assert kernel.verdict(ANSWER, 'deny', 'server') == 'deny'


def test_with_no_ports_the_table_goes(kernel):
    kernel.load(server=lab.port())
    assert kernel.verdict(QUERY, 'deny') == 'deny'
    for _ in range(2):
        kernel.load()
    assert kernel.run('nft', 'list', 'ruleset') == ''
    assert kernel.verdict(QUERY, 'allow') == 'allow'


def test_no_packet_slips_by_while_a_transaction_commits(kernel):
    # A long walk before the denial leaves a packet halfway more often.
    wide = [f'deny 4 udp * * * {1000 + n}:{2000 + n}' for n in range(300)]
    denials = ['deny 4 udp * * * 53', 'deny 4 udp * * * 54']
    closed = lab.port([*wide, *denials, *ALLOW_ALL])
    kernel.load(server=closed)
    done = threading.Event()

    def flood():
        frame = QUERY.frame()
        while not done.is_set():
            kernel.links['client'].send(frame)

    sender = threading.Thread(target=flood)
    sender.start()
    try:
        for _ in range(60):
            kernel.load(server=closed)
    finally:
        done.set()
        sender.join()
    assert kernel.arrivals(0.1) == []
    assert (
        kernel.verdict(QUERY._replace(destination_port=55), 'allow') == 'allow'
    )


def test_anyone_elses_change_shows_in_the_generation(kernel):
    name = kernel.namespace
    script = compiler.compile_router({'qr-server': lab.port()})
    _, generation = nftables.load(name, script)
    assert nftables.generations([name, 'absent']) == {name: generation}
    kernel.run('nft', f'flush chain {compiler.TABLE} forward')
    assert nftables.generations([name]) != {name: generation}


def test_a_refused_script_changes_nothing(kernel):
    kernel.load(server=lab.port())
    error, _ = nftables.load(kernel.namespace, compiler.REMOVAL + 'rubbish')
    assert 'syntax error' in error
    assert kernel.verdict(QUERY, 'deny') == 'deny'
