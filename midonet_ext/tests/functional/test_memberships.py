# SPDX-License-Identifier: Apache-2.0
from concurrent import futures

import pytest

from midonet_ext.tests import clouds
from midonet_ext.tests import support

X, Y, Z = '192.0.2.101', '192.0.2.102', '192.0.2.103'


def message(response, status):
    assert response.status_code == status, response.text
    return response.json()['NeutronError']['message']


def test_the_life_of_a_membership(cloud):
    (host,) = cloud.add_hosts({'addresses': [X]})
    response = cloud.admit(host.upper(), X)
    expected = {'id': host, 'ip_address': X, 'status_description': None}
    assert response.status_code == 201
    assert response.json()['agent_membership'] == {
        **expected,
        'status': 'PENDING',
    }
    cloud.wait_for(host)
    assert cloud.memberships() == [{**expected, 'status': 'ACTIVE'}]
    assert cloud.entries() == [(host, X)]
    assert cloud.zone()['type'] == 'vxlan'
    assert cloud.agent(host)['configurations']['tunnel_ip'] == X

    for changes in {'ip_address': Y}, {}:
        body = {'agent_membership': changes}
        message(cloud.request('PUT', f'/agent_memberships/{host}', body), 400)
    assert cloud.remove(host).status_code == 204
    message(cloud.remove(host), 404)
    support.eventually(lambda: not cloud.entries())
    tasks = cloud.sql(
        'SELECT type FROM midonet_tasks WHERE resource_id = :id ORDER BY id',
        id=host,
    )
    assert tasks == [('CREATE',), ('DELETE',)]


def test_bad_addresses(cloud):
    (host,) = cloud.add_hosts('a')
    for address in [
        *('2001:db8::1', '::ffff:192.0.2.1', '192.0.2.0/24', '192.0.2.1/32'),
        *('127.0.0.1', '127.9.9.9', '0.0.0.0', '224.0.0.1', '255.255.255.255'),
        *('192.0.2', '192.0.2.01', '192.0.2.1 ', '192.0.2.1\n', '', 'node1'),
        *(
            '\u0661.2.3.4',
            '\ud800',
            'x' * 10_000,
            None,
            3221225985,
            True,
            [X],
            {},
        ),
    ]:
        assert 'ip_address' in message(cloud.admit(host, address), 400)
    assert cloud.memberships() == []


def test_bad_bodies(cloud):
    (host,) = cloud.add_hosts('a')
    good = {'id': host, 'ip_address': X}
    for bad_id in None, 5, 'a', host.replace('-', ''), f'{host}\n', [host]:
        assert 'for id' in message(cloud.admit(bad_id, X), 400)
    for body in [
        {},
        [],
        {'agent_membership': None},
        {'agent_membership': {'id': host}},
        {'agent_membership': {'ip_address': X}},
        {'agent_membership': {**good, 'status': 'ACTIVE'}},
        {'agent_memberships': []},
        {'agent_memberships': [5]},
        {'agent_memberships': 5},
        {'agent_memberships': [good] * 10_001},
        {
            'agent_memberships': [
                {'agent_membership': good, 'agent_memberships': [good]}
            ]
        },
    ]:
        message(cloud.request('POST', '/agent_memberships', body), 400)
    assert cloud.memberships() == []


@pytest.mark.parametrize(
    'path',
    [
        '/agent_memberships',
        '/agent_memberships.json',
        '/agent_memberships/',
        '/agent-memberships',
    ],
)
def test_the_size_is_checked_before_any_item(sqlite_cloud, path):
    cloud = sqlite_cloud
    body = {'agent_memberships': [{'id': 'bad'}] * 10_001}
    assert 'at most 10000' in message(cloud.request('POST', path, body), 400)
    message(cloud.request('POST', path), 400)

    (host,) = cloud.add_hosts('a')
    body = {'agent_memberships': [{'id': host, 'ip_address': X}]}
    assert cloud.request('POST', path, body, clouds.MEMBER).status_code == 403
    cloud.call('POST', path, body)
    (listed,) = cloud.call('GET', path, limit=1)['agent_memberships']
    assert listed['id'] == host


def test_only_a_midonet_agent_can_be_admitted(cloud):
    l3 = support.agent_row('a')
    support.insert_agents(cloud.engine, [l3])
    unknown = support.new_id()
    assert unknown in message(cloud.admit(unknown, X), 404)
    cloud.midonet.set_faults({'action': 503})
    message(cloud.admit(l3['id'], X), 404)
    assert 'cannot ask' in message(cloud.admit(unknown, X), 503)


def test_a_host_that_the_mirror_lacks_can_be_admitted(cloud):
    cloud.midonet.set_faults(
        {'action': 503, 'match': 'GET /hosts $'}, rpc='down'
    )
    support.eventually(
        lambda: cloud.sql('SELECT error FROM midonet_mirror_state')[0].error
    )
    host = cloud.midonet.add_host()['id']
    assert cloud.admit(host, X).status_code == 201
    cloud.wait_for(host)
    assert X in cloud.membership(host)['status_description']
    assert cloud.agents() == []


