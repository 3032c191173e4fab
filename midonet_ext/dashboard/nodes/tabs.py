# SPDX-License-Identifier: Apache-2.0
"""The tabs of a node's page."""

from collections.abc import Mapping, Sequence
import functools
from typing import Any

from django.utils.translation import gettext_lazy as _
from horizon import messages
from horizon import tabs

from midonet_ext.cli import api
from midonet_ext.dashboard import neutron
from midonet_ext.dashboard.nodes import node as nodes
from midonet_ext.dashboard.nodes import tables

Items = Sequence[Mapping[str, Any]]


class _Tab(tabs.TableTab):
    template_name = 'horizon/common/_detail_table.html'
    preload = False

    @property
    def node(self) -> nodes.Node:
        node: nodes.Node = self.tab_group.kwargs['node']
        return node

    def hosted(self, agent_type: str, route: str) -> Items:
        client = neutron.connect(self.request)
        try:
            return self.node.hosted(client, agent_type, route)
        except api.CommandError as error:
            messages.error(self.request, str(error))
            return []


class OverviewTab(_Tab):
    """A node's agents, their extensions and its devices."""

    name = _('Overview')
    slug = 'overview'
    template_name = 'admin/network_nodes/_overview.html'
    table_classes = (
        tables.AgentsTable,
        tables.ExtensionsTable,
        tables.DevicesTable,
    )

    def get_agents_data(self) -> Items:
        return self._agents

    def get_extensions_data(self) -> Items:
        return [
            {
                'id': f'{agent["id"]}-{name}',
                'agent_type': agent['agent_type'],
                'name': name,
                'state': _health(agent, health['state']),
                'last_error': health['last_error'],
            }
            for agent in self._agents
            for name, health in (
                agent['configurations'].get('extension_health', {}).items()
            )
        ]

    def get_devices_data(self) -> Items:
        return self.hosted(nodes.LOADBALANCER, 'devices')

    @functools.cached_property
    def _agents(self) -> Items:
        """Unlike the node's own list, this has the agents of every type."""
        try:
            agents = neutron.connect(self.request).agents
            found = agents.get_all(host=self.node.host)
        except api.CommandError as error:
            messages.error(self.request, str(error))
            return []
        return sorted(found, key=lambda agent: agent['agent_type'])


def _health(agent: Mapping[str, Any], state: str) -> object:
    if agent['alive']:
        return state
    return _('Unknown, as the agent is down. It last reported: %s') % state


class RoutersTab(_Tab):
    """The routers on a node."""

    name = _('Routers')
    slug = 'routers'
    table_classes = (tables.RoutersTable,)

    def get_routers_data(self) -> Items:
        return self.hosted(nodes.L3, 'l3-routers')


class NetworksTab(_Tab):
    """The networks whose DHCP a node serves."""

    name = _('Networks')
    slug = 'networks'
    table_classes = (tables.NetworksTable,)

    def get_networks_data(self) -> Items:
        return self.hosted(nodes.DHCP, 'dhcp-networks')


class PoolsTab(_Tab):
    """The load balancer pools on a node."""

    name = _('Pools')
    slug = 'pools'
    table_classes = (tables.PoolsTable,)

    def get_pools_data(self) -> Items:
        return self.hosted(nodes.LOADBALANCER, 'loadbalancer-pools')


class NodeTabs(tabs.DetailTabsGroup):
    """The tabs of a node's page."""

    slug = 'node'
    tabs = (OverviewTab, RoutersTab, NetworksTab, PoolsTab)
