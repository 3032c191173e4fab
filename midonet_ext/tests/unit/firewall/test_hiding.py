# SPDX-License-Identifier: Apache-2.0
"""The policy check, beside an interpreter that tries every connection."""

import itertools
import random

import pytest

from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.server import hiding
from midonet_ext.tests import lab
from midonet_ext.tests import policies

NETWORKS = ['*', '10.0.0.0/30', '10.0.0.0/31', '10.0.0.2/31', '10.0.0.2']
PORTS = ['*', '1', '2', '1:2', '2:3', '0:1', '2:65535']
# One connection of each kind that such rules can tell apart.
ADDRESSES = ['10.0.0.0', '10.0.0.2', '10.0.0.3', '10.0.0.4']
PACKETS = [
    lab.Packet(protocol, source, destination, 1, port)
    for protocol, source, destination, port in itertools.product(
        ['tcp', 'udp', 'icmp'], ADDRESSES, ADDRESSES, range(5)
    )
]


def check(*lines):
    return hiding.check(list(map(rules.parse, lines)))


def random_rule(chance):
    protocol = chance.choice(['tcp'] * 6 + ['udp', '*'])
    ports = '*' if protocol == '*' else chance.choice(PORTS)
    source, destination = chance.choices(NETWORKS, k=2)
    return f'allow 4 {protocol} {source} {destination} * {ports}'


def test_exactly_the_rules_that_never_match_are_named(monkeypatch):
    monkeypatch.setattr(hiding, '_BLOCK_SIZE', 4)
    chance, unions = random.Random(1), 0
    for _ in range(25):
        policy = [random_rule(chance) for _ in range(14)]
        matched = [
            {p for p in PACKETS if policies.first_index([line], p) == 0}
            for line in policy
        ]
        hidden_by, is_complete = check(*policy)
        assert is_complete
        for place, own in enumerate(matched):
            earlier = matched[:place]
            assert (place in hidden_by) == (own <= set().union(*earlier))
            if alone := [n for n, its in enumerate(earlier) if own <= its]:
                assert hidden_by[place] == alone[:1]
            elif place in hidden_by:
                unions += 1
                assert own <= set().union(
                    *(earlier[n] for n in hidden_by[place])
                )
    assert unions > 3


@pytest.mark.parametrize(
    ('first', 'second', 'is_hidden'),
    [
        ('deny 4 * * * * *', 'allow 6 * ::1 * * *', False),
        ('deny 6 * * * * *', 'allow 4 * * * * *', False),
        ('deny 6 icmp * * * *', 'allow 6 ipv6-icmp fd00::/8 * * *', True),
        ('deny 4 tcp * * 0:65535 *', 'allow 4 tcp * * * *', True),
        ('deny 4 tcp * * 1:65535 *', 'allow 4 tcp * * * *', False),
    ],
)
def test_each_field_counts(first, second, is_hidden):
    assert check(first, second) == ({1: [0]} if is_hidden else {}, True)


def test_it_says_when_it_gives_up():
    ports = [f'deny 4 tcp * * * {port}' for port in range(1, 3001)]
    wide, repeated = 'allow 4 tcp * * * 1:3000', ports[7]
    assert check(*ports, wide, repeated) == ({3001: [7]}, False)
