# SPDX-License-Identifier: Apache-2.0
"""The load balancers' API. The test plays the agents' part."""

from concurrent import futures

import pytest

from midonet_ext.tests import balancers
from midonet_ext.tests import clouds
from midonet_ext.tests import support
from midonet_ext.tests.balancers import MEMBERS
from midonet_ext.tests.balancers import MONITORS
from midonet_ext.tests.balancers import POOLS
from midonet_ext.tests.balancers import VIPS

POOL = {'protocol': 'HTTP', 'lb_method': 'ROUND_ROBIN'}
MONITOR = {'type': 'HTTP', 'delay': 5, 'timeout': 5, 'max_retries': 3}


@pytest.fixture
def agent(cloud):
    return balancers.StandIn(cloud.engine, 'node1')


@pytest.fixture
def subnet(api):
    return api.network('10.0.0.0/24')[1][0]


@pytest.fixture
def pool(api, agent, subnet):
    return api.pool(subnet)


def refusal(response):
    assert 400 <= response.status_code < 500, response.text
    return response.status_code, response.json()['NeutronError']['type']


def test_a_balancer_from_start_to_end(cloud, api, agent, pool, subnet):
    assert pool == {
        **POOL,
        'id': pool['id'],
        'project_id': 'admin',
        'tenant_id': 'admin',
        'name': '',
        'description': '',
        'admin_state_up': True,
        'subnet_id': subnet,
        'provider': 'haproxy',
        'availability_zone_hints': [],
        'status': 'PENDING_CREATE',
        'status_description': None,
        'vip_id': None,
        'members': [],
        'health_monitors': [],
        'health_monitors_status': [],
    }
    assert set(api.stats(pool).values()) == {0}
    member = api.member(pool, '10.0.0.10')
    agent.apply()
    persistence = {'type': 'APP_COOKIE', 'cookie_name': 'sid'}
    vip = api.vip(pool, address='10.0.0.5', session_persistence=persistence)
    monitor = api.monitor(pool, type='tcp')
    assert 'url_path' not in monitor

    def statuses():
        shown = api.show(POOLS, pool['id'])
        return [
            shown['status'],
            api.show(MEMBERS, member['id'])['status'],
            api.show(VIPS, vip['id'])['status'],
            *(link['status'] for link in shown['health_monitors_status']),
        ]

    assert statuses() == ['PENDING_UPDATE', 'ACTIVE', *['PENDING_CREATE'] * 2]
    agent.apply()
    assert statuses() == ['ACTIVE'] * 4
    updated = api.update(VIPS, vip['id'], name='web')
    assert updated['session_persistence'] == persistence
    api.update(MONITORS, monitor['id'], delay=9)
    assert statuses() == ['PENDING_UPDATE', 'ACTIVE', *['PENDING_UPDATE'] * 2]
    agent.apply(error='no room')
    assert statuses() == ['ERROR'] * 4

    port = api.show('/ports', vip['port_id'])
    assert port['name'] == f'vip-{vip["id"]}'
    assert port['device_owner'] == 'neutron:LOADBALANCER'
    assert not port['admin_state_up']
    link = f'{POOLS}/{pool["id"]}/health_monitors/{monitor["id"]}'
    for path in f'{VIPS}/{vip["id"]}', link, f'{POOLS}/{pool["id"]}':
        assert cloud.request('DELETE', path).status_code == 204
    for path in f'/ports/{port["id"]}', f'{MEMBERS}/{member["id"]}':
        assert cloud.request('GET', path).status_code == 404
    assert (
        cloud.call('GET', f'/agents/{agent.id}/devices')['devices'][0]['used']
        == 0
    )


def test_members_and_vips_change_pools(api, agent, pool, subnet):
    monitor = api.monitor()
    other = api.pool(subnet, health_monitors=[monitor['id']])
    member = api.member(pool, '10.0.0.10')
    vip = api.vip(pool, address='10.0.0.5')
    agent.apply()
    api.update(MEMBERS, member['id'], pool_id=other['id'])
    api.update(VIPS, vip['id'], pool_id=other['id'])
    fields = 'status', 'vip_id', 'members', 'health_monitors'
    assert [
        [api.show(POOLS, p['id'])[f] for f in fields] for p in (pool, other)
    ] == [
        ['PENDING_UPDATE', None, [], []],
        ['PENDING_UPDATE', vip['id'], [member['id']], [monitor['id']]],
    ]
    assert api.update(POOLS, other['id'], health_monitors=[])[fields[3]] == []


