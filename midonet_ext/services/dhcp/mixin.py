# SPDX-License-Identifier: Apache-2.0
"""The DHCP scheduler's routes, for what Neutron's own code does not expect."""

from typing import Any

from neutron_lib import context as n_context
from neutron_lib.exceptions import agent as agent_exc

from midonet_ext import exceptions


class DhcpSchedulerMixin:
    """Put it before Ml2Plugin among the bases."""

    def add_network_to_dhcp_agent(
        self, context: n_context.Context, id: str, network_id: Any
    ) -> None:
        exceptions.check_id('network_id', network_id)
        stock: Any = super()
        stock.add_network_to_dhcp_agent(context, id, network_id.lower())

    def list_networks_on_dhcp_agent(
        self: Any, context: n_context.Context, id: str
    ) -> Any:
        stock: Any = super()
        try:
            return stock.list_networks_on_dhcp_agent(context, id)
        except agent_exc.AgentNotFound:
            # It raises in turn, unless the agent is MidoNet's.
            self.get_agent(context, id)
            return {'networks': []}
