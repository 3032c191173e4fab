# SPDX-License-Identifier: Apache-2.0
"""The leased worker: run periodic jobs on one server at a time."""

import functools
import threading

from neutron import worker
from oslo_config import cfg
from oslo_log import log as logging
import sqlalchemy as sa

from midonet_ext.common import errors
from midonet_ext.db import engine as db_engine
from midonet_ext.db import lease as db_lease
from midonet_ext.runtime import handover
from midonet_ext.runtime import job_status
from midonet_ext.runtime import jobs as runtime_jobs
from midonet_ext.runtime import loop

LOG = logging.getLogger(__name__)

_LEASE_CHECK_INTERVAL = 2.0
# A connection that an outage has cut in silence is given up in time for the
# work to resume within 10 seconds.
_DATABASE_TIMEOUT = 8

# The names of the workers that this server's plugins have made.
_configured_workers: set[str] = set()


class LeasedWorker(worker.NeutronBaseWorker):
    """Runs jobs on the one server that holds a lease.

    Every server runs the worker, and ``name`` names the lease that they
    compete for. Pass it to a plugin's ``add_worker``. More jobs may be
    appended to ``jobs`` until it starts.

    Each job has a thread, so a hung call delays neither the other jobs nor
    the lease's renewal. With a ``probe`` of the backend that the jobs need,
    the lease passes to another server when only that one can reach it.
    Without ``own_process``, the worker shares a process with Neutron's other
    periodic workers.
    """

    def __init__(
        self,
        name: str,
        *jobs: runtime_jobs.Job,
        own_process: bool = False,
        probe: handover.Probe | None = None,
    ) -> None:
        super().__init__(int(own_process), desc=f'midonet {name} worker')
        _configured_workers.add(name)
        self.jobs = list(jobs)
        self._name = name
        self._title = f'The MidoNet {name} worker'
        self._probe = probe
        self._standby = handover.Standby(probe) if probe else None
        self._engine: sa.Engine | None = None
        self._job_context: runtime_jobs.JobContext | None = None
        # The steps that have no thread yet under this lease, by name.
        self._unstarted: dict[str, loop.Step] = {}
        self._stopping = threading.Event()
        self._stopped = threading.Event()

    def start(self, **kwargs: object) -> None:
        super().start()
        threading.Thread(target=self._run, name='lease', daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        # Long enough to hand the lease over, unless the database hangs.
        self._stopped.wait(2 * _LEASE_CHECK_INTERVAL)

    def wait(self) -> None:
        self._stopped.wait()

    def reset(self) -> None:
        """No option of ours changes without a restart."""

    def _run(self) -> None:
        step = functools.partial(_explain_errors, self._keep_lease)
        loop.run(self._title, 'keep its lease', step, self._stopping)
        try:
            if self._job_context:
                self._job_context.lease_ended.set()
                self._job_context.lease.release()
        except db_engine.ERRORS as error:
            LOG.info('Leaving the lease to expire: %s', error)
        finally:
            self._stopped.set()

    def _keep_lease(self) -> float:
        """Renew the lease, or else try to acquire it and start the jobs."""
        if self._job_context:
            self._renew(self._job_context)
        elif lease := self._try_to_acquire():
            LOG.info(
                'This MidoNet %s worker is now the active one', self._name
            )
            job_context = runtime_jobs.JobContext(lease, self.jobs)
            self._job_context, self._unstarted = (
                job_context,
                self._make_steps(job_context),
            )
        if self._job_context:
            self._start_threads(self._job_context)
        return _LEASE_CHECK_INTERVAL

    def _renew(self, job_context: runtime_jobs.JobContext) -> None:
        try:
            job_context.lease.renew()
        except db_lease.LeaseLost:
            LOG.warning('Another MidoNet %s worker has taken over', self._name)
            job_context.lease_ended.set()
            self._job_context = None

    def _try_to_acquire(self) -> db_lease.Lease | None:
        self._engine = self._engine or db_engine.create(_DATABASE_TIMEOUT)
        accept_offer = False
        if self._standby:
            with self._engine.connect() as connection:
                is_offered = db_lease.is_offered(connection, self._name)
            accept_offer = self._standby.should_accept(is_offered)
        holder = db_lease.holder_name(cfg.CONF.host)
        return db_lease.Lease.acquire(
            self._engine, self._name, holder, accept_offer
        )

    def _make_steps(
        self, job_context: runtime_jobs.JobContext
    ) -> dict[str, loop.Step]:
        """Return the jobs' steps and the worker's own, by name."""
        steps = {
            job.name: _RunningJob(job, job_context).step for job in self.jobs
        }
        recorder = job_status.Recorder(
            self._name, self.jobs, job_context, _configured_workers
        )
        own = {'record its passes': recorder.step}
        if self._probe:
            offer = handover.LeaseOffer(self._title, self._probe, job_context)
            own['offer its lease'] = offer.step
        return steps | {
            name: functools.partial(_explain_errors, step)
            for name, step in own.items()
        }

    def _start_threads(self, job_context: runtime_jobs.JobContext) -> None:
        """If a thread cannot be started, the next check tries again."""
        for name, step in list(self._unstarted.items()):
            loop.start(self._title, name, step, job_context.lease_ended)
            del self._unstarted[name]


class _RunningJob:
    """Creates a job's step under one lease, and tracks its progress."""

    def __init__(
        self, job: runtime_jobs.Job, job_context: runtime_jobs.JobContext
    ) -> None:
        self._job = job
        self._job_context = job_context
        self._progress = job_context.progress[job.name]
        self._step: loop.Step | None = None

    def step(self) -> float:
        try:
            delay = _explain_errors(self._create_and_step)
        except Exception as error:
            self._progress.fail_pass(errors.explain(error))
            raise
        if not self._job.reports_passes:
            self._progress.finish_pass()
        return delay

    def _create_and_step(self) -> float:
        self._step = self._step or self._job.create(self._job_context)
        return self._step()


def _explain_errors(step: loop.Step) -> float:
    """Call a step, and turn database errors into one-line errors."""
    try:
        return step()
    except db_lease.LeaseLost:
        # Only a failed renewal stops the jobs. Until then a job tries again,
        # which is safe because each of its writes checks the lease.
        raise errors.ExpectedError('its lease was not confirmed') from None
    except db_engine.ERRORS as error:
        raise errors.ExpectedError(db_engine.explain(error)) from None
