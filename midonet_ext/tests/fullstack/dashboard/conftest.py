# SPDX-License-Identifier: Apache-2.0
"""Horizon in Chromium, over a cloud of two nodes."""

import pytest

from midonet_ext.tests import balancers
from midonet_ext.tests import clouds
from midonet_ext.tests import pictures
from midonet_ext.tests import support
from midonet_ext.tests.fullstack import browsers
from midonet_ext.tests.fullstack import drains

# The nodes are not MidoNet hosts, so other networks stay the default.
SETTINGS = {
    'ml2': {
        'mechanism_drivers': 'midonet,midonet_ext_sandbox',
        'type_drivers': 'midonet,flat,vxlan',
    }
}


@pytest.fixture(scope='package')
def _cloud(tmp_path_factory):
    directory = tmp_path_factory.mktemp('dashboard')
    with clouds.running(
        directory, **pictures.SANDBOX, settings=SETTINGS
    ) as cloud:
        yield cloud


@pytest.fixture(scope='package')
def _browser(_cloud, tmp_path_factory):
    folder = tmp_path_factory.mktemp('browser')
    with browsers.logged_in(_cloud, folder) as browser:
        yield browser


@pytest.fixture
def browser(_browser, cloud):
    """Each test starts with no host, and must log no error in Horizon."""
    yield _browser
    _browser.driver.get('about:blank')
    cloud.sandbox.start('midonet')
    cloud.delete_hosts()
    support.eventually(lambda: not cloud.agents(binary='midolman'))
    cloud.forget_departures()


@pytest.fixture
def api(cloud):
    api = balancers.Api(cloud)
    yield api
    api.delete_balancers()


@pytest.fixture
def nodes(cloud, api):
    nodes = drains.Nodes(cloud)
    yield nodes
    nodes.undrain()
    nodes.empty()
