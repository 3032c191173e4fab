# SPDX-License-Identifier: Apache-2.0
"""Three nodes, of which the last lacks vpnaas, and two simulated BIG-IPs."""

import pytest

from midonet_ext.tests import clouds
from midonet_ext.tests import support
from midonet_ext.tests.fullstack import networks
from midonet_ext.tests.fullstack.farms import api  # noqa: F401
from midonet_ext.tests.fullstack.farms import balancer  # noqa: F401
from midonet_ext.tests.fullstack.farms import farm  # noqa: F401

SETTINGS = {
    'quotas': networks.UNLIMITED['quotas']
    | {'quota_pool': -1, 'quota_vip': -1},
    'f5:bigip1': {'capacity': 2},
    'f5:bigip2': {'capacity': 4},
}


@pytest.fixture(scope='package')
def _cloud(tmp_path_factory):
    for program in 'haproxy', 'ipsec':
        support.require_program(program)
    directory = tmp_path_factory.mktemp('services')
    options = {'nodes': 3, 'bigips': 2, 'vpn': True, 'settings': SETTINGS}
    with clouds.running(directory, **options) as cloud:
        yield cloud
