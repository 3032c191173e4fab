# SPDX-License-Identifier: Apache-2.0
"""How soon work resumes after a long outage."""

from concurrent import futures
import contextlib
import time

import pytest

from midonet_ext.tests import balancers
from midonet_ext.tests import clouds
from midonet_ext.tests.bench import measuring

pytestmark = pytest.mark.timeout(3600)

# Long enough for every back-off to reach its ceiling.
OUTAGE = 115
TARGET = 10


@contextlib.contextmanager
def outage(cloud, service):
    """Keep a service down, and return once it takes connections again."""
    cloud.sandbox.stop(service, kill=True)
    ends_at = time.monotonic() + OUTAGE
    yield
    time.sleep(max(ends_at - time.monotonic(), 0))
    cloud.sandbox.start(service)


def time_each(figures, event, probes):
    """Record how long from now each probe takes to turn true."""
    started_at = time.monotonic()

    def wait(probe):
        measuring.until(probe)
        return time.monotonic() - started_at

    with futures.ThreadPoolExecutor(len(probes)) as pool:
        times = list(pool.map(wait, probes.values()))
    for name, took in zip(probes, times, strict=True):
        figures.add(f'{event}: {name}', took, 's', at_most=TARGET)


def test_after_rabbitmq(tmp_path, figures):
    # Neutron's default, which the sandbox shortens.
    settings = {'DEFAULT': {'rpc_response_timeout': 60}}
    with clouds.running(
        tmp_path, nodes=1, agents='l3 service', settings=settings
    ) as cloud:
        api = balancers.Api(cloud)
        _, (subnet,) = api.network('10.0.0.0/24')
        port = api.attach(api.create('/routers')['id'], subnet)
        policy = api.policy('allow tcp 80')
        group, pool = api.group([port], policy), api.pool(subnet)
        api.vip(pool)
        api.settle(group)
        api.wait(pool)

        def change(number):
            api.member(pool, f'10.0.0.{number}')
            api.insert(policy, api.rule(f'allow tcp {number}'))

        probes = {
            'a pool is ACTIVE': lambda: (
                api.show(balancers.POOLS, pool['id'])['status'] == 'ACTIVE'
            ),
            'a firewall group is ACTIVE': lambda: (
                api.status(group)[0] == 'ACTIVE'
            ),
        }
        with outage(cloud, 'rabbitmq'):
            change(100)
            assert not any(probe() for probe in probes.values())
        time_each(figures, 'RabbitMQ returns', probes)
        change(101)
        time_each(figures, 'the next change', probes)


@pytest.mark.parametrize('service', ['midonet', 'mariadb'])
def test_the_sync_worker(tmp_path, figures, service):
    with clouds.running(tmp_path, database='mariadb') as cloud:
        (host,) = cloud.add_hosts('a')
        with outage(cloud, service):
            pass
        cloud.midonet.update_host(host, alive=False)
        assert cloud.admit(host, '192.0.2.1').ok
        time_each(
            figures,
            f'{service} returns',
            {
                'a death shows': lambda: not cloud.agent(host)['alive'],
                'a membership is ACTIVE': lambda: (
                    cloud.membership(host)['status'] == 'ACTIVE'
                ),
            },
        )
