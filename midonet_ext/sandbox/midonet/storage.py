# SPDX-License-Identifier: Apache-2.0
"""The simulator's stand-in for ZooKeeper. Its data survives a kill."""

from collections.abc import Callable, Iterable, Iterator, Mapping, ValuesView
import contextlib
import functools
import json
import sqlite3
import threading
from typing import Generic, TypedDict, TypeVar

_Value = TypeVar('_Value')


class StoredHost(TypedDict):
    """A simulated host."""

    id: str
    name: str
    # Counts up from 1. The host's MAC addresses are derived from it.
    number: int
    addresses: list[str]
    alive: bool
    interface_count: int
    # These replace keys of the host's REST document.
    overrides: dict[str, object]


class StoredZone(TypedDict):
    """A tunnel zone. Its type is its protocol."""

    id: str
    name: str
    type: str


class StoredMember(TypedDict):
    """A host's entry in a tunnel zone."""

    tunnelZoneId: str
    hostId: str
    ipAddress: str


# Called with a host's id, and the host, or None if it was deleted.
Watcher = Callable[[str, StoredHost | None], None]


class UndoLog:
    """The steps that take back the writes made inside ``atomic()``."""

    def __init__(self) -> None:
        self._steps: list[Callable[[], None]] | None = None

    def add(self, step: Callable[[], None]) -> None:
        if self._steps is not None:
            self._steps.append(step)

    @contextlib.contextmanager
    def atomic(self) -> Iterator[None]:
        """Take back the block's writes if it raises. Do not nest it."""
        steps = self._steps = []
        try:
            yield
        except Exception:
            self._steps = None
            for step in reversed(steps):
                step()
            raise
        finally:
            self._steps = None


class Index(Generic[_Value]):
    """Finds a table's objects by something other than their key."""

    def __init__(
        self, terms: Callable[[_Value], Iterable[str | None]]
    ) -> None:
        self._terms = terms
        self._found: dict[str, dict[str, _Value]] = {}

    def __contains__(self, term: str) -> bool:
        return term in self._found

    def keys(self, term: str) -> list[str]:
        return list(self._found.get(term, ()))

    def values(self, term: str) -> list[_Value]:
        return list(self._found.get(term, {}).values())

    def add(self, key: str, value: _Value) -> None:
        for term in filter(None, self._terms(value)):
            self._found.setdefault(term, {})[key] = value

    def remove(self, key: str, value: _Value) -> None:
        for term in set(filter(None, self._terms(value))):
            del self._found[term][key]
            if not self._found[term]:
                del self._found[term]


class Table(Mapping[str, _Value]):
    """The objects of one kind by key, in the order of their creation.

    Never change an object in place. Put a new one.
    """

    def __init__(
        self, db: sqlite3.Connection, kind: str, undo: UndoLog | None = None
    ) -> None:
        self.kind = kind
        self._db = db
        self._undo = undo or UndoLog()
        self._indexes: list[Index[_Value]] = []
        rows = db.execute(
            'SELECT key, value FROM objects WHERE kind = ? ORDER BY rowid',
            [kind],
        )
        self._objects: dict[str, _Value] = {
            key: json.loads(value) for key, value in rows
        }

    def __getitem__(self, key: str) -> _Value:
        return self._objects[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._objects)

    def __len__(self) -> int:
        return len(self._objects)

    def values(self) -> ValuesView[_Value]:
        # The inherited view is much slower.
        return self._objects.values()

    def index(
        self, terms: Callable[[_Value], Iterable[str | None]]
    ) -> Index[_Value]:
        """Start an index that lists each object under its ``terms``."""
        index = Index(terms)
        for key, value in self._objects.items():
            index.add(key, value)
        self._indexes.append(index)
        return index

    def put(self, key: str, value: _Value) -> None:
        self._db.execute(
            'INSERT INTO objects VALUES (?, ?, ?) '
            'ON CONFLICT DO UPDATE SET value = excluded.value',
            (self.kind, key, json.dumps(value)),
        )
        if key in self._objects:
            self._retire(key)
        else:
            self._undo.add(functools.partial(self.delete, key))
        self._objects[key] = value
        for index in self._indexes:
            index.add(key, value)

    def delete(self, key: str) -> None:
        self._db.execute(
            'DELETE FROM objects WHERE kind = ? AND key = ?', (self.kind, key)
        )
        self._retire(key)
        del self._objects[key]

    def discard(self, *keys: str) -> None:
        """Delete those of the keys that exist."""
        for key in keys:
            if key in self._objects:
                self.delete(key)

    def _retire(self, key: str) -> None:
        """Prepare to replace or delete an object."""
        old = self._objects[key]
        self._undo.add(functools.partial(self.put, key, old))
        for index in self._indexes:
            index.remove(key, old)


class Storage:
    """The simulator's tables, held in memory and written to an SQLite file.

    Hold ``lock`` to read them, and be inside ``transaction()`` to write.
    """

    def __init__(self, path: str = ':memory:') -> None:
        self.lock = threading.RLock()
        self.host_watchers: list[Watcher] = []
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.executescript(
            'PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;'
            'CREATE TABLE IF NOT EXISTS objects '
            '(kind, key, value, PRIMARY KEY (kind, key))'
        )
        self.undo = UndoLog()
        self.hosts = self.table('host', StoredHost)
        self.zones = self.table('zone', StoredZone)
        self.members = self.table('member', StoredMember)
        self.counters = self.table('counter', dict[str, int])
        # The importer's cursor, and the data of the tasks it has applied.
        self.imported = Table[Mapping[str, str | int]](self._db, 'imported')

    def table(self, kind: str, value_type: type[_Value]) -> Table[_Value]:
        """Load a table. Do so only once for each kind."""
        return Table(self._db, kind, self.undo)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Hold the lock, and commit the writes together at the end.

        An exception rolls nothing back, so check before you write, or use
        ``undo.atomic()``.
        """
        with self.lock:
            try:
                yield
            finally:
                self._db.commit()

    def notify_watchers(self, host_id: str) -> None:
        for watcher in list(self.host_watchers):
            watcher(host_id, self.hosts.get(host_id))
