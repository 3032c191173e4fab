# SPDX-License-Identifier: Apache-2.0
"""Filter, sort and page the firewall's resources in SQL."""

import collections
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, TypedDict

from neutron_lib import context as n_context
from neutron_lib.db import model_query
from neutron_lib.objects import utils as obj_utils
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext.common import text
from midonet_ext.db import engine as db_engine
from midonet_ext.db import paging
from midonet_ext.services.firewall.server import revisions
from midonet_ext.services.firewall.server import store


class PageArguments(TypedDict, total=False):
    """The keywords with which Neutron asks a plugin for one page of a list."""

    sorts: paging.Sorts | None
    limit: int | None
    marker: str | None
    page_reverse: bool


class Page(NamedTuple):
    """The page that a request asks for. The default is the whole list."""

    sorts: paging.Sorts | None = None
    limit: int | None = None
    marker: str | None = None
    page_reverse: bool = False


class _InAll(obj_utils.FilterObj):
    """A filter that a value passes if it is in every list or subquery."""

    def __init__(self, *choices: Collection[object] | sa.Select[str]) -> None:
        self._choices = choices

    def filter(self, column: sa.Column[str]) -> sa.ColumnElement[bool]:
        return sa.and_(*map(column.in_, self._choices))


def get_page(
    context: n_context.Context,
    model: revisions.Model,
    filters: paging.Filters,
    page: Page,
) -> list[revisions.Row]:
    """Return one page of the rows that the caller may see."""
    marker = None
    if page.limit and page.marker:
        marker = _query(context, model, {'id': [page.marker]}).first()
        if marker is None:
            return []
    limit = page.limit and min(page.limit, paging.LARGEST_LIMIT)
    reverse = bool(page.limit and page.page_reverse)
    policy_ids = filters.get('firewall_policy_id', ())
    if len(policy_ids) == 1 and page.sorts == [('id', True)]:
        query = _rules_of_policy(
            context, filters, marker and marker.id, reverse
        )
        query = query.limit(limit)
    else:
        query = _query(
            context,
            model,
            filters,
            sorts=page.sorts,
            limit=limit,
            marker_obj=marker,
            page_reverse=reverse,
        )
    found = list(query)
    return found[::-1] if reverse else found


def _rules_of_policy(
    context: n_context.Context,
    filters: paging.Filters,
    marker_id: str | None,
    reverse: bool,
) -> orm.Query[Any]:
    """Page along the policy's own index, or MariaDB sorts all of its rules."""
    link, others = store.PolicyRule, dict(filters)
    named = {'id': others.pop('firewall_policy_id')}
    visible = _query(context, store.Policy, named, field='id').scalar()
    rule_id = link.firewall_rule_id
    query = (
        _query(context, store.Rule, others)
        .join(link, rule_id == store.Rule.id)
        .filter(link.firewall_policy_id == visible)
        .order_by(rule_id.desc() if reverse else rule_id)
    )
    if marker_id is None:
        return query
    return query.filter(
        rule_id < marker_id if reverse else rule_id > marker_id
    )


def count(
    context: n_context.Context, model: revisions.Model, filters: paging.Filters
) -> int:
    return int(_query(context, model, filters, field='id').count())


def policies_by_rule(
    context: n_context.Context, rule_ids: Collection[str]
) -> Mapping[str, list[str]]:
    """Return each rule's policies, as far as the caller may see them."""
    link, found = store.PolicyRule, collections.defaultdict(list)
    query = (
        _query(context, store.Policy, {}, field='id')
        .join(link, link.firewall_policy_id == store.Policy.id)
        .join(store.Rule, store.Rule.id == link.firewall_rule_id)
        .add_columns(store.Rule.id)
    )
    for batch in db_engine.batches(rule_ids):
        # With ORDER BY, MariaDB may read every policy's rules.
        rows = query.filter(link.firewall_rule_id.in_(batch))
        for policy_id, rule_id in sorted(rows):
            found[rule_id].append(policy_id)
    return found


def _query(
    context: n_context.Context,
    model: revisions.Model,
    filters: paging.Filters,
    **options: object,
) -> orm.Query[Any]:
    """Query the rows that pass the filters and that the caller may see."""
    wanted: dict[str, Any] = {
        key: text.only_storable(values) for key, values in filters.items()
    }
    if 'ip_version' in wanted:
        # SQLite cannot even compare with a number that is too large.
        wanted['ip_version'] = [v for v in (4, 6) if v in wanted['ip_version']]
    if (related := _pop_related(context, wanted)) is not None:
        named = [wanted['id']] if 'id' in wanted else []
        wanted['id'] = _InAll(related, *named)
    query: orm.Query[Any] = model_query.get_collection_query(
        context, model, wanted, **options
    )
    return query


def _pop_related(
    context: n_context.Context, filters: dict[str, list[object]]
) -> sa.Select[str] | None:
    """Turn a filter on another table into a subquery of the matching ids."""
    link, port = store.PolicyRule, store.GroupPort
    if 'firewall_policy_id' in filters:
        named = {'id': filters.pop('firewall_policy_id')}
        policies = model_query.get_values(context, store.Policy, 'id', named)
        return sa.select(link.firewall_rule_id).where(
            link.firewall_policy_id.in_(policies)
        )
    if 'firewall_rules' in filters:
        return sa.select(link.firewall_policy_id).where(
            link.firewall_rule_id.in_(filters.pop('firewall_rules'))
        )
    if 'ports' in filters:
        return sa.select(port.firewall_group_id).where(
            port.port_id.in_(filters.pop('ports'))
        )
    return None
