# SPDX-License-Identifier: Apache-2.0
"""The forms that find hosts, and that change one host."""

from collections.abc import Mapping
from typing import Any

from django import http
from django.utils.translation import gettext_lazy as _
from horizon import forms
from horizon import messages

from midonet_ext.cli import api
from midonet_ext.cli import hosts as cli_hosts
from midonet_ext.cli import memberships
from midonet_ext.cli import onboarding
from midonet_ext.dashboard import hosts
from midonet_ext.dashboard import labels
from midonet_ext.dashboard import neutron

STORED = _(
    'Stored the membership of: %s. It is in force when a host shows as active.'
)
REMOVED = _(
    'Stored the removal of: %s. It is in force when a host shows as not '
    'admitted.'
)


def _filter_field(anything: object, choices: Mapping[str, object]) -> Any:
    return forms.ChoiceField(
        required=False,
        choices=[('', anything), *choices.items()],
        widget=forms.Select({'class': 'form-control', 'aria-label': anything}),
    )


class FilterForm(forms.Form):
    """The filters above the table. They are kept in the page's URL."""

    search = forms.CharField(
        required=False,
        max_length=255,
        widget=forms.TextInput(
            {
                'class': 'form-control',
                'size': 32,
                'aria-label': _('Search'),
                'placeholder': _('Name, ID, address or subnet'),
            }
        ),
    )
    state = _filter_field(_('Any state'), labels.STATES)
    membership = _filter_field(_('Any membership'), labels.MEMBERSHIPS)
    finding = _filter_field(_('Any findings'), labels.FINDINGS)

    def query(self) -> dict[str, str]:
        """Return the API's filters. The form must be valid."""
        chosen = dict(self.cleaned_data)
        return cli_hosts.search_query(chosen.pop('search')) | chosen


class _HostForm(forms.SelfHandlingForm):
    """A form for ``initial['host']``, which shows Neutron's refusals."""

    def __init__(
        self, request: http.HttpRequest, *args: object, **kwargs: object
    ) -> None:
        super().__init__(request, *args, **kwargs)
        self.host = self.initial['host']
        self.client = neutron.connect(request)

    def handle(self, request: http.HttpRequest, data: dict[str, str]) -> bool:
        try:
            self.save(data)
        except api.CommandError as error:
            self.api_error(str(error))
            return False
        return True

    def save(self, data: dict[str, str]) -> None:
        raise NotImplementedError


class AdmitForm(_HostForm):
    """Asks which of a host's addresses to use, and creates its membership."""

    ip_address = forms.ChoiceField(label=_('Tunnel Address'))

    def __init__(
        self, request: http.HttpRequest, *args: object, **kwargs: object
    ) -> None:
        super().__init__(request, *args, **kwargs)
        usable = memberships.usable_addresses(self.host['interfaces'])
        choices = [(a, f'{a} ({interface})') for interface, a in usable]
        self.admission_warnings = dict.fromkeys(
            warning
            for address, _label in choices or [('', '')]
            for warning in cli_hosts.admission_warnings(self.host, address)
        )
        # Among several, none is chosen for the operator.
        if len(choices) != 1:
            prompt = _('Select an address') if choices else _('It has none')
            choices.insert(0, ('', prompt))
        self.fields['ip_address'].choices = choices

    def save(self, data: dict[str, str]) -> None:
        address = data['ip_address']
        body = {'id': self.host['id'], 'ip_address': address}
        self.client.request(
            'POST', '/agent_memberships', {'agent_membership': body}
        )
        messages.info(self.request, STORED % hosts.name(self.host))
        for warning in cli_hosts.admission_warnings(self.host, address):
            messages.warning(self.request, warning)


class RemoveForm(_HostForm):
    """Warns of a host's bound ports, and removes its membership."""

    @property
    def admission_warnings(self) -> list[str]:
        return list(filter(None, [cli_hosts.removal_warning(self.host)]))

    def save(self, data: dict[str, str]) -> None:
        self.client.request(
            'DELETE', f'/agent_memberships/{self.host["id"]}', None
        )
        messages.info(self.request, REMOVED % hosts.name(self.host))


class DescribeForm(_HostForm):
    """Edits a host's description."""

    description = forms.CharField(
        label=_('Description'), required=False, max_length=255
    )

    def save(self, data: dict[str, str]) -> None:
        self.client.request(
            'PUT', f'/agents/{self.host["id"]}', {'agent': data}
        )
        changed = _('Changed the description of %s.')
        messages.success(self.request, changed % hosts.name(self.host))


class HandOverForm(_HostForm):
    """Gives the membership of a host that is down or gone to another host."""

    successor = forms.CharField(
        label=_('New Host'),
        max_length=255,
        help_text=_('The name or ID of a live host that has no membership.'),
    )
    ip_address = forms.GenericIPAddressField(
        label=_('Tunnel Address'), protocol='IPv4'
    )

    def save(self, data: dict[str, str]) -> None:
        try:
            change = onboarding.find_replacement(
                self.client,
                self.host['id'],
                data['successor'],
                data['ip_address'],
            )
        except onboarding.AddressMissing as error:
            raise api.CommandError(
                f'{error.problem} {_("It has:")} {error.choices}.'
            ) from None
        onboarding.replace(self.client, change)
        messages.info(self.request, STORED % change.new_host)