def test_conflicts(cloud, api, pool, subnet):
    vip, monitor = api.vip(pool, address='10.0.0.5'), api.monitor(pool)
    api.member(pool, '10.0.0.10')
    other, gone = api.pool(subnet), support.new_id()
    network = api.show('/subnets', subnet)['network_id']
    new_vip = {'subnet_id': subnet, 'protocol': 'HTTP', 'protocol_port': 80}
    on_other = {**new_vip, 'pool_id': other['id']}
    member = {'pool_id': pool['id'], 'protocol_port': 8080}
    links = f'{POOLS}/{pool["id"]}/health_monitors'
    port = f'/ports/{vip["port_id"]}'
    for path, body, status, name in [
        (VIPS, {**new_vip, 'pool_id': pool['id']}, 409, 'VipExists'),
        (VIPS, {**new_vip, 'pool_id': gone}, 404, 'PoolNotFound'),
        (VIPS, {**on_other, 'protocol': 'TCP'}, 400, 'ProtocolMismatch'),
        (VIPS, {**on_other, 'project_id': 'p'}, 403, 'ProjectMismatch'),
        (VIPS, {**on_other, 'address': '10.0.0.5'}, 409, 'IpAddressInUse'),
        (VIPS, {**on_other, 'address': '10.0.0.1'}, 409, 'IpAddressInUse'),
        (VIPS, {**on_other, 'address': '10.1.0.1'}, 400, 'InvalidIpForSubnet'),
        (MEMBERS, {**member, 'address': '10.0.0.10'}, 409, 'MemberExists'),
        (MEMBERS, {**member, 'address': '10.0.0.5'}, 409, 'MemberUnreachable'),
        (MEMBERS, {**member, 'address': 'fd00::1'}, 409, 'MemberUnreachable'),
        (POOLS, {**POOL, 'subnet_id': gone}, 404, 'SubnetNotFound'),
        (MONITORS, {**MONITOR, 'timeout': 6}, 400, 'DelayOrTimeoutInvalid'),
    ]:
        assert refusal(api.request('POST', path, body)) == (status, name)
    for method, path, body, status in [
        ('DELETE', f'{POOLS}/{pool["id"]}', None, 409),
        ('DELETE', f'{MONITORS}/{monitor["id"]}', None, 409),
        ('DELETE', f'{links}/{gone}', None, 404),
        ('POST', links, {'health_monitor': {'id': monitor['id']}}, 409),
        ('POST', links, {'health_monitor': {'id': gone}}, 404),
        ('POST', links, {'health_monitor': {'id': None}}, 400),
        ('POST', links, [], 400),
        (
            'PUT',
            f'{MONITORS}/{monitor["id"]}',
            {'health_monitor': {'timeout': 2}},
            400,
        ),
        ('DELETE', port, None, 409),
        ('PUT', port, {'port': {'fixed_ips': []}}, 409),
        ('PUT', port, {'port': {'device_owner': ''}}, 409),
        ('DELETE', f'/subnets/{subnet}', None, 409),
        ('DELETE', f'/networks/{network}', None, 409),
        ('GET', f'{POOLS}/new', None, 404),
        ('GET', f'{POOLS}/\N{PILE OF POO}', None, 404),
        ('DELETE', f'{POOLS}/{pool["id"]}/stats/x', None, 404),
    ]:
        assert refusal(cloud.request(method, path, body))[0] == status, path

    # It fails after its port was made, and leaves none.
    api.member(other, 'fd00::1')
    assert refusal(api.request('POST', VIPS, on_other))[0] == 409
    assert len(cloud.call('GET', '/ports', network_id=network)['ports']) == 1


def test_bad_values_get_400(api, pool, subnet):
    def evil(good):
        return [good + c + t for c in '\n #"\'\\' for t in ('', 'x')]

    junk = [True, 1.5, [1], {'a': 1}, '\N{PILE OF POO}']
    member = {'pool_id': pool['id'], 'address': '10.0.0.9', 'protocol_port': 1}
    vip = {**member, 'subnet_id': subnet, 'protocol': 'HTTP'}
    cookies = [
        {'type': 'APP_COOKIE', 'cookie_name': name} for name in evil('a')
    ]
    for path, good, field, values in [
        (MONITORS, MONITOR, 'url_path', [*evil('/'), 'x', '/' * 256]),
        (MONITORS, MONITOR, 'http_method', evil('GET')),
        (MONITORS, MONITOR, 'expected_codes', [*evil('200'), '204-200', '20']),
        (MONITORS, MONITOR, 'delay', [0, None, 10**30, '5 ']),
        (MONITORS, MONITOR, 'max_retries', [0, 11]),
        (MEMBERS, member, 'protocol_port', [0, 65_536]),
        (MEMBERS, member, 'weight', [-1, 257]),
        (
            MEMBERS,
            member,
            'address',
            ['127.0.0.1', '0.0.0.0', '::', 'fd00::1%a'],
        ),
        (VIPS, vip, 'connection_limit', [-2, 2**31]),
        (VIPS, vip, 'session_persistence', [*cookies, {'type': 'APP_COOKIE'}]),
        (
            VIPS,
            vip,
            'session_persistence',
            [{'type': 'SOURCE_IP', 'cookie_name': 'a'}],
        ),
        (POOLS, {**POOL, 'subnet_id': subnet}, 'name', ['x' * 256]),
        (POOLS, {**POOL, 'subnet_id': subnet}, 'provider', ['nobody']),
        (POOLS, {**POOL, 'subnet_id': subnet}, 'health_monitors', [['x']]),
    ]:
        for value in *values, *junk:
            response = api.request('POST', path, {**good, field: value})
            assert response.status_code == 400, (field, value, response.text)
    by_cookie = {'session_persistence': {'type': 'HTTP_COOKIE'}}
    tcp = api.vip(api.pool(subnet, protocol='TCP'))
    assert (
        api.request('PUT', f'{VIPS}/{tcp["id"]}', by_cookie).status_code == 400
    )


