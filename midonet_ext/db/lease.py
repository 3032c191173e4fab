# SPDX-License-Identifier: Apache-2.0
"""Elect one worker among many, and fence off those that were replaced."""

from collections.abc import Iterator
import contextlib
import datetime
from typing import Self

from oslo_db import exception as db_exc
from oslo_utils import timeutils
from oslo_utils import uuidutils
import sqlalchemy as sa

from midonet_ext.db import models

DURATION = datetime.timedelta(seconds=15)


class LeaseLost(Exception):
    pass


def current_holder(connection: sa.Connection, name: str) -> str | None:
    return connection.scalar(
        sa.select(models.Lease.holder).where(
            models.Lease.name == name,
            models.Lease.expires_at > timeutils.utcnow(),
        )
    )


class Lease:
    """One term of office. Once lost, it stays lost.

    Expiry relies on the servers' clocks, as Neutron's heartbeats do.
    Fencing does not.
    """

    def __init__(self, engine: sa.Engine, name: str) -> None:
        self._engine = engine
        self._token = uuidutils.generate_uuid()
        self._is_ours = sa.and_(
            models.Lease.name == name, models.Lease.token == self._token
        )

    @classmethod
    def acquire(cls, engine: sa.Engine, name: str, holder: str) -> Self | None:
        """Return a new lease, or None if another holds it."""
        now = timeutils.utcnow()
        with engine.connect() as connection:
            expires_at = connection.scalar(
                sa.select(models.Lease.expires_at).filter_by(name=name)
            )
        claim: sa.Insert | sa.Update
        if expires_at is None:
            claim = sa.insert(models.Lease).values(name=name)
        elif expires_at <= now:
            claim = sa.update(models.Lease).where(
                models.Lease.name == name, models.Lease.expires_at <= now
            )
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
        return self._engine.connect()

    @contextlib.contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """Open a transaction that commits before any successor starts."""
        with self._engine.begin() as connection:
            self._extend(connection)
            yield connection

    def renew(self) -> None:
        """Raise LeaseLost, or rule out a successor for DURATION."""
        with self._engine.begin() as connection:
            self._extend(connection)

    def release(self) -> None:
        with contextlib.suppress(LeaseLost), self.write() as connection:
            connection.execute(
                sa.update(models.Lease)
                .where(self._is_ours)
                .values(token='', expires_at=timeutils.utcnow() - DURATION)
            )

    def _extend(self, connection: sa.Connection) -> None:
        renewal = (
            sa.update(models.Lease)
            .where(self._is_ours)
            .values(
                expires_at=timeutils.utcnow() + DURATION,
                renewals=models.Lease.renewals + 1,
            )
        )
        if not connection.execute(renewal).rowcount:
            raise LeaseLost
