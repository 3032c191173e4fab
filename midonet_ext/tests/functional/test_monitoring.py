# SPDX-License-Identifier: Apache-2.0
import collections
import json
import pathlib
import re
import subprocess
import time

from neutron.conf.agent.database import agents_db
from neutron.conf.agent.database import agentschedulers_db
from prometheus_client import parser
import pytest
import sqlalchemy as sa

import midonet_ext
from midonet_ext.cmd import enabled
from midonet_ext.cmd import metrics
from midonet_ext.sandbox import processes
from midonet_ext.tests import balancers
from midonet_ext.tests import clouds
from midonet_ext.tests import firewalls
from midonet_ext.tests import support
from midonet_ext.tests.functional import test_drain

ALERTS = pathlib.Path(midonet_ext.__file__).parents[1] / 'etc/alerts.yaml'


def alerted_metrics():
    return set(re.findall(r'midonet_\w+', ALERTS.read_text()))


@pytest.fixture
def scrape(cloud):
    # No service of this sandbox has that port.
    port = cloud.layout.ports['horizon']
    command = [support.require_program('midonet-ext-manage'), 'serve-metrics']
    environment = cloud.sandbox.environment()

    def scrape():
        url = f'http://127.0.0.1:{port}/metrics'
        text = support.eventually(lambda: processes.http_get(url)).text
        return text, {
            ' '.join([sample.name, *sample.labels.values()]): sample.value
            for family in parser.text_string_to_metric_families(text)
            for sample in family.samples
        }

    with subprocess.Popen(
        [*command, f'--port={port}'], env=environment
    ) as server:
        yield scrape
        server.kill()


def test_metrics_and_findings(cloud, api, scrape):
    member, _ = cloud.add_hosts('member', {'name': 'dead', 'alive': False})
    cloud.admit(member, '203.0.113.1')
    report = {
        'extension_health': {'firewall': {'state': 'hung'}},
        'extension_counters': {
            'firewall': {'errors': 3, 'applies': 4, 'apply_seconds': 0.5}
        },
    }
    row = support.agent_row('n', configurations=json.dumps(report))
    support.insert_agents(cloud.engine, [row])
    failures = 'midonet_scheduling_failures_total pool'
    before = scrape()[1].get(failures, 0)
    body = {'subnet_id': api.network('10.0.0.0/24')[1][0], 'protocol': 'TCP'}
    api.request('POST', balancers.POOLS, {**body, 'lb_method': 'SOURCE_IP'})
    expected = {
        'midonet_database_up': 1,
        'midonet_hosts alive': 1,
        'midonet_hosts dead': 1,
        'midonet_memberships ACTIVE': 1,
        'midonet_task_backlog': 0,
        'midonet_drift address_missing': 1,
        'midonet_drift not_admitted': 1,
        'midonet_drift member_dead': 0,
        'midonet_drift not_delivered': 0,
        'midonet_extension_up L3 agent firewall n': 0,
        'midonet_extension_errors_total L3 agent firewall n': 3,
        'midonet_firewall_apply_seconds_count n': 4,
        'midonet_firewall_apply_seconds_sum n': 0.5,
        failures: before + 1,
        'midonet_job_up drain agents drain': 1,
    }

    def matches():
        text, values = scrape()
        assert {name: values.get(name) for name in expected} == expected
        assert values['midonet_mirror_age_seconds'] < 60
        passed = 'midonet_job_last_pass_timestamp_seconds mirror hosts sync'
        assert 0 <= time.time() - values.get(passed, 0) < 60
        return text

    text = support.eventually(matches)
    for name in alerted_metrics():
        assert (name in text) != name.startswith('midonet_overlay_')

    found = cloud.call('GET', '/agent_findings', agent_id=member)
    assert found['agent_findings'] == [
        {
            'kind': 'address_missing',
            'agent_id': member,
            'host': 'member',
            'detail': 'no interface has 203.0.113.1',
        }
    ]
    as_member = cloud.request('GET', '/agent_findings', headers=clouds.MEMBER)
    assert as_member.status_code == 403


