# SPDX-License-Identifier: Apache-2.0
"""The form that admits a host."""

from django import http
from django.utils.translation import gettext_lazy as _
from horizon import forms
from horizon import messages

from midonet_ext.cli import api
from midonet_ext.cli import memberships
from midonet_ext.dashboard import neutron


class AdmitForm(forms.SelfHandlingForm):
    """Asks which of a host's addresses to use, and creates its membership."""

    host = forms.CharField(label=_('Host'), disabled=True)
    ip_address = forms.ChoiceField(label=_('Tunnel Address'))

    def __init__(
        self, request: http.HttpRequest, *args: object, **kwargs: object
    ) -> None:
        super().__init__(request, *args, **kwargs)
        self._agent = self.initial['agent']
        choices = [
            (address, f'{address} ({interface})')
            for interface, address in memberships.tunnel_addresses(self._agent)
        ]
        # Among several, none is chosen for the operator.
        if len(choices) != 1:
            prompt = _('Select an address') if choices else _('It has none')
            choices.insert(0, ('', prompt))
        self.fields['ip_address'].choices = choices

    def handle(self, request: http.HttpRequest, data: dict[str, str]) -> bool:
        body = {'id': self._agent['id'], 'ip_address': data['ip_address']}
        try:
            neutron.connect(request).request(
                'POST', '/agent_memberships', {'agent_membership': body}
            )
        except api.CommandError as error:
            self.api_error(str(error))
            return False
        messages.success(request, _('Admitted %s.') % self._agent['host'])
        return True
