# SPDX-License-Identifier: Apache-2.0
"""How ``task_delivery`` changes convergence: who delivers the tasks."""

import time
from typing import Protocol

from oslo_log import log as logging

from midonet_ext.cluster import rest
from midonet_ext.common import text
from midonet_ext.db import lease as db_lease
from midonet_ext.membership import blockage
from midonet_ext.membership import journal
from midonet_ext.runtime import faults

LOG = logging.getLogger(__name__)

Entries = dict[str, list[str]]


class Channel(Protocol):
    # Why memberships with queued tasks are waiting, if not just their turn.
    delay: str | None

    def queued(self, tasks: list[journal.Task]) -> list[journal.Task]:
        """Return the undelivered tasks that the converger must wait for."""

    def review(
        self,
        tasks: list[journal.Task],
        entries: Entries | None,
        strangers: set[str],
    ) -> None:
        """Look at the zone; ``entries`` is None if CONFIG's is missing."""

    def finish(self, position: journal.Position) -> None:
        """Note that all that was wanted at that position has been tried."""


class RestChannel:
    """The converger delivers everything; tasks are only a record."""

    delay: str | None = None

    def __init__(self, lease: db_lease.Lease) -> None:
        self._lease = lease

    def queued(self, tasks: list[journal.Task]) -> list[journal.Task]:
        return []

    def review(
        self,
        tasks: list[journal.Task],
        entries: Entries | None,
        strangers: set[str],
    ) -> None:
        pass

    def finish(self, position: journal.Position) -> None:
        if position.cursor < position.last_task_id:
            with self._lease.write() as connection:
                journal.move_cursor(connection, position.last_task_id)


class ImporterChannel:
    """The importer delivers the tasks; the converger repairs behind it."""

    def __init__(
        self, lease: db_lease.Lease, cluster: rest.RestClient
    ) -> None:
        self.delay: str | None = None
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

    def review(
        self,
        tasks: list[journal.Task],
        entries: Entries | None,
        strangers: set[str],
    ) -> None:
        # The importer would list a stranger twice when it is admitted.
        if new := strangers - self._bypassed:
            self._bypass(new)
        found = None
        if self._is_stuck(tasks, entries):
            found = self._unblock(tasks, entries)
        self.delay = text.one_line(str(found), 255) if found else None
        self._stuck.update(self.delay)

    def finish(self, position: journal.Position) -> None:
        pass

    def _is_stuck(
        self, tasks: list[journal.Task], entries: Entries | None
    ) -> bool:
        hosts = {task.resource_id for task in tasks}
        progress = (tasks[:1], hosts.intersection(entries or ()))
        if progress != self._progress:
            self._progress, self._progressed_at = progress, time.monotonic()
        waited = time.monotonic() - self._progressed_at
        return bool(tasks) and waited >= blockage.PATIENCE

    def _unblock(
        self, tasks: list[journal.Task], entries: Entries | None
    ) -> blockage.Blockage | None:
        """Withdraw our hopeless tasks, or else name the culprit."""
        backlog = blockage.Backlog(tasks, entries, self._cluster.has_host)
        hopeless = list(backlog.hopeless())
        if not hopeless:
            return backlog.culprit()
        self._bypass({str(found.task.resource_id) for found in hopeless})
        for task, reason in hopeless:
            LOG.warning('Withdrew MidoNet %s: %s', task, reason)
        self._progress = None
        return None

    def _bypass(self, host_ids: set[str]) -> None:
        with self._lease.write() as connection:
            journal.Journal(connection).bypass(host_ids)
        self._bypassed |= host_ids
