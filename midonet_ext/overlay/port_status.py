# SPDX-License-Identifier: Apache-2.0
"""The overlay worker's job that makes a port's status follow the cluster.

It has a thread and a connection of its own, because the time that it takes is
also the length of a live migration's outage.
"""

from collections.abc import Iterable
import dataclasses
import queue
import time

from neutron.db import provisioning_blocks
from neutron_lib import constants as n_const
from neutron_lib import context as n_context
from neutron_lib.api.definitions import portbindings
from neutron_lib.callbacks import resources
from neutron_lib.plugins import directory
from oslo_log import log as logging

from midonet_ext.cluster import neutron_api
from midonet_ext.common import errors
from midonet_ext.common import http_errors
from midonet_ext.db import lease as db_lease
from midonet_ext.overlay import host_changes
from midonet_ext.overlay import port_state
from midonet_ext.runtime import jobs
from midonet_ext.runtime import timing

LOG = logging.getLogger(__name__)

# All in seconds. A port is polled at a tenth of the time that it has waited,
# within these bounds. After _LONGEST_WAIT, only the audit looks at it.
_TICK = 0.05
_LONGEST_PAUSE = 10.0
_LONGEST_WAIT = 600.0
_HOST_CHECK_INTERVAL = 3.0
# The time between two looks for newer ports.
_TIME_SLICE = 0.1
# Ports that have waited longer than this share one request a tick.
_FAST_POLL_PERIOD = 10.0


@dataclasses.dataclass
class _Wait:
    """A port of which the cluster is to be asked."""

    since: float
    poll_at: float = 0.0

    def postpone(self) -> None:
        now = time.monotonic()
        self.poll_at = now + min((now - self.since) / 10, _LONGEST_PAUSE)


class Reporter:
    """Sets ports ACTIVE when their host has wired them, and DOWN otherwise."""

    def __init__(
        self,
        cluster: neutron_api.NeutronClient,
        lease: db_lease.Lease,
        progress: jobs.Progress,
    ) -> None:
        self._cluster = cluster
        self._lease = lease
        self._progress = progress
        # Ports' ids, each with whether the audit doubts its status.
        self._inbox: queue.SimpleQueue[tuple[str, bool]] = queue.SimpleQueue()
        self._unexamined: dict[str, bool] = {}
        self._waits: dict[str, _Wait] = {}
        self._host_changes = host_changes.Tracker(lease)
        self._host_checks = timing.Schedule(_HOST_CHECK_INTERVAL)

    def examine(self, port_ids: Iterable[str]) -> None:
        """Note that something has changed for ports. Any thread may call."""
        for port_id in port_ids:
            self._inbox.put((port_id, False))

    def verify(self, port_ids: Iterable[str]) -> None:
        """Have the cluster asked about ports again. Any thread may call."""
        for port_id in port_ids:
            self._inbox.put((port_id, True))

    def step(self) -> float:
        if self._host_checks.due:
            with self._host_checks.run():
                self.examine(self._host_changes.affected_ports())
        self._examine()
        try:
            is_done = self._poll()
        except http_errors.RemoteError as error:
            # The converger or the sync worker logs an outage.
            self._progress.fail_pass(error)
            return 1
        self._progress.finish_pass()
        return _TICK if is_done else 0

    def _examine(self) -> None:
        """Start a wait for each port that may have to change its status."""
        while not self._inbox.empty():
            port_id, must_ask = self._inbox.get()
            self._unexamined[port_id] = must_ask or self._unexamined.get(
                port_id, False
            )
        if not self._unexamined:
            return
        with self._lease.read() as connection:
            ports = list(port_state.read(connection, self._unexamined))
        places = {
            port_id: place for place, port_id in enumerate(self._unexamined)
        }
        for port in sorted(ports, key=lambda port: places[port.id]):
            must_ask = self._unexamined[port.id]
            if _needs_attention(port, must_ask):
                # A port that only the audit doubts is asked about once.
                age = _LONGEST_WAIT if must_ask else 0
                wait = _Wait(time.monotonic() - age)
                if not must_ask or port.id not in self._waits:
                    self._waits[port.id] = wait
        self._unexamined.clear()

    def _poll(self) -> bool:
        """Attend to the newest ports first. Return whether to pause now."""
        now = time.monotonic()
        due = [i for i, wait in self._waits.items() if wait.poll_at <= now]
        due.sort(key=lambda port_id: self._waits[port_id].since, reverse=True)
        repeats = 0
        for port_id in due:
            wait = self._waits[port_id]
            if wait.poll_at and now - wait.since > _FAST_POLL_PERIOD:
                repeats += 1
                if repeats > 1:
                    continue
            wait.postpone()
            if (
                self._update_status(port_id)
                or now - wait.since >= _LONGEST_WAIT
            ):
                del self._waits[port_id]
            if time.monotonic() > now + _TIME_SLICE:
                return False
        return True

    def _update_status(self, port_id: str) -> bool:
        """Correct a port's status. Return whether its wait is over."""
        port = self._read(port_id)
        if not port or port.obstacle:
            return not port or _apply(port, is_up=False)
        if not self._is_working(port):
            _apply(port, is_up=False)
            return False
        # The port may have moved while the cluster answered.
        latest = self._read(port_id)
        if not latest or latest.obstacle or latest.why_pending:
            return True
        return latest.binding != port.binding or _apply(latest, is_up=True)

    def _is_working(self, port: port_state.PortState) -> bool:
        if port.router_port:
            return self._cluster.is_working(port.router_port)
        wiring = self._cluster.wiring(port.id)
        return wiring.is_active and (
            port.is_bound_by_mm_ctl or wiring.binding == port.binding
        )

    def _read(self, port_id: str) -> port_state.PortState | None:
        with self._lease.read() as connection:
            return next(port_state.read(connection, [port_id]), None)


def _can_bind_now(port: port_state.PortState) -> bool:
    has_failed = port.vif_type == portbindings.VIF_TYPE_BINDING_FAILED
    return has_failed and not port.match.problem


def _needs_attention(port: port_state.PortState, must_ask: bool) -> bool:
    # It is new, or the cloud has not been taken over yet.
    if not port.entry:
        return False
    if port.obstacle:
        return port.is_active or _can_bind_now(port)
    return must_ask if port.is_active else not port.why_pending


def _apply(port: port_state.PortState, is_up: bool) -> bool:
    """Tell ML2, which tells Nova. Return whether that went through."""
    plugin, context = directory.get_plugin(), n_context.get_admin_context()
    must_rise = is_up and not port.is_active
    try:
        # ML2 completes the provisioning of bound ports only.
        if must_rise and port.router_port:
            plugin.update_port_status(
                context, port.id, n_const.PORT_STATUS_ACTIVE
            )
        elif must_rise:
            provisioning_blocks.provisioning_complete(
                context,
                port.id,
                resources.PORT,
                provisioning_blocks.L2_AGENT_ENTITY,
            )
        elif port.is_active and not is_up:
            plugin.update_port_status(
                context, port.id, n_const.PORT_STATUS_DOWN
            )
        elif _can_bind_now(port):
            plugin.get_bound_port_context(context, port.id)
    except Exception as error:
        # Any plugin's callback may raise. One port must not hold up the rest.
        LOG.warning(
            'Cannot update port %s: %s', port.id, errors.explain(error)
        )
        return False
    return True
