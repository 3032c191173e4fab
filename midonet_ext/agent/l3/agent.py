# SPDX-License-Identifier: Apache-2.0
"""Neutron's L3 agent, with our extension manager."""

import sys
import threading

from neutron.agent.common import resource_processing_queue as queue
from neutron.agent.l3 import agent
from neutron.agent.l3 import ha_router
from neutron.agent.linux import ip_lib
from neutron_lib import constants
from neutron_lib import context as n_context
from neutron_lib.callbacks import events
from neutron_lib.callbacks import exceptions as callback_exc
from neutron_lib.callbacks import registry
from neutron_lib.callbacks import resources
from oslo_config import cfg
from oslo_log import log as logging

from midonet_ext.agent.l3 import extension
from midonet_ext.agent.l3 import manager
from midonet_ext.agent.l3 import moves
from midonet_ext.common import plugins
from midonet_ext.common import rpc
from midonet_ext.runtime import loop
from midonet_ext.runtime import timing

LOG = logging.getLogger(__name__)

# Seconds until a router that an extension holds back is processed again.
_RETRY_DELAY = 3
# The same, after a retry that never got as far as the extensions.
_LOST_RETRY_DELAY = timing.MAX_RETRY_DELAY


class RouterNotPrepared(Exception):
    """A router must wait for the extensions that the message names."""


@registry.has_registry_receivers
class L3Agent(moves.MovingAgent):
    """The agent that ``neutron-l3-agent-midonet`` runs.

    It adds the ``prepare_router`` hook to Neutron's agent, and holds a router
    back until each extension that fails closed has prepared it.
    """

    # Extensions that are loaded whatever the options say.
    always_loaded: tuple[str, ...] = ()

    def __init__(self, host: str, conf: cfg.ConfigOpts | None = None) -> None:
        rpc.reconnect_promptly()
        super().__init__(host, conf)
        # Check the options before the fork. A child that exits over them would
        # be started again and again.
        try:
            self.l3_ext_manager = manager.L3AgentExtensionManager(
                self.conf, self.always_loaded
            )
        except plugins.CannotLoad as error:
            sys.exit(f'ERROR: extension_drivers: {error}')
        except cfg.Error as error:
            sys.exit(f'ERROR: {error}')
        self._wired = {}
        # For each router that is held back, the event that ends its retries.
        self._retries: dict[str, threading.Event] = {}
        self._is_stopping = False

    def init_extension_manager(self, connection: agent.L3PluginApi) -> None:
        self.agent_api = extension.L3AgentExtensionAPI(
            self.router_info, self.router_factory
        )
        self.l3_ext_manager.initialize(
            connection, constants.L3_AGENT_MODE, self.agent_api
        )

    def stop_extensions(self) -> None:
        self._is_stopping = True
        self.l3_ext_manager.stop()

    def stop(self) -> None:
        self.stop_extensions()
        super().stop()

    def is_wired(
        self, context: n_context.Context, router_id: str
    ) -> bool | None:
        """Tell the server, over RPC, whether a router's ports are plugged.

        The server asks while it moves the router. None means that the router
        is not on this node. An HA router must also run VRRP.
        """
        router = self.router_info.get(router_id)
        if self._wired.get(router_id) and isinstance(
            router, ha_router.HaRouter
        ):
            return bool(router.keepalived_manager.check_processes())
        return self._wired.get(router_id)

    def _report_state(self) -> None:
        state, extensions = self.agent_state, self.l3_ext_manager
        state['configurations'].update(
            extensions.report(), prepares_moves=True
        )
        # Send the versions once: the server keeps them, and tells all other
        # servers each time that it receives them.
        if state.get('start_flag'):
            state['resource_versions'] = extensions.resource_versions()
        else:
            state.pop('resource_versions', None)
        super()._report_state()

    @registry.receives(
        resources.ROUTER, [events.BEFORE_CREATE, events.BEFORE_UPDATE]
    )
    def _prepare_router(
        self,
        resource: str,
        event: str,
        trigger: object,
        payload: events.EventPayload,
    ) -> None:
        """Stop Neutron's processing of a router that must wait."""
        router = payload.latest_state
        self._wired.setdefault(router.router_id, False)
        self._before_processing(router)
        ip_lib.IPWrapper().ensure_namespace(router.ns_name)
        if names := self.l3_ext_manager.prepare_router(self.context, router):
            raise RouterNotPrepared(', '.join(names))

    def _process_router_update(
        self,
        processor: queue.ExclusiveResourceProcessor,
        update: queue.ResourceUpdate,
    ) -> None:
        # Stopped extensions would miss it. The next start syncs every router.
        if not self._is_stopping:
            super()._process_router_update(processor, update)

    def _process_router_if_compatible(self, router: extension.Router) -> None:
        router_id = router['id']
        try:
            super()._process_router_if_compatible(router)
        except callback_exc.CallbackFailure as failure:
            cause = failure.inner_exceptions[0]
            if not isinstance(cause, RouterNotPrepared):
                raise
        else:
            self._after_processing(router)
            self._wired[router_id] = True
            self._cancel_retry(router_id)
            return
        if router_id not in self._retries:
            LOG.warning('Router %s waits for extension %s', router_id, cause)
        self._retry_later(router_id)

    def _safe_router_removed(self, router_id: str) -> bool:
        self._cancel_retry(router_id)
        if router_id in self._wired and router_id not in self.router_info:
            self.l3_ext_manager.abandon_router(self.context, router_id)
        self._before_removal(router_id)
        is_removed: bool = super()._safe_router_removed(router_id)
        if is_removed:
            self._after_removal(router_id)
            self._wired.pop(router_id, None)
        return is_removed

    def _retry_later(self, router_id: str) -> None:
        """Queue the router again and again, until the retry is cancelled.

        Neutron's own retries come at once, and end after five.
        """

        def requeue() -> float:
            self.routers_updated(self.context, [router_id])
            return _LOST_RETRY_DELAY

        self._cancel_retry(router_id)
        cancelled = self._retries[router_id] = threading.Event()
        loop.start(
            'The agent',
            f'retry router {router_id}',
            requeue,
            until=cancelled,
            initial_delay=_RETRY_DELAY,
        )

    def _cancel_retry(self, router_id: str) -> None:
        if cancelled := self._retries.pop(router_id, None):
            cancelled.set()


class VpnL3Agent(L3Agent):
    """The agent that ``neutron-l3-agent-vpn`` runs, with VPNaaS always on."""

    always_loaded = ('vpnaas',)
