# SPDX-License-Identifier: Apache-2.0
"""The two ways to deliver memberships, which ``task_delivery`` selects."""

import time
from typing import Protocol

from oslo_log import log as logging

from midonet_ext.cluster import model
from midonet_ext.cluster import rest
from midonet_ext.common import text
from midonet_ext.db import lease as db_lease
from midonet_ext.membership import blockage
from midonet_ext.membership import journal
from midonet_ext.runtime import faults

LOG = logging.getLogger(__name__)


class Channel(Protocol):
    """The steps of a pass that depend on who delivers the tasks.

    A pass calls queued(), then check_queue(), and mark_delivered() last.
    """

    # Why memberships with queued tasks are waiting, if not just their turn.
    delay_reason: str | None

    def queued(self, tasks: list[journal.Task]) -> list[journal.Task]:
        """Return the undelivered tasks that the converger must wait for."""

    def check_queue(
        self,
        tasks: list[journal.Task],
        entries: model.ZoneEntries | None,
        unknown_members: set[str],
    ) -> None:
        """Keep the queue moving, and set ``delay_reason``.

        ``entries`` is None if the zone does not exist.
        """

    def mark_delivered(self, position: journal.Position) -> None:
        """Record that every change up to this position has been tried."""


class RestChannel:
    """The converger delivers everything; tasks are only a record."""

    delay_reason: str | None = None

    def __init__(self, lease: db_lease.Lease) -> None:
        self._lease = lease

    def queued(self, tasks: list[journal.Task]) -> list[journal.Task]:
        return []

    def check_queue(
        self,
        tasks: list[journal.Task],
        entries: model.ZoneEntries | None,
        unknown_members: set[str],
    ) -> None:
        pass

    def mark_delivered(self, position: journal.Position) -> None:
        if position.cursor < position.last_task_id:
            with self._lease.write() as connection:
                journal.move_cursor(connection, position.last_task_id)


class ImporterChannel:
    """The importer delivers the tasks; the converger repairs behind it."""

    def __init__(
        self, lease: db_lease.Lease, cluster: rest.RestClient
    ) -> None:
        self.delay_reason: str | None = None
        self._lease = lease
        self._cluster = cluster
        self._bypassed: set[str] = set()
        self._progress: object = None
        self._progressed_at = 0.0
        self._stuck = faults.FaultLog(
            'MidoNet memberships are not being delivered',
            "The MidoNet importer's queue moves again",
        )

    def queued(self, tasks: list[journal.Task]) -> list[journal.Task]:
        return [task for task in tasks if task.is_ours]

    def check_queue(
        self,
        tasks: list[journal.Task],
        entries: model.ZoneEntries | None,
        unknown_members: set[str],
    ) -> None:
        # The importer would list an unknown member twice once it is admitted.
        if new := unknown_members - self._bypassed:
            self._bypass(new)
        found = None
        if self._is_stuck(tasks, entries):
            found = self._unblock(tasks, entries)
        self.delay_reason = text.one_line(str(found), 255) if found else None
        self._stuck.update(self.delay_reason)

    def mark_delivered(self, position: journal.Position) -> None:
        pass

    def _is_stuck(
        self, tasks: list[journal.Task], entries: model.ZoneEntries | None
    ) -> bool:
        hosts = {task.resource_id for task in tasks}
        progress = (tasks[:1], hosts.intersection(entries or ()))
        if progress != self._progress:
            self._progress, self._progressed_at = progress, time.monotonic()
        waited = time.monotonic() - self._progressed_at
        return bool(tasks) and waited >= blockage.STUCK_AFTER

    def _unblock(
        self, tasks: list[journal.Task], entries: model.ZoneEntries | None
    ) -> blockage.Blockage | None:
        """Withdraw our inapplicable tasks, or else name the blocker."""
        backlog = blockage.Backlog(tasks, entries, self._cluster.has_host)
        inapplicable = list(backlog.inapplicable())
        if not inapplicable:
            return backlog.find_blocker()
        self._bypass({str(found.task.resource_id) for found in inapplicable})
        for task, reason in inapplicable:
            LOG.warning('Withdrew MidoNet %s: %s', task, reason)
        self._progress = None
        return None

    def _bypass(self, host_ids: set[str]) -> None:
        with self._lease.write() as connection:
            journal.Journal(connection).bypass(host_ids)
        self._bypassed |= host_ids
