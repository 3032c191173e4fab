# SPDX-License-Identifier: Apache-2.0
"""Follow the manual's removal page back to stock Neutron.

This takes the package's sandbox apart, so it must be the last module here.
"""

import dataclasses
import json
import shlex

import pytest

from midonet_ext.tests import balancers
from midonet_ext.tests import manual
from midonet_ext.tests import removal
from midonet_ext.tests import support
from midonet_ext.tests.fullstack import drains
from midonet_ext.tests.fullstack import networks
from midonet_ext.tests.fullstack import websites

LIST_NODE, CLEAN_NODE, LIST_DATABASE, CLEAN_DATABASE = (
    command.replace('\\\n', '')
    for command in manual.commands('install/remove.rst')
)
NODES = 'node1', 'node2'


def run_on(cloud, node, command, status=0):
    """Run a command where /etc/neutron holds the node's own files.

    The sandbox has a private /etc.
    """
    etc = cloud.layout.directory / 'etc'
    script = (
        f'install -D -t /etc/neutron {etc}/neutron.conf '
        f'{etc}/{node}/service-agent.conf && exec {command} -f json'
    )
    entered = cloud.sandbox.command(['sh', '-c', script], node=node)
    return cloud.run(shlex.join(entered), status)


def switch_servers_to_stock(cloud):
    removal.switch_options_to_stock(cloud)
    for service in 'periodic-workers', 'rpc-server', 'neutron-api':
        cloud.sandbox.stop(service, kill=True)
    for service in 'neutron-api', 'rpc-server':
        cloud.sandbox.start(service)


def switch_nodes_to_stock(cloud):
    options = cloud.layout.options
    cloud.layout.options = dataclasses.replace(
        options, l3_agent='neutron-l3-agent'
    )
    for node in NODES:
        for agent in 'service', 'l3':
            cloud.sandbox.stop(f'{agent}-agent@{node}', kill=True)
    for node in NODES:
        cloud.sandbox.start(f'l3-agent@{node}')


@pytest.mark.long
def test_the_cloud_goes_back_to_stock_neutron(cloud, stack):
    api = balancers.Api(cloud)
    with drains.Nodes(cloud).only('node2'):
        site = networks.Site(api, stack)
        pool = api.pool(site.subnets[1])
        vip = api.vip(pool)
    client, server = site.vms
    api.member(pool, websites.Website(server, 'a').address)
    api.settle(api.group([site.ports[1]], api.policy('deny tcp 22', 'allow')))
    browser = websites.Browser(client, vip)
    browser.wait()

    switch_servers_to_stock(cloud)
    refusal = run_on(cloud, 'node2', CLEAN_NODE, status=2).stderr
    assert 'stop neutron-loadbalancer-agent' in refusal
    switch_nodes_to_stock(cloud)
    client.reaches(server.address, 80)
    assert client.tries(server.address, 22) == 'deny'
    browser.wait()

    listed = json.loads(run_on(cloud, 'node2', LIST_NODE).stdout)
    assert {(row['kind'], row['name']) for row in listed} >= {
        ('haproxy', pool['id']),
        ('namespace', f'qlbaas-{pool["id"]}'),
        ('nftables table', site.namespace),
    }
    for node in NODES:
        run_on(cloud, node, CLEAN_NODE)
    client.reaches(server.address, 22)
    assert browser.get(timeout=1) is None
    left = networks.on_node(
        cloud, 'node2', "sh -c 'ps -e -ww -o args; ovs-vsctl show; ip netns'"
    )
    assert pool['id'] not in left
    assert vip['port_id'][:11] not in left

    support.eventually(
        lambda: 'Before --remove' not in cloud.run(LIST_DATABASE).stderr, 300
    )
    cloud.run(CLEAN_DATABASE)
    assert cloud.sql("SHOW TABLES LIKE '%midonet%'") == []
    assert cloud.request('GET', f'/ports/{vip["port_id"]}').status_code == 404

    site.move()
    support.eventually(lambda: not site.is_on('node2'))
    client.reaches(server.address, 22)
    site.delete()
    cloud.call('DELETE', f'/ports/{server.port["id"]}')
    cloud.call('DELETE', f'/subnets/{site.subnets[1]}')
