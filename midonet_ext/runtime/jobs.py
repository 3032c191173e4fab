# SPDX-License-Identifier: Apache-2.0
"""The jobs of a leased worker."""

from collections.abc import Callable, Iterable
import dataclasses
import threading
from typing import TypeVar, cast

from midonet_ext.db import lease as db_lease
from midonet_ext.runtime import progress
from midonet_ext.runtime import repeating

_Shared = TypeVar('_Shared')

Step = repeating.Step


class Term:
    """The time for which a worker holds its lease, as its jobs see it."""

    def __init__(self, lease: db_lease.Lease, jobs: Iterable['Job']) -> None:
        self.lease = lease
        self.ended = threading.Event()
        # By the job's name.
        self.progress = {job.name: progress.Progress() for job in jobs}
        self._shared: dict[type, object] = {}

    def share(self, candidate: _Shared) -> _Shared:
        """Return the first object of this type that any job has offered."""
        first = self._shared.setdefault(type(candidate), candidate)
        return cast(_Shared, first)


@dataclasses.dataclass(frozen=True)
class Job:
    """Work that is repeated on the server that holds a worker's lease."""

    # It completes "The worker cannot ..." in the log.
    name: str
    # It is called in each term, until it succeeds.
    create: Callable[[Term], Step]
    # The most seconds between two passes while all is well.
    interval: float = 10
    # Each step that returns counts as a pass, unless the job reports its
    # passes to ``Term.progress`` by itself.
    reports_passes: bool = False
