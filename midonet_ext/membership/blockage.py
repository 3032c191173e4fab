# SPDX-License-Identifier: Apache-2.0
"""Find the task that blocks MidoNet's importer.

The importer reports no error, and while it is blocked its cursor lags behind
what it has applied. So the task is inferred from the queue and the zone.
"""

import collections
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from midonet_ext.cluster import model
from midonet_ext.membership import journal

# Seconds without progress that make a queue stuck. The importer polls once
# a second.
STUCK_AFTER = 10

_OUR_KINDS = {
    (journal.CREATE, journal.CONFIG),
    (journal.CREATE, journal.MEMBERSHIP),
    (journal.DELETE, journal.MEMBERSHIP),
}


class Blockage(NamedTuple):
    """A task that the importer cannot get past, and the reason."""

    task: journal.Task
    reason: str

    def __str__(self) -> str:
        return f'The importer is stuck at {self.task}: {self.reason}.'


class Backlog:
    """Compares the importer's unprocessed tasks with the zone's entries."""

    def __init__(
        self,
        tasks: Sequence[journal.Task],
        entries: Mapping[str, list[str]] | None,
        host_exists: Callable[[str], bool],
    ) -> None:
        """``entries`` is None if the importer's zone does not exist."""
        self._tasks = tasks
        self._has_zone = entries is not None
        self._entries = entries or {}
        self._host_exists = host_exists
        self._ours_by_host = collections.defaultdict(list)
        for task in tasks:
            if task.is_ours and task.data_type == journal.MEMBERSHIP:
                self._ours_by_host[str(task.resource_id)].append(task)

    def inapplicable(self) -> Iterator[Blockage]:
        """Yield our tasks that the importer cannot apply, or already has."""
        looked_up = False
        for host_id, (task, *_) in self._ours_by_host.items():
            if host_id in self._entries:
                continue
            if task.type == journal.DELETE:
                yield Blockage(task, 'the host is no longer in the zone')
            # Hosts behind a healthy one have not had their turn yet.
            elif not looked_up and not self._host_exists(host_id):
                yield Blockage(task, 'MidoNet has no such host')
            else:
                looked_up = looked_up or self._is_outstanding(task)

    def find_blocker(self) -> Blockage:
        """Return the likeliest blocker. The backlog must not be empty."""
        return next(self._possible_blockers())

    def _possible_blockers(self) -> Iterator[Blockage]:
        """Yield the tasks that may be to blame, the likeliest first."""
        foreign = [task for task in self._tasks if not task.is_ours]
        # One of these fails a poll before any task is applied.
        for task in foreign:
            if (task.type, task.data_type) not in _OUR_KINDS:
                yield Blockage(
                    task, 'it is of a kind that Neutron never sends'
                )
            elif not model.is_id(task.resource_id):
                yield Blockage(task, 'its resource_id is not a UUID')
        # Only tasks up to the first that shows no effect can be to blame.
        outstanding = next(filter(self._is_outstanding, self._tasks), None)
        last = outstanding or self._tasks[-1]
        for task in foreign:
            if task.id < last.id or task is last:
                yield Blockage(task, 'Neutron did not write it')
        for blockage in self.inapplicable():
            if blockage.task.id <= last.id:
                yield blockage
        yield Blockage(
            outstanding or self._tasks[0],
            "the importer is not running, or the cluster's log names an error",
        )

    def _is_outstanding(self, task: journal.Task) -> bool:
        """Whether the zone proves that our task has not been applied."""
        if not task.is_ours:
            return False
        if task.data_type == journal.CONFIG:
            return not self._has_zone
        host_id = str(task.resource_id)
        if task is not self._ours_by_host[host_id][-1]:
            return False
        return (host_id in self._entries) != (task.type == journal.CREATE)
