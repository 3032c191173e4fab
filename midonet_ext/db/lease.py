# SPDX-License-Identifier: Apache-2.0
"""The lease that lets only one worker write, and refuses a former holder."""

from collections.abc import Iterator
import contextlib
import datetime
import os
import threading
import time
from typing import Self

from oslo_db import exception as db_exc
from oslo_utils import timeutils
from oslo_utils import uuidutils
import sqlalchemy as sa

from midonet_ext.common import text
from midonet_ext.db.models import worker as worker_models

DURATION = datetime.timedelta(seconds=15)
# Seconds that one transaction may keep the holder's other transactions
# waiting. With a hung connection, the renewal still comes in time.
_LONGEST_TURN = 8.0

_IS_OFFERED = worker_models.Lease.offered_token == worker_models.Lease.token


class LeaseLost(Exception):
    """The database does not show the lease as ours."""


def current_holder(connection: sa.Connection, name: str) -> str | None:
    return connection.scalar(
        sa.select(worker_models.Lease.holder).where(
            worker_models.Lease.name == name,
            worker_models.Lease.expires_at > timeutils.utcnow(),
        )
    )


def is_offered(connection: sa.Connection, name: str) -> bool:
    """Return whether the holder lets another server take the lease early."""
    query = sa.select(_IS_OFFERED).where(worker_models.Lease.name == name)
    return bool(connection.scalar(query))


def holder_name(host: str) -> str:
    """Return the name under which this process holds a lease."""
    return f'{text.one_line(host, 240)}:{os.getpid()}'


class Lease:
    """The right to write as a worker, until another server takes it.

    Expiry relies on the servers' clocks, as Neutron's heartbeats do.
    Fencing does not.
    """

    def __init__(self, engine: sa.Engine, name: str) -> None:
        self._engine = engine
        self._token = uuidutils.generate_uuid()
        self._is_ours = sa.and_(
            worker_models.Lease.name == name,
            worker_models.Lease.token == self._token,
        )
        self._turns = _Turns()

    @classmethod
    def acquire(
        cls,
        engine: sa.Engine,
        name: str,
        holder: str,
        accept_offer: bool = False,
    ) -> Self | None:
        """Return a new lease, or None if another holds it."""
        now = timeutils.utcnow()
        is_it = worker_models.Lease.name == name
        is_free = worker_models.Lease.expires_at <= now
        if accept_offer:
            is_free |= _IS_OFFERED
        with engine.connect() as connection:
            found = connection.execute(sa.select(is_free).where(is_it)).first()
        claim: sa.Insert | sa.Update
        if found is None:
            claim = sa.insert(worker_models.Lease).values(name=name)
        elif found[0]:
            claim = sa.update(worker_models.Lease).where(is_it, is_free)
        else:
            return None
        lease = cls(engine, name)
        claim = claim.values(
            holder=holder,
            token=lease._token,
            expires_at=now + DURATION,
            renewals=0,
        )
        try:
            with engine.begin() as connection:
                won = connection.execute(claim).rowcount
        except (db_exc.DBDuplicateEntry, db_exc.DBDeadlock):
            return None
        return lease if won else None

    def read(self) -> sa.Connection:
        """Open a connection for reading, which does not check the lease."""
        return self._engine.connect()

    @contextlib.contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """Open a transaction that commits before any successor starts."""
        with self._turns.take(), self._engine.begin() as connection:
            self._extend(connection)
            yield connection

    def renew(self) -> None:
        """Raise LeaseLost, or rule out an expiry for DURATION."""
        with self.write():
            pass

    def offer(self, is_open: bool) -> None:
        """Let another server take the lease early, or withdraw that."""
        self._update(offered_token=self._token if is_open else None)

    def release(self) -> None:
        with contextlib.suppress(LeaseLost):
            self._update(token='', expires_at=timeutils.utcnow() - DURATION)

    def _update(self, **values: object) -> None:
        with self.write() as connection:
            update = sa.update(worker_models.Lease).where(self._is_ours)
            connection.execute(update.values(values))

    def _extend(self, connection: sa.Connection) -> None:
        renewal = (
            sa.update(worker_models.Lease)
            .where(self._is_ours)
            .values(
                expires_at=timeutils.utcnow() + DURATION,
                renewals=worker_models.Lease.renewals + 1,
            )
        )
        if not connection.execute(renewal).rowcount:
            raise LeaseLost


class _Turns:
    """Lets one lease's transactions run one after the other.

    They all update its row. One database server queues them, but Galera
    aborts all but the first to commit, so a long one might never get through.
    Safety does not depend on this, and so a turn can run out.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._ends_at = 0.0

    @contextlib.contextmanager
    def take(self) -> Iterator[None]:
        with self._changed:
            while (left := self._ends_at - time.monotonic()) > 0:
                self._changed.wait(left)
            ours = self._ends_at = time.monotonic() + _LONGEST_TURN
        try:
            yield
        finally:
            with self._changed:
                if self._ends_at == ours:
                    self._ends_at = 0.0
                    self._changed.notify_all()
