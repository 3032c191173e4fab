# SPDX-License-Identifier: Apache-2.0
"""Find the rows that the caller's project may see."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from neutron_lib import context as n_context
from neutron_lib.db import api as db_api
from neutron_lib.db import model_query
from neutron_lib.db import utils as db_utils
from sqlalchemy import orm

from midonet_ext.common import text
from midonet_ext.db.models import loadbalancer as models
from midonet_ext.services.loadbalancer.server import errors
from midonet_ext.services.loadbalancer.server import views

Context = n_context.Context
Filters = Mapping[str, Sequence[Any]]
Fields = list[str] | None

_Row = TypeVar('_Row', bound=models.Resource)

_NOT_FOUND: dict[type, Any] = {
    models.Pool: errors.PoolNotFound,
    models.Vip: errors.VipNotFound,
    models.PoolMember: errors.MemberNotFound,
    models.Monitor: errors.HealthMonitorNotFound,
}


def get(
    context: Context, model: type[_Row], id: str, lock: bool = False
) -> _Row:
    """A locking read takes no snapshot, so it may open a transaction."""
    query = model_query.query_with_hooks(context, model)
    query = query.filter(model.id == text.one_line(id, 255))
    row: _Row | None = (query.with_for_update() if lock else query).first()
    if row is None:
        raise _NOT_FOUND[model](id=text.one_line(id, 64))
    return row


def view(context: Context, row: models.Resource) -> views.View:
    """Show a row that this transaction has changed."""
    context.session.flush()
    context.session.expire(row)
    return views.of(context, [row])[0]


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_READER
def show(
    context: Context, model: type[models.Resource], id: str, fields: Fields
) -> Any:
    (shown,) = views.of(context, [get(context, model, id)])
    return db_utils.resource_fields(shown, fields)


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_READER
def find(
    context: Context, model: Any, filters: Filters | None, fields: Fields
) -> list[Any]:
    stored, derived = {}, {}
    for key, values in (filters or {}).items():
        if key in model.__table__.columns and key not in views.HTTP_FIELDS:
            stored[key] = [v for v in values if text.is_storable(str(v))]
        else:
            derived[key] = values
    query = model_query.get_collection_query(context, model, stored)
    rows = query.options(orm.selectinload('*')).order_by(model.id).all()
    return [
        db_utils.resource_fields(shown, fields)
        for shown in views.of(context, rows)
        if all(shown.get(key) in values for key, values in derived.items())
    ]


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_READER
def count(context: Context, model: Any, filters: Filters | None) -> int:
    return int(model_query.get_collection_count(context, model, filters))
