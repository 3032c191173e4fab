# SPDX-License-Identifier: Apache-2.0
import random

import pytest

from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.node import classifier
from midonet_ext.services.firewall.node import compiler
from midonet_ext.services.firewall.node import table
from midonet_ext.tests import policies


def guard(lines, name='g', device='qr-a'):
    policy = classifier.compile_policy(lines)
    return compiler.Guard(name, 'ingress', [device], policy)


def test_port_rules_take_one_lookup_for_each_protocol():
    lines = [
        f'{action} 4 {protocol} * * * {port}'
        for port in range(1, 3000, 3)
        for action, protocol in [('allow', 'tcp'), ('deny', 'udp')]
    ]
    (chain,) = classifier.compile_policy(lines).chains.values()
    assert len(chain.splitlines()) == 2


def test_no_rule_is_copied_however_the_rules_overlap():
    chance = random.Random(1)
    lines = [policies.random_rule(chance) for _ in range(3000)]
    text = ''.join(classifier.compile_policy(lines).chains.values())
    assert 0 < text.count(' return') <= len(lines)


def test_a_change_loads_no_other_groups_rules():
    other = guard(['deny 4 udp * * * 4242'], 'other', 'qr-b')
    old, new = (
        compiler.compile_router([other, guard([line])], {})
        for line in ('allow 4 tcp * * * 1111', 'allow 4 tcp * * * 2222')
    )
    script = table.transaction(old, new)
    assert 'proto-src 2222' in script
    assert 'proto-src 4242' not in script


@pytest.mark.parametrize(
    'line',
    [
        '',
        'accept 4 * * * * *',
        'allow 5 * * * * *',
        'allow 4 gre * * * *',
        'allow 4 icmp * * * 80',
        'allow 4 tcp * * * 90:80',
        'allow 4 tcp * * * 65536',
        'allow 4 tcp * * * None:80',
        'allow 4 * ::1 * * *',
        'allow 6 * fe80::1%eth0 * * *',
        'allow 4 * 10.0.0.1 accept * * *',
        'allow 4 * 10.0.0.1\nflush * * *',
    ],
)
def test_a_bad_stored_rule_is_refused(line):
    with pytest.raises(rules.InvalidRule):
        rules.parse(line)


@pytest.mark.parametrize('name', ['', 'qr-a" accept', 'qr-a\n', 'q' * 16])
def test_a_bad_device_name_is_refused(name):
    with pytest.raises(ValueError, match='not the name of a device'):
        compiler.compile_router([guard([], device=name)], {})
