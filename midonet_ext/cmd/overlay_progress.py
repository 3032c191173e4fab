# SPDX-License-Identifier: Apache-2.0
"""See the overlay's backlog through to its end, and show the progress."""

from collections.abc import Iterator
import contextlib
import signal
import socket
import sys
import threading
import time

import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.cluster import neutron_api
from midonet_ext.db import lease as db_lease
from midonet_ext.overlay import backlog
from midonet_ext.overlay import converger
from midonet_ext.overlay import ledger
from midonet_ext.overlay import rendering
from midonet_ext.runtime import jobs

# Both in seconds.
_REPORT_INTERVAL = 1.0
_LONGEST_STALL = 90.0

_MOST_CAUSES = 20


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextlib.contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Only note the first Ctrl-C. A second one interrupts at once.

    Inside SQLAlchemy, a KeyboardInterrupt can get lost or turn into another
    error, and leave the lease held.
    """
    is_interrupted = threading.Event()

    def note(*arguments: object) -> None:
        signal.signal(signal.SIGINT, usual)
        is_interrupted.set()

    usual = signal.signal(signal.SIGINT, note)
    try:
        yield is_interrupted
    finally:
        signal.signal(signal.SIGINT, usual)


class Delivery:
    """Waits for the overlay worker, or does its job while no server does."""

    def __init__(
        self,
        engine: sa.Engine,
        cluster: neutron_api.NeutronClient,
        options: rendering.Options,
    ) -> None:
        self._engine = engine
        self._cluster = cluster
        self._options = options
        self._lease: db_lease.Lease | None = None
        self._step: jobs.Step | None = None

    def run(self) -> bool:
        """Report the progress, and return whether all was delivered."""
        with _deferred_interrupt() as is_interrupted:
            try:
                return self._follow(is_interrupted)
            finally:
                if self._lease:
                    self._lease.release()

    def _follow(self, is_interrupted: threading.Event) -> bool:
        fewest, improved_at = float('inf'), 0.0
        while size := self._backlog():
            if size < fewest:
                fewest, improved_at = size, time.monotonic()
                say(f'Objects left: {size}')
            elif time.monotonic() > improved_at + _LONGEST_STALL:
                self._explain_stall(size)
                return False
            self._work()
            if is_interrupted.is_set():
                raise KeyboardInterrupt
        say('Done.')
        return True

    def _explain_stall(self, size: int) -> None:
        say(f'Objects that make no progress: {size}. A worker keeps trying.')
        has_failed = ledger.Row.status == constants.ERROR
        with self._engine.connect() as connection:
            entries = list(ledger.select(connection, has_failed))
        for entry in [each for each in entries if each.cause][:_MOST_CAUSES]:
            say(f'{entry.key}: {entry.cause}')

    def _backlog(self) -> int:
        with self._engine.connect() as connection:
            return backlog.read(connection).size

    def _work(self) -> None:
        deadline = time.monotonic() + _REPORT_INTERVAL
        try:
            self._hold_lease()
            while time.monotonic() < deadline:
                time.sleep(self._step() if self._step else _REPORT_INTERVAL)
        except db_lease.LeaseLost:
            self._lease = self._step = None

    def _hold_lease(self) -> None:
        if self._lease:
            self._lease.renew()
            return
        holder = db_lease.holder_name(socket.gethostname())
        self._lease = db_lease.Lease.acquire(
            self._engine, constants.OVERLAY_LEASE, holder
        )
        if self._lease:
            self._step = converger.Converger(
                self._cluster,
                self._lease,
                self._options,
                jobs.Progress(),
                lambda keys: None,
            ).step
