# SPDX-License-Identifier: Apache-2.0
"""A move gets the target ready first, and takes nothing away."""

import pytest

from midonet_ext.tests import support
from midonet_ext.tests.fullstack import networks
from midonet_ext.tests.fullstack.drains import DHCP
from midonet_ext.tests.fullstack.drains import L3
from midonet_ext.tests.fullstack.drains import LB


@pytest.fixture
def public(api):
    return api.network('203.0.113.0/24', **{'router:external': True})[0]


def host_of(api, port):
    return api.show('/ports', port)['binding:host_id']


def links_when_bound(api, port, node, namespace):
    """Return a namespace's links, as soon as the port is bound to its node."""
    support.eventually(lambda: host_of(api, port) == node, 240)
    command = f"sh -c 'ip -n {namespace} link || true'"
    return networks.on_node(api.cloud, node, command)


def test_a_router_moves_with_its_open_connections(
    api, nodes, new_site, public
):
    with nodes.only('node1'):
        site = new_site(
            ipv6=True, external_gateway_info={'network_id': public}
        )
    client, server = site.vms
    outsider = site.vm(public)
    client.reaches(outsider.address, 443)
    # Only the client may open a connection.
    probed = f'deny udp {networks.Probe.DENIED}', 'allow', 'allow ip_version=6'
    api.settle(api.group([site.ports[1]], api.policy(*probed)))
    connections = client.connect(server, 80), client.connect(outsider, 443)

    with networks.Probe(client, server) as probe:
        nodes.drain('node1', L3)
        links = links_when_bound(api, site.ports[0], 'node2', site.namespace)
        assert links.count(': qr-') == 4
        nodes.wait('node1', L3)
        assert not site.is_on('node1')
        probe.wait_for_traffic()
    for near, far in connections:
        # The far end speaks first, as in a download.
        assert networks.carries(far, near, timeout=30)
        assert networks.carries(near, far, timeout=30)
    support.eventually(lambda: client.pings(server.address6))
    assert 'dadfailed' not in site.run('ip address')
    assert 'standby' not in site.run('nft list tables')


def test_a_pool_is_plugged_before_its_port_moves(api, nodes, balancer):
    with nodes.only('node1'):
        made = balancer()
    port, namespace = made.vip['port_id'], f'qlbaas-{made.pool["id"]}'
    nodes.drain('node1', LB)
    assert port[:11] in links_when_bound(api, port, 'node2', namespace)
    nodes.wait('node1', LB)
    assert api.show('/ports', port)['status'] == 'ACTIVE'
    support.eventually(lambda: namespace not in nodes.namespaces('node1'))
    support.eventually(lambda: made.browser.tally() == {'a': 6, 'b': 6})
    log = api.cloud.log
    assert f'Moved pool {made.pool["id"]} here' in log('service-agent@node2')
    removed = f'Removed {made.pool["id"]}'
    support.eventually(lambda: removed in log('service-agent@node1'))


@pytest.mark.long
def test_a_move_whose_ports_stay_down_goes_back(
    cloud, api, nodes, new_site, balancer
):
    with nodes.only('node1'):
        site, made = new_site(), balancer()
    ports = *site.ports, made.vip['port_id']
    # The server takes the agent for alive, so only the ports can tell.
    cloud.sandbox.stop('ovs-agent@node2', kill=True)
    cloud.sql(
        'UPDATE agents SET heartbeat_timestamp = NOW() + INTERVAL 1 DAY '
        "WHERE host = 'node2' AND agent_type = 'Open vSwitch agent'"
    )
    try:
        for kind in L3, LB:
            nodes.drain('node1', kind)
        support.eventually(
            lambda: {host_of(api, port) for port in ports} == {'node2'}, 240
        )
        site.vms[0].reaches(site.vms[1].address, 22)
        made.browser.wait()
        # This is what the worker stores once it has waited too long.
        timeout = "UPDATE midonet_moves SET state = 'RETURNING' "

        def is_given_up():
            cloud.sql(timeout + "WHERE state = 'ARRIVING'")
            return 'DRAINING' not in {
                nodes.show('node1', kind)['status'] for kind in (L3, LB)
            }

        support.eventually(is_given_up)
        for kind in L3, LB:
            nodes.wait('node1', kind, 'BLOCKED')
        api.wait(made.pool)
        assert {host_of(api, port) for port in ports} == {'node1'}
        support.eventually(lambda: not site.is_on('node2'))
        site.vms[0].reaches(site.vms[1].address, 22)
        made.browser.wait()
    finally:
        nodes.undrain()
        cloud.sandbox.start('ovs-agent@node2')


