# SPDX-License-Identifier: Apache-2.0
"""Inflict faults on a cloud while clients work.

MIDONET_EXT_FAULTS sets the number of faults, and MIDONET_EXT_SEED the seed.
The seed fixes the order of faults and of requests, but not their timing. Each
fault returns once its target is back.
"""

import collections
from collections.abc import Callable
from concurrent import futures
import contextlib
import os
import random
import threading
import time
from typing import NamedTuple

import psutil
import requests
import sqlalchemy as sa

from midonet_ext.sandbox import errors
from midonet_ext.tests import galera
from midonet_ext.tests import support

SEED = int(os.environ.get('MIDONET_EXT_SEED', '1'))
# By default, there is one fault of each kind.
COUNT = int(os.environ.get('MIDONET_EXT_FAULTS', '0'))


class Client:
    """Makes one random change after another. A subclass has ``change``."""

    def __init__(self, cloud, number):
        self.cloud = cloud
        self.random = random.Random(f'{SEED}/{number}')
        self.changes = 0
        self.answers = collections.Counter()

    def work(self, done):
        while not done.wait(self.random.uniform(0, 0.4)):
            self.change()
            self.changes += 1

    def insist(self, send, *args, **kwargs):
        """Send until there is an answer other than a server's error."""

        def attempt():
            try:
                reply = send(*args, **kwargs)
            except requests.RequestException:
                return None
            self.answers[reply.status_code] += 1
            return reply.status_code < 500 and [reply]

        return support.eventually(attempt, timeout=300)[0]


class Fault(NamedTuple):
    inflict: Callable
    # Faults with different targets may overlap.
    target: str
    # How often it comes in a long run. The slow ones come less often.
    weight: int

    @property
    def name(self):
        return self.inflict.__name__.replace('_', ' ')


def start(cloud, service):
    """Try again, as systemd would, if another fault makes the start fail."""

    def attempt():
        try:
            cloud.sandbox.start(service)
        except errors.SandboxError as error:
            print(f'Starting {service} again: {error}', flush=True)
            return False
        return True

    support.eventually(attempt, timeout=300)


def restart(cloud, service):
    cloud.sandbox.stop(service, kill=True)
    start(cloud, service)


def revive_the_api(cloud):
    """Gunicorn ends if a worker fails to boot, as it may with no database."""
    if not cloud.sandbox.supervisor.processes('neutron-api'):
        print('The API has ended', flush=True)
        start(cloud, 'neutron-api')


def kill_an_api_worker(cloud, chance):
    def attempt():
        revive_the_api(cloud)
        workers = cloud.sandbox.supervisor.processes('neutron-api')[1:]
        with contextlib.suppress(IndexError, psutil.NoSuchProcess):
            chance.choice(workers).kill()
            return True

    support.eventually(attempt)


def kill_the_api(cloud, chance):
    restart(cloud, 'neutron-api')


def kill_the_active_sync_worker(cloud, chance):
    restart(cloud, cloud.workers('sync')[cloud.active_worker('sync')])
    cloud.active_worker('sync')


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


def kill_mariadb(cloud, chance):
    restart(cloud, 'mariadb')


def pick_two_nodes(cloud, chance):
    galera.wait_until_whole(cloud)
    return chance.sample(galera.nodes(cloud), 2)


def on_two_nodes(cloud, chance, inflict):
    """Try again if the cluster is still regrouping after an earlier fault."""

    def attempt():
        with contextlib.suppress(sa.exc.OperationalError):
            inflict(*pick_two_nodes(cloud, chance))
            return True

    support.eventually(attempt)


def pause_a_node(cloud, chance):
    """Every commit waits for it, and it is not yet evicted."""
    node, _ = pick_two_nodes(cloud, chance)
    with node.paused():
        time.sleep(chance.uniform(0.1, 1))


def pause_a_node_until_evicted(cloud, chance):
    node, peer = pick_two_nodes(cloud, chance)
    with node.paused():
        peer.wait_for(cluster_size=2)
    peer.wait_for(cluster_size=3)


def make_a_node_lag(cloud, chance):
    def inflict(node, peer):
        with node.lagging(peer):
            time.sleep(chance.uniform(0.2, 1.2))

    on_two_nodes(cloud, chance, inflict)


