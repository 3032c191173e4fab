# SPDX-License-Identifier: Apache-2.0
"""The panel Network Nodes."""

import json

from midonet_ext.tests import support
from midonet_ext.tests.fullstack.dashboard import steps
from midonet_ext.tests.fullstack.dashboard.steps import MARKUP
from midonet_ext.tests.fullstack.dashboard.steps import NODES
from midonet_ext.tests.fullstack.dashboard.steps import SUBMIT
from midonet_ext.tests.fullstack.drains import L3
from midonet_ext.tests.fullstack.drains import TYPES


def wait_for_drain(browser, status):
    support.eventually(lambda: browser.texts('#drain_status') == [status], 300)


def resources(browser):
    return {row['Type']: row for row in browser.rows('resources')}


def test_a_node_is_looked_at_and_drained(cloud, browser, api, nodes):
    with nodes.only('node1'):
        name = MARKUP + 'w' * 200
        network, (subnet,) = api.network('10.0.0.0/24', dhcp=True, name=name)
        router = api.create('/routers', name=name)['id']
        api.attach(router, subnet)
        pool = api.pool(subnet, name=name)
        support.eventually(lambda: nodes.dhcp_ports(network))
        # None of this needs MidoNet.
        steps.stop_cluster(cloud)

        browser.open(f'{NODES}?search=NODE')
        assert 'stale since' in browser.text('.midonet-stale')
        first, second = browser.rows('network_nodes')
        assert (first['Node'], first['Drain']) == ('node1', 'Not drained')
        assert 'L3 agent: Up, disabled' in second['Agents']

        browser.follow('#network_nodes tbody a')
        page = browser.path
        assert 'stale since' in browser.text('.midonet-stale')
        assert {row['Type'] for row in browser.rows('agents')} == set(TYPES)
        assert {
            row['Extension']: row['Health']
            for row in browser.rows('extensions')
        }.items() >= {'firewall': 'ok', 'haproxy': 'ok'}.items()
        assert 'haproxy' in [row['Name'] for row in browser.rows('devices')]
        hosted = {'routers': router, 'networks': network, 'pools': pool['id']}
        for tab, resource_id in hosted.items():
            browser.click(f'a[data-target="#node__{tab}"]')
            assert [row['ID'] for row in browser.rows(tab)] == [resource_id]
            steps.check_text_stays_text(browser, f'#{tab}')

        browser.click('[id$=action_start_drain]')
        assert {r['Status'] for r in browser.rows('resources')} == {'Blocked'}
        steps.check_text_stays_text(browser, '.modal.in')
        assert nodes.show('node1', L3)['status'] == 'INACTIVE'
        browser.follow(SUBMIT)
        wait_for_drain(browser, 'Blocked')
        assert 'stale since' in browser.text('.midonet-stale')
        assert 'disabled' in resources(browser)['Router']['Reason']
        steps.check_text_stays_text(browser, '#resources')

    browser.click('#start')
    browser.fill('#id_max_parallel', '2')
    assert 'node2' in browser.text('.modal.in #resources')
    browser.follow(SUBMIT)
    wait_for_drain(browser, 'Drained')
    assert {
        kind: (row['Status'], row['Target'])
        for kind, row in resources(browser).items()
    } == dict.fromkeys(['Router', 'Network', 'Pool'], ('Moved', 'node2'))
    assert api.host_of(pool) == 'node2'
    listed = cloud.run_json('openstack network agent drain list')
    assert [(d['Host'], d['Status']) for d in listed] == [
        ('node1', 'DRAINED')
    ] * 3
    assert nodes.show('node1', L3)['max_parallel'] == 2

    browser.follow('#back')
    assert browser.path == page
    browser.open(f'{NODES}?search=1')
    (row,) = browser.rows('network_nodes')
    assert row['Drain'] == 'Drained'
    browser.click(browser.row_action(page.split('/')[-2], 'end_drain'))
    browser.follow(SUBMIT)
    assert browser.path == f'{NODES}?search=1'
    assert cloud.call('GET', '/agent_drains') == {'agent_drains': []}


def test_a_dead_agents_health_is_not_shown_as_current(cloud, browser):
    health = {'firewall': {'state': 'ok', 'last_error': MARKUP}}
    row = support.agent_row(
        f'{MARKUP}/#?',
        alive=False,
        agent_type=L3,
        configurations=json.dumps({'extension_health': health}),
    )
    support.insert_agents(cloud.engine, [row])
    try:
        browser.open(f'{NODES}?search=img')
        steps.check_text_stays_text(browser)
        browser.follow('#network_nodes tbody a')
        steps.check_text_stays_text(browser, '.page-header')
        steps.check_text_stays_text(browser, '#extensions')
        assert browser.rows('extensions')[0]['Health'].startswith('Unknown')
        browser.open(f'{browser.path}drain/')
        steps.check_text_stays_text(browser, '.page-header')
    finally:
        cloud.call('DELETE', f'/agents/{row["id"]}')
