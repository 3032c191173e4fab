# SPDX-License-Identifier: Apache-2.0
"""The simulator's stand-in for ZooKeeper. Its data survives a kill."""

from collections.abc import Callable, Iterator, Mapping, ValuesView
import contextlib
import json
import sqlite3
import threading
from typing import TypedDict, TypeVar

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


class Table(Mapping[str, _Value]):
    """The objects of one kind by key, in the order of their creation."""

    def __init__(self, db: sqlite3.Connection, kind: str) -> None:
        self._db = db
        self._kind = kind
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

    def put(self, key: str, value: _Value) -> None:
        self._db.execute(
            'INSERT INTO objects VALUES (?, ?, ?) '
            'ON CONFLICT DO UPDATE SET value = excluded.value',
            (self._kind, key, json.dumps(value)),
        )
        self._objects[key] = value

    def delete(self, key: str) -> None:
        self._db.execute(
            'DELETE FROM objects WHERE kind = ? AND key = ?', (self._kind, key)
        )
        del self._objects[key]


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
        self.hosts = Table[StoredHost](self._db, 'host')
        self.zones = Table[StoredZone](self._db, 'zone')
        self.members = Table[StoredMember](self._db, 'member')
        self.counters = Table[dict[str, int]](self._db, 'counter')
        # The importer's cursor, and the data of the tasks it has applied.
        self.imported = Table[Mapping[str, str | int]](self._db, 'imported')

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Hold the lock, and commit the writes together at the end.

        An exception rolls nothing back, so check before you write.
        """
        with self.lock:
            try:
                yield
            finally:
                self._db.commit()

    def notify_watchers(self, host_id: str) -> None:
        for watcher in list(self.host_watchers):
            watcher(host_id, self.hosts.get(host_id))
