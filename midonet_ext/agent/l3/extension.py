# SPDX-License-Identifier: Apache-2.0
"""The interface of an L3 agent extension."""

from typing import Any, TypedDict

from neutron.agent.l3 import l3_agent_extension_api
from neutron.agent.l3 import router_info
from neutron_lib import context as n_context
from neutron_lib.agent import l3_extension

from midonet_ext.agent import extension

# A router as Neutron's server describes it to the L3 agent.
Router = dict[str, Any]


class HaStateChange(TypedDict):
    """What Neutron's agent passes to ``ha_state_change``, among other keys."""

    router_id: str
    state: str


class L3AgentExtensionAPI(l3_agent_extension_api.L3AgentExtensionAPI):
    """Neutron's API for L3 extensions, which finds the node's routers.

    The subclass adds nothing. Its type tells an extension that it runs in
    our agent.
    """


class L3AgentExtension(
    extension.AgentExtension, l3_extension.L3AgentExtension
):
    """The base class of an extension of ``neutron-l3-agent-midonet``.

    Override the hooks that you need. The hooks for one router are called one
    at a time, in order. Those for different routers may run at once.
    """

    agent_api: L3AgentExtensionAPI
    # If true, a router's ports are not plugged until prepare_router succeeds.
    fails_closed = False

    def consume_api(self, agent_api: object) -> None:
        if not isinstance(agent_api, L3AgentExtensionAPI):
            # Neutron's own agent would never call half of the hooks.
            raise TypeError(
                f'{type(self).__name__} needs neutron-l3-agent-midonet'
            )
        super().consume_api(agent_api)

    def prepare_router(
        self, context: n_context.Context, router: router_info.RouterInfo
    ) -> None:
        """Called once the namespace exists, before any ports are plugged."""

    def add_router(self, context: n_context.Context, data: Router) -> None:
        """Called once a router is set up, also after the agent restarts."""

    def update_router(self, context: n_context.Context, data: Router) -> None:
        """Called once the agent has applied a change to the router."""

    def delete_router(self, context: n_context.Context, data: Router) -> None:
        """Called before the router leaves the node. On a retry, it has left.

        If it was prepared but never set up, ``data`` holds only its id.
        """

    def ha_state_change(
        self, context: n_context.Context, data: HaStateChange
    ) -> None:
        """Called when an HA router becomes the primary or a backup."""

    def update_network(self, context: n_context.Context, data: object) -> None:
        """Never called. Neutron's abstract base class requires it."""
