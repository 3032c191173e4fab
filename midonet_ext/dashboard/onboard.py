# SPDX-License-Identifier: Apache-2.0
"""The page that admits many hosts, after a preview."""

from collections.abc import Sequence
import hashlib
import ipaddress
from typing import Any

from django import http
from django import shortcuts
from django import urls
from django.utils.translation import gettext_lazy as _
from django.views import generic
from horizon import forms
from horizon import messages

from midonet_ext.cli import api
from midonet_ext.cli import onboarding
from midonet_ext.dashboard import forms as host_forms
from midonet_ext.dashboard import pages

_RESULTS = {
    onboarding.WOULD_ADMIT: _('Will be admitted'),
    onboarding.AMBIGUOUS: _('Ambiguous'),
    onboarding.SKIPPED: _('Skipped'),
}
_MOST_NAMES = 50


class OnboardForm(forms.Form):
    """Asks how to find each host's tunnel address."""

    cidr = forms.CharField(
        label=_('Subnet'),
        required=False,
        help_text=_('Take the address that is in it, such as 192.0.2.0/24.'),
    )
    interface = forms.CharField(
        label=_('Interface'),
        required=False,
        help_text=_('Take the address of the interface with this name.'),
    )
    # The ids of the hosts that were selected in the table, if any were.
    selected = forms.CharField(required=False, widget=forms.HiddenInput)

    def clean_cidr(self) -> ipaddress.IPv4Network | None:
        typed = self.cleaned_data['cidr']
        try:
            return (
                ipaddress.IPv4Network(typed, strict=False) if typed else None
            )
        except ValueError:
            raise forms.ValidationError(_('Enter an IPv4 subnet.')) from None

    def clean(self) -> None:
        if not (self.errors or any(self.cleaned_data.values())):
            raise forms.ValidationError(
                _('Give a subnet, an interface or both, or select hosts.')
            )


class OnboardView(pages.Page, generic.FormView):
    """Shows which hosts would be admitted, and then admits exactly those."""

    form_class = OnboardForm
    template_name = 'admin/midonet_hosts/onboard.html'
    page_title = _('Admit Hosts')
    index_url = urls.reverse_lazy('horizon:admin:midonet_hosts:index')

    def get_form_kwargs(self) -> dict[str, Any]:
        arguments: dict[str, Any] = super().get_form_kwargs()
        if selected := self.request.POST.getlist('object_ids'):
            arguments['data'] = {'selected': ' '.join(selected)}
        return arguments

    def get_context_data(self, **kwargs: object) -> pages.Context:
        context = super().get_context_data(**kwargs)
        return context | {'cancel_url': self.return_url}

    def form_valid(self, form: OnboardForm) -> http.HttpResponse:
        chosen = form.cleaned_data
        rows = onboarding.plan(
            self.client,
            chosen['cidr'],
            chosen['interface'] or None,
            chosen['selected'].split(),
        )
        admissible = [r for r in rows if r.result == onboarding.WOULD_ADMIT]
        digest = _digest(admissible)
        # A confirmation has the digest of the preview that the user saw.
        confirmed = self.request.POST.get('digest')
        if confirmed == digest:
            try:
                return self._admit(admissible, len(rows) - len(admissible))
            except api.CommandError as error:
                again = _('%s Preview again to see which hosts are left.')
                form.add_error(None, again % error)
                return self.form_invalid(form)
        preview = [
            row._replace(result=label)
            for result, label in _RESULTS.items()
            for row in rows
            if row.result == result
        ]
        return self.render_to_response(
            self.get_context_data(
                form=form,
                preview=preview,
                count=len(admissible),
                digest=digest,
                has_changed=bool(confirmed),
            )
        )

    def _admit(
        self, rows: Sequence[onboarding.Row], left_out: int
    ) -> http.HttpResponse:
        onboarding.admit(self.client, rows)
        names = [row.host for row in rows]
        if more := len(names[_MOST_NAMES:]):
            names[_MOST_NAMES:] = [_('and %d more') % more]
        messages.info(self.request, host_forms.STORED % ', '.join(names))
        if left_out:
            others = _('Hosts that the preview left out: %d.')
            messages.warning(self.request, others % left_out)
        return shortcuts.redirect(self.return_url)


def _digest(rows: Sequence[onboarding.Row]) -> str:
    pairs = [(row.id, row.ip_address) for row in rows]
    return hashlib.sha256(repr(pairs).encode()).hexdigest()
