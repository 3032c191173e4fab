# SPDX-License-Identifier: Apache-2.0
"""Drain a node while traffic flows and the server crashes.

MIDONET_EXT_ROUTERS sets the number of routers on the node.
"""

import contextlib
import os

import pytest

from midonet_ext.tests import support
from midonet_ext.tests.fullstack import fleet as fleets
from midonet_ext.tests.fullstack.drains import TYPES

ROUTERS = int(os.environ.get('MIDONET_EXT_ROUTERS', '6'))
MAX_PARALLEL = max(2, ROUTERS // 5)
NODE, OTHER = 'node2', 'node1'
SERVER = 'periodic-workers', 'rpc-server', 'neutron-api'


def drains(cloud, method='GET', body=None):
    return [
        cloud.call(method, f'/agents/{agent["id"]}/drain', body)
        for agent in cloud.agents(host=NODE, agent_type=TYPES)
    ]


def new_dhcp_network(api, number):
    network = api.create('/networks')['id']
    (agent,) = api.cloud.agents(host=NODE, agent_type='DHCP agent')
    path = f'/agents/{agent["id"]}/dhcp-networks'
    api.cloud.call('POST', path, {'network_id': network})
    cidr = f'10.40.{number}.0/24'
    api.create('/subnets', network_id=network, cidr=cidr, ip_version=4)
    return network


# Each router is built twice, which is slow on a busy machine.
@pytest.mark.timeout(600 + 60 * ROUTERS)
@pytest.mark.long
def test_a_node_empties_through_a_server_crash(cloud, api, nodes, balancer):
    with contextlib.ExitStack() as stack:
        dhcp_networks = [new_dhcp_network(api, n) for n in range(2)]
        pools = [balancer() for _ in range(2)]
        assert NODE in [api.host_of(each.pool) for each in pools]
        fleet = fleets.Fleet(api, stack, ROUTERS, NODE)

        with fleet.probing():
            drains(cloud, 'POST', {'drain': {'max_parallel': MAX_PARALLEL}})
            path = f'/agents/{fleet.agent["id"]}/drain'

            def is_under_way():
                drain = cloud.call('GET', path)['drain']
                moving = [
                    r for r in drain['resources'] if r['status'] == 'MOVING'
                ]
                assert len(moving) <= MAX_PARALLEL, moving
                return drain['moved'] >= ROUTERS * 2 // 5 and drain

            assert support.eventually(is_under_way, 300)['moved'] < ROUTERS
            for service in SERVER:
                cloud.sandbox.stop(service, kill=True)
            for service in SERVER:
                cloud.sandbox.start(service)

            def is_drained():
                found = [each['drain'] for each in drains(cloud)]
                assert {d['status'] for d in found} == {'DRAINED'}, found
                return found

            found = support.eventually(is_drained, 420)
            support.eventually(lambda: not nodes.namespaces(NODE), 120)

        moved = {r['id'] for drain in found for r in drain['resources']}
        assert moved >= {*fleet.routers, *dhcp_networks}
        elsewhere = nodes.namespaces(OTHER)
        for router in fleet.routers:
            assert elsewhere.count(f'qrouter-{router}') == 1
        for group in fleet.groups:
            api.settle(group)
        for network in dhcp_networks:
            assert nodes.dhcp_hosts(network) == [OTHER]
            assert elsewhere.count(f'qdhcp-{network}') == 1
        for each in pools:
            assert each.browser.tally() == {'a': 6, 'b': 6}
    # Neutron's agents wait for the calls that the crash cut off, and then log
    # them. None is still waiting once its router or its network has gone.
    nodes.empty()
    names = {f'qrouter-{router}' for router in fleet.routers}
    support.eventually(lambda: names.isdisjoint(nodes.namespaces(OTHER)), 300)
    cloud.excuse_logs('l3-agent')
