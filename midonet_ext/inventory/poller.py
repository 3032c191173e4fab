# SPDX-License-Identifier: Apache-2.0
"""List the cluster's hosts over REST, the only source of their liveness."""

import time

from midonet_ext.cluster import model
from midonet_ext.cluster import rest
from midonet_ext.common import http_errors
from midonet_ext.inventory import mirror as host_mirror
from midonet_ext.runtime import faults
from midonet_ext.runtime import jobs as runtime_jobs
from midonet_ext.runtime import timing

_TICK = 0.05
# For a busy server, and for timestamps that are stored in whole seconds.
_FRESHNESS_MARGIN = 3


class HostPoller:
    """Lists the hosts at an interval, and stores them in the mirror."""

    def __init__(
        self,
        cluster: rest.RestClient,
        mirror: host_mirror.HostMirror,
        interval: float,
        progress: runtime_jobs.Progress | None = None,
    ) -> None:
        self._cluster = cluster
        self._mirror = mirror
        self._progress = progress or runtime_jobs.Progress()
        self._schedule = timing.Schedule(interval)
        self._outage = faults.FaultLog(
            'Cannot list the MidoNet hosts; showing them as last seen',
            'Listing the MidoNet hosts works again',
        )
        self._malformed = faults.FaultLog(
            'The MidoNet cluster lists malformed hosts',
            'The MidoNet cluster no longer lists malformed hosts',
        )

    def request_poll(self) -> None:
        self._schedule.request_run()

    def step(self) -> float:
        if self._schedule.due:
            with self._schedule.run():
                self.poll()
        return _TICK

    def poll(self) -> None:
        read_at = time.monotonic()
        try:
            listing = self._cluster.hosts()
        except http_errors.RemoteError as error:
            self._outage.report(error)
            self._schedule.fail()
            self._progress.fail_pass(error)
            self._mirror.mark_stale(str(error))
            return
        self._outage.clear()
        self._malformed.update(_first_defect(listing))
        # Storing a listing can take as long as reading it.
        period = self._schedule.period(2 * (time.monotonic() - read_at))
        self._mirror.replace(listing, read_at, 2 * period + _FRESHNESS_MARGIN)
        self._progress.finish_pass()


def _first_defect(listing: model.HostListing) -> str | None:
    if not listing.complete:
        return 'one has no id, so no host is removed from Neutron'
    for host_id, reason in listing.unreadable.items():
        return f'{host_id}, for one: {reason}'
    return None
