# SPDX-License-Identifier: Apache-2.0
"""The rebalance API. The agents are only rows."""

import collections

import pytest

from midonet_ext.tests import balancers
from midonet_ext.tests import support
from midonet_ext.tests.functional.test_drain import new_router
from midonet_ext.tests.functional.test_schedulers import add_agent
from midonet_ext.tests.functional.test_schedulers import hosts_of

PATH = '/agent_rebalance'


def rebalance(cloud, **options):
    return cloud.call('POST', PATH, {'rebalance': options})['rebalance']


def moves(shown):
    return collections.Counter(
        (each['source_host'], each['target_host'], each['status'])
        for each in shown['resources']
    )


def finished(cloud):
    def has_finished():
        shown = cloud.call('GET', PATH)['rebalance']
        return shown['status'] == 'FINISHED' and shown

    return support.eventually(has_finished)


def test_bad_requests(cloud):
    for options, status in (
        (None, 400),
        ({'dryrun': True}, 400),
        ({'dry_run': 'perhaps'}, 400),
        ({'host': ['a']}, 400),
        ({'host': ' '}, 400),
        ({'agent_type': 'Open vSwitch agent'}, 400),
        ({'host': 'nowhere \U0001f30d'}, 404),
    ):
        response = cloud.request('POST', PATH, {'rebalance': options})
        assert response.status_code == status, options


def test_routers_spread_over_the_agents_that_can_take_them(cloud, api):
    full = add_agent(cloud, 'full')
    routers = [new_router(api, full) for _ in range(6)]
    for host in 'a', 'b':
        add_agent(cloud, host)
    add_agent(cloud, 'dead', alive=False)
    add_agent(cloud, 'far', availability_zone='west')
    cloud.call('POST', f'/agents/{add_agent(cloud, "drained")}/drain')

    only_a = rebalance(cloud, dry_run=True, host='A')
    assert moves(only_a) == {('full', 'a', 'PLANNED'): 3}
    plan = rebalance(cloud, dry_run=True)
    assert moves(plan) == {('full', to, 'PLANNED'): 2 for to in 'ab'}
    assert finished(cloud)['total'] == 0

    rebalance(cloud)
    assert moves(finished(cloud)) == {('full', to, 'MOVED'): 2 for to in 'ab'}
    hosts = sorted(hosts_of(cloud, router)[0] for router in routers)
    assert hosts == ['a', 'a', 'b', 'b', 'full', 'full']
    assert rebalance(cloud)['total'] == 0


def test_one_runs_at_a_time_and_can_be_cancelled(cloud, api):
    old = balancers.StandIn(cloud.engine, 'old')
    subnet = api.network('10.0.0.0/24')[1][0]
    for _ in range(8):
        api.pool(subnet)
    old.apply()
    new = balancers.StandIn(cloud.engine, 'new', haproxy=300)
    assert rebalance(cloud, agent_type='Loadbalancer agent')['total'] == 6
    support.eventually(lambda: len(new.sync().assignments['haproxy']) == 4)
    assert cloud.request('POST', PATH).status_code == 409

    assert cloud.request('DELETE', PATH).status_code == 204
    new.apply()
    assert moves(finished(cloud)) == {('old', 'new', 'MOVED'): 4}


@pytest.mark.parametrize('cloud', ['sqlite'], indirect=True)
def test_the_commands(cloud, api):
    full = add_agent(cloud, 'full')
    for _ in range(2):
        new_router(api, full, name='edge')
    add_agent(cloud, 'back')
    command, table = 'network agent rebalance', '-f value -c Name -c Status'
    assert cloud.shell(
        'openstack',
        f'{command} back --dry-run {table} -c Target',
        f'{command} --agent-type L3 {table}',
        f'{command} cancel',
        f'{command} show {table} -c Source',
    ) == ['edge PLANNED back', 'edge MOVED', 'edge MOVED full']
