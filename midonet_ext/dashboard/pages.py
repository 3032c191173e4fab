# SPDX-License-Identifier: Apache-2.0
"""What the views of both panels have in common."""

import copy
import functools
from typing import Any
import urllib.parse

from django import http
from django import shortcuts
from django.utils import http as http_utils
from horizon import forms
from horizon import messages
from horizon import tables
from horizon import views
from horizon.utils import http as horizon_http

from midonet_ext.cli import api
from midonet_ext.common import resources
from midonet_ext.dashboard import neutron
from midonet_ext.dashboard import staleness

Context = dict[str, Any]

# Horizon adds these to a page's URL when it updates a row.
_ROW_UPDATE = 'action', 'table', 'obj_id'


def with_query(path: str, query: dict[str, str]) -> str:
    return f'{path}?{urllib.parse.urlencode(query)}' if query else path


def page_query(request: http.HttpRequest) -> dict[str, str]:
    """Return the filters and the marker of the page that the user is on."""
    return {k: v for k, v in request.GET.items() if k not in _ROW_UPDATE}


def returning_here(request: http.HttpRequest, path: str) -> str:
    """Return the URL of a dialog that leads back to the current page."""
    here = with_query(request.path, page_query(request))
    return with_query(path, {'next': here})


class DialogLink(tables.LinkAction):
    """Opens a dialog, which returns to this page with its filters."""

    classes: tuple[str, ...] = ('ajax-modal',)

    def get_link_url(self, datum: object = None) -> str:
        return returning_here(self.table.request, super().get_link_url(datum))


class FilteredTable(tables.DataTable):
    """A table whose links to other pages keep the filters in the URL.

    Horizon shares a table's actions and its columns' classes between threads.
    A row that updates itself could thus hide another request's checkboxes and
    buttons, so this table shares neither.
    """

    base_actions: dict[str, tables.Action]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        shared = self.base_actions
        self.base_actions = {name: copy.copy(shared[name]) for name in shared}
        super().__init__(*args, **kwargs)

    def set_multiselect_column_visibility(self, visible: bool = True) -> None:
        """Always show the checkboxes."""

    def get_pagination_string(self) -> str:
        return self._with_filters(super().get_pagination_string())

    def get_prev_pagination_string(self) -> str:
        return self._with_filters(super().get_prev_pagination_string())

    def _with_filters(self, marker: str) -> str:
        filters = self.request.GET.copy()
        for key in 'marker', 'prev_marker':
            filters.pop(key, None)
        return '&'.join(filter(None, [marker, filters.urlencode()]))


class Page(views.PageTitleMixin):
    """A view that warns of stale data, and reports Neutron's errors."""

    request: http.HttpRequest
    # The panel's first page.
    index_url: str

    @functools.cached_property
    def client(self) -> api.Client:
        return neutron.connect(self.request)

    @functools.cached_property
    def cluster(self) -> resources.Cluster | None:
        return staleness.read(self.request)

    @property
    def return_url(self) -> str:
        """The page that the user came from."""
        url: str = self.request.GET.get('next', '')
        is_ours = url.startswith('/') and (
            http_utils.url_has_allowed_host_and_scheme(url, allowed_hosts=None)
        )
        return url if is_ours else str(self.index_url)

    def dispatch(
        self, request: http.HttpRequest, *args: object, **kwargs: object
    ) -> http.HttpResponse:
        try:
            return super().dispatch(request, *args, **kwargs)
        except api.CommandError as error:
            messages.error(request, str(error))
            # A script shows the message only if its request has failed.
            if horizon_http.is_ajax(request):
                status = 404 if isinstance(error, api.NotFound) else 503
                return http.HttpResponse(status=status)
            return shortcuts.redirect(self.return_url)

    def get_context_data(self, **kwargs: object) -> Context:
        context: Context = super().get_context_data(**kwargs)
        return context | {'stale': staleness.warning(self.cluster)}


class Dialog(Page, forms.ModalFormView):
    """A form that returns to the page that opened it."""

    def get_success_url(self) -> str:
        return self.return_url

    def get_cancel_url(self) -> str:
        return self.return_url

    def get_context_data(self, **kwargs: object) -> Context:
        context = super().get_context_data(**kwargs)
        return context | {'submit_url': self.request.get_full_path()}
