# SPDX-License-Identifier: Apache-2.0
"""The firewall plugin's methods that show, list and count."""

from collections.abc import Callable
from typing import Unpack

from neutron_fwaas.services.firewall.service_drivers import driver_api
from neutron_lib import context as n_context
from neutron_lib.db import api as db_api
from neutron_lib.db import utils as db_utils

from midonet_ext.db import paging
from midonet_ext.services.firewall.server import database
from midonet_ext.services.firewall.server import listing
from midonet_ext.services.firewall.server import revisions
from midonet_ext.services.firewall.server import status
from midonet_ext.services.firewall.server import store

Context = n_context.Context
Resource = database.Resource
Fields = list[str] | None
Filters = paging.Filters | None

_DERIVED_FIELDS = 'status', 'status_description'


def add_statuses(context: Context, groups: list[Resource]) -> None:
    """Set the groups' ``status`` and ``status_description``.

    Call this inside a transaction.
    """
    found = status.of_groups(
        context.session.connection(), [group['id'] for group in groups]
    )
    for group in groups:
        group['status'], group['status_description'] = found[group['id']]


def _add_policies(context: Context, rules: list[Resource]) -> None:
    found = listing.policies_by_rule(context, [rule['id'] for rule in rules])
    for rule in rules:
        rule['firewall_policy_id'] = found.get(rule['id'])


class ReadMixin:
    """The firewall plugin's methods that show, list and count resources.

    They replace neutron-fwaas's lists, which load every row for any page.
    """

    driver: driver_api.FirewallDriverDB

    @db_api.retry_if_session_inactive()
    @db_api.CONTEXT_READER
    def get_firewall_group(
        self, context: Context, id: str, fields: Fields = None
    ) -> Resource:
        group = self.driver.get_firewall_group(context, id).to_dict()
        add_statuses(context, [group])
        return _select_fields([group], fields)[0]

    @db_api.retry_if_session_inactive()
    @db_api.CONTEXT_READER
    def get_firewall_rule(
        self, context: Context, id: str, fields: Fields = None
    ) -> Resource:
        rule = self.driver.get_firewall_rule(context, id).to_dict()
        _add_policies(context, [rule])
        return _select_fields([rule], fields)[0]

    @db_api.retry_if_session_inactive()
    def get_firewall_groups(
        self,
        context: Context,
        filters: Filters = None,
        fields: Fields = None,
        **paging_arguments: Unpack[listing.PageArguments],
    ) -> list[Resource]:
        page = listing.Page(**paging_arguments)
        stored = dict(filters or {})
        derived = {
            key: stored.pop(key) for key in _DERIVED_FIELDS if key in stored
        }
        if not derived:
            groups = self._list(
                context, store.Group, stored, page, add_statuses
            )
            return _select_fields(groups, fields)
        # A status is in no column, so any later group may belong on the page.
        rest = page._replace(limit=page.limit and paging.LARGEST_LIMIT)
        groups = self._list(context, store.Group, stored, rest, add_statuses)
        groups = [
            group
            for group in groups
            if all(group[key] in values for key, values in derived.items())
        ]
        if page.limit and page.page_reverse:
            return _select_fields(groups[-page.limit :], fields)
        return _select_fields(groups[: page.limit], fields)

    @db_api.retry_if_session_inactive()
    def get_firewall_policies(
        self,
        context: Context,
        filters: Filters = None,
        fields: Fields = None,
        **paging_arguments: Unpack[listing.PageArguments],
    ) -> list[Resource]:
        page = listing.Page(**paging_arguments)
        policies = self._list(context, store.Policy, filters or {}, page)
        return _select_fields(policies, fields)

    @db_api.retry_if_session_inactive()
    def get_firewall_rules(
        self,
        context: Context,
        filters: Filters = None,
        fields: Fields = None,
        **paging_arguments: Unpack[listing.PageArguments],
    ) -> list[Resource]:
        page = listing.Page(**paging_arguments)
        rules = self._list(
            context, store.Rule, filters or {}, page, _add_policies
        )
        return _select_fields(rules, fields)

    # Neutron counts a project's resources for its quota at each creation.

    def get_firewall_policies_count(
        self, context: Context, filters: Filters = None
    ) -> int:
        return self._count(context, store.Policy, filters or {})

    def get_firewall_rules_count(
        self, context: Context, filters: Filters = None
    ) -> int:
        return self._count(context, store.Rule, filters or {})

    def _list(
        self,
        context: Context,
        model: revisions.Model,
        filters: paging.Filters,
        page: listing.Page,
        add_fields: Callable[[Context, list[Resource]], None] | None = None,
    ) -> list[Resource]:
        self._ensure_defaults(context, filters)
        with db_api.CONTEXT_READER.using(context):
            rows = listing.get_page(context, model, filters, page)
            found = [database.to_dict(context, row) for row in rows]
            if add_fields:
                add_fields(context, found)
        return found

    def _count(
        self, context: Context, model: revisions.Model, filters: paging.Filters
    ) -> int:
        self._ensure_defaults(context, filters)
        with db_api.CONTEXT_READER.using(context):
            return listing.count(context, model, filters)

    def _ensure_defaults(
        self, context: Context, filters: paging.Filters
    ) -> None:
        """Create the project's default group, as neutron-fwaas's lists do."""
        project_id = filters.get('project_id', [None])[0]
        self.driver.firewall_db.ensure_default_group(context, project_id)


def _select_fields(
    resources: list[Resource], fields: Fields
) -> list[Resource]:
    return [db_utils.resource_fields(each, fields) for each in resources]
