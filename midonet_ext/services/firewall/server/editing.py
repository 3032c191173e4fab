# SPDX-License-Identifier: Apache-2.0
"""The transaction in which a firewall resource is edited."""

from collections.abc import Collection, Iterable, Iterator
import contextlib

from neutron.services.revisions import revision_plugin
from neutron_lib import context as n_context
from neutron_lib import exceptions as n_exc
from neutron_lib.db import api as db_api
from oslo_db import exception as db_exc
import sqlalchemy as sa

from midonet_ext._i18n import _
from midonet_ext.services.firewall.server import revisions
from midonet_ext.services.firewall.server import store

# The key in ``session.info`` under which ``note_added_rules`` keeps its list.
_ADDED_RULES = 'midonet_added_firewall_rules'


class ConcurrentEdit(n_exc.Conflict):
    """A foreign key failed after the request had passed its checks."""

    message = _(
        'Another request has just deleted, or started to use, a resource '
        'that this request names.'
    )


class Edit:
    """The outcome of a ``transaction``, which is known once that has ended."""

    revision_number: int | None = None

    def with_revision(self, resource: dict[str, object]) -> dict[str, object]:
        """Bring a reply's revision number up to date, for ``If-Match``."""
        if 'revision_number' in resource:
            resource['revision_number'] = self.revision_number
        return resource


@contextlib.contextmanager
def transaction(
    context: n_context.Context,
    model: revisions.Model,
    resource_id: str | None = None,
    used_policy_ids: Collection[str] = (),
) -> Iterator[Edit]:
    """Lock a resource, check ``If-Match``, and let the caller edit it.

    Afterwards this advances the resource's revision, and those of the policies
    that hold an edited rule.

    ``resource_id`` is None for a resource that is being created. The edit
    waits for other edits of the resource, and of ``used_policy_ids``.
    """
    edit, ids = Edit(), [resource_id] if resource_id else []
    try:
        with db_api.CONTEXT_WRITER.using(context) as session:
            connection = _begin_read_committed(session)
            edited = revisions.attribute_ids(context, model, ids)
            used = revisions.attribute_ids(
                context, store.Policy, used_policy_ids
            )
            revisions.lock(connection, edited, used)
            before = revisions.read_number(connection, edited)
            _check_if_match(context, before)
            yield edit
            session.flush()
            edit.revision_number = revisions.read_number(connection, edited)
            if before is not None and edit.revision_number == before:
                revisions.advance(connection, edited)
                edit.revision_number = before + 1
            if model is store.Rule:
                policies = _policies_with_rules(connection, ids)
                revisions.advance(connection, policies)
            revisions.touch(connection, session.info.pop(_ADDED_RULES, []))
    except db_exc.DBReferenceError:
        raise ConcurrentEdit from None


def note_added_rules(
    context: n_context.Context, attribute_ids: Iterable[int]
) -> None:
    """Record the rules that the current ``transaction`` adds to a policy.

    The transaction touches their rows as its last step. That locks them, so
    until then other projects can add the shared ones to their own policies.
    """
    context.session.info.setdefault(_ADDED_RULES, []).extend(attribute_ids)


def _check_if_match(context: n_context.Context, number: int | None) -> None:
    """Neutron checks it only if the ORM writes, which many edits do not."""
    constraint = context.get_transaction_constraint()
    if constraint and number not in (None, constraint.if_revision_match):
        raise revision_plugin.RevisionNumberConstraintFailed(
            constraint.if_revision_match, number
        )


def _begin_read_committed(session: sa.orm.Session) -> sa.Connection:
    """Let the edit see all that was committed while it waited for its lock.

    At this level InnoDB also locks no gaps between rows, which would hold up
    the edits of a neighbouring policy.
    """
    if session.get_bind().dialect.name == 'sqlite':
        return session.connection()
    options = {'isolation_level': 'READ COMMITTED'}
    return session.connection(execution_options=options)


def _policies_with_rules(
    connection: sa.Connection, rule_ids: list[str]
) -> list[int]:
    query = (
        sa.select(store.Policy.standard_attr_id)
        .join(store.PolicyRule)
        .where(store.PolicyRule.firewall_rule_id.in_(rule_ids))
    )
    return list(connection.scalars(query))
