# SPDX-License-Identifier: Apache-2.0
"""Store when each job last finished a pass, and tell which have stopped.

The leased worker writes these rows. The health check and the metrics read
them.
"""

from collections.abc import Collection, Sequence
import datetime
from typing import NamedTuple

from oslo_utils import timeutils
import sqlalchemy as sa

from midonet_ext.db import lease as db_lease
from midonet_ext.db.models import worker as worker_models
from midonet_ext.runtime import jobs as runtime_jobs
from midonet_ext.runtime import timing

_RECORD_INTERVAL = 10
# A job has stopped once it has missed two passes and this many seconds more.
# That covers a change of lease holder, and the delay in recording a pass.
_GRACE_PERIOD = 60


class JobState(NamedTuple):
    """What the database knows of one job."""

    worker: str
    name: str
    last_pass_at: datetime.datetime | None
    has_stopped: bool
    error: str | None


def read(connection: sa.Connection) -> list[JobState]:
    """Return the state of every job of every worker."""
    now = timeutils.utcnow()
    query = sa.select(worker_models.Job).order_by(
        worker_models.Job.worker, worker_models.Job.name
    )
    states = []
    for row in connection.execute(query):
        silence = (now - (row.last_pass_at or row.created_at)).total_seconds()
        has_stopped = silence > row.longest_silence
        states.append(
            JobState(
                row.worker, row.name, row.last_pass_at, has_stopped, row.error
            )
        )
    return states


def forget(connection: sa.Connection, worker: str) -> bool:
    """Delete a worker's jobs, and return whether it had any."""
    deletion = sa.delete(worker_models.Job).filter_by(worker=worker)
    return bool(connection.execute(deletion).rowcount)


class Recorder:
    """Copies the progress of a worker's jobs to the database.

    Each step also deletes the jobs that the configuration has switched off.
    """

    def __init__(
        self,
        worker: str,
        jobs: Sequence[runtime_jobs.Job],
        job_context: runtime_jobs.JobContext,
        configured_workers: Collection[str],
    ) -> None:
        self._worker = worker
        self._jobs = jobs
        self._job_context = job_context
        self._configured_workers = configured_workers
        # The first passes under a new lease are stored sooner.
        self._backoff = timing.Backoff(1, _RECORD_INTERVAL)

    def step(self) -> float:
        with self._job_context.lease.write() as connection:
            keys = sa.select(worker_models.Job.worker, worker_models.Job.name)
            stored = {tuple(row) for row in connection.execute(keys)}
            for job in self._jobs:
                is_new = (self._worker, job.name) not in stored
                self._store(connection, job, is_new)
            for worker, name in stored:
                if self._is_switched_off(connection, worker, name):
                    connection.execute(
                        sa.delete(worker_models.Job).filter_by(
                            worker=worker, name=name
                        )
                    )
        return self._backoff.postpone()

    def _store(
        self, connection: sa.Connection, job: runtime_jobs.Job, is_new: bool
    ) -> None:
        key = {'worker': self._worker, 'name': job.name}
        progress = self._job_context.progress[job.name]
        values: dict[str, object] = {
            'longest_silence': round(2 * job.interval + _GRACE_PERIOD),
            'error': progress.error,
        }
        # Until this holder's first pass, the previous holder's stands.
        if progress.finished_at:
            values['last_pass_at'] = progress.finished_at
        if is_new:
            values.update(key, created_at=timeutils.utcnow())
            connection.execute(sa.insert(worker_models.Job).values(values))
        else:
            update = sa.update(worker_models.Job).filter_by(**key)
            connection.execute(update.values(values))

    def _is_switched_off(
        self, connection: sa.Connection, worker: str, name: str
    ) -> bool:
        if worker == self._worker:
            return name not in self._job_context.progress
        # Another server may still run a worker that this one does not.
        return not (
            worker in self._configured_workers
            or db_lease.current_holder(connection, worker)
        )
