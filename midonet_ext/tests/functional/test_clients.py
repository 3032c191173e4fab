# SPDX-License-Identifier: Apache-2.0
"""The real ``neutron`` and ``openstack`` commands."""

import pytest

from midonet_ext.tests import support

X, Y, Z = '192.0.2.101', '192.0.2.102', '192.0.2.103'
NEUTRON = 'neutron agent-membership-'
OPENSTACK = 'openstack network agent membership '
each_client = pytest.mark.parametrize(
    'client', [NEUTRON, OPENSTACK], ids=['neutron', 'openstack']
)


def test_agent_commands(cloud):
    live, dead = cloud.add_hosts('live', {'name': 'dead', 'alive': False})
    listed = cloud.run_json('neutron agent-list')
    assert {a['id']: a['alive'] for a in listed} == {live: ':-)', dead: 'xxx'}
    listed = cloud.run_json('openstack network agent list')
    assert {a['Host']: a['Alive'] for a in listed} == {
        'live': True,
        'dead': False,
    }
    cloud.run(f'neutron agent-update {live} --description "rack 7"')
    shown = cloud.run_json(f'openstack network agent show {live}')
    assert shown['description'] == 'rack 7'
    refused = cloud.run(f'neutron agent-delete {live}', status=1)
    assert 'not supported for MidoNet agents' in refused.stderr


def test_the_neutron_commands(cloud):
    a, b, c = cloud.add_hosts({'name': 'a', 'addresses': [X]}, 'b', 'c')
    created = cloud.run_json(f'{NEUTRON}create -a a -i {X} --wait')
    assert (created['id'], created['status']) == (a, 'ACTIVE')
    warned = cloud.run(f'{NEUTRON}create --agent-id {b} --ip-address {Y}')
    assert (
        f'Warning: The host does not report the address {Y}' in warned.stderr
    )
    cloud.admit(c, Z)
    listed = cloud.run_json(
        f'{NEUTRON}list -P 2 --sort-key ip_address --sort-dir desc'
    )
    assert [each['host'] for each in listed] == ['c', 'b', 'a']
    assert cloud.run_json(f'{NEUTRON}show a') == created
    cloud.run(f'{NEUTRON}delete a {b}')
    assert [each['id'] for each in cloud.memberships()] == [c]


def test_the_openstack_commands(cloud):
    a, b = cloud.add_hosts({'name': 'a', 'addresses': [X]}, 'b')
    created = cloud.run_json(f'{OPENSTACK}create a --ip-address {X} --wait')
    assert (created['id'], created['status']) == (a, 'ACTIVE')
    warned = cloud.run(f'{OPENSTACK}create --agent-id {b} --ip-address {Y}')
    assert 'does not report the address' in warned.stderr
    (listed,) = cloud.run_json(f'{OPENSTACK}list --ip-address {Y}')
    assert (listed['ID'], listed['Host']) == (b, 'b')
    assert cloud.run_json(f'{OPENSTACK}show {a}') == created
    cloud.run(f'{OPENSTACK}delete {a} b')
    assert cloud.memberships() == []


@each_client
def test_errors_name_their_cause_in_one_line(sqlite_cloud, client):
    cloud = sqlite_cloud
    a, b = cloud.add_hosts({'name': 'a', 'addresses': [X]}, 'b')
    cloud.admit(a, X)
    cloud.midonet.set_faults({'action': 400, 'match': f'POST.*{b}'})
    for arguments, cause in [
        (f'create -a nobody -i {Y}', "host name 'nobody'"),
        ('create -a a', f'The host has: {X} (eth0).'),
        (f'create -a b -i {X}', f'held by agent {a}'),
        (f'create -a b -i {Y} --wait', 'was created, but is ERROR'),
        (f'delete {support.new_id()} a', 'could not be found'),
    ]:
        result = cloud.run(client + arguments, status=1)
        assert cause in result.stderr.splitlines()[-1]
    assert [each['id'] for each in cloud.memberships()] == [b]