def test_a_project_sees_only_its_own(cloud, api, agent, pool, subnet):
    def as_member(method, path, body=None):
        if body is None:
            return cloud.request(method, path, headers=clouds.MEMBER)
        return api.request(method, path, body, headers=clouds.MEMBER)

    _, (shared,) = api.network('10.1.0.0/24', shared=True)
    own = as_member('POST', POOLS, {**POOL, 'subnet_id': shared}).json()[
        'pool'
    ]
    assert as_member('GET', POOLS).json() == {'pools': [own]}
    foreign = f'{POOLS}/{pool["id"]}'
    member = {'pool_id': pool['id'], 'address': '10.0.0.9', 'protocol_port': 1}
    vip = {'pool_id': own['id'], 'protocol': 'HTTP', 'protocol_port': 80}
    for method, path, body, status in [
        ('GET', foreign, None, 404),
        ('GET', f'{foreign}/stats', None, 404),
        ('DELETE', foreign, None, 404),
        ('PUT', foreign, {'name': 'mine'}, 404),
        ('POST', MEMBERS, member, 404),
        (
            'PUT',
            f'{POOLS}/{own["id"]}',
            {'health_monitors': [api.monitor()['id']]},
            404,
        ),
        ('POST', POOLS, {**POOL, 'subnet_id': subnet}, 404),
        ('POST', VIPS, {**vip, 'subnet_id': subnet}, 404),
        (
            'POST',
            VIPS,
            {**vip, 'subnet_id': shared, 'address': '10.1.0.9'},
            403,
        ),
        ('POST', VIPS, {**vip, 'subnet_id': shared}, 201),
    ]:
        assert as_member(method, path, body).status_code == status, (
            path,
            body,
        )

    agent.apply(error='a detail')
    assert 'node1/haproxy: a detail' in cloud.request('GET', POOLS).text
    assert 'node1' not in as_member('GET', POOLS).text
    cloud.call('PUT', '/quotas/p', {'quota': {'pool': 1}})
    second = as_member('POST', POOLS, {**POOL, 'subnet_id': shared})
    cloud.call('DELETE', '/quotas/p')
    assert refusal(second) == (409, 'OverQuota')
    quota = cloud.call('GET', '/quotas/p')['quota']
    names = 'pool', 'vip', 'member', 'health_monitor'
    assert [quota[name] for name in names] == [10, 10, -1, -1]


def test_lists_filter_sort_and_page(cloud, api, agent, subnet):
    pools = {name: api.pool(subnet, name=name) for name in 'bca'}
    agent.apply()
    vip = api.vip(pools['c'])

    def names(**query):
        found = cloud.call('GET', POOLS, fields='name', **query)['pools']
        return ''.join(each['name'] for each in found)

    order = {'sort_key': 'name', 'sort_dir': 'desc'}
    assert names(**order) == 'cba'
    assert names(**order, limit=1, marker=pools['c']['id']) == 'b'
    assert names(**order, status='ACTIVE', tenant_id='admin') == 'ba'
    assert names(vip_id=vip['id'], provider='HAPROXY') == 'c'
    assert names(name='\N{PILE OF POO}') == ''
    path = '/service-providers?service_type=LOADBALANCER'
    providers = cloud.call('GET', path)['service_providers']
    assert {p['name']: p['default'] for p in providers} == {
        'haproxy': True,
        'f5': False,
    }


