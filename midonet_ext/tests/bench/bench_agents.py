# SPDX-License-Identifier: Apache-2.0
"""The agent API beside stock Neutron, and the sync worker at scale."""

import contextlib
import functools
import itertools
import json
import statistics
import time

import pytest
import requests

from midonet_ext.cli import api
from midonet_ext.dashboard import hosts
from midonet_ext.extensions import _agent_membership as definition
from midonet_ext.tests import clouds
from midonet_ext.tests import support
from midonet_ext.tests.bench import measuring

SIZES = (1_000, 10_000)
HOST = {'interface_count': 20}
FLOOR = 'midonet_ext.tests.bench.floor.ReadyMadePlugin'

pytestmark = pytest.mark.timeout(3600)


def start(stack, directory, plugin='midonet', **options):
    settings = {'DEFAULT': {'core_plugin': plugin}}
    options.setdefault('sync_workers', int(plugin == 'midonet'))
    return stack.enter_context(
        clouds.running(
            directory, database='mariadb', settings=settings, **options
        )
    )


def getter(cloud, query):
    session = requests.Session()
    session.trust_env = False
    url = f'{cloud.layout.url("neutron")}/v2.0/agents?{query}'
    numbers = itertools.count(1)
    return lambda: session.get(
        url.format(next(numbers)), timeout=600
    ).raise_for_status()


def copy_agents(source, target):
    """Give a stock Neutron as many agents, with the same configurations."""
    target.sql('DELETE FROM agents')
    rows = [
        support.agent_row(
            agent['host'],
            id=agent['id'],
            agent_type=agent['agent_type'],
            binary=agent['binary'],
            configurations=json.dumps(agent['configurations']),
        )
        for agent in source.agents()
    ]
    support.insert_agents(target.engine, rows)
    target.sql('ANALYZE TABLE agents')
    target.sandbox.stop('neutron-api')
    target.sandbox.start('neutron-api')
    assert len(target.agents()) == len(rows)


def test_the_agent_api(tmp_path, figures):
    queries = {
        # First, and each time another host, so that no cache helps.
        'lookup by host': ('host=compute-{}', 300),
        'page of 100': ('limit=100&sort_key=host&sort_dir=asc', 150),
        'full list': ('', 11),
    }
    with contextlib.ExitStack() as stack:
        servers = {}
        for size in SIZES:
            ours = start(stack, tmp_path / f'ours{size}')
            ours.add_hosts(*[HOST] * size)
            # The worker has its own benchmark, and stock's is not running.
            ours.sandbox.stop('periodic-workers')
            ours.sql('ANALYZE TABLE midonet_hosts')
            servers['ours', size] = ours
            for name, plugin in ('stock', 'ml2'), ('floor', FLOOR):
                peer = start(stack, tmp_path / f'{name}{size}', plugin)
                copy_agents(ours, peer)
                servers[name, size] = peer
            ours.sandbox.stop('neutron-api')
            ours.sandbox.start('neutron-api')
        times = {
            what: measuring.medians(
                {
                    key: getter(cloud, query)
                    for key, cloud in servers.items()
                    if key[0] != 'floor' or not query
                },
                rounds,
            )
            for what, (query, rounds) in queries.items()
        }

    small, large = SIZES
    for what, took in times.items():
        for (name, size), seconds in took.items():
            figures.add(f'{what}, {size}: {name}', 1000 * seconds, 'ms')
        ours = took['ours', large]
        if what == 'full list':
            figures.add(
                f'{what}: stock / ours',
                took['stock', large] / ours,
                at_least=1.5,
            )
            figures.add(
                f'{what}: ours / floor',
                ours / took['floor', large],
                at_most=1.15,
            )
            continue
        for size in SIZES:
            ratio = took['stock', size] / took['ours', size]
            figures.add(f'{what}, {size}: stock / ours', ratio, at_least=1)
        figures.add(
            f'{what}: {large} / {small}',
            ours / took['ours', small],
            at_most=1.3,
        )


def test_the_panels_page(tmp_path, figures):
    with contextlib.ExitStack() as stack:
        pages = {}
        for size in 50, 5000:
            cloud = start(stack, tmp_path / str(size))
            cloud.add_hosts(*[HOST] * size)
            cloud.wait_for_address_index()
            cloud.sandbox.stop('periodic-workers')
            client = api.Client(cloud.call)
            pages[size] = functools.partial(hosts.page, client, {}, 20)
        took = measuring.medians(pages, 50)
    for size, seconds in took.items():
        figures.add(f'a page of the panel, {size} hosts', 1000 * seconds, 'ms')
    figures.add('5000 / 50', took[5000] / took[50], at_most=1.3)


def polls(cloud):
    return cloud.midonet.report()['requests']['GET /hosts']


def cpu_per_poll(cloud, worker):
    marks = []
    for _ in range(7):
        started = polls(cloud)
        support.eventually(lambda n=started: polls(cloud) > n, timeout=120)
        marks.append(sum(worker.cpu_times()[:2]))
    return statistics.median(b - a for a, b in itertools.pairwise(marks))


def host_rows_written(cloud):
    return cloud.sql(
        'SELECT COALESCE(SUM(rows_changed), 0) '
        'FROM information_schema.table_statistics '
        "WHERE table_name = 'midonet_hosts'"
    )[0][0]


