# SPDX-License-Identifier: Apache-2.0
"""Leased workers with their real threads, at a faster pace."""

import collections
from unittest import mock

from neutron.conf import common as neutron_options
from oslo_config import cfg
from oslo_db import exception as db_exc
import pytest

from midonet_ext.db import engine as db_engine
from midonet_ext.db import lease as db_lease
from midonet_ext.runtime import handover
from midonet_ext.runtime import job_status
from midonet_ext.runtime import jobs
from midonet_ext.runtime import loop
from midonet_ext.runtime import worker
from midonet_ext.tests import support

TICK = 0.02


@pytest.fixture
def start(engine, monkeypatch):
    cfg.CONF.register_opts(neutron_options.core_opts)
    monkeypatch.setattr(db_engine, 'create', lambda timeout: engine)
    # Neutron's part names the process, and announces its start.
    monkeypatch.setattr(worker.worker.NeutronBaseWorker, 'start', mock.Mock())
    monkeypatch.setattr(worker, '_LEASE_CHECK_INTERVAL', TICK)
    monkeypatch.setattr(loop, 'RETRY_DELAY', TICK)
    monkeypatch.setattr(handover, '_OFFER_INTERVAL', TICK)
    started = []

    def start(*own_jobs, **options):
        started.append(worker.LeasedWorker('test', *own_jobs, **options))
        started[-1].start()

    yield start
    for each in started:
        each.stop()
        each.wait()


def failing_once(error, result):
    """Return a function that raises at its first call only."""

    def call(*args):
        if function.call_count == 1:
            raise error
        return result

    function = mock.Mock(side_effect=call)
    return function


@pytest.mark.parametrize(
    'error',
    [db_lease.LeaseLost(), db_exc.DBDeadlock(), SystemExit()],
    ids=repr,
)
def test_a_job_outlives_a_failed_step(start, caplog, error):
    step = failing_once(error, TICK)
    start(jobs.Job('count', lambda job_context: step))
    support.eventually(lambda: step.call_count > 2)
    assert 'test worker cannot count' in caplog.text


def test_a_job_is_created_again_after_a_failure(start):
    step = mock.Mock(return_value=TICK)
    create = failing_once(ValueError(), step)
    start(jobs.Job('count', create))
    support.eventually(lambda: step.call_count > 2)
    assert create.call_count == 2


def test_a_job_whose_thread_did_not_start_gets_another(start, monkeypatch):
    real, errors = loop.start, [RuntimeError("can't start new thread")]

    def start_thread(*args):
        if errors:
            raise errors.pop()
        real(*args)

    monkeypatch.setattr(loop, 'start', start_thread)
    step = mock.Mock(return_value=TICK)
    start(jobs.Job('count', lambda job_context: step))
    support.eventually(lambda: step.called)


def test_broken_jobs_are_recorded_and_hold_up_no_other(start, engine):
    start(
        jobs.Job('break', mock.Mock(side_effect=ValueError('no luck'))),
        jobs.Job('hang', lambda job_context: job_context.lease_ended.wait),
        jobs.Job(
            'idle', lambda job_context: lambda: TICK, reports_passes=True
        ),
        jobs.Job('work', lambda job_context: lambda: TICK),
    )

    def recorded():
        with engine.connect() as connection:
            found = job_status.read(connection)
        return [(job.name, bool(job.last_pass_at), job.error) for job in found]

    expected = [
        ('break', False, 'ValueError: no luck'),
        ('hang', False, None),
        ('idle', False, None),
        ('work', True, None),
    ]
    support.eventually(lambda: recorded() == expected)


class Servers:
    """Two servers, each of which may be cut off from their backend."""

    def __init__(self, start):
        self.cut_off = set()
        self.contexts = []
        self.probes = collections.Counter()
        for name in 'ab':
            start(
                jobs.Job(
                    'work',
                    lambda job_context, n=name: self._create(n, job_context),
                ),
                probe=lambda n=name: self._probe(n),
            )
            support.eventually(lambda: self.contexts)

    @property
    def holders(self):
        return [name for name, _ in self.contexts]

    def wait_for_probes(self, name):
        goal = self.probes[name] + 3
        support.eventually(lambda: self.probes[name] >= goal)

    def _create(self, name, job_context):
        def step():
            if name in self.cut_off:
                raise ConnectionError
            return TICK

        self.contexts.append((name, job_context))
        return step

    def _probe(self, name):
        self.probes[name] += 1
        return 'no answer' if name in self.cut_off else None


def test_the_lease_passes_to_a_server_that_can_work(start, skip_time):
    servers = Servers(start)
    assert not servers.probes
    servers.cut_off = {'a'}
    servers.wait_for_probes('b')
    skip_time(8)
    support.eventually(lambda: servers.holders == ['a', 'b'])
    _, first_context = servers.contexts[0]
    assert first_context.lease_ended.wait(60)


def test_the_lease_stays_through_an_outage_for_all(start, skip_time, engine):
    def is_offered():
        with engine.connect() as connection:
            return db_lease.is_offered(connection, 'test')

    servers = Servers(start)
    servers.cut_off = {'a', 'b'}
    for _ in range(2):
        servers.wait_for_probes('b')
        skip_time(60)
    # The standby may be the first to see the backend return.
    servers.cut_off = {'a'}
    servers.wait_for_probes('b')
    servers.cut_off = set()
    support.eventually(lambda: not is_offered())
    assert servers.holders == ['a']
