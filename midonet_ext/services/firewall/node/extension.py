# SPDX-License-Identifier: Apache-2.0
"""The ``firewall`` extension of the L3 agent."""

import contextlib
import threading
from typing import Any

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
from midonet_ext.services.firewall.node import router as node_router

# A lost push is made good within this many seconds.
_REPORT_INTERVAL = 10


class NotEnforced(runner.ExpectedError):
    pass


class FirewallExtension(l3_extension.L3AgentExtension):
    fails_closed = True

    def initialize(self, connection: Any, driver_type: str) -> None:
        self.counters = {'applies': 0, 'apply_seconds': 0}
        self._counting = threading.Lock()
        self._server = rpc.ServerApi()
        self._firewalls: dict[str, node_router.RouterFirewall] = {}
        # Each router's ports when it was last cleared for wiring.
        self._cleared: dict[str, set[str]] = {}
        self._reporting = threading.Lock()
        self._reported: rpc.Report | None = None
        self._reports = timing.Schedule(_REPORT_INTERVAL, max_cooldown=0)
        # Start the privsep daemon now, not in the first router's time.
        nftables.generations([])

    def prepare_router(
        self, context: n_context.Context, router: router_info.RouterInfo
    ) -> None:
        router_id = router.router_id
        known = self._firewalls.get(router_id)
        if known is None or known.router is not router:
            self._firewalls[router_id] = node_router.RouterFirewall(
                router, self._count_apply
            )
            self._cleared.pop(router_id, None)
        ports = {
            p['id'] for p in router.router.get(constants.INTERFACE_KEY, ())
        }
        if ports != self._cleared.get(router_id):
            self._refresh(context, router_id)
            self._cleared[router_id] = ports

    def delete_router(
        self, context: n_context.Context, data: l3_extension.Router
    ) -> None:
        # The ports still carry traffic. The table goes with the namespace.
        self._firewalls.pop(data['id'], None)
        self._cleared.pop(data['id'], None)

    @extension.handles(objects.FirewallGroupRevision)
    def follow(
        self, context: n_context.Context, group: Any, event_type: str
    ) -> None:
        outdated = []
        for router_id, firewall in self._firewalls.copy().items():
            held = (firewall.outcomes or {}).get(group.id)
            if (
                held['revision'] < group.revision
                if held
                else (router_id in group.router_ids)
            ):
                outdated.append(router_id)
        if outdated:
            self._catch_up(context, outdated)

    @extension.periodic(1)
    def repair(self, context: n_context.Context) -> None:
        watched = {
            firewall.router.ns_name: firewall
            for firewall in self._firewalls.copy().values()
            if firewall.needs_watching
        }
        generations = {}
        # What goes wrong here goes wrong again below, and is recorded there.
        with contextlib.suppress(Exception):
            generations = nftables.generations(list(watched))
        for namespace, firewall in watched.items():
            with contextlib.suppress(Exception):
                firewall.repair(generations.get(namespace))
        for firewall in watched.values():
            router_id = firewall.router.router_id
            if firewall.error and router_id in self._firewalls:
                raise NotEnforced(f'router {router_id}: {firewall.error}')

    @extension.periodic(1)
    def synchronize(self, context: n_context.Context) -> None:
        if self._reports.due or self._outcomes() != self._reported:
            with self._reports.run():
                if outdated := self._report():
                    self._catch_up(context, outdated)

    def _catch_up(
        self, context: n_context.Context, router_ids: list[str]
    ) -> None:
        """One router's failure must not keep the others waiting."""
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
        if firewall := self._firewalls.get(router_id):
            firewall.refresh(lambda: self._server.groups(context, router_id))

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
            router_id: firewall.outcomes
            for router_id, firewall in self._firewalls.copy().items()
            if firewall.outcomes is not None
        }
