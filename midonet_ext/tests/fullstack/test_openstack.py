# SPDX-License-Identifier: Apache-2.0
"""OpenStack's own test suite and Keystone, against the plugin."""

import collections
import re

import pytest

from midonet_ext.tests import clouds
from midonet_ext.tests import support
from midonet_ext.tests.fullstack import tempests
from midonet_ext.tests.functional import test_schedulers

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
    options = {'nodes': 1, 'agents': 'l3 dhcp', 'identity': True, 'hosts': 3}
    with clouds.running(
        directory, {'poll_interval': '0.5'}, **options
    ) as cloud:
        yield cloud


@pytest.mark.long
def test_tempest_on_agents(cloud):
    report = tempests.run(cloud, AGENT_TESTS)
    assert re.search(r'^Ran 14 tests .*\n\nOK$', report, re.MULTILINE), report


@pytest.mark.long
def test_tempest_on_the_firewall(cloud):
    module = 'neutron_tempest_plugin.fwaas.api.test_fwaasv2_extensions'
    report = tempests.run(cloud, [module])
    assert re.search(r'^Ran 10 tests .*\n\nOK$', report, re.MULTILINE), report


@pytest.mark.long
def test_scheduler_routes_need_a_token(cloud):
    ids = collections.defaultdict(support.new_id)
    for route in {route for route, *_ in test_schedulers.ROUTES}:
        method, path = route.format_map(ids).split()
        response = cloud.request(method, path, headers={'X-Auth-Token': None})
        assert (route, response.status_code) == (route, 401)


@pytest.mark.long
def test_the_lb_commands_take_a_project_by_name(cloud):
    project, owner, *listed = cloud.shell(
        'openstack',
        'project create shop -f value -c id',
        'network lb monitor create --project shop --project-domain default '
        '--type TCP --delay 1 --timeout 1 --max-retries 1 '
        '-f value -c project_id',
        'network lb monitor list --project admin -f value',
        'network lb monitor list --project shop --long -f value -c Project',
    )
    assert [owner, *listed] == [project, project]
