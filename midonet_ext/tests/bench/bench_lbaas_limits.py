# SPDX-License-Identifier: Apache-2.0
"""What large requests cost the load balancer and drain APIs."""

import pytest
import sqlalchemy as sa

from midonet_ext.db.models import loadbalancer as lbaas_models
from midonet_ext.services.loadbalancer.server import members
from midonet_ext.tests import balancers
from midonet_ext.tests import clouds
from midonet_ext.tests import support
from midonet_ext.tests.bench import measuring

pytestmark = pytest.mark.timeout(3600)

POOL = {'protocol': 'HTTP', 'lb_method': 'ROUND_ROBIN'}
MONITOR = {'type': 'HTTP', 'delay': 5, 'timeout': 5, 'max_retries': 3}


@pytest.fixture(scope='module')
def api(tmp_path_factory):
    directory = tmp_path_factory.mktemp('limits')
    with clouds.running(
        directory, database='mariadb', sync_workers=0
    ) as cloud:
        yield balancers.Api(cloud)


def oversized_requests(agent_id, size):
    ids = [support.new_id() for _ in range(size)]
    pool = {**POOL, 'subnet_id': ids[0]}
    member = {'pool_id': ids[0], 'address': '10.0.0.9', 'protocol_port': 80}
    codes = {**MONITOR, 'expected_codes': '200,' * size}
    return {
        'bulk members': (balancers.MEMBERS, {'members': [member] * size}),
        'monitor ids': (
            balancers.POOLS,
            {'pool': {**pool, 'health_monitors': ids}},
        ),
        'zones': (
            balancers.POOLS,
            {'pool': {**pool, 'availability_zone_hints': ids}},
        ),
        'status codes': (balancers.MONITORS, {'health_monitor': codes}),
        'drain options': (
            f'/agents/{agent_id}/drain',
            {'drain': dict.fromkeys(ids)},
        ),
    }


def test_an_oversized_request_is_refused_at_once(api, figures):
    agent = balancers.StandIn(api.cloud.engine, 'node1')

    def refuse(path, body):
        assert api.cloud.request('POST', path, body).status_code == 400

    requests = {n: oversized_requests(agent.id, n) for n in (5_000, 50_000)}
    for name in requests[5_000]:
        took = measuring.medians(
            {
                size: lambda request=each[name]: refuse(*request)
                for size, each in requests.items()
            },
            5,
        )
        figures.add(f'refuse 50,000 {name}', took[50_000], 's', at_most=1)
        ratio = took[50_000] / took[5_000]
        figures.add(f'{name}: 50,000 / 5,000', ratio, at_most=15)


def test_the_cost_of_a_pools_members(api, figures):
    """The pools are on a BIG-IP, whose addresses need the most checks."""
    balancers.StandIn(api.cloud.engine, 'node2', bigip1=2)
    subnet = api.network('10.0.0.0/16')[1][0]
    few, many = members.MAX_MEMBERS // 10, members.MAX_MEMBERS - 1
    pools = {size: api.pool(subnet, provider='f5') for size in (few, many)}
    for size, pool in pools.items():
        common = {'pool_id': pool['id'], 'project_id': pool['project_id']}
        common.update(protocol_port=80, weight=1, admin_state_up=True)
        rows = [
            {'id': support.new_id(), 'address': f'10.0.{n // 250}.{n % 250}'}
            for n in range(size)
        ]
        insert = sa.insert(lbaas_models.PoolMember)
        with api.cloud.engine.begin() as connection:
            connection.execute(
                insert.values(**common, created=1, changed=1), rows
            )

    def add_and_delete_vip(pool):
        vip = api.vip(pool, address='10.0.255.1')
        api.cloud.call('DELETE', f'{balancers.VIPS}/{vip["id"]}')

    def add_and_delete_member(pool):
        member = api.member(pool, '10.0.255.2')
        api.cloud.call('DELETE', f'{balancers.MEMBERS}/{member["id"]}')

    for name, run, most in (
        ('VIP', add_and_delete_vip, 10),
        ('member', add_and_delete_member, 2),
    ):
        took = measuring.medians(
            {
                size: lambda run=run, pool=pool: run(pool)
                for size, pool in pools.items()
            },
            10,
        )
        figures.add(
            f'add and delete a {name}, {many} members', took[many], 's'
        )
        ratio = took[many] / took[few]
        figures.add(f'{name}: {many} / {few} members', ratio, at_most=most)
