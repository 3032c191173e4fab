# SPDX-License-Identifier: Apache-2.0
"""What a drain costs the traffic on Open vSwitch, beside a move by hand.

Each resource is drained from node1 to node2. The VMs are on node3.
"""

import contextlib
import functools
import statistics
import threading
import time
import types

import pytest

from midonet_ext.tests import balancers
from midonet_ext.tests import clouds
from midonet_ext.tests import support
from midonet_ext.tests.bench.bench_services import UNLIMITED
from midonet_ext.tests.fullstack import drains
from midonet_ext.tests.fullstack import fleet as fleets
from midonet_ext.tests.fullstack import networks
from midonet_ext.tests.fullstack import websites
from midonet_ext.tests.fullstack.drains import DHCP
from midonet_ext.tests.fullstack.drains import L3
from midonet_ext.tests.fullstack.drains import LB

pytestmark = pytest.mark.timeout(3600)

ROUTERS, POOLS, NETWORKS = 12, 8, 5
TIMEOUT = 0.2


@pytest.fixture(scope='module')
def site(tmp_path_factory):
    directory = tmp_path_factory.mktemp('drain')
    options = {'nodes': 3, 'production': True, 'settings': dict(UNLIMITED)}
    with (
        clouds.running(directory, **options) as cloud,
        contextlib.ExitStack() as stack,
    ):
        for kind in 'l3', 'dhcp', 'service':
            cloud.sandbox.stop(f'{kind}-agent@node3', kill=True)
        for agent in cloud.agents(host='node3', agent_type=drains.TYPES):
            cloud.call('DELETE', f'/agents/{agent["id"]}')
        yield types.SimpleNamespace(
            cloud=cloud,
            api=balancers.Api(cloud),
            nodes=drains.Nodes(cloud),
            stack=stack,
        )


def drain(nodes, node, kind):
    nodes.drain(node, kind)
    nodes.wait(node, kind, timeout=900)
    nodes.undrain()


def warm_up(nodes, kind):
    """A node's first move starts its privsep daemons."""
    for node in 'node1', 'node2':
        drain(nodes, node, kind)


@contextlib.contextmanager
def watching(probes):
    """Repeat each probe, and yield the lengths of each one's outages."""
    done, outages = threading.Event(), [[] for _ in probes]
    successes = [0] * len(probes)

    def watch(number):
        failed_at = None
        while not done.wait(0.02):
            started_at = time.perf_counter()
            if not probes[number]():
                failed_at, successes[number] = failed_at or started_at, 0
                continue
            successes[number] += 1
            if failed_at:
                outages[number].append(started_at - failed_at)
                failed_at = None

    def wait_for_traffic():
        """It must be steady for a while, as an outage may come in pieces."""
        successes[:] = [0] * len(probes)
        support.eventually(lambda: min(successes) > 150, 300)

    with contextlib.ExitStack() as stack:
        for number in range(len(probes)):
            thread = threading.Thread(target=watch, args=[number])
            thread.start()
            stack.callback(thread.join)
        stack.callback(done.set)
        wait_for_traffic()
        for each in outages:
            each.clear()
        yield outages
        wait_for_traffic()


def add_spread(figures, name, values):
    for what in min, statistics.median, max:
        figures.add(f'{name}: {what.__name__}', what(values), 's')


def test_the_outage_of_a_legacy_router(site, figures):
    nodes = site.nodes
    fleet = fleets.Fleet(site.api, site.stack, ROUTERS, 'node1', 'node3')
    (other,) = networks.l3_agents(site.cloud, host='node2')
    warm_up(nodes, L3)
    with fleet.probing() as drained:
        drain(nodes, 'node1', L3)
    # One at a time, which gives the shortest outages.
    with fleet.probing() as by_hand:
        for router in fleet.routers:
            fleet.remove(router, other)
            fleet.add(router, fleet.agent)
            support.eventually(
                lambda r=router: (
                    f'qrouter-{r}' not in nodes.namespaces('node2')
                )
            )
            by_hand.wait_for_traffic()
    nodes.empty()
    add_spread(figures, 'drain', drained.outages)
    add_spread(figures, 'remove and add', by_hand.outages)
    ours, peer = (statistics.median(s.outages) for s in (drained, by_hand))
    figures.add('medians, drain / by hand', ours / peer, at_most=0.2)


def test_the_outage_of_a_pool(site, figures):
    api = site.api
    network, (subnet,) = api.network('10.0.0.0/24', secured=True)
    client, server = (
        networks.Vm(api, network, site.stack, 'node3') for _ in range(2)
    )
    websites.Website(server, 'a')
    browsers = []
    with site.nodes.only('node1'):
        for _ in range(POOLS):
            pool = api.pool(subnet)
            api.member(pool, server.address)
            api.monitor(pool)
            browsers.append(websites.Browser(client, api.vip(pool)))
            api.wait(pool)
    warm_up(site.nodes, LB)

    def is_served(browser):
        return browser.get(timeout=TIMEOUT) == 'a'

    with watching([functools.partial(is_served, b) for b in browsers]) as seen:
        drain(site.nodes, 'node1', LB)
    api.delete_balancers()
    totals = list(map(sum, seen))
    add_spread(figures, 'drain', totals)
    figures.add('median', statistics.median(totals), 's', at_most=1)


def test_the_outage_of_dns(site, figures):
    api, nodes, probes = site.api, site.nodes, {}
    with nodes.only('node1'):
        for _ in range(NETWORKS):
            network, _ = api.network('10.1.0.0/24', secured=True, dhcp=True)
            (port,) = support.eventually(lambda n=network: nodes.dhcp_ports(n))
            vm = networks.Vm(api, network, site.stack, 'node3')
            address = port['fixed_ips'][0]['ip_address']
            probes[network] = functools.partial(vm.resolves, address, TIMEOUT)
    warm_up(nodes, DHCP)
    with watching(list(probes.values())) as drained:
        drain(nodes, 'node1', DHCP)
    old, new = (
        f'{nodes.paths[node, DHCP]}/dhcp-networks'
        for node in ('node2', 'node1')
    )
    with watching(list(probes.values())) as by_hand:
        for network in probes:
            site.cloud.call('DELETE', f'{old}/{network}')
            site.cloud.call('POST', new, {'network_id': network})
            support.eventually(
                lambda n=network: f'qdhcp-{n}' not in nodes.namespaces('node2')
            )
            support.eventually(probes[network], 300)
    nodes.empty()
    ours, peer = (
        [max(each, default=0) for each in seen] for seen in (drained, by_hand)
    )
    add_spread(figures, 'longest silence, drain', ours)
    add_spread(figures, 'longest silence, remove and add', peer)
    figures.add('longest, drain / by hand', max(ours) / max(peer), at_most=1)
