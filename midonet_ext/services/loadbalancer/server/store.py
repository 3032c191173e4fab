# SPDX-License-Identifier: Apache-2.0
"""Find the rows that the caller's project may see."""

from collections.abc import Callable
from typing import TypeVar, cast

from neutron_lib import context as n_context
from neutron_lib import exceptions as n_exc
from neutron_lib.db import api as db_api
from neutron_lib.db import model_query
from neutron_lib.db import utils as db_utils
from sqlalchemy import orm

from midonet_ext.common import text
from midonet_ext.db import paging
from midonet_ext.db.models import loadbalancer as models
from midonet_ext.services.loadbalancer.server import errors
from midonet_ext.services.loadbalancer.server import views

Context = n_context.Context
Filters = paging.Filters
Fields = list[str] | None

_Row = TypeVar('_Row', bound=views.Row)
_Function = TypeVar('_Function', bound=Callable[..., object])

_NOT_FOUND: dict[type, type[n_exc.NotFound]] = {
    models.Pool: errors.PoolNotFound,
    models.Vip: errors.VipNotFound,
    models.PoolMember: errors.MemberNotFound,
    models.Monitor: errors.HealthMonitorNotFound,
}


def _reader(function: _Function) -> _Function:
    """Apply Neutron's decorators for a read, and keep the function's type."""
    retry = db_api.retry_if_session_inactive()
    return cast(_Function, retry(db_api.CONTEXT_READER(function)))


def get(
    context: Context, model: type[_Row], id: str, lock: bool = False
) -> _Row:
    """Return a row that the caller may see, or raise its NotFound error.

    A read with ``lock`` takes no snapshot, so it is safe as a transaction's
    first statement, before the pool is locked.
    """
    query = model_query.query_with_hooks(context, model)
    query = query.filter(model.id == text.one_line(id, 255))
    row: _Row | None = (query.with_for_update() if lock else query).first()
    if row is None:
        raise _NOT_FOUND[model](id=text.one_line(id, 64))
    return row


def show_changed(context: Context, row: views.Row) -> views.View:
    """Show a row that this transaction has changed."""
    context.session.flush()
    context.session.expire(row)
    return views.from_rows(context, [row])[0]


@_reader
def show(
    context: Context, model: type[views.Row], id: str, fields: Fields
) -> views.View:
    """Return one resource as the API shows it."""
    (shown,) = views.from_rows(context, [get(context, model, id)])
    return dict(db_utils.resource_fields(shown, fields))


@_reader
def find(
    context: Context,
    model: type[views.Row],
    filters: Filters | None,
    fields: Fields,
) -> list[views.View]:
    """Return the resources that pass the filters, as the API shows them."""
    stored, derived = {}, {}
    for key, values in (filters or {}).items():
        if key in model.__table__.columns and key not in views.HTTP_FIELDS:
            stored[key] = text.only_storable(values)
        else:
            derived[key] = values
    query = model_query.get_collection_query(context, model, stored)
    rows = query.options(orm.selectinload('*')).order_by(model.id).all()
    return [
        db_utils.resource_fields(shown, fields)
        for shown in views.from_rows(context, rows)
        if all(shown.get(key) in values for key, values in derived.items())
    ]


@_reader
def count(
    context: Context, model: type[views.Row], filters: Filters | None
) -> int:
    return int(model_query.get_collection_count(context, model, filters))
