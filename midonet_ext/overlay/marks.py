# SPDX-License-Identifier: Apache-2.0
"""Marks: notes that ask the worker to look at an object again."""

from collections.abc import Iterable
import datetime
import enum
from typing import NamedTuple

from oslo_utils import timeutils
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext.cluster import documents
from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import overlay as models

_INSERT = sa.insert(models.Mark.__table__)  # type: ignore[arg-type]


class Reason(enum.StrEnum):
    """Why an object was marked."""

    # It may have changed in Neutron.
    CHANGED = 'changed'
    # The cluster may not hold what the ledger says.
    IN_DOUBT = 'in_doubt'
    # The cluster has lost one of its parents, and its effect with that.
    DAMAGED = 'damaged'


class Mark(NamedTuple):
    """A stored mark."""

    id: int
    key: documents.Key
    reason: Reason
    created_at: datetime.datetime


def add(
    database: sa.Connection | orm.Session,
    keys: Iterable[documents.Key],
    reason: Reason = Reason.CHANGED,
    group_id: str | None = None,
) -> None:
    """Mark objects, in the transaction that gave the reason for it."""
    common = {
        'reason': reason.value,
        'group_id': group_id,
        'created_at': timeutils.utcnow(),
    }
    for batch in db_engine.batches(keys):
        rows = [
            {'kind': key.kind.value, 'object_id': key.id, **common}
            for key in batch
        ]
        database.execute(_INSERT, rows)


def read(connection: sa.Connection) -> list[Mark]:
    return [
        Mark(
            row.id,
            documents.Key(documents.Kind(row.kind), row.object_id),
            Reason(row.reason),
            row.created_at,
        )
        for row in connection.execute(sa.select(models.Mark))
    ]


def is_empty(connection: sa.Connection) -> bool:
    return not connection.scalar(sa.select(models.Mark.id).limit(1))


def delete(connection: sa.Connection, marks: Iterable[Mark]) -> None:
    """Delete marks by id, as one with a lower id may commit at any time."""
    for ids in db_engine.batches(mark.id for mark in marks):
        connection.execute(
            sa.delete(models.Mark).where(models.Mark.id.in_(ids))
        )
