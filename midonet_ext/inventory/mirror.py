# SPDX-License-Identifier: Apache-2.0
"""Keep ``midonet_hosts`` equal to the cluster, writing only changes."""

import collections
from collections.abc import Collection, Mapping
import datetime
import hashlib
import threading
import time
from typing import TypedDict, cast

from oslo_log import log as logging
from oslo_utils import timeutils
import sqlalchemy as sa

from midonet_ext.cluster import model
from midonet_ext.common import text
from midonet_ext.db import engine as db_engine
from midonet_ext.db import lease as db_lease
from midonet_ext.db.models import inventory as host_models
from midonet_ext.inventory import names
from midonet_ext.runtime import notifications

LOG = logging.getLogger(__name__)


class _Row(TypedDict, total=False):
    """The columns of a mirrored host that a poll compares or writes."""

    id: str
    host: str
    sort_name: str
    hostname: str
    alive: bool
    stale: bool
    interfaces_digest: str
    # These are never read back, and are here only to be written.
    interfaces: str
    created_at: datetime.datetime
    started_at: datetime.datetime


_COMPARED_COLUMNS = sa.select(
    host_models.MirroredHost.id,
    host_models.MirroredHost.host,
    host_models.MirroredHost.sort_name,
    host_models.MirroredHost.hostname,
    host_models.MirroredHost.alive,
    host_models.MirroredHost.stale,
    host_models.MirroredHost.interfaces_digest,
)


def is_stale(
    now: datetime.datetime | sa.ColumnElement[datetime.datetime],
) -> sa.ColumnElement[bool]:
    """True unless a poll has succeeded lately."""
    return ~sa.exists().where(host_models.MirrorState.fresh_until >= now)


class HostMirror:
    """Writes what the cluster reports into ``midonet_hosts``.

    The poller's and the watcher's threads share one instance.
    """

    def __init__(
        self,
        lease: db_lease.Lease,
        emit: notifications.Emit = notifications.discard,
    ) -> None:
        self._lease = lease
        self._emit = emit
        self._lock = threading.Lock()
        # When the watcher last wrote each host, until a poll overtakes it.
        self._patched_at: dict[str, float] = {}
        # The rows as last stored, so that patch() need not read them.
        self._rows: dict[str, _Row] | None = None

    def host_ids(self) -> set[str]:
        with self._lease.read() as connection:
            return set(
                connection.scalars(sa.select(host_models.MirroredHost.id))
            )

    def replace(
        self, listing: model.HostListing, read_at: float, fresh_for: float
    ) -> None:
        """Store a full listing, which is fresh for ``fresh_for`` seconds.

        ``read_at`` is the monotonic time at which its reading began. Hosts
        that were patched since then are left as they are.
        """
        loaded_at, loaded = time.monotonic(), self._load()
        with self._lock:
            if all(at < loaded_at for at in self._patched_at.values()):
                self._rows = loaded
            self._patched_at = {
                host_id: patched_at
                for host_id, patched_at in self._patched_at.items()
                if patched_at >= read_at
            }
            newer = self._patched_at.keys()
            stored = self._rows or self._load()
            hosts = {i: h for i, h in listing.hosts.items() if i not in newer}
            unseen = stored.keys() - hosts.keys() - newer
            gone = unseen - set(listing.unreadable) if listing.complete else ()
            wanted = _merge(stored, hosts, gone, unseen.difference(gone))
            now = timeutils.utcnow()
            fresh_until = now + datetime.timedelta(0, fresh_for)
            self._store(
                stored,
                wanted,
                {
                    'mirrored_at': now,
                    'fresh_until': fresh_until,
                    'error': None,
                },
            )

    def patch(
        self,
        hosts: Mapping[str, model.Host],
        gone: Collection[str],
        unread: Mapping[str, str],
    ) -> None:
        """Store changes to a few hosts.

        ``unread`` gives the names of new hosts of which nothing else is known.
        """
        with self._lock:
            stored = self._rows or self._load()
            named = {
                host_id: model.Host(host_id, name, alive=False)
                for host_id, name in unread.items()
                if host_id not in stored
            }
            wanted = _merge(stored, {**hosts, **named}, gone, named)
            try:
                self._store(stored, wanted)
            finally:
                # A commit that raised may still have happened.
                now = time.monotonic()
                self._patched_at |= dict.fromkeys([*hosts, *gone, *named], now)

    def mark_stale(self, error: str) -> None:
        """Record that a poll failed. The hosts stay as they are."""
        with self._lease.write() as connection:
            connection.execute(
                sa.update(host_models.MirrorState).values(
                    fresh_until=None, error=error[:255]
                )
            )

    def _store(
        self,
        stored: Mapping[str, _Row],
        wanted: dict[str, _Row],
        state: dict[str, object] | None = None,
    ) -> None:
        self._rows = None
        with self._lease.write() as connection:
            _write(connection, stored, wanted)
            if state:
                connection.execute(
                    sa.update(host_models.MirrorState).values(state)
                )
        for row in wanted.values():
            row.pop('interfaces', None)
        self._rows = wanted
        self._emit(_liveness_notifications(stored, wanted))

    def _load(self) -> dict[str, _Row]:
        with self._lease.read() as connection:
            rows = connection.execute(_COMPARED_COLUMNS).mappings()
            return {row['id']: cast(_Row, dict(row)) for row in rows}


