# SPDX-License-Identifier: Apache-2.0
"""Load balancers beside a hand-written haproxy; placement; resync."""

import contextlib
import pathlib
import re
import shlex
import statistics
import subprocess
import time

import psutil
import pytest
import sqlalchemy as sa

from midonet_ext.tests import balancers
from midonet_ext.tests import clouds
from midonet_ext.tests import support
from midonet_ext.tests.bench import measuring
from midonet_ext.tests.fullstack import networks
from midonet_ext.tests.unit.scheduler import conftest as scheduler

pytestmark = pytest.mark.timeout(3600)

UNLIMITED = {
    'quotas': networks.UNLIMITED['quotas']
    | {'quota_pool': -1, 'quota_vip': -1}
}
DEFAULTS = """
defaults
    mode http
    timeout connect 5s
    timeout client 50s
    timeout server 50s
"""
WEB_SERVER = """
frontend web
    bind :8080-8081
    http-request return status 200 content-type text/plain string hello
"""
BY_HAND = """
listen by_hand
    bind {vip}:81
    balance roundrobin
    server a {member}:8080
    server b {member}:8081
"""


def test_through_a_vip(tmp_path, figures):
    support.require_program('wrk')
    with (
        clouds.running(tmp_path, nodes=1, agents='service') as cloud,
        contextlib.ExitStack() as stack,
    ):
        api = balancers.Api(cloud)
        network, (subnet,) = api.network('10.0.0.0/24')
        cloud.sandbox.add_vm('client', network)
        address = cloud.sandbox.add_vm('server', network)
        pool = api.pool(subnet)
        members = [
            api.member(pool, address, protocol_port=p) for p in (8080, 8081)
        ]
        vip = api.vip(pool)['address']
        api.wait(pool)

        def haproxy(name, text, prefix):
            (tmp_path / name).write_text(DEFAULTS + text)
            cloud.run(
                shlex.join(
                    [*prefix, 'haproxy', '-D', '-f', str(tmp_path / name)]
                )
            )

        haproxy('web', WEB_SERVER, cloud.sandbox.command([], vm='server'))
        beside = ['ip', 'netns', 'exec', f'qlbaas-{pool["id"]}']
        by_hand = BY_HAND.format(vip=vip, member=address)
        haproxy(
            'by-hand', by_hand, cloud.sandbox.command(beside, node='node1')
        )

        def wrk(port, seconds):
            command = [
                'wrk',
                '-t1',
                '-c32',
                f'-d{seconds}',
                f'http://{vip}:{port}',
            ]
            return subprocess.Popen(
                cloud.sandbox.command(command, vm='client'),
                stdout=subprocess.PIPE,
                text=True,
            )

        rates = {80: [], 81: []}
        for _ in range(9):
            for port, each in rates.items():
                report = wrk(port, 2).communicate()[0]
                each.append(
                    float(re.search(r'Requests/sec: *(\S+)', report)[1])
                )
        ours, peer = map(statistics.median, rates.values())
        figures.add('through a VIP', ours, '/s')
        figures.add('through a hand-written haproxy', peer, '/s')
        figures.add('ours / by hand', ours / peer, at_least=0.9)

        load = stack.enter_context(wrk(80, 3000))
        for step in range(50):
            changes = {'admin_state_up': step % 2, 'weight': 1 + step}
            api.update(balancers.MEMBERS, members[0]['id'], **changes)
            api.wait(pool)
        (process,) = psutil.Process(load.pid).children()
        process.send_signal(2)
        report = load.communicate()[0]
    served = int(re.search(r'(\d+) requests in', report)[1])
    faults = re.findall(
        r'(?:connect|read|write|timeout|responses:) (\d+)', report
    )
    figures.add('requests during 50 member changes', served)
    figures.add('of which failed', sum(map(int, faults)), at_most=0)


def test_placement(tmp_path, figures):
    with contextlib.ExitStack() as stack:
        alone, by_api, statements = {}, {}, {}
        for size in 10, 1000:
            cloud = stack.enter_context(
                clouds.running(
                    tmp_path / str(size),
                    database='mariadb',
                    sync_workers=0,
                    settings=dict(UNLIMITED),
                )
            )
            engine = sa.create_engine(cloud.layout.database_url)
            for n in range(size):
                balancers.StandIn(engine, f'node{n}', haproxy=100)
            api = balancers.Api(cloud)
            subnet = api.network('10.0.0.0/24')[1][0]
            by_api[size] = lambda api=api, subnet=subnet: api.pool(subnet)
            alone[size] = scheduler.Pools(engine).add
            seen = statements[size] = []
            sa.event.listen(
                engine,
                'before_execute',
                lambda *args, seen=seen: seen.append(1),
            )
        times = {
            'placement alone': measuring.medians(alone, 200),
            'POST /lb/pools': measuring.medians(by_api, 100),
        }
    for what, took in times.items():
        for size, seconds in took.items():
            figures.add(f'{what}, {size} agents', 1000 * seconds, 'ms')
        figures.add(f'{what}: 1000 / 10', took[1000] / took[10], at_most=3)
    for size, seen in statements.items():
        figures.add(f'statements, {size} agents', len(seen) / 201, at_most=3)


def test_resync(tmp_path, figures):
    """After a restart, until it has checked every pool and reported on it."""
    agent, took, memory = 'service-agent@node1', {}, {}
    with clouds.running(
        tmp_path, nodes=1, agents='service', settings=dict(UNLIMITED)
    ) as cloud:
        api = balancers.Api(cloud)
        subnet, count = api.network('10.0.0.0/16')[1][0], 0

        def is_synced():
            late = 'reported < revision OR error IS NOT NULL'
            return not cloud.sql(
                f'SELECT 1 FROM midonet_service_bindings WHERE {late}'
            )

        for size in 20, 200:
            for _ in range(size - count):
                pool = api.pool(subnet)
                api.member(pool, '10.0.255.1')
                api.vip(pool)
            count = size
            support.eventually(is_synced, 900)
            cloud.sandbox.stop(agent, kill=True)
            cloud.sql(
                'UPDATE midonet_service_bindings SET revision = revision + 1'
            )
            cloud.sandbox.start(agent)
            started_at = time.perf_counter()
            support.eventually(is_synced, 900)
            took[size] = time.perf_counter() - started_at
            memory[size] = max(
                int(re.search(r'VmHWM:\s*(\d+)', status.read_text())[1]) / 1000
                for process in cloud.sandbox.supervisor.main_process(
                    agent
                ).children()
                for status in [pathlib.Path(f'/proc/{process.pid}/status')]
            )
            figures.add(f'resync, {size} pools', took[size], 's')
            figures.add(f'peak memory, {size} pools', memory[size], 'MB')
    figures.add('time, 200 / 20', took[200] / took[20], at_most=10)
    figures.add('memory, 200 / 20', memory[200] / memory[20], at_most=10)
