# SPDX-License-Identifier: Apache-2.0
"""Read the query of a list route that searches and pages by itself."""

from collections.abc import Collection, Mapping, Sequence

from neutron.api import api_common
from neutron_lib.api import converters

from midonet_ext import exceptions
from midonet_ext._i18n import _
from midonet_ext.common import text
from midonet_ext.extensions import _routes

_MAX_PAGE_SIZE = 1000
_MAX_VALUE_LENGTH = 255
_PAGING = 'limit', 'marker', 'page_reverse'


class Query:
    """A request's parameters, which must be among those of the route."""

    def __init__(
        self,
        request: _routes.Request,
        single: Collection[str],
        repeatable: Collection[str],
    ) -> None:
        self._request = request
        # The parameters that take one value, less the empty ones.
        self.values = _read(request, {*single, *_PAGING}, repeatable)
        limit = _routes.whole_number(self.values, 'limit', _MAX_PAGE_SIZE)
        marker = self.values.get('marker')
        # The limit, the marker, and whether to page backwards.
        self.paging: tuple[int, str | None, bool] = (
            limit or _MAX_PAGE_SIZE,
            marker and text.one_line(marker, _MAX_VALUE_LENGTH),
            converters.convert_to_boolean(
                self.values.get('page_reverse', False)
            ),
        )

    def choice(self, key: str, choices: Sequence[str]) -> str | None:
        """Return the choice that a parameter names, in any letter case."""
        if key not in self.values:
            return None
        for choice in choices:
            if choice.lower() == self.values[key].lower():
                return choice
        raise exceptions.InvalidRequest(
            reason=_('%(key)s takes one of: %(choices)s.')
            % {'key': key, 'choices': ', '.join(choices)}
        )

    def reply(
        self, name: str, page: Sequence[Mapping[str, object]]
    ) -> _routes.Reply:
        links = api_common.get_pagination_links(
            self._request, page, *self.paging
        )
        return {name: page, f'{name}_links': links}


def _read(
    request: _routes.Request,
    single: Collection[str],
    repeatable: Collection[str],
) -> dict[str, str]:
    values = {}
    for key, value in request.GET.items():
        if key in repeatable:
            continue
        if key not in single:
            reason = _('Cannot filter by %.64a.') % key
        elif key in values:
            reason = _('%s takes one value.') % key
        elif len(value) > _MAX_VALUE_LENGTH:
            reason = _('%s takes at most 255 characters.') % key
        else:
            values[key] = value.strip()
            continue
        raise exceptions.InvalidRequest(reason=reason)
    return {key: value for key, value in values.items() if value}
