# SPDX-License-Identifier: Apache-2.0
"""Three nodes, of which the last lacks vpnaas, and two simulated BIG-IPs."""

import contextlib
import types

import pytest

from midonet_ext.tests import balancers
from midonet_ext.tests import clouds
from midonet_ext.tests import support
from midonet_ext.tests.fullstack import networks
from midonet_ext.tests.fullstack import websites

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


@pytest.fixture
def api(cloud):
    api = balancers.Api(cloud)
    yield api
    api.delete_balancers()


@pytest.fixture(scope='package')
def farm(_cloud):
    """A network with a client and two web servers, on IPv4 and IPv6."""
    api = balancers.Api(_cloud)
    network, (subnet, subnet6) = api.network('10.9.0.0/24', 'fd09::/64')
    with contextlib.ExitStack() as stack:
        client, *servers = (networks.Vm(api, network, stack) for _ in range(3))
        yield types.SimpleNamespace(
            subnet=subnet,
            subnet6=subnet6,
            client=client,
            servers=servers,
            sites=list(map(websites.Website, servers, 'ab')),
        )


@pytest.fixture
def balancer(api, farm):
    """Return a function that makes one over both sites, and waits for it."""

    def make(vip=(), **options):
        pool = api.pool(farm.subnet, **options)
        members = [api.member(pool, site.address) for site in farm.sites]
        made = api.vip(pool, **dict(vip))
        api.wait(pool)
        browser = websites.Browser(farm.client, made)
        return types.SimpleNamespace(
            pool=pool, vip=made, members=members, browser=browser
        )

    return make
