# SPDX-License-Identifier: Apache-2.0
"""OpenStack's own test suite and dashboard, against the plugin."""

import collections
import re
import subprocess
import sys

import pytest
from selenium.webdriver.support.select import Select

from midonet_ext.sandbox.components import keystone
from midonet_ext.tests import clouds
from midonet_ext.tests import support
from midonet_ext.tests.fullstack import browsers
from midonet_ext.tests.functional import test_schedulers

PANEL = '/admin/midonet_hosts/'
BY_HOST = {'sort_key': 'host', 'sort_dir': 'asc'}
MARKUP = '<img src=x>"\'&amp;'
AGENT_TESTS = [
    'neutron_tempest_plugin.api.admin.test_agent_management',
    'neutron_tempest_plugin.api.admin.test_l3_agent_scheduler',
    'neutron_tempest_plugin.api.admin.test_agent_availability_zone',
    'tempest.api.network.admin.test_dhcp_agent_scheduler',
    'tempest.api.network.test_agent_management_negative',
]


@pytest.fixture(scope='module')
def _cloud(tmp_path_factory):
    directory = tmp_path_factory.mktemp('openstack')
    options = {'nodes': 1, 'agents': 'l3 dhcp', 'dashboard': True, 'hosts': 3}
    with clouds.running(
        directory, {'poll_interval': '0.5'}, **options
    ) as cloud:
        yield cloud


def run_tempest(cloud, modules):
    """Return the runner's report, which must show no failure."""
    layout = cloud.layout
    admin = keystone.credentials(layout)
    aliases = [
        e['alias'] for e in cloud.call('GET', '/extensions')['extensions']
    ]
    layout.write_ini(
        'tempest/tempest.conf',
        {
            'DEFAULT': {'log_file': layout.path('tempest/tempest.log')},
            'auth': {
                'admin_username': admin['username'],
                'admin_password': admin['password'],
                'admin_project_name': admin['project_name'],
                'admin_domain_name': 'Default',
                'create_isolated_networks': False,
            },
            'identity': {
                'uri_v3': layout.keystone_url,
                'region': keystone.REGION,
            },
            'network-feature-enabled': {'api_extensions': ','.join(aliases)},
            'neutron_plugin_options': {'agent_availability_zone': 'nova'},
            'oslo_concurrency': {'lock_path': layout.path('tempest')},
            'service_available': {
                'neutron': True,
                **dict.fromkeys(['nova', 'glance', 'cinder', 'swift'], False),
            },
        },
    )
    result = subprocess.run(
        [sys.executable, '-m', 'unittest', '-v', *modules],
        cwd=layout.path('tempest'),
        env={
            **cloud.sandbox.environment(),
            'TEMPEST_CONFIG_DIR': layout.path('tempest'),
        },
        capture_output=True,
        text=True,
        timeout=550,
    )
    assert result.returncode == 0, result.stderr[-20_000:]
    return result.stderr


def test_tempest_on_agents(cloud):
    report = run_tempest(cloud, AGENT_TESTS)
    assert re.search(r'^Ran 14 tests .*\n\nOK$', report, re.MULTILINE), report


def test_tempest_on_the_firewall(cloud):
    module = 'neutron_tempest_plugin.fwaas.api.test_fwaasv2_extensions'
    report = run_tempest(cloud, [module])
    assert re.search(r'^Ran 10 tests .*\n\nOK$', report, re.MULTILINE), report


def test_scheduler_routes_need_a_token(cloud):
    ids = collections.defaultdict(support.new_id)
    for route in {route for route, *_ in test_schedulers.ROUTES}:
        method, path = route.format_map(ids).split()
        response = cloud.request(method, path, headers={'X-Auth-Token': None})
        assert (route, response.status_code) == (route, 401)


@pytest.fixture(scope='module')
def browser(_cloud, tmp_path_factory):
    folder = tmp_path_factory.mktemp('browser')
    with browsers.logged_in(_cloud, folder, PANEL) as driver:
        browsers.rows(driver, 'midonet_hosts')
        yield driver


def panel(browser):
    return {r['Host']: r for r in browsers.rows(browser, 'midonet_hosts')}


