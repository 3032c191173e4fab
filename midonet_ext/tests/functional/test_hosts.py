# SPDX-License-Identifier: Apache-2.0
"""``/midonet_hosts`` and ``/midonet_cluster``, and their commands."""

import datetime

import pytest

from midonet_ext.cluster import model
from midonet_ext.tests import support

DOWN = {'action': 503}


@pytest.fixture(autouse=True)
def _no_departures(cloud):
    cloud.forget_departures()


def host(name, *addresses, **more):
    return {'name': name, 'addresses': list(addresses), **more}


def names(cloud, **query):
    return [each['host'] or each['id'] for each in cloud.hosts(**query)]


def shown(cloud, host_id):
    return cloud.call('GET', f'/midonet_hosts/{host_id}')['midonet_host']


def kinds(cloud, host_id):
    return [finding['kind'] for finding in shown(cloud, host_id)['findings']]


def test_names_sort_as_people_count_and_page_both_ways(cloud):
    ordered = ['a2', 'A10', 'a10b9', 'a10b11', 'a011', 'b', 'b1']
    *_, gone = ids = cloud.add_hosts(*ordered[::-1], 'gone')
    cloud.admit(gone, '192.0.2.200')
    cloud.midonet.delete_host(gone)
    support.eventually(lambda: names(cloud) == [gone, *ordered])

    ids = ids[::-1]
    assert names(cloud, limit=2, marker=gone) == ordered[:2]
    assert names(cloud, limit=3, marker=ids[2].upper()) == ordered[2:5]
    back = {'page_reverse': True, 'limit': 2}
    assert names(cloud, marker=ids[4], **back) == ordered[1:3]
    assert names(cloud, marker=ids[2], **back) == [gone, 'a2']
    reply = cloud.call('GET', '/midonet_hosts', limit=7)
    (link,) = (x for x in reply['midonet_hosts_links'] if x['rel'] == 'next')
    assert cloud.call('GET', link['href'])['midonet_hosts'][0]['host'] == 'b1'


def test_a_search_finds_parts_of_names_and_any_address(cloud):
    one, _, odd, gone = cloud.add_hosts(
        host('compute-1', '192.0.2.1', '2001:db8::1'),
        host('Compute-12', '192.0.2.130', '198.51.100.1'),
        host('50%_off', '203.0.113.1'),
        host('gone', '192.0.2.9'),
    )
    cloud.admit_all([(odd, '203.0.113.77'), (gone, '192.0.2.9')])
    cloud.midonet.delete_host(gone)
    both = ['compute-1', 'Compute-12']
    support.eventually(
        lambda: names(cloud, address='192.0.2.0/24') == [gone, *both]
    )
    for query, expected in (
        ({'name': ' COMPUTE-1 '}, both),
        ({'name': 'e-12'}, ['Compute-12']),
        ({'name': '%'}, ['50%_off']),
        ({'name': 'compute_1'}, []),
        ({'name': '\U0001f600'}, []),
        ({'address': '192.0.2.1'}, ['compute-1']),
        ({'address': '192.0.2.129/25'}, ['Compute-12']),
        ({'address': '2001:DB8::/32'}, ['compute-1']),
        ({'address': '203.0.113.77'}, ['50%_off']),
        ({'address': '192.0.2.9'}, [gone]),
        ({'address': '192.0.2.0/24', 'name': '2'}, ['Compute-12']),
        ({'id': [one.upper(), gone, 'x']}, [gone, 'compute-1']),
        ({'state': 'Gone'}, [gone]),
        ({'state': 'down', 'name': ''}, []),
        ({'membership': 'not_admitted'}, both),
        ({'finding': 'address_missing'}, ['50%_off']),
        ({'finding': 'member_gone'}, [gone]),
    ):
        assert names(cloud, **query) == expected, query

    cloud.midonet.update_host(one, addresses=['198.51.100.1'])
    support.eventually(lambda: not names(cloud, address='192.0.2.1'))
    assert shown(cloud, one)['shared_addresses'] == {
        '198.51.100.1': 'Compute-12'
    }


