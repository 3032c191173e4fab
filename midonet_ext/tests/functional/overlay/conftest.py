# SPDX-License-Identifier: Apache-2.0
"""A cloud with MidoNet's networks and routers, whose Nova only listens."""

import os
import types

import pytest

from midonet_ext.cluster import neutron_api
from midonet_ext.tests import clouds
from midonet_ext.tests import interruptions
from midonet_ext.tests import nova as nova_server
from midonet_ext.tests import overlays
from midonet_ext.tests import support

DATABASE = os.environ.get('MIDONET_EXT_OVERLAY_DATABASE', 'sqlite')


@pytest.fixture(scope='package')
def nova():
    with nova_server.listening() as listener:
        yield listener


@pytest.fixture(scope='package')
def _cloud(tmp_path_factory, nova):
    # As the manual advises for edge routers.
    policy = tmp_path_factory.mktemp('policy') / 'policy.yaml'
    policy.write_text('"create_port:binding:profile": "role:admin"')
    settings = {
        **nova.settings,
        'oslo_policy': {'policy_file': str(policy)},
        'quotas': overlays.UNLIMITED,
        'ml2': {
            'mechanism_drivers': 'openvswitch,midonet',
            'extension_drivers': 'port_security,qos',
        },
    }
    settings['DEFAULT']['service_plugins'] = (
        'midonet_router,midonet_firewall,midonet_port_forwarding,'
        f'midonet_conntrack_helper,qos,trunk,segments,{interruptions.PLUGIN}'
    )
    with clouds.running(
        tmp_path_factory.mktemp('overlay'),
        {'poll_interval': '0.3', 'request_timeout': '5'},
        settings=settings,
        database=DATABASE,
        overlay=True,
    ) as cloud:
        yield cloud


@pytest.fixture
def cloud(_cloud):
    """Each test must leave a cluster that can be emptied."""
    yield _cloud
    _cloud.midonet.set_faults()
    api = overlays.Api(_cloud)
    api.clear()
    api.check_cluster()
    _cloud.delete_hosts()
    support.eventually(lambda: not _cloud.agents())
    failing = 'SELECT name FROM midonet_jobs WHERE error IS NOT NULL'
    support.eventually(lambda: not _cloud.sql(failing))
    _cloud.check_logs()


@pytest.fixture
def api(cloud):
    return overlays.Api(cloud)


@pytest.fixture
def network(api):
    return api.network('10.0.0.0/24', dhcp=True, name='blue')[0]


@pytest.fixture
def other_client(cloud):
    with neutron_api.NeutronClient(cloud.endpoint) as client:
        yield client


@pytest.fixture
def site(api, host):
    """A router with all that one can have, and an instance behind it."""
    public = api.public_network()
    network, (subnet,) = api.network('10.0.0.0/24')
    router = api.router(public, subnet)
    api.update('/routers', router, routes=overlays.ROUTES)
    port = api.port(network, host['host'])
    floating_ip = api.floating_ip(public, port)
    api.wait_for_status('/floatingips', floating_ip)
    api.wait_for_port(port)
    api.check_cluster()
    return types.SimpleNamespace(
        public=public,
        network=network,
        subnet=subnet,
        router=router,
        gateway=api.router_ports(router, 'gateway')[0]['id'],
        interface=api.router_ports(router)[0]['id'],
        port=port,
        floating_ip=floating_ip,
    )


@pytest.fixture
def host(api):
    return api.host()