def test_resources_are_counted_as_the_api_shows_them(cloud, api, scrape):
    agent = balancers.StandIn(cloud.engine, 'node1')
    subnet = api.network('10.0.0.0/24')[1][0]
    serving = api.pool(subnet)
    failing, _ = (api.member(serving, f'10.0.0.{n}') for n in (8, 9))
    agent.apply()
    cloud.sql(
        'UPDATE midonet_lb_members SET healthy = 0 WHERE id = :id',
        id=failing['id'],
    )
    api.member(api.pool(subnet), '10.0.0.7')
    router = firewalls.Router(api)
    router.bind('node1', extensions=[])
    group = api.group([router.port])
    # Neither the pools nor the router have anywhere to go.
    (l3,) = cloud.agents(agent_type='L3 agent')
    idle = support.agent_row('node2', agent_type='DHCP agent')
    support.insert_agents(cloud.engine, [idle])
    drains = {agent.id: 'BLOCKED', l3['id']: 'BLOCKED', idle['id']: 'DRAINED'}
    for agent_id, status in drains.items():
        test_drain.drain(cloud, agent_id)
        test_drain.wait(cloud, agent_id, status)

    expected = collections.Counter(
        f'midonet_{name} {resource["status"]}'
        for name, path in {
            'pools': balancers.POOLS,
            'pool_members': balancers.MEMBERS,
            'firewall_groups': firewalls.GROUPS,
        }.items()
        for resources in cloud.call('GET', path).values()
        for resource in resources
    ) + collections.Counter(f'midonet_drains {s}' for s in drains.values())
    assert {
        'midonet_pools ACTIVE',
        'midonet_pools PENDING_CREATE',
        'midonet_pool_members ACTIVE',
        'midonet_pool_members INACTIVE',
        'midonet_firewall_groups ERROR',
    } <= expected.keys()
    names = tuple({key.split()[0] + ' ' for key in expected})
    counted = {k: n for k, n in scrape()[1].items() if k.startswith(names)}
    assert +collections.Counter(counted) == expected
    assert counted['midonet_pools ERROR'] == 0
    assert counted['midonet_drains DRAINING'] == 0

    found = cloud.run_json('midonet-ext-manage audit', status=1)
    details = {(f['kind'], f['agent_id']): f['detail'] for f in found}
    assert group in details['firewall_group_error', None]
    assert router.id in details['drain_blocked', l3['id']]
    assert details['drain_blocked', agent.id].count(': 2 cannot move') == 1


def test_a_firewall_rule_has_counters_on_each_router(api, scrape):
    router = firewalls.Router(api)
    router.bind('node1')
    policy = api.policy('deny tcp')
    (rule,) = api.rules_of(policy)
    group = api.group([router.port], policy)
    router.report('node1', router.pull())
    router.report_activity('node1', group, **{rule: [3, 180]}, default=[1, 28])

    counted = {k: n for k, n in scrape()[1].items() if group in k}
    labels = f'ingress {group} node1 {router.id}'
    assert counted == {
        f'midonet_firewall_rule_packets_total {labels} {rule}': 3,
        f'midonet_firewall_rule_bytes_total {labels} {rule}': 180,
        f'midonet_firewall_rule_packets_total {labels} default': 1,
        f'midonet_firewall_rule_bytes_total {labels} default': 28,
    }


def test_more_resources_take_no_more_queries(sqlite_cloud):
    cloud, api = sqlite_cloud, balancers.Api(sqlite_cloud)
    cloud.call('PUT', '/quotas/admin', {'quota': {'firewall_group': -1}})
    subnet = api.network('10.0.0.0/24')[1][0]
    balancers.StandIn(cloud.engine, 'node')
    agentschedulers_db.register_db_agentschedulers_opts()
    agents_db.register_db_agents_opts()
    engine = sa.create_engine(cloud.layout.database_url)
    queries, costs = [], []
    sa.event.listen(engine, 'before_execute', lambda *_: queries.append(1))
    for number in range(3):
        api.member(api.pool(subnet), '10.0.0.9')
        api.group([])
        row = support.agent_row(f'node{number}')
        support.insert_agents(cloud.engine, [row])
        test_drain.drain(cloud, row['id'])
        queries.clear()
        found = metrics.Collector(engine, list(enabled.Plugin)).collect()
        assert 'midonet_drains' in {metric.name for metric in found}
        costs.append(len(queries))
    api.delete_balancers()
    assert len(set(costs)) == 1


def test_deaths_returns_and_memberships_are_announced(sqlite_cloud):
    cloud = sqlite_cloud
    (host,) = cloud.add_hosts('a')

    def events(service):
        lines = [
            line for line in cloud.log(service).splitlines() if host in line
        ]
        return re.findall(r'"event_type": "([\w.]+)"', '\n'.join(lines))

    cloud.admit(host, '192.0.2.1')
    cloud.wait_for(host)
    expected = ['agent_membership.status']
    support.eventually(lambda: events('periodic-workers') == expected)
    for alive, event in (
        (False, 'midonet_agent.down'),
        (True, 'midonet_agent.up'),
    ):
        cloud.midonet.update_host(host, alive=alive)
        expected.append(event)
        support.eventually(lambda: events('periodic-workers') == expected)
    cloud.remove(host)
    ends = [event for event in events('neutron-api') if event.endswith('.end')]
    assert ends == [
        'agent_membership.create.end',
        'agent_membership.delete.end',
    ]