def test_an_ha_routers_old_copy_waits_for_vrrp(cloud, api, nodes, new_site):
    with nodes.only('node1'):
        site = new_site(ha=True)
    client, server = site.vms
    api.settle(api.group([site.ports[1]], api.policy('allow')))
    near, far = client.connect(server, 80)

    nodes.drain('node1', L3)
    bound = 'SELECT 1 FROM routerl3agentbindings WHERE l3_agent_id = :id'
    old = nodes.paths['node1', L3].rpartition('/')[2]
    support.eventually(lambda: not cloud.sql(bound, id=old), 240)
    processes = networks.on_node(cloud, 'node2', 'ps -e -ww -o args')
    assert f'/run/node2/ha_confs/{site.router}/keepalived.conf' in processes
    nodes.wait('node1', L3)
    assert site.active_node() == 'node2'
    assert networks.carries(far, near, timeout=60)


@pytest.mark.long
def test_lost_copies_are_announced_and_restored(cloud, api, nodes, new_site):
    site = new_site(size=1, ha=True)
    with nodes.only('node1'):
        network, _ = api.network('10.1.0.0/24', dhcp=True)
    path = f'{nodes.paths["node2", DHCP]}/dhcp-networks'
    cloud.call('POST', path, {'network_id': network})

    def copies():
        hosts = [port['binding:host_id'] for port in nodes.dhcp_ports(network)]
        return sorted(a['host'] for a in site.agents()), sorted(hosts)

    both = ['node1', 'node2']
    support.eventually(lambda: copies() == (both, both))
    for kind, resource in (L3, site.router), (DHCP, network):
        plan = nodes.drain('node1', kind, dry_run=True)
        assert 'a copy until the drain ends' in plan['warning']
        (item,) = (r for r in plan['resources'] if r['id'] == resource)
        assert 'one copy fewer' in item['reason']
        nodes.drain('node1', kind)
    for kind in L3, DHCP:
        nodes.wait('node1', kind)
    assert copies() == (['node2'], ['node2'])

    nodes.undrain()
    support.eventually(lambda: copies() == (both, both))
    support.eventually(lambda: site.is_on('node1'))


@pytest.mark.long
def test_a_distributed_routers_snat_moves(nodes, new_site, public):
    with nodes.only('node1'):
        gateway = {'network_id': public}
        site = new_site(
            size=1, distributed=True, external_gateway_info=gateway
        )
    (client,), outsider = site.vms, site.vm(public)
    client.reaches(outsider.address, 443)
    nodes.drain('node1', L3)
    nodes.wait('node1', L3)
    snat = f'snat-{site.router}'
    support.eventually(lambda: snat not in nodes.namespaces('node1'))
    assert snat in nodes.namespaces('node2')
    client.reaches(outsider.address, 443)


@pytest.mark.parametrize('is_routed', [False, True], ids=['plain', 'routed'])
def test_a_dhcp_server_keeps_its_address(cloud, api, nodes, stack, is_routed):
    with nodes.only('node1'):
        network, _ = api.network()
        subnet = {'cidr': '10.1.0.0/24', 'ip_version': 4}
        if is_routed:
            # With IPv4, Neutron would call Placement, which is not here.
            subnet = {'cidr': 'fd01::/64', 'ip_version': 6}
            found = cloud.call('GET', '/segments', network_id=network)
            subnet['segment_id'] = found['segments'][0]['id']
        api.create('/subnets', network_id=network, **subnet)
        (before,) = support.eventually(lambda: nodes.dhcp_ports(network))
    address = before['fixed_ips'][0]['ip_address']
    vm = networks.Vm(api, network, stack)
    support.eventually(lambda: vm.resolves(address))

    nodes.drain('node1', DHCP)
    nodes.wait('node1', DHCP, timeout=120)
    namespace = f'qdhcp-{network}'
    support.eventually(lambda: namespace not in nodes.namespaces('node1'))
    (after,) = nodes.dhcp_ports(network)
    assert after['fixed_ips'] == before['fixed_ips']
    assert after['binding:host_id'] == 'node2'
    support.eventually(lambda: vm.resolves(address))
