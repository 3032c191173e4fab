# SPDX-License-Identifier: Apache-2.0
"""The sync worker. Every server runs one, and a lease picks the active one."""

from collections.abc import Callable
import os
import threading
import time
from typing import Protocol

from neutron import worker
from oslo_config import cfg
from oslo_log import log as logging
import sqlalchemy as sa

from midonet_ext.common import alarm
from midonet_ext.common import text
from midonet_ext.conf import settings as conf_settings
from midonet_ext.db import engine as db_engine
from midonet_ext.db import lease as db_lease

LOG = logging.getLogger(__name__)

LEASE_NAME = 'sync'
_LEASE_CHECK_INTERVAL = 2.0
_RETRY_DELAY = 1.0

# Does one round of work, and returns the seconds to wait before the next.
Step = Callable[[], float]


class Duties(Protocol):
    def __call__(
        self,
        settings: conf_settings.Settings,
        lease: db_lease.Lease,
        ended: threading.Event,
    ) -> dict[str, Step]:
        """Return the work of one term, by a name for the log."""


class SyncWorker(worker.NeutronBaseWorker):
    """A process of its own under neutron-periodic-workers.

    While it holds the lease it runs each duty in a thread, so a hung call
    delays neither the other duties nor the lease's renewal.
    """

    def __init__(self, settings: conf_settings.Settings) -> None:
        super().__init__(worker_process_count=1, desc='midonet sync worker')
        self.duties: list[Duties] = []
        self._settings = settings
        self._engine: sa.Engine | None = None
        self._lease: db_lease.Lease | None = None
        self._term_ended = threading.Event()
        self._stopping = threading.Event()
        self._stopped = threading.Event()

    def start(self) -> None:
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
        _repeat('keep its lease', self._keep_lease, self._stopping)
        self._term_ended.set()
        try:
            if self._lease:
                self._lease.release()
        except db_engine.ERRORS as error:
            LOG.info('Leaving the lease to expire: %s', error)
        finally:
            self._stopped.set()

    def _keep_lease(self) -> float:
        if self._lease is None:
            self._stand_for_election()
            return _LEASE_CHECK_INTERVAL
        try:
            self._lease.renew()
        except db_lease.LeaseLost:
            LOG.warning('Another MidoNet sync worker has taken over')
            self._term_ended.set()
            self._lease = None
        return _LEASE_CHECK_INTERVAL

    def _stand_for_election(self) -> None:
        self._engine = self._engine or db_engine.create()
        holder = f'{text.one_line(cfg.CONF.host, 240)}:{os.getpid()}'
        lease = db_lease.Lease.acquire(self._engine, LEASE_NAME, holder)
        if lease is None:
            return
        LOG.info('This MidoNet sync worker is now the active one')
        self._lease, self._term_ended = lease, threading.Event()
        for duties in self.duties:
            steps = duties(self._settings, lease, self._term_ended)
            for name, step in steps.items():
                threading.Thread(
                    target=_repeat,
                    args=(name, step, self._term_ended),
                    name=name,
                    daemon=True,
                ).start()


def _repeat(name: str, step: Step, until: threading.Event) -> None:
    """Run a step again and again, through any error but a lost lease."""
    failure = alarm.Alarm(
        f'The MidoNet sync worker cannot {name}',
        f'The MidoNet sync worker can {name} again',
    )
    delay = 0.0
    while not until.wait(delay):
        started_at = time.monotonic()
        try:
            delay = step()
        except db_lease.LeaseLost:
            return
        except Exception as error:
            if isinstance(error, db_engine.ERRORS):
                failure.trip(db_engine.explain(error))
            else:
                failure.trip(type(error).__name__, traceback=True)
            # Rest past the step's own pause, so that the next call works.
            delay = _RETRY_DELAY + time.monotonic() - started_at
        else:
            failure.clear()
