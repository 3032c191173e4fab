# SPDX-License-Identifier: Apache-2.0
"""The table of nodes, and the tables on a node's page."""

from collections.abc import Mapping
from typing import Any

from django import http
from django import urls
from django.template import defaultfilters
from django.utils.translation import gettext_lazy as _
from horizon import tables
from horizon.utils import filters

from midonet_ext.common import resources
from midonet_ext.dashboard import cells
from midonet_ext.dashboard import pages
from midonet_ext.dashboard.nodes import node as nodes

Node = nodes.Node

DRAIN_STATUSES = {
    nodes.INACTIVE: _('Not drained'),
    nodes.DRAINING: _('Draining'),
    nodes.BLOCKED: _('Blocked'),
    nodes.PARTLY_DRAINED: _('Some agents are drained'),
    nodes.DRAINED: _('Drained'),
}
_YES_NO = defaultfilters.yesno, defaultfilters.capfirst


def _name(node: Node) -> cells.Html:
    url = urls.reverse('horizon:admin:network_nodes:detail', args=[node.id])
    return cells.link(url, cells.short(node.host))


def _state(agent: resources.Agent) -> object:
    state = _('Up') if agent['alive'] else _('Down')
    return state if agent['admin_state_up'] else _('%s, disabled') % state


def _agents(node: Node) -> cells.Html | None:
    return cells.lines(f'{a["agent_type"]}: {_state(a)}' for a in node.agents)


def _drain(node: Node) -> object:
    return None if node.drains is None else DRAIN_STATUSES[node.drain_status]


def _text(field: str, heading: object) -> tables.Column:
    """A column for what people have typed, which may be one long word."""
    return tables.Column(
        lambda item: item.get(field) or None,
        verbose_name=heading,
        classes=['word-break'],
    )


class ShowDrain(tables.LinkAction):
    """The link to the page that follows a drain."""

    name = 'show_drain'
    verbose_name = _('Show Drain')
    url = 'horizon:admin:network_nodes:drain'

    def allowed(self, request: http.HttpRequest, node: Node) -> bool:
        return bool(node.drains)


class StartDrain(pages.DialogLink):
    """The link to a drain's preview."""

    name = 'start_drain'
    verbose_name = _('Drain Node')
    url = 'horizon:admin:network_nodes:start_drain'

    def allowed(self, request: http.HttpRequest, node: Node) -> bool:
        return node.drains is not None and node.drain_status != nodes.DRAINED


class EndDrain(pages.DialogLink):
    """The link to the dialog that lets a node take work again."""

    name = 'end_drain'
    verbose_name = _('End Drain')
    url = 'horizon:admin:network_nodes:end_drain'

    def allowed(self, request: http.HttpRequest, node: Node) -> bool:
        return bool(node.drains)


class NodesTable(pages.FilteredTable):
    """The network nodes, with their agents and drains."""

    host = tables.Column(_name, verbose_name=_('Node'), sortable=False)
    agents = tables.Column(_agents, verbose_name=_('Agents'), sortable=False)
    drain = tables.Column(_drain, verbose_name=_('Drain'), sortable=False)

    class Meta:
        name = 'network_nodes'
        verbose_name = _('Network Nodes')
        row_actions = (ShowDrain, StartDrain, EndDrain)


class _Table(tables.DataTable):
    """A table of the API's replies."""

    def get_object_id(self, item: Mapping[str, Any]) -> str:
        return str(item['id'])


class AgentsTable(_Table):
    """All agents on a node."""

    agent_type = tables.Column('agent_type', verbose_name=_('Type'))
    agent_id = tables.Column('id', verbose_name=_('ID'))
    state = tables.Column(_state, verbose_name=_('State'))
    heartbeat = tables.Column(
        'heartbeat_timestamp',
        verbose_name=_('Last Report'),
        filters=[filters.parse_isotime, filters.timesince_or_never],
    )

    class Meta:
        name = 'agents'
        verbose_name = _('Agents')
        hidden_title = footer = False


class ExtensionsTable(_Table):
    """The health of the extensions and drivers in a node's agents."""

    agent_type = tables.Column('agent_type', verbose_name=_('Agent'))
    extension = tables.Column('name', verbose_name=_('Extension'))
    state = tables.Column('state', verbose_name=_('Health'))
    error = _text('last_error', _('Last Error'))

    class Meta:
        name = 'extensions'
        verbose_name = _('Extensions')
        hidden_title = footer = False


class DevicesTable(_Table):
    """The devices of a node's load balancer agent."""

    device = _text('name', _('Name'))
    driver = tables.Column('driver', verbose_name=_('Driver'))
    enabled = tables.Column(
        'admin_state_up', verbose_name=_('Enabled'), filters=_YES_NO
    )
    used = tables.Column('used', verbose_name=_('Used'))
    capacity = tables.Column('capacity', verbose_name=_('Capacity'))
    status = tables.Column('status', verbose_name=_('Status'))
    reason = _text('status_description', _('Reason'))

    class Meta:
        name = 'devices'
        verbose_name = _('Devices')
        hidden_title = footer = False


class _ResourcesTable(_Table):
    resource = _text('name', _('Name'))
    resource_id = tables.Column('id', verbose_name=_('ID'))
    status = tables.Column('status', verbose_name=_('Status'))


class RoutersTable(_ResourcesTable):
    """The routers on a node."""

    resource_id = tables.Column(
        'id', verbose_name=_('ID'), link='horizon:admin:routers:detail'
    )
    reason = _text('status_description', _('Reason'))

    class Meta:
        name = 'routers'
        columns = ('resource', 'resource_id', 'status', 'reason')


class NetworksTable(_ResourcesTable):
    """The networks whose DHCP a node serves."""

    resource_id = tables.Column(
        'id', verbose_name=_('ID'), link='horizon:admin:networks:detail'
    )

    class Meta:
        name = 'networks'
        columns = ('resource', 'resource_id', 'status')


class PoolsTable(_ResourcesTable):
    """The load balancer pools on a node."""

    reason = _text('status_description', _('Reason'))

    class Meta:
        name = 'pools'
