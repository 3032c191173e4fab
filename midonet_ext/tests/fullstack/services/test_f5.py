# SPDX-License-Identifier: Apache-2.0
import contextlib

from midonet_ext.common import http
from midonet_ext.sandbox.components import bigip
from midonet_ext.services.loadbalancer.node.f5 import client
from midonet_ext.tests import support
from midonet_ext.tests.balancers import POOLS


def pools_on(cloud, name):
    layout = cloud.layout
    endpoint = http.RestEndpoint(
        bigip.url(layout, name),
        'admin',
        layout.password,
        ca_file=layout.path(bigip.CA_FILE),
    )
    with contextlib.closing(client.BigIp(endpoint)) as device:
        found = device.items('ltm/pool', 'openstack_node1')
        return {item['name'].removeprefix('pool_') for item in found}


def test_devices_fill_by_capacity_and_a_failed_one_is_avoided(
    cloud, api, farm
):
    (agent,) = cloud.agents(agent_type='Loadbalancer agent', host='node1')

    def devices(field):
        found = cloud.call('GET', f'/agents/{agent["id"]}/devices')['devices']
        return [device[field] for device in found if device['driver'] == 'f5']

    def new_pool():
        pool = api.pool(farm.subnet, provider='F5')
        api.member(pool, farm.sites[0].address)
        api.vip(pool)
        return api.wait(pool)['id']

    pools = {new_pool() for _ in range(3)}
    assert (devices('used'), devices('capacity')) == ([1, 2], [2, 4])
    assert pools_on(cloud, 'bigip1') | pools_on(cloud, 'bigip2') == pools

    cloud.sandbox.stop('bigip1', kill=True)
    support.eventually(lambda: devices('status') == ['ERROR', 'ACTIVE'])
    assert 'no answer from https://' in devices('status_description')[0]
    assert {new_pool(), new_pool()} <= pools_on(cloud, 'bigip2')
    body = {'subnet_id': farm.subnet, 'protocol': 'TCP', 'provider': 'f5'}
    refusal = api.request('POST', POOLS, {**body, 'lb_method': 'SOURCE_IP'})
    assert refusal.status_code == 404
    for reason in (
        'device failed: node1/bigip1',
        'full: node1/bigip2',
        'without the driver f5: node2, node3',
    ):
        assert reason in refusal.text

    cloud.sandbox.start('bigip1')
    support.eventually(lambda: devices('status') == ['ACTIVE', 'ACTIVE'])
    assert new_pool() in pools_on(cloud, 'bigip1')
    api.delete_balancers()
    for name in 'bigip1', 'bigip2':
        support.eventually(lambda name=name: not pools_on(cloud, name))
