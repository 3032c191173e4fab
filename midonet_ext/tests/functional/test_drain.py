# SPDX-License-Identifier: Apache-2.0
"""The drain API. The agents are only rows."""

import pytest

from midonet_ext.tests import balancers
from midonet_ext.tests import clouds
from midonet_ext.tests import support
from midonet_ext.tests.functional.test_schedulers import add_agent
from midonet_ext.tests.functional.test_schedulers import hosts_of


def drain(cloud, agent_id, **options):
    body = {'drain': options}
    return cloud.call('POST', f'/agents/{agent_id}/drain', body)['drain']


def wait(cloud, agent_id, status):
    def has_it():
        shown = cloud.call('GET', f'/agents/{agent_id}/drain')['drain']
        assert shown['status'] == status, shown
        return shown

    return support.eventually(has_it)


def outcomes(shown):
    return {
        r['id']: r['target_host'] or r['reason'] for r in shown['resources']
    }


def new_router(api, agent_id, **body):
    router = api.create('/routers', **body)['id']
    api.cloud.call(
        'POST', f'/agents/{agent_id}/l3-routers', {'router_id': router}
    )
    return router


def test_bad_requests(cloud):
    l3, ovs = (
        add_agent(cloud, 'a'),
        add_agent(cloud, 'a', 'Open vSwitch agent'),
    )
    (midonet,) = cloud.add_hosts('m')
    for method in 'POST', 'GET', 'DELETE':
        body = {'drain': {}} if method == 'POST' else None
        for agent_id, headers, status in (
            (support.new_id(), None, 404),
            (ovs, None, 400),
            (midonet, None, 400),
            (l3, clouds.MEMBER, 403),
        ):
            path = f'/agents/{agent_id}/drain'
            assert (
                cloud.request(method, path, body, headers).status_code
                == status
            )
    for body in (
        [],
        {'drain': None},
        {'drain': {'dryrun': True}},
        {'drain': {'dry_run': 'perhaps'}},
        *(
            {'drain': {'max_parallel': n}}
            for n in (0, 101, True, 1.5, 'x', [])
        ),
    ):
        response = cloud.request('POST', f'/agents/{l3}/drain', body)
        assert response.status_code == 400, body
    wait(cloud, l3, 'INACTIVE')


def test_routers_go_where_they_fit(cloud, api):
    old = add_agent(
        cloud, 'old', extensions=['firewall'], availability_zone='east'
    )
    plain = new_router(api, old)
    zoned = new_router(api, old, availability_zone_hints=['east'])
    # Down, as no agent would wire its port.
    guarded = new_router(api, old, admin_state_up=False)
    api.group([api.attach(guarded, api.network('10.0.0.0/24')[1][0])])
    add_agent(cloud, 'west', availability_zone='west')
    add_agent(cloud, 'gone', alive=False)
    no = 'No other agent can take it (dead: gone; {}: west).'.format
    expected = {
        plain: 'west',
        zoned: no('in another availability zone'),
        guarded: no('without the extension firewall'),
    }

    assert outcomes(drain(cloud, old, dry_run=True)) == expected
    wait(cloud, old, 'INACTIVE')
    assert drain(cloud, old, max_parallel=2)['warning'] is None
    shown = wait(cloud, old, 'BLOCKED')
    assert outcomes(shown) == expected
    assert (shown['total'], shown['moved'], shown['blocked']) == (3, 1, 2)
    assert [hosts_of(cloud, r) for r in expected] == [
        ['west'],
        ['old'],
        ['old'],
    ]

    fresh = api.create('/routers', availability_zone_hints=['east'])['id']
    manual = 'POST', f'/agents/{old}/l3-routers', {'router_id': fresh}
    assert cloud.request(*manual).status_code == 409
    add_agent(cloud, 'east', extensions=['firewall'], availability_zone='east')
    assert drain(cloud, old)['max_parallel'] == 2
    support.eventually(lambda: hosts_of(cloud, guarded) == ['east'])
    assert wait(cloud, old, 'DRAINED')['moved'] == 3

    for _ in range(2):
        assert (
            cloud.request('DELETE', f'/agents/{old}/drain').status_code == 204
        )
    assert cloud.request(*manual).status_code == 201


def test_an_ha_router_keeps_its_copies_where_it_can(cloud, api):
    old, _ = add_agent(cloud, 'old'), add_agent(cloud, 'peer')
    # Down, as no agent would wire its ports.
    router = api.create('/routers', ha=True, admin_state_up=False)['id']
    assert hosts_of(cloud, router) == ['old', 'peer']
    spare = add_agent(cloud, 'spare')
    drain(cloud, old)
    wait(cloud, old, 'DRAINED')
    assert hosts_of(cloud, router) == ['peer', 'spare']
    drain(cloud, spare)
    wait(cloud, spare, 'DRAINED')
    assert hosts_of(cloud, router) == ['peer']
    (lost,) = wait(cloud, spare, 'DRAINED')['resources']
    assert 'one copy fewer' in lost['reason']
    cloud.call('DELETE', f'/agents/{spare}/drain')
    support.eventually(lambda: hosts_of(cloud, router) == ['peer', 'spare'])
    cloud.call('DELETE', f'/routers/{router}')