def test_an_outage_shows_what_is_stored_and_not_in_force(cloud):
    def cluster():
        return cloud.call('GET', '/midonet_cluster')['midonet_cluster']

    old, new = cloud.add_hosts(
        host('old', '192.0.2.1'), host('new', '192.0.2.2')
    )
    cloud.admit(old, '192.0.2.1')
    cloud.wait_for(old)
    support.eventually(lambda: not cluster()['stale'])

    cloud.midonet.set_faults(DOWN)
    stale = support.eventually(lambda: cluster()['error'] and cluster())
    assert stale['stale']
    assert '503' in stale['error']
    age = datetime.datetime.now(datetime.UTC) - (
        datetime.datetime.fromisoformat(stale['read_at'])
    )
    assert datetime.timedelta(seconds=-1) < age < datetime.timedelta(minutes=5)
    cloud.admit(new, '192.0.2.2')
    cloud.remove(old)
    assert names(cloud, membership='NOT_ADMITTED') == []
    assert names(cloud, membership='PENDING') == ['new']
    assert names(cloud, membership='REMOVING') == ['old']
    assert shown(cloud, new)['stale']

    cloud.midonet.set_faults()
    support.eventually(lambda: names(cloud, membership='ACTIVE') == ['new'])
    support.eventually(
        lambda: names(cloud, membership='NOT_ADMITTED') == ['old']
    )
    assert cloud.entries() == [(new, '192.0.2.2')]


def test_findings_follow_the_host_and_come_with_advice(cloud):
    (one,) = cloud.add_hosts(host('one', '192.0.2.1'))
    cloud.admit(one, '192.0.2.1')
    cloud.wait_for(one)
    assert kinds(cloud, one) == []
    cloud.midonet.update_host(one, alive=False)
    support.eventually(lambda: not cloud.agent(one)['alive'])
    (finding,) = shown(cloud, one)['findings']
    assert finding['kind'] == 'member_dead'
    assert 'Start' in finding['advice']

    other = model.Zone(support.new_id(), 'lab', 'gre')
    cloud.cluster.create_zone(other)
    cloud.cluster.add_member(other.id, one, '192.0.2.1')
    support.eventually(lambda: names(cloud, finding='other_zone') == ['one'])
    assert 'zone "lab"' in shown(cloud, one)['findings'][1]['detail']
    cloud.midonet.delete_host(one)
    support.eventually(lambda: kinds(cloud, one) == ['member_gone'])


@pytest.mark.parametrize(
    ('path', 'status', 'cause'),
    [
        ('?state=dead', 400, 'up, down, gone'),
        ('?state=up&state=down', 400, 'one value'),
        ('?address=192.0.2.0/33', 400, 'not an IP address'),
        ('?limit=1001', 400, '1 to 1000'),
        ('?page_reverse=maybe', 400, 'boolean'),
        ('?colour=red', 400, 'colour'),
        (f'?name={"x" * 256}', 400, '255'),
        ('?marker=%F0%9F%98%80', 404, 'could not be found'),
        ('/nobody', 404, 'could not be found'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_told_why(cloud, path, status, cause):
    response = cloud.request('GET', f'/midonet_hosts{path}')
    assert (response.status_code, cause in response.text) == (status, True)


@pytest.mark.parametrize('cloud', ['sqlite'], indirect=True)
def test_the_commands_search_and_warn(cloud):
    dead, *_ = cloud.add_hosts(
        host('a10', '192.0.2.1'),
        host('a9', '192.0.2.1'),
        host('b', '10.0.0.1'),
    )
    cloud.midonet.update_host(dead, alive=False)
    support.eventually(lambda: names(cloud, address='192.0.2.1', state='down'))
    support.eventually(lambda: names(cloud, address='192.0.2.1', state='up'))
    create = 'openstack network agent membership create a10 -i 192.0.2.1'
    warnings = cloud.run(create).stderr
    assert 'is down' in warnings
    assert 'a9 has the address 192.0.2.1 too' in warnings
    assert cloud.shell(
        'openstack',
        'network midonet host list 192.0.2. -f value -c Host',
        'network midonet host list a --state Down -f value -c Findings',
        'network midonet host show a10 -f value -c tunnel_ip',
        'network agent membership onboard b a10 -f value -c Result',
    ) == ['a9', 'a10', 'member_dead', '192.0.2.1', 'skipped', 'admitted']

    cloud.midonet.set_faults(DOWN)
    support.eventually(lambda: shown(cloud, dead)['stale'])
    listed = cloud.run('openstack network midonet host list')
    assert 'The hosts are stale' in listed.stderr
