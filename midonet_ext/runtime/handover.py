# SPDX-License-Identifier: Apache-2.0
"""Pass a lease from a server that cannot reach a backend to one that can.

The holder only offers its lease, and carries on. Another server takes it
once it has reached the backend itself, so nothing moves when none can.
"""

from collections.abc import Callable
import time

from midonet_ext.runtime import faults
from midonet_ext.runtime import jobs

# The most seconds that a probe may take.
PROBE_TIMEOUT = 4.0
_REVIEW_INTERVAL = 2.0
# A backend that returns does so for every server. This gives the holder time
# to see that too, and to withdraw its offer.
_TAKEOVER_DELAY = PROBE_TIMEOUT + 2 * _REVIEW_INTERVAL

# Returns why this server cannot reach the backend, or None if it can.
Probe = Callable[[], str | None]


class Offer:
    """The holder's part. It probes only while one of its jobs is failing."""

    def __init__(
        self, who: str, probe: Probe, job_context: jobs.JobContext
    ) -> None:
        self._probe = probe
        self._job_context = job_context
        self._is_open = False
        self._log = faults.FaultLog(
            f'{who} offers its lease to the other servers',
            f'{who} withdraws the offer of its lease',
        )

    def step(self) -> float:
        is_failing = any(
            each.error for each in self._job_context.progress.values()
        )
        obstacle = self._probe() if is_failing else None
        # An open offer is written each time, as a commit that raised may
        # still have happened.
        if obstacle or self._is_open:
            self._is_open = True
            self._job_context.lease.offer(bool(obstacle))
            self._is_open = bool(obstacle)
        self._log.update(obstacle)
        return _REVIEW_INTERVAL


class Candidacy:
    """A standby's part. It probes only while the lease is on offer."""

    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        self._able_since: float | None = None

    def should_accept(self, is_offered: bool) -> bool:
        if not is_offered or self._probe():
            self._able_since = None
            return False
        now = time.monotonic()
        if self._able_since is None:
            self._able_since = now
        return now - self._able_since >= _TAKEOVER_DELAY
