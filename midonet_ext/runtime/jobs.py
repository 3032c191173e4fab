# SPDX-License-Identifier: Apache-2.0
"""Define a periodic job for a ``worker.LeasedWorker`` to run.

A job that needs no state takes a few lines::

    def create(job_context: jobs.JobContext) -> jobs.Step:
        def step() -> float:
            with job_context.lease.write() as connection:
                ...
            return 60  # Seconds until the next step.

        return step

    plugin.add_worker(
        worker.LeasedWorker('tidy', jobs.Job('tidy up', create, interval=60))
    )
"""

from collections.abc import Callable, Iterable
import dataclasses
import datetime
import threading
from typing import TypeVar, cast

from oslo_utils import timeutils

from midonet_ext.common import text
from midonet_ext.db import lease as db_lease
from midonet_ext.runtime import loop

_Shared = TypeVar('_Shared')

Step = loop.Step


@dataclasses.dataclass(frozen=True)
class Job:
    """Work that is repeated on the server that holds a worker's lease."""

    # A verb phrase, which completes "The worker cannot ..." in the log.
    name: str
    # Makes the job's step, each time that this server acquires the lease. It
    # runs in the job's thread, and is called again if it raises.
    create: Callable[['JobContext'], Step]
    # The most seconds between two passes while all is well. Only the health
    # check reads this: the step itself says when it runs next.
    interval: float = 10
    # Each step that returns counts as a finished pass, unless this is set and
    # the job reports to ``JobContext.progress`` by itself.
    reports_passes: bool = False


class Progress:
    """When a job last finished a pass, and why its latest one failed."""

    def __init__(self) -> None:
        self.finished_at: datetime.datetime | None = None
        self.error: str | None = None

    def finish_pass(self) -> None:
        self.finished_at, self.error = timeutils.utcnow(), None

    def fail_pass(self, cause: object) -> None:
        self.error = text.one_line(str(cause), 255)


class JobContext:
    """What a worker's jobs share, from acquiring the lease to losing it."""

    def __init__(self, lease: db_lease.Lease, jobs: Iterable[Job]) -> None:
        # Jobs write through ``lease.write``, which fails once it is lost.
        self.lease = lease
        # Set when the lease is lost or released. A step that blocks for long
        # must watch it.
        self.lease_ended = threading.Event()
        # By the job's name.
        self.progress = {job.name: Progress() for job in jobs}
        self._shared: dict[type, object] = {}

    def share(self, candidate: _Shared) -> _Shared:
        """Return the first object of this type that any job has passed in.

        Jobs that need the same object each build one, and use the result.
        """
        first = self._shared.setdefault(type(candidate), candidate)
        return cast(_Shared, first)