def cut_the_sessions_of_a_node(cloud, chance):
    def inflict(node, _):
        for session in node.client_sessions():
            # It may have ended, or be committing, which Galera lets it finish.
            with contextlib.suppress(sa.exc.OperationalError):
                node.sql(f'KILL {session}')

    on_two_nodes(cloud, chance, inflict)


def kill_a_node(cloud, chance):
    node, peer = pick_two_nodes(cloud, chance)
    cloud.sandbox.stop(node.name, kill=True)
    peer.wait_for(cluster_size=2)
    start(cloud, node.name)


def kill_every_node(cloud, chance):
    galera.wait_until_whole(cloud)
    names = chance.sample(cloud.layout.options.galera_names, 3)
    for name in names:
        cloud.sandbox.stop(name, kill=True)
    first, *others = names
    start(cloud, first)
    with futures.ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: start(cloud, name), others))


def kill_the_proxy(cloud, chance):
    restart(cloud, 'galera-proxy')


_ON_ANY_DATABASE = [
    Fault(kill_an_api_worker, 'api', 1),
    Fault(kill_the_api, 'api', 1),
    Fault(kill_the_active_sync_worker, 'sync', 1),
    Fault(kill_the_cluster, 'midonet', 2),
    Fault(drop_replies, 'midonet', 12),
]
BY_DATABASE = {
    'mariadb': [*_ON_ANY_DATABASE, Fault(kill_mariadb, 'database', 2)],
    'galera': [
        *_ON_ANY_DATABASE,
        Fault(pause_a_node, 'database', 6),
        Fault(pause_a_node_until_evicted, 'database', 1),
        Fault(make_a_node_lag, 'database', 7),
        Fault(cut_the_sessions_of_a_node, 'database', 12),
        Fault(kill_a_node, 'database', 1),
        Fault(kill_every_node, 'database', 1),
        Fault(kill_the_proxy, 'proxy', 5),
    ],
}


def choose(kinds, count, chance):
    """Return ``count`` faults: one of each kind, and the rest by weight."""
    chosen = collections.Counter()
    for _ in range(count):
        rarest = min(kinds, key=lambda kind: chosen[kind] / kind.weight)
        chosen[rarest] += 1
    return chance.sample(list(chosen.elements()), count)


def run(cloud, clients, kinds):
    """Let the clients work until all faults are over."""
    done = threading.Event()
    with futures.ThreadPoolExecutor(len(clients)) as pool:
        work = [pool.submit(each.work, done) for each in clients]
        try:
            _inflict(cloud, clients, work, kinds)
        finally:
            done.set()
    for job in work:
        job.result()
    answers = sum((each.answers for each in clients), collections.Counter())
    print(f'Answers by status: {dict(sorted(answers.items()))}')


def _inflict(cloud, clients, work, kinds):
    """Start each fault once a few more changes have been made."""

    def changes():
        for job in [*work, *latest.values()]:
            if job.done():
                job.result()
        return sum(each.changes for each in clients)

    def has_reached(goal):
        if changes() >= goal:
            return True
        if 'api' in latest and latest['api'].done():
            revive_the_api(cloud)
        return False

    chance, started_at = random.Random(SEED), time.monotonic()
    chosen = choose(kinds, COUNT or len(kinds), chance)
    latest = {}
    with futures.ThreadPoolExecutor(len(kinds)) as pool:
        for number, fault in enumerate(chosen, 1):
            goal = changes() + chance.randint(1, 4)
            if fault.target in latest:
                latest[fault.target].result()
            support.eventually(lambda n=goal: has_reached(n), timeout=300)
            own_chance = random.Random(f'{SEED}/fault {number}')
            latest[fault.target] = pool.submit(
                fault.inflict, cloud, own_chance
            )
            print(
                f'{time.monotonic() - started_at:5.0f} s, {changes()} '
                f'changes, fault {number} of {len(chosen)}: {fault.name}',
                flush=True,
            )
    goal = changes() + 1
    support.eventually(lambda: has_reached(goal), timeout=300)
    for name, count in collections.Counter(f.name for f in chosen).items():
        print(f'{count:5} times: {name}')


def check_workers_logs(cloud):
    """Fail on a traceback of ours.

    When the database fails, Neutron's own workers log tracebacks, and so does
    SQLAlchemy's pool, with the frames of whoever was using it.
    """
    ours = [
        line
        for service in ('periodic-workers', 'periodic-workers@2')
        for line in cloud.log(service).splitlines()
        if '/midonet_ext/' in line and ' sqlalchemy.pool.' not in line
    ]
    assert ours == []
