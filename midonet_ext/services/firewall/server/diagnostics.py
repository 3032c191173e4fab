# SPDX-License-Identifier: Apache-2.0
"""The firewall plugin's methods that show what the firewall does."""

from collections.abc import Callable

from neutron_lib import context as n_context
from neutron_lib.db import api as db_api
import sqlalchemy as sa

from midonet_ext import exceptions
from midonet_ext._i18n import _
from midonet_ext.common import resources
from midonet_ext.db.models import firewall as firewall_models
from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.server import activity
from midonet_ext.services.firewall.server import editing
from midonet_ext.services.firewall.server import hiding
from midonet_ext.services.firewall.server import store
from midonet_ext.services.firewall.server import trace
from midonet_ext.services.firewall.server import trace_query

Context = n_context.Context

_Log = firewall_models.FirewallLog
_DEFAULT_LOG_RATE = 10


class DiagnosticsMixin:
    """Serves the ``fwaas-diagnostics`` extension.

    The routes check that the caller may see the group or the policy.
    """

    get_firewall_group: Callable[..., object]
    _notify: Callable[[Context, sa.ColumnElement[bool]], None]

    @db_api.retry_if_session_inactive()
    @db_api.CONTEXT_READER
    def get_firewall_counters(
        self, context: Context, group_id: str
    ) -> list[resources.FirewallCounter]:
        return activity.counters(context.session.connection(), group_id)

    @db_api.retry_if_session_inactive()
    @db_api.CONTEXT_READER
    def get_firewall_log(
        self, context: Context, group_id: str
    ) -> resources.FirewallLog:
        return _show_log(context, group_id)

    @db_api.retry_if_session_inactive()
    def update_firewall_log(
        self,
        context: Context,
        group_id: str,
        enabled: bool | None,
        rate_limit: int | None,
    ) -> resources.FirewallLog:
        """Change a group's log. What is None stays as it is."""
        with editing.transaction(context, store.Group, group_id):
            # It may have been deleted while this waited for the lock.
            self.get_firewall_group(context, group_id)
            log = context.session.get(_Log, group_id) or _Log(
                group_id=group_id, enabled=False, rate_limit=_DEFAULT_LOG_RATE
            )
            log.enabled = log.enabled if enabled is None else enabled
            log.rate_limit = rate_limit or log.rate_limit
            context.session.add(log)
            shown = _show_log(context, group_id)
        self._notify(context, store.Group.id == group_id)
        return shown

    @db_api.retry_if_session_inactive()
    def check_firewall_policy(
        self, context: Context, policy_id: str
    ) -> resources.PolicyCheck:
        with db_api.CONTEXT_READER.using(context) as session:
            listed = store.enabled_rules(session.connection(), policy_id)
        result = hiding.check(list(map(_parse, listed)))
        hidden = [
            resources.HiddenRule(
                rule=listed[place].rule,
                hidden_by=[listed[each].rule for each in places],
            )
            for place, places in result.hidden_by.items()
        ]
        return {'hidden_rules': hidden, 'complete': result.is_complete}

    @db_api.retry_if_session_inactive()
    @db_api.CONTEXT_READER
    def trace_firewall(
        self, context: Context, query: dict[str, str]
    ) -> resources.FirewallTrace:
        return trace.trace(
            context.session.connection(),
            trace_query.parse(query),
            None if context.is_admin else context.project_id or '',
            trace_query.first_router_id(query),
        )


def _show_log(context: Context, group_id: str) -> resources.FirewallLog:
    log = context.session.get(_Log, group_id)
    return resources.FirewallLog(
        enabled=bool(log and log.enabled),
        rate_limit=log.rate_limit if log else _DEFAULT_LOG_RATE,
        entries=activity.denied(context.session.connection(), group_id),
    )


def _parse(listed: store.EnabledRule) -> rules.Rule:
    try:
        return rules.parse(listed.line)
    except rules.InvalidRule:
        reason = _(
            'Rule %s is invalid, so each group that uses it denies all.'
        )
        raise exceptions.InvalidRequest(
            reason=reason % listed.rule['id']
        ) from None
