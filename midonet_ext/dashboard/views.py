# SPDX-License-Identifier: Apache-2.0
"""The list of hosts, a host's own page, and the dialogs that change one."""

import contextlib
import functools

from django import urls
from django.utils.translation import gettext_lazy as _
from horizon import messages
from horizon import tables
from horizon.utils import functions

from midonet_ext.cli import api
from midonet_ext.cli import onboarding
from midonet_ext.common import resources
from midonet_ext.dashboard import forms
from midonet_ext.dashboard import hosts
from midonet_ext.dashboard import labels
from midonet_ext.dashboard import pages
from midonet_ext.dashboard import tables as host_tables

_INDEX = urls.reverse_lazy('horizon:admin:midonet_hosts:index')


class IndexView(pages.Page, tables.PagedTableMixin, tables.DataTableView):
    """The page that lists the hosts."""

    table_class = host_tables.HostsTable
    template_name = 'admin/midonet_hosts/index.html'
    page_title = _('MidoNet Hosts')
    index_url = _INDEX

    @functools.cached_property
    def filters(self) -> forms.FilterForm:
        return forms.FilterForm(self.request.GET)

    def get_data(self) -> list[resources.Host]:
        if not self.filters.is_valid():
            return []
        marker, direction = self._get_marker()
        try:
            page = hosts.page(
                self.client,
                self.filters.query(),
                functions.get_page_size(self.request),
                marker,
                backwards=direction == 'asc',
            )
        except api.CommandError as error:
            failed = _('Unable to list MidoNet hosts. %s') % error
            messages.error(self.request, failed)
            return []
        self._has_prev_data, self._has_more_data = page[1:]
        return page.hosts

    def get_context_data(self, **kwargs: object) -> pages.Context:
        context = super().get_context_data(**kwargs)
        return context | {'filters': self.filters, 'cluster': self.cluster}


class _OneHost(pages.Page):
    """A view of the host that the URL names."""

    index_url = _INDEX

    @functools.cached_property
    def host(self) -> resources.Host:
        return hosts.get(self.client, self.kwargs['host_id'])

    def get_context_data(self, **kwargs: object) -> pages.Context:
        context = super().get_context_data(**kwargs)
        return context | {'host': self.host, 'name': hosts.name(self.host)}


class DetailView(_OneHost, tables.DataTableView):
    """A host's own page."""

    table_class = host_tables.MembershipTable
    template_name = 'admin/midonet_hosts/detail.html'
    page_title = '{{ name }}'

    def get_data(self) -> list[resources.Host]:
        return [self.host]

    def get_context_data(self, **kwargs: object) -> pages.Context:
        shared = self.host['shared_addresses']
        ports = hosts.ports(
            self.client, self.host, self.request.GET.get('after_port')
        )
        return super().get_context_data(**kwargs) | {
            'ports': ports,
            'findings': [
                {**finding, 'kind': labels.FINDINGS[finding['kind']]}
                for finding in self.host['findings']
            ],
            'interfaces': [
                (
                    each['name'],
                    [(a, shared.get(a)) for a in each['ip_addresses']],
                )
                for each in self.host['interfaces']
            ],
        }


class _HostDialog(_OneHost, pages.Dialog):
    template_name = 'admin/midonet_hosts/dialog.html'
    # What the dialog says beside its fields.
    explanation: object

    def get_initial(self) -> dict[str, object]:
        return {'host': self.host}


class AdmitView(_HostDialog):
    """The dialog that admits one host."""

    form_class = forms.AdmitForm
    form_id = 'admit_host'
    page_title = _('Admit Host')
    submit_label = _('Admit')
    explanation = _(
        'The host joins the tunnel zone DEFAULT. Other hosts send its tunnels '
        'to this address.'
    )


class RemoveView(_HostDialog):
    """The dialog that removes the membership of a host with bound ports."""

    form_class = forms.RemoveForm
    form_id = 'remove_membership'
    page_title = _('Remove Membership')
    submit_label = _('Remove Membership')
    explanation = _(
        'The ports go down, and their instances lose the network. They come '
        'back when the host is admitted again.'
    )


class DescribeView(_HostDialog):
    """The dialog that edits a host's description."""

    form_class = forms.DescribeForm
    form_id = 'describe_host'
    page_title = _('Edit Description')
    submit_label = _('Save')
    explanation = _('Neutron keeps the description. MidoNet does not see it.')

    def get_initial(self) -> dict[str, object]:
        return super().get_initial() | {
            'description': self.host['description']
        }


class HandOverView(_HostDialog):
    """The dialog that gives a membership to a re-installed host."""

    form_class = forms.HandOverForm
    form_id = 'hand_over'
    page_title = _('Hand Over Membership')
    submit_label = _('Hand Over')
    explanation = _(
        'A re-installed host has a new ID in MidoNet. The membership of the '
        'old ID is removed, and the new host is admitted in its place.'
    )

    def get_initial(self) -> dict[str, object]:
        initial = super().get_initial() | {
            'ip_address': self.host['tunnel_ip']
        }
        if self.request.method == 'GET':
            # If no successor is obvious, the operator names one.
            with contextlib.suppress(api.CommandError):
                initial['successor'] = onboarding.find_replacement(
                    self.client, self.host['id'], None, None
                ).new_host
        return initial
