# SPDX-License-Identifier: Apache-2.0
"""The ledger: for each object, what Neutron wants and what the cluster has.

Only the worker's converger writes it.
"""

import collections
from collections.abc import Collection, Iterable, Iterator
import dataclasses
import datetime

import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.cluster import documents
from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import overlay as models
from midonet_ext.overlay import dependencies

Key = documents.Key
Kind = documents.Kind
Row = models.LedgerEntry


@dataclasses.dataclass(frozen=True, slots=True)
class Entry:
    """What the worker knows of one object."""

    key: Key
    # When ``wanted`` last changed.
    changed_at: datetime.datetime
    wanted: documents.Document | None = None
    # What the cluster holds. While that is in doubt, the most that it may.
    applied: documents.Document | None = None
    # A write may or may not have landed, so the object must be read back.
    in_doubt: bool = False
    # The cluster has lost the object or its effect, and others depend on it.
    damaged: bool = False
    # Why Neutron has the object, but it is not wanted in the cluster.
    unsupported: str | None = None
    # Why the object's last step failed, or what it waits for.
    cause: str | None = None
    has_failed: bool = False
    pending_since: datetime.datetime | None = None
    # A write that got no answer may still land until then.
    watch_until: datetime.datetime | None = None
    # The network of a subnet or a port, the group of a rule, the router of a
    # floating IP, or the host of a binding.
    parent_id: str | None = None
    # The cluster still has the object that networking-midonet made.
    inherited: bool = False

    @property
    def is_pending(self) -> bool:
        return self.in_doubt or self.damaged or self.wanted != self.applied

    @property
    def is_obsolete(self) -> bool:
        """Whether nothing is left to remember about the object."""
        return not (
            self.wanted
            or self.unsupported
            or self.watch_until
            or self.is_pending
        )

    @property
    def status(self) -> str:
        if self.unsupported or self.has_failed:
            return constants.ERROR
        return constants.PENDING if self.is_pending else constants.ACTIVE

    def changed(self, now: datetime.datetime, **changes: object) -> 'Entry':
        """Return a copy with these fields, and with those that follow."""
        new = dataclasses.replace(self, **changes)  # type: ignore[arg-type]
        if new.inherited and not new.applied:
            new = dataclasses.replace(new, inherited=False)
        if not new.is_pending:
            return dataclasses.replace(
                new, cause=None, has_failed=False, pending_since=None
            )
        if new.pending_since:
            return new
        return dataclasses.replace(new, pending_since=now)


def parent_id(document: documents.Document) -> str | None:
    """Return what belongs in an entry's ``parent_id``."""
    if isinstance(document, documents.Binding):
        return document.host_id
    return next((parent.id for parent in document.parents), None)


def select(
    connection: sa.Connection, *conditions: sa.ColumnElement[bool]
) -> Iterator[Entry]:
    for row in connection.execute(sa.select(Row).where(*conditions)):
        kind = Kind(row.kind)
        wanted = documents.loads(kind, row.wanted)
        is_applied = row.applied == row.wanted
        yield Entry(
            Key(kind, row.id),
            row.changed_at,
            wanted,
            wanted if is_applied else documents.loads(kind, row.applied),
            row.in_doubt,
            row.damaged,
            row.unsupported,
            row.cause,
            row.status == constants.ERROR and not row.unsupported,
            row.pending_since,
            row.watch_until,
            row.parent_id,
            row.inherited,
        )


def get(connection: sa.Connection, keys: Iterable[Key]) -> dict[Key, Entry]:
    """Return those of the objects that have an entry."""
    return {
        entry.key: entry
        for condition in _matching(keys)
        for entry in select(connection, condition)
    }


def unfinished(connection: sa.Connection) -> Iterator[Entry]:
    """Yield the entries that are pending or watched."""
    return select(
        connection,
        Row.pending_since.is_not(None) | Row.watch_until.is_not(None),
    )


def is_empty(connection: sa.Connection) -> bool:
    return not connection.scalar(sa.select(Row.id).limit(1))


def keys(
    connection: sa.Connection, *conditions: sa.ColumnElement[bool]
) -> set[Key]:
    rows = connection.execute(sa.select(Row.kind, Row.id).where(*conditions))
    return {Key(Kind(kind), object_id) for kind, object_id in rows}


