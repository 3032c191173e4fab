# SPDX-License-Identifier: Apache-2.0
import json
import types

import pytest

from midonet_ext.cmd.cleanup import node
from midonet_ext.cmd.cleanup import plan as plans


def finder(present, remove):
    return lambda: plans.Plan(
        [plans.Leftover('file', n, lambda n=n: remove(n)) for n in present]
    )


@pytest.mark.parametrize(
    ('error', 'raised', 'message'),
    [
        (KeyboardInterrupt, KeyboardInterrupt, None),
        (OSError('a\nb'), plans.Failed, 'remove the file b: OSError: a b$'),
    ],
)
def test_a_removal_that_stops_says_how_far_it_came(
    capsys, error, raised, message
):
    present = ['a', 'b', 'c']

    def remove(name):
        if name == 'b':
            raise error
        present.remove(name)

    with pytest.raises(raised, match=message):
        plans.carry_out(finder(present, remove), 'json')
    assert [row['name'] for row in json.loads(capsys.readouterr().out)] == [
        'a'
    ]
    assert present == ['b', 'c']


def test_a_removal_without_effect_is_a_failure():
    with pytest.raises(plans.Failed, match='the file a is still there'):
        plans.carry_out(finder(['a'], lambda name: None), 'table')


@pytest.mark.parametrize(
    ('command', 'agent'),
    [
        ('/v/bin/python3.11 -s /v/bin/neutron-l3-agent-vpn', 'l3-agent-vpn'),
        ('neutron-l3-agent-midonet (/v/bin/python x)', 'l3-agent-midonet'),
        ('neutron-loadbalancer-agent: master process', 'loadbalancer-agent'),
        ('/v/bin/python /v/bin/neutron-l3-agent --config-file x', None),
        ('journalctl -fu neutron-loadbalancer-agent', None),
        ('less neutron-l3-agent-midonet.log', None),
    ],
)
def test_an_agent_is_known_by_its_command(monkeypatch, command, agent):
    process = types.SimpleNamespace(pid=7, info={'cmdline': command.split()})
    monkeypatch.setattr(node.psutil, 'process_iter', lambda _: [process])
    assert node.running_agents() == ({f'neutron-{agent}': 7} if agent else {})
