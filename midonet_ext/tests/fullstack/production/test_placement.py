# SPDX-License-Identifier: Apache-2.0
"""Nothing is put on a node where it cannot work."""

import itertools

import pytest

from midonet_ext.tests import support
from midonet_ext.tests.balancers import POOLS
from midonet_ext.tests.balancers import VIPS
from midonet_ext.tests.fullstack import networks
from midonet_ext.tests.fullstack import websites
from midonet_ext.tests.fullstack.drains import DHCP
from midonet_ext.tests.fullstack.drains import L3
from midonet_ext.tests.fullstack.drains import LB

_VLANS = itertools.count(100)


@pytest.fixture
def far(api):
    """A network that only node1 reaches, and its subnet."""
    provider = {
        'provider:network_type': 'vlan',
        'provider:physical_network': 'physnet2',
        'provider:segmentation_id': next(_VLANS),
    }
    network, (subnet,) = api.network('10.2.0.0/24', **provider)
    return network, subnet


def test_the_sandbox_is_shaped_like_an_operators(cloud):
    listing = networks.on_node(cloud, 'node1', 'ps -e -ww -o user:20,args')
    users = {
        line.split()[0]
        for line in listing.splitlines()
        if '-agent --config-file' in line or 'l3-agent-midonet --' in line
    }
    assert users == {'neutron-sandbox'}
    assert 'uwsgi' in listing
    agents = cloud.agents(agent_type='Open vSwitch agent')
    assert {
        agent['host']: sorted(agent['configurations']['bridge_mappings'])
        for agent in agents
    } == {'node1': ['physnet1', 'physnet2'], 'node2': ['physnet1']}


def test_new_pools_go_to_a_node_on_their_network(api, far):
    assert {api.host_of(api.pool(far[1])) for _ in range(3)} == {'node1'}


def test_a_drain_leaves_what_no_other_node_reaches(api, nodes, far, stack):
    network, subnet = far
    with nodes.only('node1'):
        router = api.create('/routers')['id']
        api.attach(router, subnet)
        pool = api.pool(subnet)
    vm = networks.Vm(api, network, stack)
    api.member(pool, websites.Website(vm, 'a').address)
    browser = websites.Browser(vm, api.vip(pool))
    api.wait(pool)

    reason = f'No other agent can take it (not on network {network}: node2'
    for kind, resource in (L3, router), (LB, pool['id']), (DHCP, network):
        nodes.drain('node1', kind)
        outcome = nodes.wait('node1', kind, 'BLOCKED')[resource]
        assert outcome['status'] == 'BLOCKED'
        assert outcome['reason'].startswith(reason)
    browser.wait()
    support.eventually(lambda: vm.pings('10.2.0.1'))


def test_a_router_follows_its_networks(cloud, api, nodes, far, stack):
    network, subnet = far
    with nodes.only('node2'):
        router = api.create('/routers')['id']
        api.attach(router, api.network('10.1.0.0/24')[1][0])
        port = api.attach(router, subnet)
        shown = api.wait({'id': router}, 'ERROR', '/routers')
    assert shown['status_description'] == (
        f'Its port {port} cannot be bound to network {network}.'
    )
    assert not api.wait(shown, 'ACTIVE', '/routers')['status_description']
    vm = networks.Vm(api, network, stack)
    support.eventually(lambda: vm.pings('10.2.0.1'))

    path = f'{nodes.paths["node2", L3]}/l3-routers'
    refusal = cloud.request('POST', path, {'router_id': router})
    assert refusal.status_code == 409
    assert f'not on network {network}' in refusal.text


def test_a_pool_follows_its_vip(api, nodes, farm, far):
    with nodes.only('node2'):
        pool = api.pool(farm.subnet)
        body = {'pool_id': pool['id'], 'subnet_id': far[1]}
        body |= {'protocol': 'HTTP', 'protocol_port': 80}
        refusal = api.request('POST', VIPS, body)
    assert refusal.status_code == 404
    assert f'not on network {far[0]}: node2' in refusal.text
    vip = api.vip(pool, subnet_id=far[1])
    api.wait(pool)
    assert api.host_of(pool) == 'node1'
    assert api.show('/ports', vip['port_id'])['status'] == 'ACTIVE'


def test_a_pools_status_follows_its_port(api, balancer):
    made = balancer()
    api.update('/ports', made.vip['port_id'], admin_state_up=False)
    reason = api.wait(made.pool, 'ERROR')['status_description']
    assert reason.endswith("the VIP's port is disabled")
    assert api.show(VIPS, made.vip['id'])['status'] == 'ERROR'
    api.update(POOLS, made.pool['id'], name='any change enables it')
    api.wait(made.pool)
    made.browser.wait()


def test_a_pool_stays_with_a_distributed_routers_vms(api, nodes, new_site):
    site = new_site(distributed=True)
    client, server = site.vms
    websites.Website(server, 'a')
    pools = [api.pool(site.subnets[1]) for _ in range(2)]
    for pool in pools:
        api.member(pool, server.address)
        browser = websites.Browser(client, api.vip(pool))
        api.wait(pool)
        browser.wait()
    nodes.drain('node1', LB)
    outcomes = nodes.wait('node1', LB, 'BLOCKED')
    reason = f'without a VM of the distributed router {site.router}: node2'
    assert all(reason in outcomes[pool['id']]['reason'] for pool in pools)
