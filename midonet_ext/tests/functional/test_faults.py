# SPDX-License-Identifier: Apache-2.0
"""Random admissions and removals, while the parts are killed.

MIDONET_EXT_FAULTS sets the number of faults, and MIDONET_EXT_SEED the seed.
The seed fixes the order of faults and of requests, but not their timing.
"""

from concurrent import futures
import os
import random
import threading

import pytest
import requests

from midonet_ext.tests import clouds
from midonet_ext.tests import support

SEED = int(os.environ.get('MIDONET_EXT_SEED', '1'))
CLIENTS = 3
HOSTS_EACH = 8


class Operator:
    """Owns some hosts and addresses, so it knows what each answer must be."""

    def __init__(self, cloud, number):
        self.cloud = cloud
        self.random = random.Random(f'{SEED}/{number}')
        self.hosts = cloud.add_hosts(*[{}] * HOSTS_EACH)
        self.addresses = [
            f'198.51.{number}.{n + 1}' for n in range(HOSTS_EACH)
        ]
        self.acknowledged = {}
        self.requests = 0

    def work(self, done):
        while not done.wait(self.random.uniform(0, 0.4)):
            host = self.random.choice(self.hosts)
            if host in self.acknowledged:
                self.insist(204, 404, self.cloud.remove, host)
                del self.acknowledged[host]
            else:
                taken = self.acknowledged.values()
                free = [each for each in self.addresses if each not in taken]
                address = self.random.choice(free)
                self.insist(201, 409, self.cloud.admit, host, address)
                self.acknowledged[host] = address
            self.requests += 1

    def insist(self, success, repeated, send, *args):
        """Send until answered. A lost answer may have been a success."""
        acceptable = {success}

        def attempt():
            try:
                response = send(*args)
            except requests.RequestException:
                response = None
            if response is not None and response.status_code < 500:
                return [response]
            acceptable.add(repeated)
            return None

        (response,) = support.eventually(attempt, timeout=300)
        assert response.status_code in acceptable, response.text


def restart(cloud, service):
    cloud.sandbox.stop(service, kill=True)
    cloud.sandbox.start(service)


def kill_an_api_worker(cloud, chance):
    chance.choice(cloud.sandbox.supervisor.processes('neutron-api')[1:]).kill()


def kill_the_api(cloud, chance):
    restart(cloud, 'neutron-api')


def kill_the_active_sync_worker(cloud, chance):
    restart(cloud, cloud.sync_workers()[cloud.active_sync_worker()])
    cloud.active_sync_worker()


def kill_mariadb(cloud, chance):
    restart(cloud, 'mariadb')


def kill_the_cluster(cloud, chance):
    assert cloud.midonet.report()['importer_failures'] == []
    restart(cloud, 'midonet')


def drop_replies(cloud, chance):
    # With the importer there are few writes, so reads are hit as well.
    drop = {'action': 'drop-reply', 'times': chance.randint(1, 5)}
    cloud.midonet.set_faults(
        {**drop, 'match': '(POST|DELETE) /tunnel'},
        {**drop, 'match': 'GET /tunnel'},
    )


FAULTS = [
    kill_an_api_worker,
    kill_the_api,
    kill_the_active_sync_worker,
    kill_mariadb,
    kill_the_cluster,
    drop_replies,
]
FAULT_COUNT = int(os.environ.get('MIDONET_EXT_FAULTS', len(FAULTS)))


def inflict(cloud, operators, work):
    def answered():
        for job in work:
            if job.done():
                job.result()
        return sum(operator.requests for operator in operators)

    chance = random.Random(SEED)
    faults = [FAULTS[n % len(FAULTS)] for n in range(FAULT_COUNT)]
    chance.shuffle(faults)
    for fault in faults:
        fault(cloud, chance)
        goal = answered() + chance.randint(5, 25)
        support.eventually(lambda n=goal: answered() >= n, timeout=300)


@pytest.mark.timeout(300 + 30 * FAULT_COUNT)
@pytest.mark.parametrize('delivery', ['rest', 'importer'])
def test_the_zone_ends_as_acknowledged(tmp_path, delivery):
    options = {'task_delivery': delivery, 'poll_interval': '0.5'}
    with clouds.running(
        tmp_path, options, database='mariadb', api_workers=2, sync_workers=2
    ) as cloud:
        operators = [Operator(cloud, number) for number in range(CLIENTS)]
        done = threading.Event()
        with futures.ThreadPoolExecutor(CLIENTS) as pool:
            work = [pool.submit(each.work, done) for each in operators]
            try:
                inflict(cloud, operators, work)
            finally:
                done.set()
        for job in work:
            job.result()

        expected = sorted(
            entry for each in operators for entry in each.acknowledged.items()
        )
        support.eventually(lambda: cloud.entries() == expected)
        support.eventually(
            lambda: (
                [
                    (each['id'], each['ip_address'])
                    for each in cloud.memberships(status='ACTIVE')
                ]
                == expected
            )
        )
        assert len(cloud.memberships()) == len(expected)
        assert cloud.entries() == expected
        assert cloud.midonet.report()['importer_failures'] == []
        # Neutron's own workers do log tracebacks when MariaDB dies.
        for service in 'periodic-workers', 'periodic-workers@2':
            assert '/midonet_ext/' not in cloud.log(service)
        print(
            f'{delivery}: {FAULT_COUNT} faults, '
            f'{sum(each.requests for each in operators)} requests, '
            f'{len(expected)} members at the end'
        )