def test_a_drained_dhcp_agent_takes_no_network(cloud, api):
    old = add_agent(cloud, 'old', 'DHCP agent')
    manual = f'/agents/{old}/dhcp-networks'
    network = api.create('/networks')['id']
    cloud.call('POST', manual, {'network_id': network})
    new = add_agent(cloud, 'new', 'DHCP agent', load=99)
    drain(cloud, old)
    assert outcomes(wait(cloud, old, 'DRAINED')) == {network: 'new'}

    assert (
        cloud.request('POST', manual, {'network_id': network}).status_code
        == 409
    )
    fresh = api.create('/networks')['id']
    api.create('/subnets', network_id=fresh, cidr='10.0.0.0/24', ip_version=4)
    hosted = cloud.call('GET', f'/agents/{new}/dhcp-networks')['networks']
    assert {each['id'] for each in hosted} == {network, fresh}


def test_a_move_that_is_taken_back_removes_only_its_own_copy(cloud, api):
    old, _ = add_agent(cloud, 'old'), add_agent(cloud, 'peer')
    dhcp = {h: add_agent(cloud, h, 'DHCP agent') for h in ('old', 'peer')}
    router = api.create('/routers', ha=True)['id']
    on_both, on_one = (api.create('/networks')['id'] for _ in range(2))
    for host, network in ('old', on_both), ('peer', on_both), ('old', on_one):
        path = f'/agents/{dhcp[host]}/dhcp-networks'
        cloud.call('POST', path, {'network_id': network})
    # With a subnet, a move waits for a DHCP port that no agent brings up.
    for network in on_both, on_one:
        subnet = {'cidr': '10.0.0.0/24', 'ip_version': 4}
        api.create('/subnets', network_id=network, **subnet)
    drain(cloud, old)
    drain(cloud, dhcp['old'])
    waiting = "state = 'ARRIVING' AND reason IS NOT NULL"
    query = f'SELECT 1 FROM midonet_moves WHERE {waiting}'
    support.eventually(lambda: len(cloud.sql(query)) == 3)
    # This is what the worker stores once it has waited too long.
    cloud.sql(f"UPDATE midonet_moves SET state = 'RETURNING' WHERE {waiting}")
    wait(cloud, old, 'BLOCKED')
    wait(cloud, dhcp['old'], 'BLOCKED')

    hosted = cloud.call('GET', f'/agents/{dhcp["peer"]}/dhcp-networks')
    on_peer = {network['id'] for network in hosted['networks']}
    assert on_peer & {on_both, on_one} == {on_both}
    assert hosts_of(cloud, router) == ['old', 'peer']
    cloud.call('DELETE', f'/routers/{router}')
    for network in on_both, on_one:
        cloud.call('DELETE', f'/networks/{network}')


def test_pools_move_within_capacity_and_in_turn(cloud, api):
    old = balancers.StandIn(cloud.engine, 'old')
    subnet = api.network('10.0.0.0/24')[1][0]
    first, second, third = sorted(api.pool(subnet)['id'] for _ in range(3))
    old.apply()
    new = balancers.StandIn(cloud.engine, 'new', haproxy=2)
    full = 'No other agent can take it (full: new/haproxy).'
    expected = {first: 'new', second: 'new', third: full}
    assert outcomes(drain(cloud, old.id, dry_run=True)) == expected

    drain(cloud, old.id, max_parallel=1)
    support.eventually(lambda: api.host_of({'id': first}) == 'new')
    statuses = [
        r['status'] for r in wait(cloud, old.id, 'DRAINING')['resources']
    ]
    assert statuses == ['MOVING', 'QUEUED', 'QUEUED']
    assert old.sync().assignments['haproxy'][first] is None
    new.apply()
    support.eventually(lambda: api.host_of({'id': second}) == 'new')
    new.apply()
    assert outcomes(wait(cloud, old.id, 'BLOCKED')) == expected
    assert list(old.sync().assignments['haproxy']) == [third]


@pytest.mark.parametrize('cloud', ['sqlite'], indirect=True)
def test_the_commands(cloud, api):
    old = add_agent(cloud, 'old')
    add_agent(cloud, 'old', 'DHCP agent')
    router = new_router(api, old, name='edge')
    blocked = cloud.run('openstack network agent drain old -f value', status=1)
    assert 'BLOCKED' in blocked.stdout
    assert blocked.stderr.endswith(f'[{"." * 30}] 0/1 moved, 1 blocked\n')

    add_agent(cloud, 'new')
    moved = cloud.run('openstack network agent drain old -f value')
    assert moved.stdout.split()[:4] == [router, 'router', 'MOVED', 'new']
    assert moved.stdout.split()[-1] == 'edge'
    assert moved.stderr.endswith(f'[{"#" * 30}] 1/1 moved\n')
    assert cloud.shell(
        'openstack',
        'network agent drain show old --agent-type L3 -f value -c Status',
        'network agent undrain old',
        'network agent drain new --dry-run -f value -c Status -c Target',
    ) == ['MOVED', 'PLANNED old']