def _merge(
    stored: Mapping[str, _Row],
    hosts: Mapping[str, model.Host],
    gone: Collection[str],
    stale: Collection[str],
) -> dict[str, _Row]:
    """Return the rows as they should be."""
    now = timeutils.utcnow().replace(microsecond=0)
    rows = {i: row.copy() for i, row in stored.items() if i not in gone}
    for host in hosts.values():
        row = rows.setdefault(
            host.id, {'id': host.id, 'created_at': now, 'started_at': now}
        )
        if host.alive and not row.get('alive'):
            row['started_at'] = now
        row.update(
            {'hostname': host.name, 'alive': host.alive, 'stale': False}
        )
        # A dead or starting host reports none; keep the last known ones.
        if host.has_interfaces or host.id not in stored:
            digest = _digest(host.interfaces_json)
            if digest != row.get('interfaces_digest'):
                row['interfaces'] = host.interfaces_json
                row['interfaces_digest'] = digest
    for host_id in stale:
        rows[host_id]['stale'] = True
    claims = (
        names.Claim(row['id'], row['hostname'], row['alive'], row.get('host'))
        for row in rows.values()
    )
    for host_id, name in names.assign(claims).items():
        row = rows[host_id]
        if name != row.get('host') or not row['sort_name']:
            row['host'] = name
            row['sort_name'] = text.natural_key(name)[: model.MAX_NAME_LENGTH]
    return rows


def _liveness_notifications(
    stored: Mapping[str, _Row], wanted: Mapping[str, _Row]
) -> list[notifications.Event]:
    return [
        notifications.Event(
            notifications.AGENT_UP
            if row['alive']
            else notifications.AGENT_DOWN,
            {
                'agent': {
                    'id': row['id'],
                    'host': row['host'],
                    'alive': row['alive'],
                }
            },
        )
        for host_id, row in wanted.items()
        if host_id in stored and row['alive'] != stored[host_id]['alive']
    ]


def _digest(interfaces: str) -> str:
    return hashlib.sha256(interfaces.encode()).hexdigest()[:32]


def _write(
    connection: sa.Connection,
    stored: Mapping[str, _Row],
    wanted: Mapping[str, _Row],
) -> None:
    gone = stored.keys() - wanted.keys()
    for batch in db_engine.batches(gone):
        connection.execute(
            sa.delete(host_models.MirroredHost).where(
                host_models.MirroredHost.id.in_(batch)
            )
        )
    new = [row for host_id, row in wanted.items() if host_id not in stored]
    for rows in db_engine.batches(new):
        connection.execute(sa.insert(host_models.MirroredHost), rows)

    # One statement serves all the rows in which the same columns changed.
    updates = collections.defaultdict(list)
    for host_id in stored.keys() & wanted.keys():
        if changed := dict(wanted[host_id].items() - stored[host_id].items()):
            updates[frozenset(changed)].append({**changed, 'key': host_id})
    update = sa.update(host_models.MirroredHost).where(
        host_models.MirroredHost.id == sa.bindparam('key')
    )
    for changes in updates.values():
        connection.execute(update, changes)
    if new or gone:
        LOG.info('MidoNet hosts: %d new, %d deleted', len(new), len(gone))
