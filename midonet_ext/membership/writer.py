# SPDX-License-Identifier: Apache-2.0
"""Apply a plan's changes to the zone, and retry those that fail."""

from collections.abc import Iterable
import dataclasses
import time

from oslo_log import log as logging

from midonet_ext import constants
from midonet_ext.cluster import model
from midonet_ext.cluster import rest
from midonet_ext.common import http_errors
from midonet_ext.db import lease as db_lease
from midonet_ext.membership import plan
from midonet_ext.membership import snapshot as pass_snapshot
from midonet_ext.membership import store
from midonet_ext.runtime import timing

LOG = logging.getLogger(__name__)

# The most seconds between two reads of the zone, and between two tries of
# one change. Together they resume delivery within 10 seconds of an outage.
MAX_RETRY_DELAY = 4.0
# Seconds of writing, after which statuses and newer changes get their turn.
# A pass reads the whole zone, so the budget grows with the zone. Reading then
# takes the same share of the time at any size up to 30,000 members.
_WRITE_BUDGET_PER_MEMBER = 0.001
_SHORTEST_WRITE_BUDGET = 2.0
_LONGEST_WRITE_BUDGET = 30.0
# Seconds for which one check of the lease covers the writes that follow.
_LEASE_CHECK_INTERVAL = 1.0

_HOST_MISSING = store.MembershipStatus(
    constants.ERROR, 'MidoNet has no such host.'
)


@dataclasses.dataclass
class _RetryState:
    """When to try a change again, and how its last try failed."""

    backoff: timing.Backoff = dataclasses.field(
        default_factory=lambda: timing.Backoff(0.5, MAX_RETRY_DELAY)
    )
    failure: store.MembershipStatus | None = None


class ZoneWriter:
    """Adds hosts to the zone and removes them, over REST.

    Each change has its own back-off, so one that fails holds up no other.
    In each pass, call set_changes() before the other methods.
    """

    def __init__(
        self, cluster: rest.RestClient, lease: db_lease.Lease
    ) -> None:
        self._cluster = cluster
        self._lease = lease
        self._pending: dict[plan.Change, _RetryState] = {}

    def set_changes(self, changes: Iterable[plan.Change]) -> None:
        """Replace the pending changes. Those that stay keep their back-off."""
        self._pending = {
            change: self._pending.get(change) or _RetryState()
            for change in changes
        }

    def last_failure(
        self, host_id: str, address: str
    ) -> store.MembershipStatus | None:
        """Return how adding the host, or removing its wrong entry, failed."""
        addition, removal = plan.Change(host_id, address), plan.Change(host_id)
        state = self._pending.get(addition) or self._pending.get(removal)
        return state.failure if state else None

    def write(
        self, zone: model.Zone, snapshot: pass_snapshot.Snapshot
    ) -> bool:
        """Try the changes that are due, those never tried first.

        Return whether another pass has something new to report: a write that
        succeeded, or one that failed in a new way.
        """
        due = [item for item in self._pending.items() if item[1].backoff.due]
        due.sort(key=lambda item: item[1].backoff.retry_at)
        check_lease_at = time.monotonic()
        stop_at = check_lease_at + _write_budget(snapshot)
        needs_pass = False
        for change, state in due:
            if time.monotonic() > stop_at:
                break
            # A missing host is not tried again until the mirror has it.
            if (
                state.failure == _HOST_MISSING
                and not snapshot.members[change.host_id].mirrored
            ):
                continue
            if time.monotonic() >= check_lease_at:
                check_lease_at = time.monotonic() + _LEASE_CHECK_INTERVAL
                self._lease.renew()
            failure = self._apply(zone, change)
            state.backoff.postpone()
            if failure and not state.failure:
                LOG.warning(
                    'Cannot %s MidoNet host %s: %s',
                    'admit' if change.address else 'remove',
                    change.host_id,
                    failure.description,
                )
            if not failure or failure != state.failure:
                needs_pass = True
            state.failure = failure
        return needs_pass

    def _apply(
        self, zone: model.Zone, change: plan.Change
    ) -> store.MembershipStatus | None:
        """Make one change. If it fails, return the membership's status."""
        host_id, address = change
        try:
            if address:
                self._cluster.add_member(zone.id, host_id, address)
            else:
                self._cluster.remove_member(zone.id, host_id)
        except http_errors.Refused as error:
            return self._status_after_refusal(error, change)
        except http_errors.RemoteError as error:
            return retrying_status(error)
        return None

    def _status_after_refusal(
        self, error: http_errors.Refused, change: plan.Change
    ) -> store.MembershipStatus | None:
        if error.status == 404 and not change.address:
            # The entry is gone already.
            return None
        if error.status == 404:
            # Either the host or the zone is missing.
            try:
                if not self._cluster.has_host(change.host_id):
                    return _HOST_MISSING
            except http_errors.RemoteError as second_error:
                return retrying_status(second_error)
        if error.status == 400:
            return store.MembershipStatus(
                constants.ERROR, f'Refused: {error}.'
            )
        return retrying_status(error)


def retrying_status(error: http_errors.RemoteError) -> store.MembershipStatus:
    """Return the status of a membership that waits for an error to pass."""
    return store.MembershipStatus(
        constants.PENDING, f'Will try again: {error!s:.230}.'
    )


def _write_budget(snapshot: pass_snapshot.Snapshot) -> float:
    size = max(len(snapshot.members), len(snapshot.entries))
    budget = size * _WRITE_BUDGET_PER_MEMBER
    return min(max(budget, _SHORTEST_WRITE_BUDGET), _LONGEST_WRITE_BUDGET)
