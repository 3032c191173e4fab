# SPDX-License-Identifier: Apache-2.0
"""The tables of hosts, and their actions."""

from collections.abc import Sequence

from django import http
from django import shortcuts
from django import urls
from django.utils import functional
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext_lazy
from horizon import exceptions
from horizon import messages
from horizon import tables

from midonet_ext import constants
from midonet_ext.cli import api
from midonet_ext.cli import hosts as cli_hosts
from midonet_ext.common import resources
from midonet_ext.dashboard import cells
from midonet_ext.dashboard import forms
from midonet_ext.dashboard import hosts
from midonet_ext.dashboard import labels
from midonet_ext.dashboard import neutron
from midonet_ext.dashboard import pages

Host = resources.Host

_MOST_INTERFACES = 3
# Horizon updates a row for as long as its status is neither of these.
_SETTLED = (
    (constants.NOT_ADMITTED, True),
    (constants.ACTIVE, True),
    (constants.ERROR, False),
)


def _detail_url(host: Host) -> str:
    return str(
        urls.reverse('horizon:admin:midonet_hosts:detail', args=[host['id']])
    )


def _name(host: Host) -> cells.Html:
    return cells.link(_detail_url(host), cells.short(hosts.name(host)))


def _state(host: Host) -> functional.Promise:
    state = labels.STATES[host['state']]
    return _('%s (stale)') % state if host['stale'] else state


def _interfaces(host: Host) -> cells.Html | None:
    lines = [
        cells.short(f'{each["name"]}: {", ".join(each["ip_addresses"])}')
        for each in host['interfaces']
        if each['ip_addresses'] and each['name'] != 'lo'
    ]
    if more := len(lines[_MOST_INTERFACES:]):
        url = f'{_detail_url(host)}#interfaces'
        lines[_MOST_INTERFACES:] = [cells.link(url, _('and %d more') % more)]
    return cells.lines(lines)


def _notes(host: Host) -> cells.Html | None:
    findings = (labels.FINDINGS[f['kind']] for f in host['findings'])
    return cells.lines(filter(None, [host['status_description'], *findings]))


class Admit(pages.DialogLink):
    """The link to the form that admits a host."""

    name = 'admit'
    verbose_name = _('Admit')
    url = 'horizon:admin:midonet_hosts:admit'

    def allowed(self, request: http.HttpRequest, host: Host) -> bool:
        return not host['tunnel_ip'] and host['state'] != constants.GONE


class HandOver(pages.DialogLink):
    """The link to the form that gives a membership to a re-installed host."""

    name = 'hand_over'
    verbose_name = _('Hand Over Membership')
    url = 'horizon:admin:midonet_hosts:hand_over'

    def allowed(self, request: http.HttpRequest, host: Host) -> bool:
        return bool(host['tunnel_ip']) and host['state'] != constants.UP


class RemoveInUse(pages.DialogLink):
    """The link to the warning before a host with bound ports is removed."""

    name = 'remove_in_use'
    verbose_name = _('Remove Membership')
    url = 'horizon:admin:midonet_hosts:remove'
    action_type = 'danger'

    def allowed(self, request: http.HttpRequest, host: Host) -> bool:
        return bool(host['tunnel_ip'] and host['bound_ports'])


class Describe(pages.DialogLink):
    """The link to the form that edits a host's description."""

    name = 'describe'
    verbose_name = _('Edit Description')
    url = 'horizon:admin:midonet_hosts:describe'

    def allowed(self, request: http.HttpRequest, host: Host) -> bool:
        return host['state'] != constants.GONE


class Onboard(pages.DialogLink):
    """The link to the page that admits the hosts of a subnet."""

    name = 'onboard'
    verbose_name = _('Onboard by Subnet')
    url = 'horizon:admin:midonet_hosts:onboard'
    icon = 'plus'
    classes = ()


class AdmitSelected(tables.BatchAction):
    """Posts the selected hosts to the onboarding page, for its preview."""

    name = 'admit_selected'

    @staticmethod
    def action_present(count: int) -> functional.Promise:
        return _('Admit Hosts')

    action_past = action_present

    def get_default_attrs(self) -> dict[str, str]:
        url = pages.returning_here(
            self.table.request, urls.reverse(Onboard.url)
        )
        return {**super().get_default_attrs(), 'formaction': url}


