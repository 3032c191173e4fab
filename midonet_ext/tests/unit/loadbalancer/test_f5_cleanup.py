# SPDX-License-Identifier: Apache-2.0
"""``cleanup-node`` takes one agent's objects off a BIG-IP."""

import json

import pytest

from midonet_ext.cmd.cleanup import bigip
from midonet_ext.cmd.cleanup import plan as plans
from midonet_ext.sandbox.simulation.faults import Rule
from midonet_ext.services.loadbalancer.node import model
from midonet_ext.services.loadbalancer.node.f5 import client
from midonet_ext.tests.unit.loadbalancer import samples


def finder(rack, partition, **login):
    def find():
        plan = plans.Plan()
        bigip.add_device(plan, 'bigip1', rack.endpoint(**login), partition)
        return plan

    return find


def names(rack):
    return {item['fullPath'] for item in rack.items()}


def test_listing_writes_nothing(rack):
    pool = samples.pool()
    rack.ensure(pool)
    before = dict(rack.bigip.api.config.items)
    assert list(map(str, finder(rack, 'ours')().leftovers)) == [
        f'BIG-IP pool {pool["id"]}',
        'BIG-IP node /Common/10.0.0.10',
    ]
    assert finder(rack, 'unused')().leftovers == []
    assert rack.bigip.api.config.items == before


def test_what_others_use_stays_until_they_go_too(rack, tmp_path):
    api = client.BigIp(rack.endpoint())
    api.call('POST', 'ltm/node', {'name': '10.0.0.12', 'partition': 'Common'})
    api.call('POST', 'ltm/pool', {'name': 'by_hand', 'partition': 'ours'})
    operators = names(rack)
    theirs = samples.pool(vip=samples.vip(address='10.0.0.6'))
    rack.connect('theirs').converge(theirs['id'], model.parse(theirs))
    with_theirs = names(rack)
    members = [samples.member(f'10.0.0.{n}') for n in (10, 11, 12)]
    rack.ensure(samples.pool(members=members))

    plans.carry_out(finder(rack, 'ours'), 'table')
    assert names(rack) == with_theirs
    plans.carry_out(finder(rack, 'theirs'), 'table')
    assert names(rack) == operators
    saved = json.loads((tmp_path / 'saved.json').read_text())
    assert saved == rack.bigip.api.config.items


@pytest.mark.parametrize('step', ['DELETE .*/ltm/node', 'POST .*/sys/config'])
def test_a_removal_that_failed_is_finished_by_the_next(rack, tmp_path, step):
    rack.ensure(samples.pool())
    rack.device.survey()
    rack.bigip.faults.set_rules([Rule(503, step)])
    with pytest.raises(plans.Failed, match='503'):
        plans.carry_out(finder(rack, 'ours'), 'table')
    rack.bigip.faults.set_rules([])
    plans.carry_out(finder(rack, 'ours'), 'table')
    assert names(rack) == set()
    assert 'ltm/' not in (tmp_path / 'saved.json').read_text()


def test_a_device_that_refuses_the_login_is_named(rack):
    with pytest.raises(plans.Failed, match='read the BIG-IP bigip1') as error:
        finder(rack, 'ours', password='hunter2')()
    assert 'hunter2' not in str(error.value)