def test_with_no_agent_nothing_is_left_behind(cloud, api, subnet):
    balancers.StandIn(cloud.engine, 'node1', alive=False)
    response = api.request('POST', POOLS, {**POOL, 'subnet_id': subnet})
    assert refusal(response) == (404, 'NoEligibleBackend')
    assert 'dead: node1/haproxy' in response.text
    assert cloud.call('GET', POOLS) == {'pools': []}
    assert cloud.sql('SELECT * FROM midonet_service_bindings') == []


def test_an_unbound_pool_is_placed_again_with_its_vip(cloud, api, agent, pool):
    cloud.call('DELETE', f'/agents/{agent.id}')
    assert api.show(POOLS, pool['id'])['status'] == 'ERROR'
    change = api.request('PUT', f'{POOLS}/{pool["id"]}', {'name': 'x'})
    assert refusal(change) == (404, 'NoActiveLbaasAgent')
    balancers.StandIn(cloud.engine, 'node2')
    api.vip(pool)
    assert api.host_of(pool) == 'node2'


@pytest.mark.parametrize('cloud', ['sqlite'], indirect=True)
def test_a_port_that_a_crash_left_is_deleted(cloud, api, pool):
    port = api.show('/ports', api.vip(pool)['port_id'])
    like = {key: port[key] for key in ('network_id', 'device_owner')}
    _, foreign = (
        api.create('/ports', **like, device_id=device)['id']
        for device in (port['device_id'], 'another-product')
    )
    cloud.sql(
        "UPDATE standardattributes SET created_at = '2020-01-01 00:00:00'"
    )
    cloud.sandbox.stop('periodic-workers')
    cloud.sandbox.start('periodic-workers')

    def ports():
        return {p['id'] for p in cloud.call('GET', '/ports', **like)['ports']}

    support.eventually(lambda: ports() == {port['id'], foreign})


def test_a_pool_keeps_to_its_zones(cloud, api, subnet):
    for zone in 'east', 'west':
        balancers.StandIn(cloud.engine, zone, zone=zone)
    pools = [api.pool(subnet, availability_zone_hints=['west']) for _ in 'ab']
    assert list(map(api.host_of, pools)) == ['west', 'west']


def test_races_have_one_winner(cloud, api, subnet):
    def race(path, body):
        with futures.ThreadPoolExecutor(4) as threads:
            tries = [
                threads.submit(api.request, 'POST', path, body)
                for _ in range(4)
            ]
        return sorted(each.result().status_code for each in tries)

    balancers.StandIn(cloud.engine, 'node1', haproxy=1)
    assert race(POOLS, {**POOL, 'subnet_id': subnet}) == [201, 404, 404, 404]
    (pool,) = cloud.call('GET', POOLS)['pools']
    part = {'pool_id': pool['id'], 'protocol_port': 80}
    assert race(MEMBERS, {**part, 'address': '10.9.0.250'}) == [
        201,
        409,
        409,
        409,
    ]
    vip = {**part, 'subnet_id': subnet, 'protocol': 'HTTP'}
    assert race(VIPS, vip) == [201, 409, 409, 409]
    owned = {'device_owner': 'neutron:LOADBALANCER'}
    ports = cloud.call(
        'GET', '/ports', **owned, fixed_ips=f'subnet_id={subnet}'
    )
    assert len(ports['ports']) == 1


@pytest.mark.parametrize('cloud', ['sqlite'], indirect=True)
def test_the_neutron_commands(cloud, api, agent, subnet):
    monitor = api.monitor()['id']
    lines = cloud.shell(
        'neutron',
        'lb-pool-create --name web --protocol HTTP --lb-method ROUND_ROBIN '
        f'--subnet-id {subnet} -f value -c status',
        'lb-member-create web --address 10.0.0.9 --protocol-port 80 '
        '--weight 2',
        'lb-vip-create web --name front --protocol HTTP --protocol-port 80 '
        f'--subnet-id {subnet} --address 10.0.0.5',
        'lb-healthmonitor-create --type PING --delay 5 --timeout 3 '
        '--max-retries 2',
        f'lb-healthmonitor-associate {monitor} web',
        f'lb-healthmonitor-update {monitor} --delay 7',
        'lb-vip-update front --connection-limit 9',
        'lb-pool-update web --lb-method SOURCE_IP',
        'lb-pool-stats web -f value -c bytes_in',
        'lb-pool-list -f value -c lb_method',
        'lb-member-list -f value -c weight',
        'lb-vip-show front -f value -c connection_limit',
        f'lb-healthmonitor-show {monitor} -f value -c delay',
        f'lb-healthmonitor-disassociate {monitor} web',
        'lb-vip-delete front',
        'lb-pool-delete web',
    )
    values = [line for line in lines if line.isupper() or line.isdigit()]
    assert values == ['PENDING_CREATE', '0', 'SOURCE_IP', '2', '9', '7']
    assert cloud.call('GET', POOLS) == {'pools': []}
