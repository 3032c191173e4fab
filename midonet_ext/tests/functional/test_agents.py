# SPDX-License-Identifier: Apache-2.0
from concurrent import futures
import json
import subprocess
import sys
import textwrap
import time

import pytest

from midonet_ext.tests import clouds
from midonet_ext.tests import support


def add_neutron_agents(cloud, *rows):
    support.insert_agents(cloud.engine, list(rows))
    return [row['id'] for row in rows]


def hosts(agents):
    return [agent['host'] for agent in agents]


def in_neutron(cloud, script):
    """Run code beside the loaded plugin; return what it prints as JSON."""
    preamble = """
        import json
        from neutron import manager, server
        from neutron_lib import context
        from neutron_lib.plugins import directory
        server.boot_server(manager.init)
        plugin, admin = directory.get_plugin(), context.get_admin_context()
    """
    result = subprocess.run(
        [
            sys.executable,
            '-c',
            textwrap.dedent(preamble) + textwrap.dedent(script),
        ],
        env=cloud.sandbox.environment(),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_a_host_as_an_agent(cloud):
    (host_id,) = cloud.add_hosts(
        {'name': 'node1', 'addresses': ['2001:db8::1', '192.0.2.5']}
    )
    agent = cloud.agent(host_id)
    assert cloud.agents() == [agent]
    assert agent.pop('created_at') == agent.pop('started_at')
    eth0, loopback = agent['configurations'].pop('interfaces')
    assert eth0['name'] == 'eth0'
    assert eth0['ip_addresses'][:2] == ['192.0.2.5', '2001:db8::1']
    assert loopback == {'name': 'lo', 'ip_addresses': ['127.0.0.1', '::1']}
    assert agent == {
        'id': host_id,
        'agent_type': 'Midonet agent',
        'binary': 'midolman',
        'host': 'node1',
        'alive': True,
        'admin_state_up': True,
        'topic': None,
        'heartbeat_timestamp': None,
        'description': None,
        'availability_zone': None,
        'resources_synced': None,
        'configurations': {
            'hostname': 'node1',
            'tunnel_ip': None,
            'stale': False,
        },
    }


def test_neutron_itself_sees_only_its_own_agents_unchanged(cloud):
    cloud.add_hosts('node1')
    add_neutron_agents(
        cloud,
        support.agent_row('node1', resource_versions='{"Port": "1.1"}'),
        support.agent_row(
            'node2', False, configurations='', resource_versions=None
        ),
    )
    seen = in_neutron(
        cloud,
        """
        from neutron.api.rpc.callbacks import version_manager
        from neutron.services.trunk import utils
        plugin.agent_health_check()
        assert '1.1' in version_manager.get_resource_versions('Port')
        print(json.dumps({
            'stock': sorted(plugin.get_agents(admin), key=lambda a: a['id']),
            'merged': plugin.get_agents(admin, sorts=[]),
            'types': utils.get_agent_types_by_host(admin, 'node1'),
        }, default=repr))
        """,
    )
    assert len(seen['merged']) == 3
    assert seen['stock'] == [a for a in seen['merged'] if a['topic']]
    assert seen['types'] == ['L3 agent']


def test_the_mixins_fit_another_ml2_subclass(sqlite_cloud):
    facts = in_neutron(
        sqlite_cloud,
        """
        from neutron.api import api_common
        from neutron.plugins.ml2.plugin import Ml2Plugin
        from midonet_ext.inventory.mixin import MidonetAgentMixin
        from midonet_ext.membership.mixin import AgentMembershipMixin
        class Vendor(Ml2Plugin): pass
        class Mine(MidonetAgentMixin, AgentMembershipMixin, Vendor): pass
        print(json.dumps([
            [
                api_common.is_native_pagination_supported(each),
                api_common.is_native_sorting_supported(each),
                'agent-membership' in each.supported_extension_aliases,
                sum('midonet' in w.desc for w in each.get_workers()),
            ]
            for each in (plugin, Mine())
        ]))
        """,
    )
    assert facts == [[True, True, True, 1]] * 2


@pytest.mark.parametrize(
    ('query', 'expected'), [({}, 'abcdef'), ({'alive': 'false'}, 'bcf')]
)
@pytest.mark.parametrize('reverse', [False, True])
def test_following_the_links(cloud, query, expected, reverse):
    cloud.add_hosts(*({'name': n, 'alive': n == 'd'} for n in 'bdf'))
    add_neutron_agents(cloud, *(support.agent_row(n, n != 'c') for n in 'ace'))
    query = {**query, 'limit': 2, 'sort_key': 'host', 'sort_dir': 'asc'}
    page = cloud.call('GET', '/agents', **query, page_reverse=reverse)
    walked = []
    while True:
        assert len(page['agents']) <= 2
        found = hosts(page['agents'])
        walked = found + walked if reverse else walked + found
        links = {k['rel']: k['href'] for k in page.get('agents_links', ())}
        link = links.get('previous' if reverse else 'next')
        if not link:
            break
        page = cloud.call('GET', link)
    assert walked == list(expected)


def test_filters_match_exactly_in_both_sources(cloud):
    node1, _ = cloud.add_hosts('node1', {'name': 'node10', 'alive': False})
    row = support.agent_row('node1')
    (l3,) = add_neutron_agents(cloud, row)

    def ids(**query):
        return {agent['id'] for agent in cloud.agents(**query)}

    assert ids(host='node1') == ids(alive='true') == {node1, l3}
    assert ids(agent_type='L3 agent') == ids(topic='l3_agent') == {l3}
    assert ids(binary='midolman', alive='True') == {node1}
    assert ids(id=[node1.upper(), l3]) == {node1, l3}
    assert node1 in ids(started_at=cloud.agent(node1)['started_at'])
    assert ids(heartbeat_timestamp=row['heartbeat_timestamp'].isoformat()) == {
        l3
    }
    assert (
        ids(host='\U0001f600') == ids(host="' OR ''='") == ids(id='x') == set()
    )
    assert cloud.agents(id=node1, fields='id') == [{'id': node1}]
    assert len(cloud.agents(limit=10**30)) == 3


def test_bad_queries(cloud):
    for query, status in [
        ('alive=banana', 400),
        ('alive=', 400),
        ('configurations=x', 400),
        ('started_at=yesterday', 400),
        ('created_at=0001-01-01T00:00:00%2B09:00', 400),
        ('colour=red', 400),
        ('sort_key=configurations&sort_dir=asc', 400),
        ('limit=-1', 400),
        (f'limit=1&marker={support.new_id()}', 404),
        ('limit=1&marker=%F0%9F%98%80', 404),
    ]:
        assert cloud.request('GET', f'/agents?{query}').status_code == status
    assert cloud.request('GET', '/agents/\U0001f600').status_code == 404


def test_liveness_follows_the_cluster(cloud):
    host_id, bare = cloud.add_hosts(
        'a', {'overrides': {'hostInterfaces': None}}
    )
    assert cloud.agent(bare)['configurations']['interfaces'] == []
    for alive in False, True:
        polls = cloud.midonet.report()['requests']['GET /hosts']
        cloud.midonet.update_host(host_id, alive=alive)
        # The start of a third poll proves that two have ended.
        support.eventually(
            lambda n=polls: (
                cloud.midonet.report()['requests']['GET /hosts'] > n + 2
            )
        )
        assert cloud.agent(host_id)['alive'] is alive


def test_only_the_description_can_change(cloud):
    (host_id,) = cloud.add_hosts('a')

    def put(**changes):
        return cloud.request('PUT', f'/agents/{host_id}', {'agent': changes})

    reply = put(description='rack 7', admin_state_up=True).json()
    assert reply['agent']['description'] == 'rack 7'
    assert put(description='x', admin_state_up=False).status_code == 400
    for bad in 'x' * 256, '\U0001f600', '\ud800', 5:
        assert put(description=bad).status_code == 400
    assert put(host='b').status_code == 400
    assert cloud.request('DELETE', f'/agents/{host_id}').status_code == 400
    for _ in range(20):
        assert cloud.agent(host_id)['description'] == 'rack 7'
    assert put(description=None).json()['agent']['description'] is None


def test_neutron_agents_still_change_and_go(cloud):
    (l3,) = add_neutron_agents(cloud, support.agent_row('a'))
    body = {'agent': {'description': 'mine'}}
    assert cloud.call('PUT', f'/agents/{l3}', body)['agent'] == cloud.agent(l3)
    assert cloud.agent(l3)['description'] == 'mine'
    cloud.call('DELETE', f'/agents/{l3}')
    assert cloud.request('GET', f'/agents/{l3}').status_code == 404


def test_others_see_no_agent(cloud):
    (host_id,) = cloud.add_hosts('a')
    listed = cloud.request('GET', '/agents', headers=clouds.MEMBER)
    assert listed.json() == {'agents': []}
    shown = cloud.request('GET', f'/agents/{host_id}', headers=clouds.MEMBER)
    assert shown.status_code == 404


def test_hosts_of_one_name_stay_apart(cloud):
    dead, live = cloud.add_hosts({'name': 'twin', 'alive': False}, 'twin')
    assert cloud.agent(live)['host'] == 'twin'
    assert cloud.agent(dead)['host'] == f'twin#{dead[:8]}'
    assert cloud.agent(dead)['configurations']['hostname'] == 'twin'


def test_every_advertised_agent_route_answers(cloud):
    (host_id,) = cloud.add_hosts('a')
    (l3,) = add_neutron_agents(cloud, support.agent_row('a'))
    network = cloud.call('POST', '/networks', {'network': {}})['network']['id']
    aliases = {
        e['alias'] for e in cloud.call('GET', '/extensions')['extensions']
    }
    for alias, path in [
        ('agent', '/agents.json'),
        ('agent-membership', '/agent_memberships.json'),
        ('availability_zone', '/availability_zones'),
        ('dhcp_agent_scheduler', f'/networks/{network}/dhcp-agents'),
        ('dhcp_agent_scheduler', f'/agents/{l3}/dhcp-networks'),
        ('l3_agent_scheduler', f'/agents/{l3}/l3-routers'),
    ]:
        assert alias in aliases
        cloud.call('GET', path)
    for hosted in 'dhcp-networks', 'l3-routers':
        response = cloud.request('GET', f'/agents/{host_id}/{hosted}')
        assert response.status_code < 500


def test_workers_agree_while_hosts_come_and_go(mariadb_cloud):
    cloud = mariadb_cloud

    def churn():
        for _ in range(30):
            added = cloud.add_hosts('brief', 'brief')
            for host_id in added:
                cloud.midonet.delete_host(host_id)

    (lasting,) = cloud.add_hosts('lasting')
    with futures.ThreadPoolExecutor(1) as pool:
        churning = pool.submit(churn)
        while not churning.done():
            names = hosts(cloud.agents())
            assert 'lasting' in names
            assert len(set(names)) == len(names)
        churning.result()
    support.eventually(lambda: len(cloud.agents()) == 1)
    assert all(cloud.agents()[0]['id'] == lasting for _ in range(20))


def test_the_api_reads_nothing_from_the_cluster(mariadb_cloud):
    cloud = mariadb_cloud
    ids = cloud.add_hosts(*[{}] * 1000)
    started_at = time.monotonic()
    before = cloud.midonet.report()['requests']
    polled = ('GET /hosts', 'GET /tunnel_zones', 'GET /tunnel_zones/*/hosts')
    for host_id in ids[:100]:
        assert len(cloud.agents(limit=20)) == 20
        cloud.agent(host_id)
    assert len(cloud.agents()) == 1000
    after = cloud.midonet.report()['requests']
    grown = {route for route in after if after[route] != before.get(route)}
    assert grown <= {*polled, 'RPC unsubscribe'}
    interval = float(cloud.layout.options.settings['midonet']['poll_interval'])
    polls = after['GET /hosts'] - before['GET /hosts']
    assert polls <= 2 + (time.monotonic() - started_at) / interval
