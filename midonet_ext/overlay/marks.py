# SPDX-License-Identifier: Apache-2.0
"""Marks: notes that ask the worker to look at an object again."""

from collections.abc import Iterable, Mapping
import datetime
import enum
from typing import NamedTuple

from oslo_utils import timeutils
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext.cluster import documents
from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import overlay as models

Documents = Mapping[documents.Key, documents.Document | None]

_INSERT = sa.insert(models.Mark.__table__)  # type: ignore[arg-type]


class Reason(enum.StrEnum):
    """Why an object was marked."""

    # It may have changed in Neutron.
    CHANGED = 'changed'
    # The cluster may not hold what the ledger says.
    IN_DOUBT = 'in_doubt'
    # The cluster has lost one of its parents, and its effect with that.
    DAMAGED = 'damaged'
    # A survey has found the mark's document in the cluster, or none.
    SURVEYED = 'surveyed'
    # An operator has taken over the mark's document from networking-midonet.
    ADOPTED = 'adopted'
    # An inherited port's binding is the worker's from now on.
    REBOUND = 'rebound'


class Mark(NamedTuple):
    """A stored mark."""

    id: int
    key: documents.Key
    reason: Reason
    created_at: datetime.datetime
    document: documents.Document | None


def add(
    database: sa.Connection | orm.Session,
    keys: Iterable[documents.Key],
    reason: Reason = Reason.CHANGED,
    group_id: str | None = None,
) -> None:
    """Mark objects, in the transaction that gave the reason for it."""
    _insert(database, dict.fromkeys(keys), reason, group_id)


def add_selected(
    session: orm.Session, kind: documents.Kind, ids: sa.Select[str]
) -> None:
    """Mark the objects whose ids a query selects."""
    add(session, [documents.Key(kind, each) for each in session.scalars(ids)])


def add_documents(
    connection: sa.Connection, found: Documents, reason: Reason
) -> None:
    """Mark objects, each with what the cluster holds of it."""
    _insert(connection, found, reason, None)


def read(connection: sa.Connection) -> list[Mark]:
    """Return all marks, in the order of their ids."""
    return [
        Mark(
            row.id,
            key := documents.Key(documents.Kind(row.kind), row.object_id),
            Reason(row.reason),
            row.created_at,
            documents.loads(key.kind, row.document),
        )
        for row in connection.execute(sa.select(models.Mark).order_by('id'))
    ]


def has_any(connection: sa.Connection, *reasons: Reason) -> bool:
    values = [reason.value for reason in reasons]
    query = sa.select(models.Mark.id).where(models.Mark.reason.in_(values))
    return bool(connection.scalar(query.limit(1)))


def is_empty(connection: sa.Connection) -> bool:
    return not connection.scalar(sa.select(models.Mark.id).limit(1))


def delete(connection: sa.Connection, marks: Iterable[Mark]) -> None:
    """Delete marks by id, as one with a lower id may commit at any time."""
    for ids in db_engine.batches(mark.id for mark in marks):
        connection.execute(
            sa.delete(models.Mark).where(models.Mark.id.in_(ids))
        )


def _insert(
    database: sa.Connection | orm.Session,
    found: Documents,
    reason: Reason,
    group_id: str | None,
) -> None:
    common = {
        'reason': reason.value,
        'group_id': group_id,
        'created_at': timeutils.utcnow(),
    }
    for batch in db_engine.batches(found):
        rows = [
            {
                'kind': key.kind.value,
                'object_id': key.id,
                'document': documents.dumps(found[key]),
                **common,
            }
            for key in batch
        ]
        database.execute(_INSERT, rows)