def children(connection: sa.Connection, ids: Collection[str]) -> set[Key]:
    """Return the objects that have one of these as a parent."""
    return {
        key
        for batch in db_engine.batches(ids)
        for column in (Row.parent_id, Row.other_parent_id)
        for key in keys(connection, column.in_(batch))
    }


def dependants(
    connection: sa.Connection,
    parents: Collection[documents.Document],
    *conditions: sa.ColumnElement[bool],
) -> dict[Key, Entry]:
    """Return the objects in the cluster that depend on any of these."""
    index, parent_keys = dependencies.Index(parents), {p.key for p in parents}
    return {
        entry.key: entry
        for nearby in _near(parents)
        for entry in select(connection, nearby, *conditions)
        if entry.applied
        and not parent_keys.isdisjoint(index.parents(entry.applied))
    }


def linked_groups(
    connection: sa.Connection, group_ids: Collection[str]
) -> dict[str, set[str]]:
    """Return the groups that a rule ties to each of these, from either end."""
    links: dict[str, set[str]] = collections.defaultdict(set)
    ends = Row.parent_id, Row.other_parent_id
    for batch in db_engine.batches(group_ids):
        for near, far in ends, ends[::-1]:
            query = sa.select(near, far).where(
                near.in_(batch), Row.other_parent_id.is_not(None)
            )
            for near_id, far_id in connection.execute(query.distinct()):
                links[str(near_id)].add(str(far_id))
    return links


def save(connection: sa.Connection, entries: Collection[Entry]) -> None:
    """Store the entries, and drop those that are obsolete."""
    for condition in _matching(entry.key for entry in entries):
        connection.execute(sa.delete(Row).where(condition))
    for batch in db_engine.batches(e for e in entries if not e.is_obsolete):
        connection.execute(sa.insert(Row), list(map(_to_row, batch)))


def _matching(keys: Iterable[Key]) -> Iterator[sa.ColumnElement[bool]]:
    by_kind = collections.defaultdict(list)
    for kind, object_id in keys:
        by_kind[kind.value].append(object_id)
    for name, ids in by_kind.items():
        for batch in db_engine.batches(ids):
            yield Row.id.in_(batch) & (Row.kind == name)


def _near(
    parents: Collection[documents.Document],
) -> Iterator[sa.ColumnElement[bool]]:
    """Yield conditions that between them match all dependants, and more."""
    ids = set()
    for parent in parents:
        is_named = Row.applied.contains(parent.id)
        if isinstance(parent, documents.Subnet):
            yield (Row.parent_id == parent.network_id) & is_named
        elif isinstance(parent, documents.SecurityGroup):
            # Only a port's groups have no index to find them by.
            yield Row.kind.in_([Kind.PORT, Kind.RULE]) & is_named
        elif isinstance(parent, documents.Port):
            ids |= {parent.id, parent.router_id or parent.id}
        elif isinstance(parent, documents.Network | documents.Router):
            ids.add(parent.id)
    for batch in db_engine.batches(ids):
        for column in Row.id, Row.parent_id, Row.other_parent_id:
            yield column.in_(batch)


def _parent_ids(entry: Entry) -> tuple[str | None, str | None]:
    match entry.applied or entry.wanted:
        case (
            documents.Rule(remote_group_id=other)
            | documents.Port(router_id=other)
        ):
            return entry.parent_id, other
        case documents.FloatingIp(router_id=router_id, port_id=port_id):
            return router_id, port_id
    return entry.parent_id, None


def _to_row(entry: Entry) -> dict[str, object]:
    parent, other_parent = _parent_ids(entry)
    return {
        'id': entry.key.id,
        'kind': entry.key.kind.value,
        'parent_id': parent,
        'other_parent_id': other_parent,
        'wanted': documents.dumps(entry.wanted),
        'applied': documents.dumps(entry.applied),
        'in_doubt': entry.in_doubt,
        'damaged': entry.damaged,
        'inherited': entry.inherited,
        'unsupported': entry.unsupported,
        'status': entry.status,
        'cause': entry.cause,
        'changed_at': entry.changed_at,
        'pending_since': entry.pending_since,
        'watch_until': entry.watch_until,
    }
