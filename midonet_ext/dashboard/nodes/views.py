# SPDX-License-Identifier: Apache-2.0
"""The list of network nodes, and a node's own page."""

import functools

from django import http
from django import urls
from django.utils.translation import gettext_lazy as _
from horizon import messages
from horizon import tables
from horizon import tabs
from horizon.utils import functions

from midonet_ext.cli import api
from midonet_ext.dashboard import pages
from midonet_ext.dashboard.nodes import node as nodes
from midonet_ext.dashboard.nodes import tables as node_tables
from midonet_ext.dashboard.nodes import tabs as node_tabs

_INDEX = urls.reverse_lazy('horizon:admin:network_nodes:index')


class IndexView(pages.Page, tables.PagedTableMixin, tables.DataTableView):
    """The page that lists the nodes."""

    table_class = node_tables.NodesTable
    template_name = 'admin/network_nodes/index.html'
    page_title = _('Network Nodes')
    index_url = _INDEX

    def get_data(self) -> list[nodes.Node]:
        try:
            found = nodes.find(self.client, self.request.GET.get('search', ''))
        except api.CommandError as error:
            failed = _('Unable to list network nodes. %s') % error
            messages.error(self.request, failed)
            return []
        size = functions.get_page_size(self.request)
        marker, direction = self._get_marker()
        ids, start = [node.id for node in found], 0
        if marker in ids:
            step = -size if direction == 'asc' else 1
            start = max(0, ids.index(marker) + step)
        self._has_prev_data = start > 0
        self._has_more_data = start + size < len(found)
        return found[start : start + size]


class OneNode(pages.Page):
    """A view of the node on which the URL's agent runs."""

    index_url = _INDEX

    @functools.cached_property
    def node(self) -> nodes.Node:
        return nodes.get(self.client, self.kwargs['agent_id'])

    def get_context_data(self, **kwargs: object) -> pages.Context:
        return super().get_context_data(**kwargs) | {
            'node': self.node,
            'drain_status': node_tables.DRAIN_STATUSES[self.node.drain_status],
        }


class DetailView(OneNode, tabs.TabbedTableView):
    """A node's own page."""

    tab_group_class = node_tabs.NodeTabs
    template_name = 'admin/network_nodes/detail.html'
    page_title = '{{ node.host }}'

    def get_tabs(
        self, request: http.HttpRequest, **kwargs: object
    ) -> tabs.TabGroup:
        return super().get_tabs(request, node=self.node)

    def get_context_data(self, **kwargs: object) -> pages.Context:
        table = node_tables.NodesTable(self.request)
        actions = table.render_row_actions(self.node)
        return super().get_context_data(**kwargs) | {'actions': actions}
