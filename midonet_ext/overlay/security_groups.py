# SPDX-License-Identifier: Apache-2.0
"""Check and mark the changes of security groups, for which ML2 has no hooks.

A group belongs to no backend. Every change is marked, also of a group that
MidoNet does not use, because a port may be joining it at that very moment.
"""

from collections.abc import Collection

from neutron_lib.callbacks import events
from neutron_lib.callbacks import registry
from neutron_lib.callbacks import resources
from neutron_lib.db import api as db_api
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext.cluster import documents
from midonet_ext.overlay import limits
from midonet_ext.overlay import marks
from midonet_ext.overlay import tables

Key = documents.Key
Kind = documents.Kind
Group = tables.Group
Rule = tables.Rule

_TRAITS = (
    Group.stateful,
    Rule.protocol,
    Rule.ethertype,
    Rule.remote_address_group_id,
)
# One row for each sort of rule, however many rules there are.
_SORTS_OF_RULES = (
    sa.select(Group.id, *_TRAITS)
    .add_columns(sa.func.min(Rule.port_range_min).label('port_range_min'))
    .outerjoin(Rule, Rule.security_group_id == Group.id)
    .where(Group.id.in_(sa.bindparam('ids', expanding=True)))
    .group_by(Group.id, *_TRAITS)
)


def subscribe() -> None:
    group, rule = resources.SECURITY_GROUP, resources.SECURITY_GROUP_RULE
    # Only this event's refusal reaches the user as a 400.
    registry.subscribe(_check_new_rule, rule, events.BEFORE_CREATE)
    for event in events.PRECOMMIT_CREATE, events.PRECOMMIT_DELETE:
        registry.subscribe(_mark_rule, rule, event)
    for event in events.PRECOMMIT_UPDATE, events.PRECOMMIT_DELETE:
        registry.subscribe(_mark_group, group, event)


def check(session: orm.Session, group_ids: Collection[str]) -> None:
    """Refuse groups that a port of a MidoNet network cannot be in."""
    for row in session.execute(_SORTS_OF_RULES, {'ids': list(group_ids)}):
        if what := limits.of_rule(row._asdict(), row.stateful):
            limits.refuse(f'{what} (see security group {row.id})')


def _check_new_rule(
    resource: str, event: str, trigger: object, payload: events.DBEventPayload
) -> None:
    rule = payload.latest_state
    if what := limits.of_rule(rule):
        is_used = tables.is_used_on_midonet(rule['security_group_id'])
        with db_api.CONTEXT_READER.using(payload.context) as session:
            if session.scalar(sa.select(is_used)):
                limits.refuse(f'{what}, and one has a port in this group')


def _mark_rule(
    resource: str, event: str, trigger: object, payload: events.DBEventPayload
) -> None:
    rule = payload.latest_state or payload.metadata
    marks.add(
        payload.context.session,
        [Key(Kind.RULE, payload.resource_id)],
        group_id=rule['security_group_id'],
    )


def _mark_group(
    resource: str, event: str, trigger: object, payload: events.DBEventPayload
) -> None:
    key = Key(Kind.SECURITY_GROUP, payload.resource_id)
    marks.add(payload.context.session, [key], group_id=key.id)
