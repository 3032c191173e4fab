# SPDX-License-Identifier: Apache-2.0
"""The table of hosts, and its actions."""

from collections.abc import Iterable

from django import http
from django.utils import functional
from django.utils import html
from django.utils import safestring
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext_lazy
from horizon import tables

from midonet_ext.cli import api
from midonet_ext.dashboard import hosts
from midonet_ext.dashboard import neutron

_MOST_INTERFACES = 4


def _lines(texts: Iterable[object]) -> safestring.SafeString | None:
    """Join the texts with line breaks, escaping each."""
    line_break = safestring.mark_safe('<br>')
    return (
        html.format_html_join(line_break, '{}', ([t] for t in texts)) or None
    )


def _state(host: hosts.Host) -> functional.Promise:
    state = _('Up') if host.agent['alive'] else _('Down')
    is_stale = host.agent['configurations']['stale']
    return _('%s (stale)') % state if is_stale else state


def _interfaces(host: hosts.Host) -> safestring.SafeString | None:
    lines = [
        f'{interface["name"]}: {", ".join(interface["ip_addresses"])}'
        for interface in host.agent['configurations']['interfaces']
        if interface['ip_addresses'] and interface['name'] != 'lo'
    ]
    if more := len(lines[_MOST_INTERFACES:]):
        lines[_MOST_INTERFACES:] = [_('and %d more') % more]
    return _lines(lines)


def _membership(host: hosts.Host) -> object:
    if not host.membership:
        return _('Not admitted')
    parts = host.membership['status'], host.membership['status_description']
    return _lines(filter(None, parts))


def _findings(host: hosts.Host) -> safestring.SafeString | None:
    return _lines(f'{f["kind"]}: {f["detail"]}' for f in host.findings)


class Admit(tables.LinkAction):
    """The link to the form that admits a host."""

    name = 'admit'
    verbose_name = _('Admit')
    url = 'horizon:admin:midonet_hosts:admit'
    classes = ('ajax-modal',)

    def allowed(self, request: http.HttpRequest, host: hosts.Host) -> bool:
        return not host.membership


class Remove(tables.DeleteAction):
    """The action that deletes the memberships of the chosen hosts."""

    name = 'remove'
    help_text = _('A host that is removed loses its tunnels.')

    @staticmethod
    def action_present(count: int) -> functional.Promise:
        return ngettext_lazy('Remove Host', 'Remove Hosts', count)

    @staticmethod
    def action_past(count: int) -> functional.Promise:
        return ngettext_lazy('Removed Host', 'Removed Hosts', count)

    def allowed(
        self, request: http.HttpRequest, host: hosts.Host | None
    ) -> bool:
        return host is None or bool(host.membership)

    def delete(self, request: http.HttpRequest, host_id: str) -> None:
        path = f'/agent_memberships/{api.quote(host_id)}'
        neutron.connect(request).request('DELETE', path, None)


class Filter(tables.FilterAction):
    """The table's search box. Neutron does the filtering."""

    filter_type = 'server'
    filter_choices = (
        ('host', _('Host ='), True),
        ('alive', _('State ='), True, _('up or down')),
        ('ip_address', _('Tunnel Address ='), True),
        ('finding', _('Finding ='), True, _('such as not_admitted')),
        ('id', _('Agent ID ='), True),
    )


class HostsTable(tables.DataTable):
    """The MidoNet hosts, with their state, membership and findings."""

    host = tables.Column(lambda h: h.agent['host'], verbose_name=_('Host'))
    description = tables.Column(
        lambda h: h.agent['description'] or None, verbose_name=_('Description')
    )
    state = tables.Column(_state, verbose_name=_('State'))
    interfaces = tables.Column(_interfaces, verbose_name=_('Interfaces'))
    address = tables.Column(
        lambda h: h.membership and h.membership['ip_address'],
        verbose_name=_('Tunnel Address'),
    )
    membership = tables.Column(_membership, verbose_name=_('Membership'))
    findings = tables.Column(_findings, verbose_name=_('Audit Findings'))

    def get_object_display(self, host: hosts.Host) -> str:
        return host.agent['host']

    class Meta:
        name = 'midonet_hosts'
        verbose_name = _('MidoNet Hosts')
        table_actions = (Filter, Remove)
        row_actions = (Admit, Remove)
