# SPDX-License-Identifier: Apache-2.0
"""The L3 agent's part in moving a router."""

import threading

from neutron.agent.common import resource_processing_queue as queue
from neutron.agent.l3 import agent as stock
from neutron.agent.l3 import dvr_edge_router
from neutron.agent.l3 import namespaces
from neutron.agent.l3 import router_info
from neutron.agent.linux import dhcp
from neutron_lib import context as n_context
from oslo_log import log as logging

from midonet_ext.agent import standby
from midonet_ext.agent.l3 import extension
from midonet_ext.privileged import conntrack
from midonet_ext.privileged import links
from midonet_ext.runtime import loop

LOG = logging.getLogger(__name__)

Context = n_context.Context

# This key marks a router's data that came before the router was bound here.
_STANDBY = '_standby'
# After this many seconds, a muted copy asks the server whether it is wanted.
_MUTED_SECONDS = 400
MAX_CONNECTIONS = 100_000


class MovingAgent(stock.L3NATAgentWithStateReport):
    """Adds the RPC methods by which the server moves a router.

    The server has the target ``prepare_standby``, and binds the router there.
    Then it has the target ``activate_router`` and the source ``mute_router``.
    If any of this is lost, the next update of the router puts it right: a
    router that is bound here is unmuted, and any other is removed.
    """

    # For each router on this node, whether its ports have been plugged.
    _wired: dict[str, bool]

    def prepare_standby(
        self, context: Context, router: extension.Router
    ) -> None:
        """Set up a muted copy of a router, unless this node has a copy."""
        router_id = router['id']
        if router_id in self._wired:
            return
        self._wired[router_id] = False
        LOG.info('Preparing router %s for its move here', router_id)
        self._queue.add(
            queue.ResourceUpdate(
                router_id,
                stock.PRIORITY_RPC,
                action=stock.ADD_UPDATE_ROUTER,
                resource={**router, _STANDBY: True},
            )
        )
        self._check_later(router_id)

    def activate_router(self, context: Context, router_id: str) -> None:
        """Let a router's copy serve, and draw its traffic to this node."""
        if router := self.router_info.get(router_id):
            standby.unmute(router.ns_name)
            links.announce(router.ns_name)

    def mute_router(self, context: Context, router_id: str) -> None:
        """Cut a legacy router's copy off, which is about to be removed."""
        if router := self.router_info.get(router_id):
            standby.mute(router.ns_name)
            LOG.info('Router %s has moved to another node', router_id)
            self._check_later(router_id)

    def get_connections(self, context: Context, router_id: str) -> list[str]:
        """Return a router's open connections, for ``add_connections``."""
        router = self.router_info.get(router_id)
        if router is None:
            return []
        namespace = _forwarding_namespace(router)
        return list(conntrack.list_entries(namespace, MAX_CONNECTIONS))

    def add_connections(
        self, context: Context, router_id: str, connections: list[str]
    ) -> None:
        if router := self.router_info.get(router_id):
            conntrack.add_entries(_forwarding_namespace(router), connections)

    def announce_snat(self, context: Context, router_id: str) -> None:
        """Draw a distributed router's SNAT traffic to this node."""
        if router := self.router_info.get(router_id):
            standby.announce_repeatedly(_forwarding_namespace(router))

    def announce_dhcp_port(self, context: Context, network_id: str) -> None:
        """Do for this node's DHCP agent what it does not do after a move."""
        standby.announce_repeatedly(dhcp.NS_PREFIX + network_id)

    def _before_processing(self, router: router_info.RouterInfo) -> None:
        router.driver = self.driver
        if router.router.get(_STANDBY):
            router.driver = standby.MutingDriver(self.driver)

    def _after_processing(self, data: extension.Router) -> None:
        if not data.get(_STANDBY) and standby.is_muted(_namespace(data['id'])):
            self.activate_router(self.context, data['id'])

    def _before_removal(self, router_id: str) -> None:
        """A copy that does not serve must not report floating IPs as down."""
        router = self.router_info.get(router_id)
        if router and standby.is_muted(router.ns_name):
            router.floating_ips = set()

    def _after_removal(self, router_id: str) -> None:
        standby.forget(_namespace(router_id))

    def _check_later(self, router_id: str) -> None:
        """Make sure that no muted copy stays, even if the server forgets."""
        done = threading.Event()

        def check() -> float:
            done.set()
            router = self.router_info.get(router_id)
            if router and (
                router.router.get(_STANDBY) or standby.is_muted(router.ns_name)
            ):
                self.routers_updated(self.context, [router_id])
            return 0

        job = f'check the move of {router_id}'
        loop.start('The agent', job, check, done, _MUTED_SECONDS)


def _namespace(router_id: str) -> str:
    return str(namespaces.build_ns_name(namespaces.NS_PREFIX, router_id))


def _forwarding_namespace(router: router_info.RouterInfo) -> str:
    """Of a distributed router, only the SNAT namespace ever moves."""
    if isinstance(router, dvr_edge_router.DvrEdgeRouter):
        return str(router.snat_namespace.name)
    return str(router.ns_name)
