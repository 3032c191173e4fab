# SPDX-License-Identifier: Apache-2.0
import datetime

import pytest

from midonet_ext.db import lease as db_lease
from midonet_ext.runtime import job_status
from midonet_ext.runtime import jobs

MINUTE = datetime.timedelta(minutes=1)


@pytest.fixture
def acquire(either_engine):
    """Return a function that takes a lease, for a context and a recorder."""

    def acquire(worker, intervals, configured=('a', 'b')):
        own = [
            jobs.Job(name, None, every) for name, every in intervals.items()
        ]
        lease = db_lease.Lease.acquire(either_engine, worker, 'tester')
        job_context = jobs.JobContext(lease, own)
        recorder = job_status.Recorder(worker, own, job_context, configured)
        recorder.step()
        return job_context, recorder

    return acquire


@pytest.fixture
def read(either_engine):
    def read():
        with either_engine.connect() as connection:
            return {job.name: job for job in job_status.read(connection)}

    return read


def test_a_job_without_passes_has_stopped(acquire, read, clock):
    intervals = {'works': 1, 'hangs': 1, 'never runs': 1, 'hourly': 3600}
    job_context, recorder = acquire('a', intervals)
    job_context.progress['hangs'].finish_pass()
    recorder.step()
    assert not any(job.has_stopped for job in read().values())

    clock(2 * MINUTE)
    job_context.progress['works'].finish_pass()
    recorder.step()
    found = read()
    stopped = {name for name, job in found.items() if job.has_stopped}
    assert stopped == {'hangs', 'never runs'}
    assert found['never runs'].last_pass_at is None
    later = found['works'].last_pass_at - found['hangs'].last_pass_at
    assert later == 2 * MINUTE


def test_a_new_holder_does_not_hide_a_stopped_job(acquire, read, clock):
    job_context, recorder = acquire('a', {'job': 1})
    job_context.progress['job'].finish_pass()
    recorder.step()
    before = read()['job']
    clock(2 * MINUTE)
    acquire('a', {'job': 1})
    assert read()['job'] == before._replace(has_stopped=True)


def test_a_job_that_is_switched_off_is_dropped(acquire, read, clock):
    acquire('a', {'kept': 1, 'dropped': 1})
    clock(MINUTE)
    acquire('a', {'kept': 1})
    assert read().keys() == {'kept'}


def test_a_worker_is_dropped_once_no_server_runs_it(acquire, read, clock):
    acquire('b', {'stopped': 1})
    acquire('c', {'removed': 1})
    _, recorder = acquire('a', {}, configured={'a', 'b'})
    assert read().keys() == {'stopped', 'removed'}
    clock(MINUTE)
    recorder.step()
    assert read().keys() == {'stopped'}
