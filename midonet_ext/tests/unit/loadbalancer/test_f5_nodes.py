# SPDX-License-Identifier: Apache-2.0
"""A BIG-IP has one node for an address, whoever's members have it."""

import pytest

from midonet_ext.common import http_errors
from midonet_ext.sandbox.simulation.faults import Rule
from midonet_ext.services.loadbalancer.node import model
from midonet_ext.services.loadbalancer.node.f5 import client
from midonet_ext.tests.unit.loadbalancer import samples

ADDRESS = '10.0.0.10'


def new_pool(*addresses, **member):
    members = [samples.member(a, **member) for a in addresses or [ADDRESS]]
    return samples.pool(vip=None, monitors=[], members=members)


def ensure(device, pool):
    device.converge(pool['id'], model.parse(pool))


def paths(rack, part):
    return sorted(item['fullPath'] for item in rack.items(part))


def add_node(rack, partition, name, address=ADDRESS):
    body = {'name': name, 'partition': partition, 'address': address}
    rack.bigip.api.config.apply('POST', 'ltm/node', body)


def keep_nodes_in_our_partition(rack):
    """Put the members and nodes where the earlier release had them."""
    config = rack.bigip.api.config
    members = {p: i for p, i in config.items.items() if '/members/' in p}
    for path in *members, *(p for p in config.items if 'ltm/node/' in p):
        del config.items[path]
    for path, member in members.items():
        body = {**member, 'partition': 'ours'}
        config.apply('POST', path.rpartition('/')[0], body)


def test_the_simulator_refuses_an_address_twice(rack):
    rack.connect('theirs')
    add_node(rack, 'theirs', 'web')
    api = client.BigIp(rack.endpoint())
    api.call('POST', 'ltm/pool', {'name': 'a', 'partition': 'ours'})
    members = 'ltm/pool/~ours~a/members'
    for collection, name, partition, code in [
        ('ltm/node', ADDRESS, 'ours', '0107003a'),
        ('ltm/node', 'other', 'theirs', '0107003a'),
        (members, f'{ADDRESS}:80', 'ours', '0107003a'),
        (members, 'web:80', 'theirs', '01070726'),
    ]:
        body = {'name': name, 'partition': partition, 'address': ADDRESS}
        with pytest.raises(http_errors.Refused, match=code):
            api.call('POST', collection, body)


@pytest.mark.parametrize('address', [ADDRESS, 'fd00::10'])
def test_pools_and_agents_share_a_node_until_the_last_goes(rack, address):
    devices = rack.device, rack.device, rack.connect('theirs')
    users = [(device, new_pool(address)) for device in devices]
    for device, pool in users:
        ensure(device, pool)
    for left, (device, pool) in zip((3, 2, 1), users, strict=True):
        assert len(rack.items('/members/')) == left
        assert paths(rack, 'ltm/node') == [f'/Common/{address}']
        device.converge(pool['id'], None)
        rack.connect()
    assert rack.items() == []


@pytest.mark.parametrize('name', ['web', ADDRESS])
def test_an_operators_node_is_used_and_left(rack, name):
    add_node(rack, 'Common', name)
    before, pool = rack.items(), new_pool()
    rack.ensure(pool)
    assert paths(rack, '/members/') == [f'/Common/{name}:80']
    rack.device.converge(pool['id'], None)
    rack.connect()
    assert rack.items() == before


@pytest.mark.parametrize('is_added', [True, False], ids=['added', 'deleted'])
def test_another_agent_changes_the_node_meanwhile(rack, monkeypatch, is_added):
    other, theirs, ours = rack.connect('theirs'), new_pool(), new_pool()
    if not is_added:
        ensure(other, theirs)

    def overtaken(api, changes):
        monkeypatch.undo()
        other.converge(theirs['id'], model.parse(theirs) if is_added else None)
        api.transact(changes)

    monkeypatch.setattr(client.BigIp, 'transact', overtaken)
    rack.ensure(ours)
    assert len(rack.items('/members/')) == 1 + is_added
    other.converge(theirs['id'], None)
    rack.device.converge(ours['id'], None)
    assert rack.items() == []


@pytest.mark.parametrize('is_restarted', [True, False])
def test_a_node_that_a_failure_left_is_deleted(rack, is_restarted):
    pool = new_pool()
    rack.ensure(pool)
    rack.bigip.faults.set_rules([Rule('drop-reply', 'PATCH /tm/tr', times=1)])
    with pytest.raises(http_errors.Unreachable):
        rack.device.converge(pool['id'], None)
    assert paths(rack, 'ltm/') == [f'/Common/{ADDRESS}']
    (rack.connect() if is_restarted else rack.device).survey()
    assert rack.items() == []


def test_nodes_in_our_partition_move_to_common(rack):
    first = new_pool(ADDRESS, 'fd00::10', weight=7)
    second = {**new_pool(protocol_port=81), 'admin_state_up': False}
    rack.ensure(first)
    rack.ensure(second)
    expected = dict(rack.bigip.api.config.items)
    keep_nodes_in_our_partition(rack)
    add_node(rack, 'ours', '10.0.0.99', '10.0.0.99')
    other, theirs = rack.connect('theirs'), new_pool()
    with pytest.raises(http_errors.Refused, match=f'/ours/{ADDRESS}'):
        ensure(other, theirs)

    ensure(rack.connect(), first)
    found = dict(rack.bigip.api.config.items)
    del found['auth/partition/theirs']
    assert found == expected
    ensure(other, theirs)


def test_a_node_that_cannot_move_serves_on_and_is_cleaned_up(rack):
    pool = new_pool()
    rack.ensure(pool)
    keep_nodes_in_our_partition(rack)
    config = rack.bigip.api.config
    config.apply('POST', 'ltm/pool', {'name': 'manual', 'partition': 'ours'})
    body = {'name': f'{ADDRESS}:22', 'partition': 'ours', 'address': ADDRESS}
    config.apply('POST', 'ltm/pool/~ours~manual/members', body)

    pool['members'].append(samples.member(protocol_port=81))
    rack.ensure(pool)
    assert paths(rack, '/members/') == [
        f'/ours/{ADDRESS}:{port}' for port in (22, 80, 81)
    ]
    rack.bigip.api.config.apply('DELETE', 'ltm/pool/~ours~manual', {})
    rack.device.converge(pool['id'], None)
    assert rack.items() == []