def test_the_sync_worker(tmp_path, figures):
    with contextlib.ExitStack() as stack:
        cloud = start(stack, tmp_path)
        cloud.sql('SET GLOBAL userstat = 1')
        worker = cloud.active_worker('sync')
        costs, count = {}, 0
        for size in 2_500, 5_000, 10_000:
            cloud.add_hosts(*[HOST] * (size - count))
            count = size
            cloud.wait_for_address_index()
            costs[size] = cpu_per_poll(cloud, worker)
            figures.add(f'CPU per poll, {size} hosts', costs[size], 's')
        growth = costs[10_000] / costs[2_500] / 4
        figures.add('CPU per host, 10000 / 2500', growth, at_most=1.25)

        written = host_rows_written(cloud)
        assert written >= count
        cpu_per_poll(cloud, worker)
        unchanged = float(host_rows_written(cloud) - written)
        figures.add('host rows written by 6 idle polls', unchanged, at_most=0)
        peak = measuring.peak_megabytes(worker)
        figures.add('peak resident memory', peak, 'MB', at_most=400)


def test_changes_over_rpc(tmp_path, figures):
    with clouds.running(
        tmp_path, {'poll_interval': '60'}, database='mariadb'
    ) as cloud:
        cloud.add_hosts(*[HOST] * 10_000)
        delays = {'new': [], 'deleted': []}
        for _ in range(20):
            started_at = time.perf_counter()
            host_id = cloud.midonet.add_host(**HOST)['id']
            measuring.until(lambda i=host_id: cloud.agents(id=i))
            added_at = time.perf_counter()
            cloud.midonet.delete_host(host_id)
            measuring.until(lambda i=host_id: not cloud.agents(id=i))
            delays['new'].append(added_at - started_at)
            delays['deleted'].append(time.perf_counter() - added_at)
    for kind, seconds in delays.items():
        figures.add(
            f'a {kind} host among 10000, worst of 20',
            max(seconds),
            's',
            at_most=1,
        )


def test_cluster_load(tmp_path, figures):
    rates = {}
    for workers, busy in (1, False), (4, True):
        with contextlib.ExitStack() as stack:
            cloud = start(
                stack, tmp_path / str(workers), api_workers=workers, hosts=1000
            )
            before = sum(cloud.midonet.report()['requests'].values())
            end = time.monotonic() + 40
            while time.monotonic() < end:
                cloud.agents(limit=100) if busy else time.sleep(0.1)
            after = sum(cloud.midonet.report()['requests'].values())
            rates[workers] = (after - before) / 40
    figures.add('cluster requests, 1 idle API worker', rates[1], '/s')
    figures.add('cluster requests, 4 busy API workers', rates[4], '/s')
    figures.add('busy / idle', rates[4] / rates[1], at_most=1.1)


def admit_every_host(cloud):
    """Return the seconds until the answer, and from there until ACTIVE."""
    wanted = [(h['id'], h['addresses'][0]) for h in cloud.midonet.hosts()]
    started_at = time.perf_counter()
    assert cloud.admit_all(wanted).status_code == 201
    answered_at = time.perf_counter()
    support.eventually(
        lambda: not cloud.memberships(status=['PENDING', 'ERROR'], limit=1),
        1200,
    )
    active_at = time.perf_counter()
    assert cloud.entries() == sorted(wanted)
    return answered_at - started_at, active_at - answered_at


@pytest.mark.parametrize('delivery', ['rest', 'importer'])
def test_bulk_admission(tmp_path, figures, delivery):
    answer, total = {}, {}
    for size in SIZES:
        with clouds.running(
            tmp_path / str(size),
            {'task_delivery': delivery},
            database='mariadb',
            hosts=size,
        ) as cloud:
            answer[size], rest = admit_every_host(cloud)
        total[size] = answer[size] + rest
        figures.add(f'{size} hosts: the answer', answer[size], 's')
        figures.add(
            f'{size} hosts ACTIVE, {delivery}',
            total[size],
            's',
            at_most=60 * size / 1000,
        )
    small, large = SIZES
    for what, took in ('the answer', answer), ('ACTIVE', total):
        growth = (took[large] / large) / (took[small] / small)
        figures.add(
            f'{what}, per host: {large} / {small}', growth, at_most=1.5
        )


def test_too_many_memberships(tmp_path, figures):
    most = definition.MAX_BULK_SIZE
    wanted = [
        (support.new_id(), f'198.18.{n // 250}.{n % 250 + 1}')
        for n in range(most + 1)
    ]

    def post(count, status):
        assert cloud.admit_all(wanted[:count]).status_code == status

    with clouds.running(tmp_path, database='mariadb') as cloud:
        took = measuring.medians(
            {
                'too many': lambda: post(most + 1, 400),
                # These are checked one by one, and then found to be unknown.
                'the most': lambda: post(most, 404),
            },
            rounds=3,
        )
    figures.add(f'{most + 1} refused', took['too many'], 's', at_most=1)
    figures.add(
        f'{most + 1} refused / {most} checked',
        took['too many'] / took['the most'],
        at_most=0.1,
    )
