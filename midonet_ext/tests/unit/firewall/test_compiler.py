# SPDX-License-Identifier: Apache-2.0
import pytest

from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.node import compiler
from midonet_ext.services.firewall.node import stages


def tables(*lines):
    return len(stages.arrange(map(rules.parse, lines)))


def test_port_rules_make_one_table_for_each_protocol():
    lines = [
        f'{action} 4 {protocol} * * * {port}'
        for port in range(1, 3000, 3)
        for action, protocol in [('allow', 'tcp'), ('deny', 'udp')]
    ]
    assert tables(*lines, 'reject 4 tcp * * * 2:9') == 2


@pytest.mark.parametrize(
    ('between', 'count'),
    [
        ('deny 4 tcp 10.0.0.0/8 * * *', 3),
        ('deny 4 * * * * *', 3),
        ('deny 4 tcp * * * 81:1000', 3),
        ('deny 4 tcp * * * 82:1000', 2),
        ('allow 4 tcp 10.0.0.0/8 * * *', 2),
        ('deny 6 tcp * * * *', 2),
        ('deny 4 tcp 10.0.0.0/8 * * 82', 2),
    ],
)
def test_a_rule_passes_only_those_that_cannot_contradict_it(between, count):
    ends = 'allow 4 tcp * * * 80', 'allow 4 tcp * * * 81'
    assert tables(ends[0], between, ends[1]) == count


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
        compiler.compile_router({name: compiler.PortPolicies()})
