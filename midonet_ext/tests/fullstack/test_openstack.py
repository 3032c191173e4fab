# SPDX-License-Identifier: Apache-2.0
"""OpenStack's own test suite and dashboard, against the plugin."""

import os
import re
import subprocess
import sys

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from midonet_ext.sandbox.components import keystone
from midonet_ext.tests import clouds
from midonet_ext.tests import support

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
    with clouds.running(directory, nodes=1, dashboard=True, hosts=3) as cloud:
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


@pytest.fixture
def browser(tmp_path):
    options = webdriver.ChromeOptions()
    options.binary_location = support.require_program('chromium')
    for flag in (
        '--headless',
        '--window-size=1280,720',
        f'--user-data-dir={tmp_path}/profile',
        '--no-first-run',
        '--no-proxy-server',
        '--disable-background-networking',
        '--disable-component-update',
        '--disable-sync',
        '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
        *(['--no-sandbox'] if os.geteuid() == 0 else []),
    ):
        options.add_argument(flag)
    service = webdriver.ChromeService(support.require_program('chromedriver'))
    with webdriver.Chrome(options, service) as driver:
        driver.implicitly_wait(90)
        yield driver


def test_horizon_shows_live_and_dead_hosts(cloud, browser, tmp_path):
    cloud.midonet.update_host('compute-2', alive=False)
    _, old = cloud.add_hosts('gateway', {'name': 'gateway', 'alive': False})
    support.eventually(
        lambda: len(cloud.agents(binary='midolman', alive=False)) == 2
    )

    page = '/admin/info/?tab=system_info__network_agents'
    browser.get(cloud.layout.url('horizon') + page)
    browser.find_element(By.ID, 'id_username').send_keys('admin')
    browser.find_element(By.ID, 'id_password').send_keys(cloud.layout.password)
    browser.find_element(By.ID, 'loginBtn').click()
    table = browser.find_element(By.ID, 'network_agents')
    support.eventually(table.is_displayed)
    browser.save_screenshot(tmp_path / 'horizon-agents.png')

    headers = [
        th.text
        for th in table.find_elements(
            By.CSS_SELECTOR, 'thead th[data-column], thead tr:last-child th'
        )
    ]
    rows = [
        dict(
            zip(
                headers,
                [td.text for td in tr.find_elements(By.TAG_NAME, 'td')],
                strict=True,
            )
        )
        for tr in table.find_elements(By.CSS_SELECTOR, 'tbody tr')
    ]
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
