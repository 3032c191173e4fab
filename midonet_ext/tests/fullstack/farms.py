# SPDX-License-Identifier: Apache-2.0
"""Fixtures for load balancers. A package's conftest.py imports them."""

import contextlib
import types

import pytest

from midonet_ext.tests import balancers
from midonet_ext.tests.fullstack import networks
from midonet_ext.tests.fullstack import websites


@pytest.fixture
def api(cloud):
    api = balancers.Api(cloud)
    yield api
    api.delete_balancers()


@pytest.fixture(scope='package')
def farm(_cloud):
    """A network with a client and two web servers, on IPv4 and IPv6."""
    api = balancers.Api(_cloud)
    network, (subnet, subnet6) = api.network(
        '10.9.0.0/24', 'fd09::/64', secured=True
    )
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
