# SPDX-License-Identifier: Apache-2.0
"""Replays requests that were recorded against a real MidoNet 5.6 cluster."""

import json
import pathlib

import pytest

SCENARIOS = [
    pytest.param(scenario['steps'], id=scenario['name'])
    for path in sorted(pathlib.Path(__file__).parent.glob('exchanges-*.json'))
    for scenario in json.loads(path.read_text())
]


def unordered(value):
    if isinstance(value, dict):
        return {key: unordered(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return sorted(map(unordered, value), key=json.dumps)
    return value


def act_as_agent(midonet, setup):
    match setup['action']:
        case 'host_up':
            links = setup['interfaces']
            host = {
                'name': setup['name'],
                'alive': True,
                'interface_count': len(links),
                # The simulator makes up all addresses but the NIC's first.
                'addresses': links[1]['addresses'][:1] if links else [],
            }
            if any(each['id'] == setup['id'] for each in midonet.hosts()):
                midonet.update_host(setup['id'], **host)
            else:
                midonet.add_host(id=setup['id'], **host)
        case 'host_down':
            midonet.update_host(setup['id'], alive=False)
        case 'port_active':
            midonet.set_port_wired(setup['port'], setup['active'])
        case unknown:
            pytest.fail(f'unknown setup step {unknown}')


@pytest.mark.parametrize('steps', SCENARIOS)
def test_it_answers_as_the_real_cluster_did(
    simulator, midonet, session, steps
):
    for number, step in enumerate(steps):
        if 'setup' in step:
            act_as_agent(midonet, step['setup'])
            continue
        where = f'step {number}: {step["method"]} {step["path"]}'
        before = simulator.topology()
        status, reply = session.send(
            step['method'],
            step['path'],
            step['body'],
            step['content_type'],
            step['accept'],
        )
        assert status == step['status'], f'{where}: {reply}'
        if status >= 400:
            assert simulator.topology() == before, where
            continue
        assert unordered(reply) == unordered(step['reply']), where
        headers = session.reply_headers
        if 'reply_type' in step:
            assert headers['Content-Type'] == step['reply_type'], where
        if 'location' in step:
            location = step['location'].replace('BASE', session.base)
            assert headers['Location'] == location, where


def test_both_recordings_are_replayed():
    paths = {step.get('path') for each in SCENARIOS for step in each.values[0]}
    assert {'/system_state', '/neutron/networks'} <= paths
