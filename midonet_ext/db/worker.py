# SPDX-License-Identifier: Apache-2.0
"""A worker that every server runs, of which a lease picks the active one."""

from collections.abc import Callable
import functools
import os
import threading
from typing import Any

from neutron import worker
from oslo_config import cfg
from oslo_log import log as logging
import sqlalchemy as sa

from midonet_ext.common import repeating
from midonet_ext.common import runner
from midonet_ext.common import text
from midonet_ext.db import engine as db_engine
from midonet_ext.db import lease as db_lease

LOG = logging.getLogger(__name__)

_LEASE_CHECK_INTERVAL = 2.0

Step = repeating.Step
# Takes a term's lease and the event of its end. Returns the work of that
# term, by a name for the log.
Duties = Callable[[db_lease.Lease, threading.Event], dict[str, Step]]


class LeasedWorker(worker.NeutronBaseWorker):
    """It runs under neutron-periodic-workers.

    While it holds the lease it runs each duty in a thread, so a hung call
    delays neither the other duties nor the lease's renewal.
    """

    def __init__(
        self, name: str, *duties: Duties, own_process: bool = False
    ) -> None:
        super().__init__(int(own_process), desc=f'midonet {name} worker')
        self.duties = list(duties)
        self._name = name
        self._title = f'The MidoNet {name} worker'
        self._engine: sa.Engine | None = None
        self._lease: db_lease.Lease | None = None
        self._term_ended = threading.Event()
        self._stopping = threading.Event()
        self._stopped = threading.Event()

    def start(self, **kwargs: Any) -> None:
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
        step = functools.partial(_guarded, self._keep_lease)
        repeating.run(self._title, 'keep its lease', step, self._stopping)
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
            LOG.warning('Another MidoNet %s worker has taken over', self._name)
            self._term_ended.set()
            self._lease = None
        return _LEASE_CHECK_INTERVAL

    def _stand_for_election(self) -> None:
        self._engine = self._engine or db_engine.create()
        holder = f'{text.one_line(cfg.CONF.host, 240)}:{os.getpid()}'
        lease = db_lease.Lease.acquire(self._engine, self._name, holder)
        if lease is None:
            return
        LOG.info('This MidoNet %s worker is now the active one', self._name)
        self._lease, self._term_ended = lease, threading.Event()
        for duties in self.duties:
            for job, step in duties(lease, self._term_ended).items():
                guarded = functools.partial(_guarded, step)
                repeating.start(self._title, job, guarded, self._term_ended)


def _guarded(step: Step) -> float:
    try:
        return step()
    except db_lease.LeaseLost:
        # The term is about to be ended.
        return threading.TIMEOUT_MAX
    except db_engine.ERRORS as error:
        raise runner.ExpectedError(db_engine.explain(error)) from None
