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
_OFFER_INTERVAL = 2.0
# A backend that returns does so for every server. This gives the holder time
# to see that too, and to withdraw its offer.
_TAKEOVER_DELAY = PROBE_TIMEOUT + 2 * _OFFER_INTERVAL

# Returns why this server cannot reach the backend, or None if it can.
Probe = Callable[[], str | None]


class LeaseOffer:
    """Offers the lease while its holder cannot reach the backend.

    The holder repeats ``step``, which probes only while a job is failing.
    """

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
        probe_error = self._probe() if is_failing else None
        # An open offer is written each time, as a commit that raised may
        # still have happened.
        if probe_error or self._is_open:
            self._is_open = True
            self._job_context.lease.offer(bool(probe_error))
            self._is_open = bool(probe_error)
        self._log.update(probe_error)
        return _OFFER_INTERVAL


class Standby:
    """Decides when a server that lacks the lease should accept an offer."""

    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        self._reachable_since: float | None = None

    def should_accept(self, is_offered: bool) -> bool:
        """Call at each check of the lease. Only an offer causes a probe."""
        if not is_offered or self._probe():
            self._reachable_since = None
            return False
        now = time.monotonic()
        if self._reachable_since is None:
            self._reachable_since = now
        return now - self._reachable_since >= _TAKEOVER_DELAY
