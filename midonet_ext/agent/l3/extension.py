# SPDX-License-Identifier: Apache-2.0
"""The interface of an L3 agent extension."""

from typing import Any

from neutron.agent.l3 import l3_agent_extension_api
from neutron.agent.l3 import router_info
from neutron_lib import context as n_context
from neutron_lib.agent import l3_extension

from midonet_ext.agent import extension

Router = dict[str, Any]


class L3AgentExtensionAPI(l3_agent_extension_api.L3AgentExtensionAPI):
    """Neutron's, under a type that tells an extension who runs it."""


class L3AgentExtension(
    extension.AgentExtension, l3_extension.L3AgentExtension
):
    """Override the hooks you need. One router's are called in order."""

    agent_api: L3AgentExtensionAPI
    # Whether a router must wait, unwired, until prepare_router succeeds.
    fails_closed = False

    def consume_api(self, agent_api: Any) -> None:
        if not isinstance(agent_api, L3AgentExtensionAPI):
            # Neutron's own agent would never call half of the hooks.
            raise TypeError(
                f'{type(self).__name__} needs neutron-l3-agent-midonet'
            )
        super().consume_api(agent_api)

    def prepare_router(
        self, context: n_context.Context, router: router_info.RouterInfo
    ) -> None:
        """The namespace exists, and the agent is about to wire its ports."""

    def add_router(self, context: n_context.Context, data: Router) -> None:
        """The router is wired: it is new here, or the agent has restarted."""

    def update_router(self, context: n_context.Context, data: Router) -> None:
        """A change to the router is wired."""

    def delete_router(self, context: n_context.Context, data: Router) -> None:
        """The router is about to leave the node. On a retry, it has left.

        If it was prepared but never wired, ``data`` holds only its id.
        """

    def ha_state_change(
        self, context: n_context.Context, data: dict[str, Any]
    ) -> None:
        """``data`` holds ``router_id`` and ``state``."""

    def update_network(
        self, context: n_context.Context, data: dict[str, Any]
    ) -> None:
        """Neutron's interface demands it, but its agent never calls it."""
