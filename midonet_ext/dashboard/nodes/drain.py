# SPDX-License-Identifier: Apache-2.0
"""Preview, start, follow and end the drain of a whole node."""

from collections.abc import Sequence
import functools
from typing import TYPE_CHECKING

from django import http
from django import urls
from django.utils.translation import gettext_lazy as _
from horizon import forms
from horizon import messages
from horizon import views as horizon_views
from horizon.utils import http as horizon_http

from midonet_ext.cli import api
from midonet_ext.dashboard import neutron
from midonet_ext.dashboard import pages
from midonet_ext.dashboard.nodes import node as nodes
from midonet_ext.dashboard.nodes import views

if TYPE_CHECKING:
    from midonet_ext.services.drain import progress

# In the order in which the table shows them.
_STATUSES = {
    'BLOCKED': _('Blocked'),
    'MOVING': _('Moving'),
    'QUEUED': _('Queued'),
    'PLANNED': _('Will move'),
    'MOVED': _('Moved'),
}


def _summary(drains: Sequence['progress.DrainView']) -> pages.Context:
    """Join the drains of a node's agents, for ``_resources.html``."""
    items = [item for drain in drains for item in drain['resources']]
    moved = sum(drain['moved'] for drain in drains)
    return {
        'total': len(items),
        'moved': moved,
        'percent': 100 * moved // len(items) if items else 100,
        'blocked': sum(drain['blocked'] for drain in drains),
        'drain_warnings': [d['warning'] for d in drains if d['warning']],
        'resources': [
            {**item, 'label': label}
            for status, label in _STATUSES.items()
            for item in items
            if item['status'] == status
        ],
    }


class _DrainForm(forms.SelfHandlingForm):
    """A form that acts on each agent of ``initial['node']``."""

    def send(self, method: str, body: object = None) -> bool:
        """Try every agent, and show the errors of those that fail."""
        client = neutron.connect(self.request)
        for agent in self.initial['node'].agents:
            try:
                client.request(method, f'/agents/{agent["id"]}/drain', body)
            except api.CommandError as error:
                self.api_error(f'{agent["agent_type"]}: {error}')
        return not self.errors


class StartForm(_DrainForm):
    """Starts the drain of each agent on a node."""

    max_parallel = forms.IntegerField(
        label=_('Moves at a Time'),
        required=False,
        min_value=1,
        max_value=100,
        help_text=_('For each agent. The default is 4.'),
    )

    def handle(self, request: http.HttpRequest, data: dict[str, int]) -> bool:
        return self.send('POST', {'drain': data})


class EndForm(_DrainForm):
    """Ends the drain of each agent on a node."""

    def handle(self, request: http.HttpRequest, data: object) -> bool:
        if has_ended := self.send('DELETE'):
            host = self.initial['node'].host
            messages.success(request, _('%s takes work again.') % host)
        return has_ended


class _DrainDialog(views.OneNode, pages.Dialog):
    template_name = 'admin/network_nodes/dialog.html'
    ajax_template_name: str

    def get_initial(self) -> dict[str, object]:
        return {'node': self.node}


class StartView(_DrainDialog):
    """The dialog that shows where everything would go, and starts a drain."""

    form_class = StartForm
    form_id = 'start_drain'
    ajax_template_name = 'admin/network_nodes/_start_drain.html'
    page_title = _('Drain Node')
    submit_label = _('Start Drain')

    def get_context_data(self, **kwargs: object) -> pages.Context:
        body = {'drain': {'dry_run': True}}
        plans = [
            self.client.request('POST', f'/agents/{a["id"]}/drain', body)[
                'drain'
            ]
            for a in self.node.agents
        ]
        return super().get_context_data(**kwargs) | _summary(plans)

    def get_success_url(self) -> str:
        """Lead to the drain's progress, and from there back."""
        url = urls.reverse(
            'horizon:admin:network_nodes:drain', args=[self.node.id]
        )
        if self.return_url.startswith(url):
            return self.return_url
        return pages.with_query(url, {'next': self.return_url})


class EndView(_DrainDialog):
    """The dialog that lets a node take work again."""

    form_class = EndForm
    form_id = 'end_drain'
    ajax_template_name = 'admin/network_nodes/_end_drain.html'
    page_title = _('End Drain')
    submit_label = _('End Drain')


class ProgressView(views.OneNode, horizon_views.HorizonTemplateView):
    """The page that follows a drain. Its script fetches the changing part."""

    page_title = _('Drain of {{ node.host }}')

    def get_template_names(self) -> str:
        part = '_' if horizon_http.is_ajax(self.request) else ''
        return f'admin/network_nodes/{part}progress.html'

    def get_context_data(self, **kwargs: object) -> pages.Context:
        here = functools.partial(pages.returning_here, self.request)
        return (
            super().get_context_data(**kwargs)
            | _summary(self.node.drains or ())
            | {
                'back_url': self.return_url,
                'start_url': here(f'{self.request.path}start/'),
                'end_url': here(f'{self.request.path}end/'),
                'is_drained': self.node.drain_status == nodes.DRAINED,
            }
        )
