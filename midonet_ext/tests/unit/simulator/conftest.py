# SPDX-License-Identifier: Apache-2.0
import contextlib

import pytest

from midonet_ext.tests.unit import conftest
from midonet_ext.tests.unit.simulator import neutron_api
from midonet_ext.tests.unit.simulator import rest_session


@pytest.fixture
def session(simulator):
    opened = rest_session.RestSession(simulator, conftest.PASSWORD)
    with contextlib.closing(opened):
        yield opened


@pytest.fixture
def api(session):
    """Start with two networks and a VM port."""
    api = neutron_api.NeutronApi(session)
    api.add_networks()
    api.add_port(neutron_api.VM, '192.0.2.11')
    return api


@pytest.fixture
def host(simulator):
    return neutron_api.add_admitted_host(simulator)
