# SPDX-License-Identifier: Apache-2.0
"""MidoNet's networks and routers, and those of agents, share one cloud."""

from midonet_ext import constants
from midonet_ext.tests import overlays
from midonet_ext.tests import support
from midonet_ext.tests.fullstack import networks


def test_each_driver_binds_the_ports_of_its_own_networks(cloud, stack):
    api = overlays.Api(cloud)
    # One machine is a host of both.
    host = api.host('node1')
    kind = {'provider:network_type': 'midonet'}
    ours, _ = api.network('10.7.0.0/24', secured=True, **kind)
    theirs, _ = api.network('10.7.0.0/24', secured=True)

    port = api.port(ours, 'node1')
    client, server = (networks.Vm(api, theirs, stack, 'node1') for _ in 'ab')

    api.wait_for_port(port)
    client.reaches(server.address, 22)
    assert api.show('/ports', port)['binding:vif_type'] == 'tap'
    assert client.port['binding:vif_type'] == 'ovs'
    api.check_cluster()

    api.delete('/ports', port)
    api.delete('/networks', ours)
    api.check_cluster()
    cloud.remove(host['id'])
    cloud.midonet.delete_host(host['id'])


def test_only_a_flavor_gives_a_router_to_midonet(cloud, nodes):
    api = overlays.Api(cloud)
    kind = {'provider:network_type': 'midonet'}
    network, (subnet,) = api.network('10.7.0.0/24', **kind)
    flavor = api.flavor(constants.ROUTER_PROVIDER_CLASS)
    ours = api.router(None, subnet, flavor_id=flavor)
    plain = api.router(None, *api.network('10.8.0.0/24')[1])
    api.wait_for_status('/routers', ours)

    def hosted():
        return {
            router['id']
            for agent in networks.l3_agents(cloud)
            for router in api.cloud.call(
                'GET', f'/agents/{agent["id"]}/l3-routers'
            )['routers']
        }

    support.eventually(lambda: hosted() == {plain})
    assert list(api.delivered()['routers']) == [ours]
    api.check_cluster()

    nodes.empty()
    api.delete('/networks', network)
    api.check_cluster()