def test_horizon_shows_live_and_dead_hosts(cloud, browser, tmp_path):
    cloud.midonet.update_host('compute-2', alive=False)
    _, old = cloud.add_hosts('gateway', {'name': 'gateway', 'alive': False})
    support.eventually(
        lambda: len(cloud.agents(binary='midolman', alive=False)) == 2
    )

    page = '/admin/info/?tab=system_info__network_agents'
    browser.get(cloud.layout.url('horizon') + page)
    rows = browsers.rows(browser, 'network_agents')
    browser.save_screenshot(tmp_path / 'horizon-agents.png')
    assert {
        r['Host']: r['State'] for r in rows if r['Type'] == 'Midonet agent'
    } == {
        'compute-1': 'Up',
        'compute-2': 'Down',
        'compute-3': 'Up',
        'gateway': 'Up',
        f'gateway#{old[:8]}': 'Down',
    }
    assert 'L3 agent' in {row['Type'] for row in rows}


def test_the_panel_admits_and_removes_a_host(cloud, browser, tmp_path):
    def click(host_id, action):
        row = f'#midonet_hosts__row__{host_id}'
        browsers.visible(browser, f'{row} [id$=action_{action}]').click()

    cloud.midonet.update_host('compute-2', alive=False)
    for host in cloud.midonet.hosts()[:2]:
        cloud.admit(host['id'], host['addresses'][0])
    addresses = ['198.51.100.7', '203.0.113.7']
    (host,) = cloud.add_hosts({'name': 'edge', 'addresses': addresses})
    support.eventually(
        lambda: 'member_dead' in cloud.request('GET', '/agent_findings').text
    )
    browser.get(cloud.layout.url('horizon') + PANEL)
    assert panel(browser)['edge']['Membership'] == 'Not admitted'
    assert 'member_dead' in panel(browser)['compute-2']['Audit Findings']

    click(host, 'admit')
    choice = Select(browsers.visible(browser, '#id_ip_address'))
    assert [o.get_attribute('value') for o in choice.options] == [
        '',
        *addresses,
    ]
    choice.select_by_value(addresses[1])
    browser.save_screenshot(tmp_path / 'horizon-admit.png')
    with browsers.loading(browser):
        browsers.visible(browser, '#admit_host [type=submit]').submit()
    cloud.wait_for(host)
    browser.refresh()
    assert panel(browser)['edge']['Tunnel Address'] == addresses[1]
    assert panel(browser)['edge']['Membership'] == 'ACTIVE'
    browser.save_screenshot(tmp_path / 'horizon-panel.png')

    cloud.midonet.update_host(host, name=MARKUP)
    cloud.call('PUT', f'/agents/{host}', {'agent': {'description': MARKUP}})
    support.eventually(lambda: cloud.agents(host=MARKUP))
    browser.refresh()
    assert panel(browser)[MARKUP]['Description'] == MARKUP
    click(host, 'remove')
    dialog = browsers.visible(browser, '.modal.in')
    support.eventually(lambda: MARKUP in dialog.text)
    assert cloud.memberships(id=host)
    with browsers.loading(browser):
        browser.execute_script('$(".modal.in .btn-danger").click()')
    assert not cloud.memberships(id=host)
    assert panel(browser)[MARKUP]['Membership'] == 'Not admitted'
    assert browser.execute_script('return $("img[src=x]").length') == 0


def test_the_panel_pages_and_filters_on_the_server(cloud, browser):
    def follow(selector):
        with browsers.loading(browser):
            browsers.visible(browser, selector).click()
        return list(panel(browser))

    def search(field, text):
        name = 'midonet_hosts__filter__q'
        with browsers.loading(browser):
            browser.execute_script(
                f'$("[name={name}_field]").val(arguments[0]);'
                f'$("[name={name}]").val(arguments[1]).closest("form").submit()',
                field,
                text,
            )
        return list(panel(browser))

    cloud.add_hosts(
        *({'name': f'a{n:02}', 'alive': n != 7} for n in range(45))
    )
    names = [a['host'] for a in cloud.agents(**BY_HOST, binary='midolman')]
    browser.get(cloud.layout.url('horizon') + PANEL)
    assert list(panel(browser)) == names[:20]
    assert follow('a[href*="?marker="]') == names[20:40]
    assert follow('a[href*="?marker="]') == names[40:]
    assert follow('a[href*="prev_marker="]') == names[20:40]
    assert search('host', ' a44 ') == ['a44']
    assert search('alive', 'Down')[0] == 'a07'
    (agent,) = cloud.agents(host='a30')
    cloud.admit(agent['id'], '203.0.113.30')
    assert search('ip_address', '203.0.113.30') == ['a30']
    support.eventually(
        lambda: '203.0.113.30' in cloud.request('GET', '/agent_findings').text
    )
    assert search('finding', 'address_missing') == ['a30']
