# SPDX-License-Identifier: Apache-2.0
from midonet_ext.tests import manual
from midonet_ext.tests.balancers import POOLS
from midonet_ext.tests.balancers import VIPS
from midonet_ext.tests.fullstack import websites


def test_a_balancer_is_made_and_its_node_drained(cloud, api, farm):
    web1, web2 = (site.address for site in farm.sites)
    lines = manual.commands('operate/loadbalancers.rst')
    # So that it lands on the node that the manual drains.
    others = [
        f'/agents/{agent["id"]}'
        for agent in cloud.agents(binary='neutron-loadbalancer-agent')
        if agent['host'] != 'node3'
    ]
    for is_up, part in (False, lines[:1]), (True, lines[1:]):
        for path in others:
            cloud.call('PUT', path, {'agent': {'admin_state_up': is_up}})
        manual.run(cloud, part, SUBNET=farm.subnet, WEB1=web1, WEB2=web2)
    enabled = {'device': {'admin_state_up': True}}
    (agent,) = cloud.agents(binary='neutron-loadbalancer-agent', host='node1')
    cloud.call('PUT', f'/agents/{agent["id"]}/devices/bigip2', enabled)
    (pool,) = cloud.call('GET', POOLS)['pools']
    browser = websites.Browser(farm.client, api.show(VIPS, pool['vip_id']))
    api.wait(pool)
    assert browser.tally() == {'a': 6, 'b': 6}

    assert 'MOVED' in manual.run(cloud, manual.commands('operate/drain.rst'))
    assert api.host_of(pool) != 'node3'
    assert browser.tally() == {'a': 6, 'b': 6}
