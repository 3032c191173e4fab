# SPDX-License-Identifier: Apache-2.0
"""Filter, sort and page in SQL, also over the arms of a union.

oslo.db's paginate_query needs a single model. A statement here depends
only on a request's Shape, so it can be built once and reused.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from neutron_lib import exceptions
import sqlalchemy as sa

from midonet_ext._i18n import _
from midonet_ext.common import text

Filters = Mapping[str, Sequence[object]]
# Keys, each with True for ascending.
Sorts = Sequence[tuple[str, bool]]
Columns = Mapping[str, sa.ColumnElement[Any]]

_Select = TypeVar('_Select', bound='sa.Select[*tuple[Any, ...]]')

LARGEST_LIMIT = 2**31 - 1


class Shape(NamedTuple):
    """The part of a list request that decides its SQL: all but the values."""

    filters: tuple[str, ...] = ()
    order: tuple[tuple[str, bool], ...] = ()
    # The sort keys that are null in the marker; None without a marker.
    marker_nulls: frozenset[str] | None = None
    limited: bool = False


def prepare(
    filters: Filters,
    sorts: Sorts = (),
    limit: int | None = None,
    marker: Mapping[str, object] | None = None,
    page_reverse: bool = False,
) -> tuple[Shape, dict[str, object]]:
    """Split a request into its shape and its bound parameters.

    With ``page_reverse`` the rows come last first.
    """
    order = _total_order(sorts, page_reverse)
    parameters: dict[str, object] = {
        f'filter_{key}': text.only_storable(values)
        for key, values in filters.items()
    }
    nulls = None
    if marker is not None:
        nulls = frozenset(key for key, _asc in order if marker[key] is None)
        parameters |= {f'marker_{key}': marker[key] for key, _asc in order}
    if limit:
        parameters['limit'] = min(limit, LARGEST_LIMIT)
    shape = Shape(tuple(sorted(filters)), order, nulls, bool(limit))
    return shape, parameters


def check_keys(shape: Shape, allowed: Sequence[str]) -> None:
    """Refuse a filter or a sort key that is not allowed."""
    for key in (*shape.filters, *dict(shape.order)):
        if key not in allowed:
            raise exceptions.InvalidInput(
                error_message=_('Cannot filter or sort by %s') % key
            )


def narrow(select: _Select, shape: Shape) -> _Select:
    """Keep the rows that pass the filters and follow the marker."""
    columns = dict(select.selected_columns.items())
    matches: list[sa.ColumnElement[bool]] = [
        columns[key].in_(sa.bindparam(f'filter_{key}', expanding=True))
        for key in shape.filters
    ]
    if shape.marker_nulls is not None:
        matches.append(_after(columns, shape.order, shape.marker_nulls))
    return select.where(*matches)


def page(statement: Any, shape: Shape) -> Any:
    """Order and limit a select, or a union, by its own columns."""
    columns = statement.selected_columns
    statement = statement.order_by(
        *(
            columns[key].asc() if ascending else columns[key].desc()
            for key, ascending in shape.order
        )
    )
    if shape.limited:
        return statement.limit(sa.bindparam('limit', type_=sa.Integer))
    return statement


def _total_order(sorts: Sorts, reverse: bool) -> tuple[tuple[str, bool], ...]:
    order: dict[str, bool] = {}
    for key, ascending in (*sorts, ('id', True)):
        order.setdefault(key, ascending != reverse)
        if key == 'id':
            break
    return tuple(order.items())


def _after(
    columns: Columns, order: Sorts, nulls: frozenset[str]
) -> sa.ColumnElement[bool]:
    """Return the condition for the rows that follow the marker.

    MySQL and SQLite both sort null before every value.
    """
    after: sa.ColumnElement[bool] = sa.false()
    for key, ascending in reversed(order):
        column = columns[key]
        beyond: sa.ColumnElement[bool]
        tied: sa.ColumnElement[bool]
        if key in nulls:
            tied = column.is_(None)
            beyond = column.is_not(None) if ascending else sa.false()
        else:
            value = sa.bindparam(f'marker_{key}', type_=column.type)
            tied = column == value
            beyond = (
                column > value
                if ascending
                else sa.or_(column < value, column.is_(None))
            )
        after = sa.or_(beyond, sa.and_(tied, after))
    return after
