# SPDX-License-Identifier: Apache-2.0
"""Which networks and addresses a project's load balancers may use."""

import types

import pytest

from midonet_ext.services.loadbalancer.server import disallowed
from midonet_ext.tests import balancers
from midonet_ext.tests import clouds
from midonet_ext.tests import support
from midonet_ext.tests.balancers import MEMBERS
from midonet_ext.tests.balancers import POOLS
from midonet_ext.tests.balancers import VIPS
from midonet_ext.tests.functional.test_lbaas import POOL
from midonet_ext.tests.functional.test_lbaas import refusal

NOT_ALLOWED = 403, 'AddressNotAllowed'
EXTERNAL = {'router:external': True}


class Project:
    """A new project. Its requests come from one of its members."""

    def __init__(self, api):
        self.id, self._api = support.new_id(), api
        self.headers = {**clouds.MEMBER, 'X-Project-Id': self.id}

    def request(self, method, path, **body):
        if not body:
            return self._api.cloud.request(method, path, headers=self.headers)
        return self._api.request(method, path, body, headers=self.headers)

    def create(self, path, **body):
        response = self.request('POST', path, **body)
        assert response.status_code == 201, response.text
        (resource,) = response.json().values()
        return resource

    def pool(self, subnet, provider):
        body = {**POOL, 'subnet_id': subnet['id'], 'provider': provider}
        return self.create(POOLS, **body)

    def add_member(self, pool, address):
        body = {'pool_id': pool['id'], 'address': address, 'protocol_port': 80}
        return self.request('POST', MEMBERS, **body)

    def add_vip(self, pool, address):
        body = {key: pool[key] for key in ('protocol', 'subnet_id')}
        body.update(pool_id=pool['id'], address=address, protocol_port=80)
        return self.request('POST', VIPS, **body)


@pytest.fixture
def world(cloud, api):
    """Two projects, and functions that make their subnets and ports."""
    balancers.StandIn(cloud.engine, 'node1', haproxy=20, bigip1=20)
    networks, ports = [], []

    def subnet(project, cidr, **network):
        owner = {'project_id': project.id}
        networks.append(api.create('/networks', **owner, **network)['id'])
        return api.create(
            '/subnets',
            network_id=networks[-1],
            cidr=cidr,
            ip_version=6 if ':' in cidr else 4,
            enable_dhcp=False,
            **owner,
        )

    def port(subnet, address):
        body = {key: subnet[key] for key in ('network_id', 'project_id')}
        body['fixed_ips'] = [{'ip_address': address}]
        ports.append(api.create('/ports', **body)['id'])

    def grant(subnet, project, action='access_as_shared'):
        body = {
            'object_type': 'network',
            'object_id': subnet['network_id'],
            'action': action,
            'target_tenant': project.id,
        }
        return cloud.call('POST', '/rbac-policies', {'rbac_policy': body})

    yield types.SimpleNamespace(
        ours=Project(api),
        theirs=Project(api),
        subnet=subnet,
        port=port,
        grant=grant,
    )
    api.delete_balancers()
    for path, ids in ('/ports', ports), ('/networks', networks):
        for resource_id in ids:
            cloud.call('DELETE', f'{path}/{resource_id}')


def test_a_pool_goes_only_where_a_port_could(cloud, api, world):
    ours, theirs = world.ours, world.theirs
    subnets = {
        'own': world.subnet(ours, '172.20.0.0/24'),
        'shared': world.subnet(theirs, '172.20.1.0/24', shared=True),
        'granted': world.subnet(theirs, '172.20.2.0/24'),
        'private': world.subnet(theirs, '172.20.3.0/24'),
        'external': world.subnet(theirs, '172.20.4.0/24', **EXTERNAL),
    }
    world.grant(subnets['granted'], ours)
    pools, ports = {}, {}
    for name, subnet in subnets.items():
        body = {**POOL, 'subnet_id': subnet['id']}
        pools[name] = ours.request('POST', POOLS, **body).status_code
        port = ours.request('POST', '/ports', network_id=subnet['network_id'])
        ports[name] = port.ok
        if port.ok:
            cloud.call('DELETE', f'/ports/{port.json()["port"]["id"]}')
    assert list(ports.values()) == [True, True, True, False, False]
    assert list(pools.values()) == [201, 201, 201, 404, 404]

    # An admin may give a project a port anywhere, and so a pool too.
    given = api.pool(subnets['external']['id'], project_id=ours.id)
    with cloud.engine.connect() as connection:
        assert disallowed.pool_ids(connection) == [given['id']]
    for method in 'GET', 'DELETE':
        assert ours.request(method, f'{POOLS}/{given["id"]}').ok


def test_a_subnets_owner_learns_no_id_of_anothers_pool(cloud, world):
    subnet = world.subnet(world.theirs, '172.20.0.0/24', shared=True)
    pool = world.ours.pool(subnet, 'haproxy')
    for path in (
        f'/subnets/{subnet["id"]}',
        f'/networks/{subnet["network_id"]}',
    ):
        response = world.theirs.request('DELETE', path)
        assert response.status_code == 409
        assert pool['id'] not in response.text
        assert pool['id'] in cloud.request('DELETE', path).text


