# SPDX-License-Identifier: Apache-2.0
"""Bring the ledger's wanted documents up to date with Neutron.

All marks are taken together, from one snapshot of the database. What the
ledger wants is therefore always a state that Neutron has really been in.
"""

from collections.abc import Collection, Iterable, Iterator, Set
import contextlib
import dataclasses
import datetime

from oslo_utils import timeutils
import sqlalchemy as sa

from midonet_ext.cluster import documents
from midonet_ext.db import engine as db_engine
from midonet_ext.db import lease as db_lease
from midonet_ext.overlay import ledger
from midonet_ext.overlay import marks as overlay_marks
from midonet_ext.overlay import rendering

Key = documents.Key
Kind = documents.Kind
Reason = overlay_marks.Reason


@contextlib.contextmanager
def snapshot(connection: sa.Connection) -> Iterator[sa.Connection]:
    """Make a new connection's reads all see one state, and then close it."""
    with connection:
        if connection.dialect.name == 'mysql':
            connection.exec_driver_sql(
                'SET TRANSACTION ISOLATION LEVEL REPEATABLE READ'
            )
        yield connection


class Comparison:
    """Renders some objects, and all that come and go with them.

    Afterwards ``stored`` has their entries, and ``rendered`` their documents.
    With ``everything``, that covers the whole overlay. See ``Renderer`` for
    ``adopted``.
    """

    def __init__(
        self,
        connection: sa.Connection,
        options: rendering.Options,
        keys: Iterable[Key],
        everything: bool = False,
        adopted: Set[Key] = frozenset(),
    ) -> None:
        self._connection = connection
        self._renderer = rendering.Renderer(connection, options, adopted)
        self.stored: dict[Key, ledger.Entry] = {}
        self.rendered: rendering.Rendered = {}
        self._keys = {*keys, *adopted}
        # The keys that have been looked up in the ledger.
        self._read: set[Key] = set()
        if everything:
            self._keys |= self._renderer.all_keys() | ledger.keys(connection)
        self._compare_networks()
        self._compare_ports()
        self._compare_routers()
        self._compare_groups()

    def outdated(self) -> Iterator[ledger.Entry]:
        """Yield, corrected, the entries that differ from Neutron."""
        now = timeutils.utcnow()
        for key in self._keys:
            old = self.stored.get(key) or ledger.Entry(key, now)
            new = _with_wanted(old, self.rendered.get(key), now)
            if (new.wanted, new.unsupported) != (old.wanted, old.unsupported):
                yield new

    def _compare_networks(self) -> None:
        self._add(self._renderer.networks(self._ids(Kind.NETWORK)))
        # Neutron deletes a network's subnets without a word to the drivers.
        gone = [
            i
            for i in self._ids(Kind.NETWORK)
            if Key(Kind.NETWORK, i) not in self.rendered
        ]
        self._keys |= ledger.children(self._connection, gone)
        self._add(self._renderer.subnets(self._ids(Kind.SUBNET)))

    def _compare_ports(self) -> None:
        ids = self._ids(Kind.PORT) | self._ids(Kind.BINDING)
        # A port's document depends on its router, as for a gateway's SNAT.
        ids |= self._renderer.of_routers.port_ids(self._ids(Kind.ROUTER))
        self._keys |= {
            Key(k, i) for k in (Kind.PORT, Kind.BINDING) for i in ids
        }
        self._add(self._renderer.ports(ids))

    def _compare_routers(self) -> None:
        """A router's ports decide which of its routes can be built."""
        ids = self._ids(Kind.ROUTER) | self._ids(Kind.ROUTES)
        ids |= self._named_by(Kind.PORT, Kind.ROUTER)
        self._keys |= {
            Key(k, i) for k in (Kind.ROUTER, Kind.ROUTES) for i in ids
        }
        renderer = self._renderer.of_routers
        floating_ips = renderer.floating_ips(self._ids(Kind.FLOATING_IP))
        self._add({d.key: d for d in (*renderer.routers(ids), *floating_ips)})

    def _compare_groups(self) -> None:
        """A group is sent with its first port, and leaves with its last."""
        marked = self._ids(Kind.SECURITY_GROUP)
        touched = self._named_by(Kind.PORT, Kind.SECURITY_GROUP)
        followed = self._renderer.followed_groups(touched)
        whole = marked | (followed ^ self._groups_with_rules(touched))
        # Deleting a group also deletes the other groups' rules that name it.
        self._keys |= ledger.children(self._connection, whole)
        self._add(self._renderer.rules(self._ids(Kind.RULE), whole))
        group_ids = (
            marked | touched | self._named_by(Kind.RULE, Kind.SECURITY_GROUP)
        )
        self._keys |= {Key(Kind.SECURITY_GROUP, each) for each in group_ids}
        self._add(self._renderer.groups(group_ids))

    def _named_by(self, kind: Kind, parent_kind: Kind) -> set[str]:
        """Return the parents that objects of a kind name, or have named."""
        keys = [key for key in self._keys if key.kind is kind]
        old = (self.stored[key].wanted for key in keys if key in self.stored)
        return {
            parent.id
            for document in (*old, *map(self.rendered.get, keys))
            for parent in getattr(document, 'parents', ())
            if parent.kind is parent_kind
        }

    def _groups_with_rules(self, ids: Collection[str]) -> set[str]:
        """Return those of the groups whose rules the ledger follows."""
        row = ledger.Row
        query = sa.select(row.parent_id).where(
            row.wanted.is_not(None) | row.unsupported.is_not(None)
        )
        return {
            str(group_id)
            for batch in db_engine.batches(ids)
            for group_id in self._connection.scalars(
                query.where(row.parent_id.in_(batch)).distinct()
            )
        }

    def _ids(self, kind: Kind) -> set[str]:
        return {key.id for key in self._keys if key.kind is kind}

    def _add(self, rendered: rendering.Rendered) -> None:
        self.rendered |= rendered
        self._keys |= rendered.keys()
        unread = self._keys - self._read
        self.stored |= ledger.get(self._connection, unread)
        self._read |= unread