def test_an_address_that_the_host_lacks_is_accepted_and_noted(cloud):
    (host,) = cloud.add_hosts({'addresses': ['192.0.2.10']})
    created = cloud.admit(host, '192.0.2.1').json()['agent_membership']
    note = created['status_description']
    assert 'does not report the address 192.0.2.1.' in note
    cloud.wait_for(host)
    assert cloud.membership(host)['status_description'] == note
    cloud.midonet.update_host(host, addresses=['192.0.2.1'])
    support.eventually(
        lambda: not cloud.membership(host)['status_description']
    )


def test_an_agent_and_an_address_are_held_once(cloud):
    a, b = cloud.add_hosts('alpha', 'beta')
    assert cloud.admit(a, X).ok
    assert f'{a} (alpha)' in message(cloud.admit(b, X), 409)
    assert f'{a} (alpha)' in message(cloud.admit(a, Y), 409)
    assert cloud.remove(a).ok
    assert cloud.admit(b, X).ok
    support.eventually(lambda: cloud.entries() == [(b, X)])


@pytest.mark.parametrize('contested', ['address', 'agent'])
def test_one_request_wins_a_race(cloud, contested):
    hosts = cloud.add_hosts(*'abcdef')
    addresses = [f'192.0.2.{n}' for n in range(1, 7)]
    if contested == 'address':
        addresses = [X] * 6
    else:
        hosts = hosts[:1] * 6
    with futures.ThreadPoolExecutor(6) as pool:
        for _ in range(5):
            won, *lost = sorted(
                pool.map(cloud.admit, hosts, addresses),
                key=lambda r: r.status_code,
            )
            holder = won.json()['agent_membership']['id']
            assert all(holder in message(response, 409) for response in lost)
            removals = pool.map(cloud.remove, [holder] * 3)
            assert sorted(r.status_code for r in removals) == [204, 404, 404]


def test_a_bulk_admission_is_all_or_nothing(cloud):
    a, b, c = cloud.add_hosts(*'abc')
    message(cloud.admit_all([(a, X), (b, X)]), 409)
    message(cloud.admit_all([(a, X), (a, Y)]), 409)
    message(cloud.admit_all([(a, X), (support.new_id(), Y)]), 404)
    message(cloud.admit_all([(a, X), (b, '::1')]), 400)
    assert cloud.memberships() == []
    wanted = [(c, X), (a, Y), (b, Z)]
    created = cloud.admit_all(wanted).json()['agent_memberships']
    assert [(each['id'], each['ip_address']) for each in created] == wanted
    support.eventually(lambda: cloud.entries() == sorted(wanted))


def test_filters_sorts_and_pages(cloud):
    a, b, c = cloud.add_hosts(*'abc')
    cloud.admit_all([(a, X), (b, Y), (c, Z)])
    support.eventually(lambda: len(cloud.memberships(status='ACTIVE')) == 3)

    def ids(**query):
        return [each['id'] for each in cloud.memberships(**query)]

    order = {'sort_key': 'ip_address', 'sort_dir': 'desc', 'limit': 2}
    assert ids(**order) == [c, b]
    assert ids(**order, marker=b) == [a]
    assert ids(**order, marker=a, page_reverse=True) == [c, b]
    assert ids(ip_address=Y) == ids(id=b) == [b]
    assert ids(status='ERROR') == []
    assert cloud.memberships(id=a, fields='ip_address') == [{'ip_address': X}]
    message(cloud.request('GET', '/agent_memberships', colour='red'), 400)


def test_only_an_admin_may_do_anything(cloud):
    a, b = cloud.add_hosts(*'ab')
    cloud.admit(a, X)
    message(cloud.admit(b, Y, headers=clouds.MEMBER), 403)
    for method, path in [
        ('GET', ''),
        ('GET', f'/{a}'),
        ('DELETE', f'/{a}'),
        ('DELETE', f'/{b}'),
    ]:
        path = f'/agent_memberships{path}'
        message(cloud.request(method, path, headers=clouds.MEMBER), 403)
    assert len(cloud.memberships()) == 1


def test_a_lost_member_is_restored(cloud):
    (host,) = cloud.add_hosts('a')
    cloud.admit(host, X)
    cloud.wait_for(host)
    cloud.cluster.remove_member(cloud.zone()['id'], host)
    support.eventually(lambda: cloud.entries() == [(host, X)], timeout=30)


def test_the_membership_of_a_deleted_host_can_go(cloud):
    gone, other = cloud.add_hosts(*'ab')
    cloud.admit(gone, X)
    cloud.wait_for(gone)
    cloud.midonet.delete_host(gone)
    cloud.wait_for(gone, 'ERROR')
    assert cloud.remove(gone).status_code == 204
    assert cloud.admit(other, X).status_code == 201
    support.eventually(lambda: cloud.entries() == [(other, X)])
