# SPDX-License-Identifier: Apache-2.0
"""Two nodes with Open vSwitch, of which only the first reaches physnet2.

The MidoNet drivers are on too, but only test_overlay.py has such a network.
"""

import contextlib

import pytest

from midonet_ext.tests import clouds
from midonet_ext.tests import firewalls
from midonet_ext.tests import overlays
from midonet_ext.tests.fullstack import drains
from midonet_ext.tests.fullstack import networks
from midonet_ext.tests.fullstack.farms import api  # noqa: F401
from midonet_ext.tests.fullstack.farms import balancer  # noqa: F401
from midonet_ext.tests.fullstack.farms import farm  # noqa: F401

PLUGINS = 'midonet_router,midonet_firewall,lbaas,agent_drain,segments'
SETTINGS = {
    'DEFAULT': {'service_plugins': PLUGINS},
    'ml2': {'project_network_types': 'vlan'},
    'service_providers': overlays.NOT_THE_DEFAULT,
    'quotas': networks.UNLIMITED['quotas']
    | {'quota_pool': -1, 'quota_vip': -1},
}


@pytest.fixture(scope='package')
def _cloud(tmp_path_factory):
    with clouds.running(
        tmp_path_factory.mktemp('production'),
        nodes=2,
        production=True,
        overlay=True,
        physnets={'node2': ['physnet1']},
        settings=SETTINGS,
    ) as cloud:
        # The Open vSwitch agent deletes stale flows on its second pass over
        # ports, and with them those of a security group member that is new in
        # that pass. This port has no group, and takes the first pass.
        network, _ = firewalls.Api(cloud).network('10.254.0.0/24')
        cloud.sandbox.add_vm('first', network)
        yield cloud


@pytest.fixture
def nodes(cloud, api):  # noqa: F811
    """Drains the nodes, and leaves nothing for the next test to move."""
    nodes = drains.Nodes(cloud)
    nodes.empty()
    yield nodes
    nodes.undrain()
    nodes.empty()


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack
