# SPDX-License-Identifier: Apache-2.0
"""The panel's pages."""

from django import http
from django import urls
from django.utils.translation import gettext_lazy as _
from horizon import exceptions
from horizon import forms
from horizon import messages
from horizon import tables
from horizon.utils import functions

from midonet_ext.cli import api
from midonet_ext.common import resources
from midonet_ext.dashboard import forms as our_forms
from midonet_ext.dashboard import hosts
from midonet_ext.dashboard import neutron
from midonet_ext.dashboard import tables as our_tables

_INDEX = urls.reverse_lazy('horizon:admin:midonet_hosts:index')
_MOST_WARNINGS = 3


class IndexView(tables.PagedTableMixin, tables.DataTableView):
    """The page that lists the hosts."""

    table_class = our_tables.HostsTable
    page_title = _('MidoNet Hosts')

    def get_data(self) -> list[hosts.Host]:
        states = {'alive': {'up': True, 'down': False}}
        marker, direction = self._get_marker()
        try:
            client = neutron.connect(self.request)
            page = hosts.page(
                client,
                self.get_filters(filters_map=states),
                functions.get_page_size(self.request),
                marker,
                backwards=direction == 'asc',
            )
            if self.request.method == 'GET':
                self._warn(hosts.general_findings(client))
        except Exception as error:
            _show_error(
                self.request, _('Unable to list MidoNet hosts.'), error
            )
            return []
        self._has_prev_data, self._has_more_data = page[1:]
        return page.hosts

    def _warn(self, findings: list[resources.Finding]) -> None:
        for finding in findings[:_MOST_WARNINGS]:
            parts = finding['kind'], finding['agent_id'], finding['detail']
            messages.warning(self.request, ': '.join(filter(None, parts)))


class AdmitView(forms.ModalFormView):
    """The dialog that admits one host."""

    form_class = our_forms.AdmitForm
    form_id = 'admit_host'
    template_name = 'admin/midonet_hosts/admit.html'
    page_title = _('Admit Host')
    submit_label = _('Admit')
    success_url = cancel_url = _INDEX

    def get_initial(self) -> dict[str, object]:
        try:
            client = neutron.connect(self.request)
            (agent,) = client.find_agents(str(self.kwargs['host_id']), ())
            agent['configurations'].setdefault('interfaces', [])
        except Exception as error:
            _show_error(self.request, _('Unable to get the host.'), error)
            raise exceptions.Http302(str(_INDEX)) from None
        return {'agent': agent, 'host': agent['host']}

    def get_context_data(self, **kwargs: object) -> dict[str, object]:
        context = super().get_context_data(**kwargs)
        return {**context, 'submit_url': self.request.path}


def _show_error(
    request: http.HttpRequest, what: str, error: Exception
) -> None:
    cause = (
        error if isinstance(error, api.CommandError) else type(error).__name__
    )
    messages.error(request, f'{what} {cause}')
