# SPDX-License-Identifier: Apache-2.0
import json
import pathlib
import re
import subprocess
import time

from prometheus_client import parser
import pytest

import midonet_ext
from midonet_ext.sandbox import processes
from midonet_ext.tests import balancers
from midonet_ext.tests import clouds
from midonet_ext.tests import support

ALERTS = pathlib.Path(midonet_ext.__file__).parents[1] / 'etc/alerts.yaml'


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
    for name in set(re.findall(r'midonet_\w+', ALERTS.read_text())):
        assert name in text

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
