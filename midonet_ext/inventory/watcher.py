# SPDX-License-Identifier: Apache-2.0
"""Follow the topology RPC, to show new and deleted hosts at once."""

from collections.abc import Callable
import threading
import time

from midonet_ext.cluster import model
from midonet_ext.cluster import rest
from midonet_ext.cluster import topology
from midonet_ext.common import http_errors
from midonet_ext.inventory import mirror as host_mirror
from midonet_ext.runtime import faults
from midonet_ext.runtime import jobs as runtime_jobs
from midonet_ext.runtime import timing

# Seconds for reading the new hosts. The rest show at first by name alone.
READ_BUDGET = 0.5
# Past this many changes, one listing is cheaper than a read of each.
_MOST_SINGLE_READS = 50
# An agent registers before it is alive and has scanned its interfaces.
_SETTLING_TIME = 3.0
_TICK = 0.2


class HostWatcher:
    """Subscribes to the hosts, and stores each change in the mirror."""

    def __init__(
        self,
        address: tuple[str, int],
        cluster: rest.RestClient,
        mirror: host_mirror.HostMirror,
        request_poll: Callable[[], None],
        ended: threading.Event,
        progress: runtime_jobs.Progress | None = None,
    ) -> None:
        self._address = address
        self._cluster = cluster
        self._mirror = mirror
        self._request_poll = request_poll
        self._ended = ended
        self._progress = progress or runtime_jobs.Progress()
        self._backoff = timing.Backoff(first=0.25, ceiling=4)
        self._poll_again_at: float | None = None
        self._outage = faults.FaultLog(
            'Cannot follow the MidoNet topology RPC; relying on polls',
            'Following the MidoNet topology RPC again',
        )

    def step(self) -> float:
        """Run one session; return how long to wait before the next."""
        try:
            with topology.connect(*self._address) as client:
                self._follow(client)
        except http_errors.RemoteError as error:
            self._outage.report(error)
            self._progress.fail_pass(error)
        return self._backoff.postpone()

    def _follow(self, client: topology.TopologyClient) -> None:
        known = self._mirror.host_ids()
        client.subscribe()
        # The subscription is silent on what was deleted before it began.
        changes = client.host_names(known - client.host_ids())
        stable_at = time.monotonic() + topology.TIMEOUT
        while not self._ended.is_set():
            # Known hosts are announced again whenever a port is bound.
            updates = {
                host_id: name
                for host_id, name in changes.items()
                if name is None or host_id not in known
            }
            if updates:
                self._apply(updates)
                known |= updates.keys()
                known -= {i for i, name in updates.items() if name is None}
            changes = client.changes(_TICK)
            now = time.monotonic()
            if self._poll_again_at and now >= self._poll_again_at:
                self._poll_again_at = None
                self._request_poll()
            # A peer that fails right after each handshake is still down.
            if now >= stable_at:
                self._outage.clear()
                self._backoff.reset()
                self._progress.finish_pass()

    def _apply(self, updates: topology.HostChanges) -> None:
        if len(updates) > _MOST_SINGLE_READS:
            self._request_poll()
            return
        hosts, absent = self._read(list(updates))
        # What the RPC said counts only for hosts that REST did not answer for.
        unread = {
            host_id: name
            for host_id, name in updates.items()
            if host_id not in hosts and host_id not in absent
        }
        named = {i: name for i, name in unread.items() if name is not None}
        self._mirror.patch(hosts, absent | (unread.keys() - named), named)
        if named or not all(
            host.alive and host.has_interfaces for host in hosts.values()
        ):
            self._poll_again_at = (
                self._poll_again_at or time.monotonic() + _SETTLING_TIME
            )

    def _read(self, ids: list[str]) -> tuple[dict[str, model.Host], set[str]]:
        """Return the hosts read in time, and the ids that do not exist."""
        hosts, absent = {}, set()
        give_up_at = time.monotonic() + READ_BUDGET
        for host_id in ids:
            if time.monotonic() >= give_up_at:
                break
            try:
                host = self._cluster.host(host_id)
            except http_errors.RemoteError:
                continue
            if host is None:
                absent.add(host_id)
            else:
                hosts[host_id] = host
        return hosts, absent