def take(
    lease: db_lease.Lease, options: rendering.Options, everything: bool
) -> tuple[list[ledger.Entry], list[overlay_marks.Mark]]:
    """Store what the marks lead to. Return the new entries, and the marks.

    A large intake takes several transactions. If it raises, the next one must
    be of ``everything``, and nothing may be planned before that.
    """
    with snapshot(lease.read()) as connection:
        marks = overlay_marks.read(connection)
        if not (marks or everything):
            return [], []
        keys = (mark.key for mark in marks)
        adopted = {m.key for m in marks if m.reason is Reason.ADOPTED}
        comparison = Comparison(connection, options, keys, everything, adopted)
    entries = {entry.key: entry for entry in comparison.outdated()}
    now = timeutils.utcnow()
    _set_timestamps(entries, marks, now)
    no_longer_inherited = set()
    for mark in marks:
        if mark.reason is not Reason.CHANGED:
            stored = comparison.stored.get(mark.key) or ledger.Entry(
                mark.key, now
            )
            old = entries.get(mark.key, stored)
            new = entries[mark.key] = old.changed(
                now, **_fields_set_by(mark, stored, old)
            )
            if old.inherited and not new.inherited:
                no_longer_inherited.add(mark.key)
    batches = list(db_engine.batches(entries.values())) or [[]]
    for batch in batches:
        with lease.write() as connection:
            ledger.save(connection, batch)
            if batch is batches[-1]:
                overlay_marks.delete(connection, marks)
                overlay_marks.add(connection, no_longer_inherited)
    return list(entries.values()), marks


def _fields_set_by(
    mark: overlay_marks.Mark, stored: ledger.Entry, latest: ledger.Entry
) -> dict[str, object]:
    """Return the fields of an entry that a mark sets."""
    parent_id = mark.document and ledger.parent_id(mark.document)
    found = {
        'applied': mark.document,
        'parent_id': latest.parent_id or parent_id,
    }
    match mark.reason:
        case Reason.DAMAGED if stored.applied:
            return {'damaged': True}
        case Reason.ADOPTED if not stored.applied:
            return {**found, 'inherited': True}
        # The converger may know more than the survey did.
        case Reason.SURVEYED if not (stored.applied and stored.is_pending):
            return {**found, 'in_doubt': True}
        case Reason.SURVEYED | Reason.IN_DOUBT:
            return {'in_doubt': True}
        case Reason.REBOUND:
            return {'inherited': False}
    return {}


def _with_wanted(
    entry: ledger.Entry,
    rendered: documents.Document | rendering.Unsupported | None,
    now: datetime.datetime,
) -> ledger.Entry:
    wanted, unsupported, parent_id = None, None, entry.parent_id
    if isinstance(rendered, rendering.Unsupported):
        unsupported, parent_id = rendered
    elif rendered:
        wanted, parent_id = rendered, ledger.parent_id(rendered)
    if (wanted, unsupported) == (entry.wanted, entry.unsupported):
        return entry
    return entry.changed(
        now,
        wanted=wanted,
        unsupported=unsupported,
        parent_id=parent_id,
        changed_at=now,
        cause=None,
        has_failed=False,
    )


def _set_timestamps(
    entries: dict[Key, ledger.Entry],
    marks: list[overlay_marks.Mark],
    now: datetime.datetime,
) -> None:
    """Put the changes in their marks' order, and backdate ``pending_since``.

    The order comes from the ids, as the database may store whole seconds.
    """
    for place, mark in enumerate(marks):
        for key in {mark.key, Key(Kind.BINDING, mark.key.id)} & entries.keys():
            since = entries[key].pending_since
            entries[key] = dataclasses.replace(
                entries[key],
                changed_at=now + datetime.timedelta(microseconds=place),
                pending_since=since and min(since, mark.created_at),
            )
