# SPDX-License-Identifier: Apache-2.0
"""The simulator's stand-in for ZooKeeper. It survives a kill."""

import collections
from collections.abc import Callable, Iterator, Mapping
import contextlib
import json
import sqlite3
import threading
from typing import Any

HOST = 'host'
ZONE = 'zone'
MEMBER = 'member'
COUNTER = 'counter'
# What the importer keeps: its cursor, configs and membership records.
IMPORTED = 'imported'

Object = dict[str, Any]
# Called with a host's id, and the host or None.
Watcher = Callable[[str, Object | None], None]


class Storage:
    """Objects by kind and key, in the order of their creation."""

    def __init__(self, path: str = ':memory:') -> None:
        self.lock = threading.RLock()
        self.host_watchers: list[Watcher] = []
        self._objects: dict[str, dict[str, Object]] = collections.defaultdict(
            dict
        )
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.executescript(
            'PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;'
            'CREATE TABLE IF NOT EXISTS objects '
            '(kind, key, value, PRIMARY KEY (kind, key))'
        )
        for kind, key, value in self._db.execute(
            'SELECT kind, key, value FROM objects ORDER BY rowid'
        ):
            self._objects[kind][key] = json.loads(value)

    def __getitem__(self, kind: str) -> Mapping[str, Object]:
        return self._objects[kind]

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Writes inside reach the disk together. Check before writing."""
        with self.lock:
            try:
                yield
            finally:
                self._db.commit()

    def put(self, kind: str, key: str, value: Object) -> None:
        self._db.execute(
            'INSERT INTO objects VALUES (?, ?, ?) '
            'ON CONFLICT DO UPDATE SET value = excluded.value',
            (kind, key, json.dumps(value)),
        )
        self._objects[kind][key] = value

    def delete(self, kind: str, key: str) -> None:
        self._db.execute(
            'DELETE FROM objects WHERE kind = ? AND key = ?', (kind, key)
        )
        del self._objects[kind][key]

    def announce(self, host_id: str) -> None:
        for watcher in list(self.host_watchers):
            watcher(host_id, self._objects[HOST].get(host_id))