def test_a_shared_device_takes_only_the_projects_addresses(api, world):
    ours, theirs = world.ours, world.theirs
    own = world.subnet(ours, '172.20.0.0/24')
    world.subnet(ours, 'fd20::/64')
    world.subnet(ours, '172.20.5.0/24')
    shared = world.subnet(theirs, '172.20.1.0/24', shared=True)
    world.port(shared, '172.20.1.9')
    world.grant(world.subnet(theirs, '172.20.2.0/24'), ours)
    world.subnet(theirs, '172.20.3.0/24')
    world.subnet(theirs, '172.20.4.0/23', **EXTERNAL)
    overlapping = world.subnet(theirs, '172.20.0.0/24')
    world.port(overlapping, '172.20.0.20')
    # Any owner may do this, so it must not close the range to others.
    world.grant(overlapping, theirs, 'access_as_external')
    on_f5, on_haproxy = ours.pool(own, 'f5'), ours.pool(own, 'haproxy')

    for address in '172.20.0.9', 'fd20::9', '172.20.1.9', '172.20.2.9':
        assert ours.add_member(on_f5, address).status_code == 201, address
    replies = set()
    for address in (
        '172.20.3.9',  # In their private subnet.
        '172.20.4.9',  # In an external subnet.
        '172.20.5.9',  # In ours, and in the external one.
        '172.20.0.20',  # In ours, and on their port.
        '172.21.0.9',  # In no subnet.
        'fd21::9',
    ):
        response = ours.add_member(on_f5, address)
        assert refusal(response) == NOT_ALLOWED, address
        replies.add(response.text.replace(address, ''))
        body = {'address': address, 'protocol_port': 80}
        by_admin = api.request(
            'POST', MEMBERS, {**body, 'pool_id': on_f5['id']}
        )
        assert refusal(by_admin) == NOT_ALLOWED

        member = ours.create(MEMBERS, pool_id=on_haproxy['id'], **body)
        path = f'{MEMBERS}/{member["id"]}'
        moved = ours.request('PUT', path, pool_id=on_f5['id'])
        assert refusal(moved) == NOT_ALLOWED
    assert len(replies) == 1


@pytest.mark.parametrize('cloud', ['sqlite'], indirect=True)
def test_no_subnet_opens_the_devices_own_addresses(world):
    pool = world.ours.pool(world.subnet(world.ours, '169.254.0.0/16'), 'f5')
    for address in '169.254.0.9', '127.1.1.1', '::ffff:127.0.0.1', 'fe80::1':
        assert world.ours.add_member(pool, address).status_code == 400


def test_a_shared_device_answers_for_no_address_of_another(cloud, api, world):
    ours = world.ours
    own = world.subnet(ours, '172.20.0.0/24')
    world.port(world.subnet(world.theirs, '172.20.0.0/24'), '172.20.0.20')
    on_f5, on_haproxy = ours.pool(own, 'f5'), ours.pool(own, 'haproxy')
    assert refusal(ours.add_vip(on_f5, '172.20.0.20')) == NOT_ALLOWED
    assert ours.request('GET', '/ports').json() == {'ports': []}
    vip = ours.add_vip(on_haproxy, '172.20.0.20').json()['vip']
    moved = ours.request('PUT', f'{VIPS}/{vip["id"]}', pool_id=on_f5['id'])
    assert refusal(moved) == NOT_ALLOWED

    # The VIP's own port and network are no obstacle.
    external = world.subnet(world.theirs, '172.20.4.0/24', **EXTERNAL)
    api.vip(on_f5, subnet_id=external['id'])
    with cloud.engine.connect() as connection:
        assert disallowed.vip_ids(connection) == []


def test_stored_rows_are_listed_and_can_be_read_and_deleted(cloud, world):
    ours = world.ours
    own = world.subnet(ours, '172.20.0.0/24')
    world.port(world.subnet(world.theirs, '172.20.0.0/24'), '172.20.0.20')
    pool = ours.pool(own, 'haproxy')
    vip = ours.add_vip(pool, '172.20.0.20').json()['vip']['id']
    ours.add_member(pool, '172.20.0.9')
    member = ours.add_member(pool, '172.21.0.9').json()['member']['id']

    def listed():
        with cloud.engine.connect() as connection:
            members = disallowed.member_ids(connection)
            return members, disallowed.vip_ids(connection)

    assert listed() == ([], [])
    cloud.sql("UPDATE midonet_service_bindings SET driver = 'f5'")
    assert listed() == ([member], [vip])
    for path in f'{VIPS}/{vip}', f'{MEMBERS}/{member}':
        assert ours.request('GET', path).ok
        assert ours.request('PUT', path, admin_state_up=False).ok

    assert ours.request('DELETE', f'{VIPS}/{vip}').ok
    assert refusal(ours.add_vip(pool, '172.20.0.21')) == NOT_ALLOWED
    assert ours.request('DELETE', f'{MEMBERS}/{member}').ok
    assert ours.add_vip(pool, '172.20.0.21').ok
    assert listed() == ([], [])


@pytest.mark.parametrize('cloud', ['sqlite'], indirect=True)
def test_policy_can_reserve_a_provider(cloud, api, world):
    subnet = world.subnet(world.ours, '172.20.0.0/24')['id']

    def status(**body):
        body.update(POOL, subnet_id=subnet)
        return world.ours.request('POST', POOLS, **body).status_code

    assert status(provider='f5') == 201
    folder = cloud.layout.directory / 'etc' / 'policy.d'
    folder.mkdir(exist_ok=True)
    rules = folder / 'providers.yaml'
    rules.write_text(
        '"create_pool:provider": '
        '"rule:admin_only or field:pools:provider=haproxy"'
    )
    try:
        found = status(provider='F5'), status(provider='haproxy'), status()
        assert found == (403, 201, 201)
        assert api.pool(subnet, provider='f5')['provider'] == 'f5'
    finally:
        rules.write_text('"create_pool:provider": "@"')
