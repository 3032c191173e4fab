# SPDX-License-Identifier: Apache-2.0
"""The ``firewall`` extension of the L3 agent."""

import contextlib
import threading

from neutron.agent.l3 import router_info
from neutron_lib import constants
from neutron_lib import context as n_context

from midonet_ext.agent import extension
from midonet_ext.agent.l3 import extension as l3_extension
from midonet_ext.common import rpc as common_rpc
from midonet_ext.privileged import nftables
from midonet_ext.runtime import runner
from midonet_ext.runtime import timing
from midonet_ext.services.firewall import objects
from midonet_ext.services.firewall import rpc
from midonet_ext.services.firewall.node import activity
from midonet_ext.services.firewall.node import router as node_router

# The node reports this often even with no change, in case a push was lost.
_REPORT_INTERVAL = 10


class NotEnforced(runner.ExpectedError):
    """A router denies traffic because its rules could not be applied."""


class FirewallExtension(l3_extension.L3AgentExtension):
    """Enforces firewall groups on this node's routers.

    Each router has a ``FirewallEnforcer``. The extension fetches the router's
    groups when its ports change, when the server pushes a newer revision, and
    when the answer to a report says that the router is outdated.
    """

    fails_closed = True

    def initialize(self, connection: object, driver_type: str) -> None:
        self.counters = {'applies': 0, 'apply_seconds': 0}
        self._counting = threading.Lock()
        self._server = rpc.ServerApi()
        self._enforcers: dict[str, node_router.FirewallEnforcer] = {}
        # Each router's ports when prepare_router last succeeded.
        self._prepared_ports: dict[str, set[str]] = {}
        self._reporting = threading.Lock()
        self._reported: rpc.Report | None = None
        self._reports = timing.Schedule(_REPORT_INTERVAL, max_cooldown=0)
        self._activity = activity.ActivityReader()
        self._reported_activity: rpc.ActivityReport = {}
        # Start the privsep daemon now, so that the first router need not wait.
        nftables.generations([])

    def prepare_router(
        self, context: n_context.Context, router: router_info.RouterInfo
    ) -> None:
        """Enforce the groups before a new router or port carries traffic."""
        router_id = router.router_id
        known = self._enforcers.get(router_id)
        if known is None or known.router is not router:
            self._enforcers[router_id] = node_router.FirewallEnforcer(
                router, self._count_apply
            )
            self._prepared_ports.pop(router_id, None)
        ports = {
            p['id'] for p in router.router.get(constants.INTERFACE_KEY, ())
        }
        if ports != self._prepared_ports.get(router_id):
            self._refresh(context, router_id)
            self._prepared_ports[router_id] = ports

    def delete_router(
        self, context: n_context.Context, data: l3_extension.Router
    ) -> None:
        # The ports still carry traffic. The table goes with the namespace.
        self._enforcers.pop(data['id'], None)
        self._prepared_ports.pop(data['id'], None)

    def ha_state_change(
        self, context: n_context.Context, data: l3_extension.HaStateChange
    ) -> None:
        """With conntrackd, connections arrive with another node's marks."""
        if enforcer := self._enforcers.get(data['router_id']):
            enforcer.distrust_marks()

    @extension.handles(objects.FirewallGroupRevision)
    def follow(
        self,
        context: n_context.Context,
        group: objects.FirewallGroupRevision,
        event_type: str,
    ) -> None:
        """Refresh the routers that a pushed change leaves outdated."""
        outdated = []
        for router_id, enforcer in self._enforcers.copy().items():
            applied = (enforcer.outcomes or {}).get(group.id)
            if applied:
                is_outdated = applied['revision'] < group.revision
            else:
                is_outdated = router_id in group.router_ids
            if is_outdated:
                outdated.append(router_id)
        if outdated:
            self._refresh_all(context, outdated)

    @extension.periodic(1)
    def repair(self, context: n_context.Context) -> None:
        """Restore rules that failed to load, or that anyone has changed."""
        watched = {
            enforcer.router.ns_name: enforcer
            for enforcer in self._enforcers.copy().values()
            if enforcer.needs_watching
        }
        generations = {}
        # What goes wrong here goes wrong again below, and is recorded there.
        with contextlib.suppress(Exception):
            generations = nftables.generations(list(watched))
        for namespace, enforcer in watched.items():
            with contextlib.suppress(Exception):
                enforcer.repair(generations.get(namespace))
        for enforcer in watched.values():
            router_id = enforcer.router.router_id
            if enforcer.error and router_id in self._enforcers:
                raise NotEnforced(f'router {router_id}: {enforcer.error}')

    @extension.periodic(1)
    def synchronize(self, context: n_context.Context) -> None:
        """Report to the server, and refresh the routers that it names."""
        if self._reports.due or self._outcomes() != self._reported:
            with self._reports.run():
                if outdated := self._report():
                    self._refresh_all(context, outdated)

    @extension.periodic(1)
    def sweep(self, context: n_context.Context) -> None:
        """Let the routers' open connections skip the rules."""
        for enforcer in self._enforcers.copy().values():
            # A failure to load is recorded, and ``repair`` reports it.
            with contextlib.suppress(Exception):
                enforcer.sweep()

    @extension.periodic(2)
    def read_activity(self, context: n_context.Context) -> None:
        """Read the counters, and log denied connections."""
        self._activity.read(self._enforcers.copy().values())

    @extension.periodic(3)
    def report_activity(self, context: n_context.Context) -> None:
        """Send the server the counters and logs that have changed."""
        latest = self._activity.latest
        changed = {
            router_id: groups
            for router_id, groups in latest.items()
            if groups != self._reported_activity.get(router_id)
        }
        again = self._server.report_activity(changed) if changed else []
        self._reported_activity = {
            router_id: groups
            for router_id, groups in latest.items()
            if router_id not in again
        }

    def _refresh_all(
        self, context: n_context.Context, router_ids: list[str]
    ) -> None:
        """Refresh each router, even if another fails, and then report."""
        failure = None
        for router_id in router_ids:
            try:
                self._refresh(context, router_id)
            except common_rpc.NoAnswer:
                raise
            except Exception as error:
                failure = error
        self._report()
        if failure:
            raise failure

    def _refresh(self, context: n_context.Context, router_id: str) -> None:
        if enforcer := self._enforcers.get(router_id):
            enforcer.refresh(lambda: self._server.groups(context, router_id))

    def _report(self) -> list[str]:
        with self._reporting:
            outcomes = self._outcomes()
            outdated = self._server.report(outcomes)
            self._reported = outcomes
        return outdated

    def _count_apply(self, seconds: float) -> None:
        with self._counting:
            total = round(self.counters['apply_seconds'] + seconds, 4)
            count = self.counters['applies'] + 1
            self.counters = {'applies': count, 'apply_seconds': total}

    def _outcomes(self) -> rpc.Report:
        return {
            router_id: enforcer.outcomes
            for router_id, enforcer in self._enforcers.copy().items()
            if enforcer.outcomes is not None
        }
