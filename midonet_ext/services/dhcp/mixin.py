# SPDX-License-Identifier: Apache-2.0
"""Adapt Neutron's DHCP scheduling API to bad ids and to MidoNet agents."""

from typing import Any

from neutron_lib import context as n_context
from neutron_lib.exceptions import agent as agent_exc

from midonet_ext import exceptions


class DhcpSchedulerMixin:
    """Refuses a malformed network id, and lists no networks on MidoNet agents.

    Put it before Ml2Plugin among the bases.
    """

    def add_network_to_dhcp_agent(
        self, context: n_context.Context, id: str, network_id: str
    ) -> None:
        exceptions.check_id('network_id', network_id)
        stock: Any = super()
        stock.add_network_to_dhcp_agent(context, id, network_id.lower())

    def list_networks_on_dhcp_agent(
        self: Any, context: n_context.Context, id: str
    ) -> object:
        stock: Any = super()
        try:
            return stock.list_networks_on_dhcp_agent(context, id)
        except agent_exc.AgentNotFound:
            # This raises too, unless the agent is MidoNet's.
            self.get_agent(context, id)
            return {'networks': []}