class Remove(tables.DeleteAction):
    """The action that deletes the memberships of the chosen hosts."""

    name = 'remove'
    help_text = _(
        'A host without a membership loses its tunnels. It stays in MidoNet.'
    )

    @staticmethod
    def action_present(count: int) -> functional.Promise:
        return ngettext_lazy('Remove Membership', 'Remove Memberships', count)

    action_past = action_present

    def allowed(self, request: http.HttpRequest, host: Host | None) -> bool:
        return host is None or (
            bool(host['tunnel_ip']) and not host['bound_ports']
        )

    def delete(self, request: http.HttpRequest, host_id: str) -> None:
        path = f'/agent_memberships/{api.quote(host_id)}'
        neutron.connect(request).request('DELETE', path, None)

    def handle(
        self,
        table: tables.DataTable,
        request: http.HttpRequest,
        host_ids: Sequence[str],
    ) -> http.HttpResponse:
        """Act on every selected host, and report each.

        Horizon's own method stops at a host that has left the page since.
        """
        found = neutron.connect(request).hosts.get_among('id', host_ids)
        names = {host['id']: hosts.name(host) for host in found}
        warnings = {h['id']: cli_hosts.removal_warning(h) for h in found}
        removed = []
        for host_id in host_ids:
            name = names.get(host_id, host_id)
            if warning := warnings.get(host_id):
                kept = _(
                    "%s To go ahead, use the action in the host's own row."
                )
                messages.warning(request, kept % warning)
                continue
            try:
                self.delete(request, host_id)
                removed.append(name)
            except api.NotFound:
                messages.warning(request, _('%s has no membership.') % name)
            except api.CommandError as error:
                messages.error(request, f'{name}: {error}')
        if removed:
            messages.info(request, forms.REMOVED % ', '.join(removed))
        return shortcuts.redirect(request.get_full_path())


class UpdatingRow(tables.Row):
    """A row that updates itself while its membership is changing."""

    ajax = True

    def get_data(self, request: http.HttpRequest, host_id: str) -> Host:
        try:
            return hosts.get(neutron.connect(request), host_id)
        except api.NotFound:
            raise exceptions.NotFound from None
        except api.CommandError as error:
            stopped = _('Rows no longer update; reload the page. %s') % error
            messages.error(request, stopped)
            raise exceptions.NotAvailable from None

    def get_ajax_update_url(self) -> str:
        """Keep the page's filters, to which the new row's dialogs return."""
        query = pages.page_query(self.table.request) | {
            'action': self.ajax_action_name,
            'table': self.table.name,
            'obj_id': self.datum['id'],
        }
        return pages.with_query(self.table.request.path, query)


def _column(
    value: object, heading: functional.Promise, **options: object
) -> tables.Column:
    # A browser could sort only the rows of one page.
    return tables.Column(
        value, verbose_name=heading, sortable=False, **options
    )


def _membership_column() -> tables.Column:
    return _column(
        'membership',
        _('Membership'),
        status=True,
        status_choices=_SETTLED,
        display_choices=labels.MEMBERSHIPS.items(),
    )


class _Table(pages.FilteredTable):
    def get_object_id(self, host: Host) -> str:
        return host['id']

    def get_object_display(self, host: Host) -> str:
        return hosts.name(host)


class HostsTable(_Table):
    """The MidoNet hosts, with their state, membership and findings."""

    host = _column(
        _name,
        _('Host'),
        classes=['word-break'],
        attrs={'style': 'min-width: 10em'},
    )
    description = _column(
        lambda host: cells.short(host['description']),
        _('Description'),
        classes=['word-break'],
    )
    state = _column(_state, _('State'))
    interfaces = _column(_interfaces, _('Interfaces'))
    address = _column('tunnel_ip', _('Tunnel Address'))
    membership = _membership_column()
    findings = _column(_notes, _('Findings'))

    class Meta:
        name = 'midonet_hosts'
        verbose_name = _('MidoNet Hosts')
        row_class = UpdatingRow
        status_columns = ('membership',)
        table_actions = (Onboard, AdmitSelected, Remove)
        row_actions = (Admit, HandOver, Describe, Remove, RemoveInUse)


class MembershipTable(_Table):
    """The one row on a host's own page, which updates itself too."""

    state = _column(_state, _('State'))
    address = _column('tunnel_ip', _('Tunnel Address'))
    membership = _membership_column()
    reason = _column('status_description', _('Reason'))

    class Meta:
        name = 'membership'
        footer = False
        row_class = UpdatingRow
        status_columns = ('membership',)
        row_actions = HostsTable._meta.row_actions
