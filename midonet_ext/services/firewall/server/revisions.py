# SPDX-License-Identifier: Apache-2.0
"""The revision of a firewall group, and the locks that keep it right.

A group's revision is computed from Neutron's revision numbers of the group
and of its two policies. So a policy can change just as a group starts to use
it, and neither edit needs to know of the other.

A rule's edit advances the policies that hold the rule, and a policy's edit
touches the rules that it adds. Two such edits of one rule write the same
row, so the database orders them, on Galera too.
"""

from collections.abc import Collection
from typing import TypeAlias

from neutron_fwaas.db.firewall.v2 import models as fwaas
from neutron_lib import context as n_context
from neutron_lib.db import model_query
from neutron_lib.db import standard_attr
import sqlalchemy as sa

from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import firewall as firewall_models

Row: TypeAlias = (
    fwaas.FirewallGroup | fwaas.FirewallPolicy | fwaas.FirewallRuleV2
)
Model = type[Row]

Attributes = standard_attr.StandardAttribute
_Group = fwaas.FirewallGroup


def _revision_number(
    model: Model, resource_id: sa.ColumnElement[str]
) -> sa.ColumnElement[int]:
    resource = sa.orm.aliased(model)
    query: sa.Select[int] = (
        sa.select(Attributes.revision_number)
        .join(resource, resource.standard_attr_id == Attributes.id)
        .where(resource.id == resource_id)
    )
    return sa.func.coalesce(query.scalar_subquery(), 0)


# Servers of the first release record their edits here. It is null for a group
# that none of them has touched.
LEGACY_REVISION = (
    sa.select(firewall_models.FirewallRevision.revision)
    .where(firewall_models.FirewallRevision.group_id == _Group.id)
    .scalar_subquery()
)
# An edit of the group outweighs its policies' numbers, so the revision also
# rises when the group changes to a younger policy. The revisions of the first
# release are all below this.
GROUP_EDIT = 2**32
REVISION = (
    (
        1
        + _revision_number(_Group, _Group.id)
        + sa.func.coalesce(LEGACY_REVISION, 0)
    )
    * GROUP_EDIT
    + _revision_number(fwaas.FirewallPolicy, _Group.ingress_firewall_policy_id)
    + _revision_number(fwaas.FirewallPolicy, _Group.egress_firewall_policy_id)
).label('revision')


def attribute_ids(
    context: n_context.Context, model: Model, ids: Collection[str]
) -> list[int]:
    """Return the ``standardattributes`` ids of resources.

    Those that the caller may not see are left out.
    """
    return [
        attribute_id
        for batch in db_engine.batches(ids)
        for attribute_id in model_query.get_values(
            context, model, 'standard_attr_id', {'id': batch}
        )
    ]


def lock(
    connection: sa.Connection, to_edit: list[int], to_use: list[int]
) -> None:
    """Lock resources, named by their ``attribute_ids``, until the commit.

    The lock on ``to_edit`` is exclusive, and the one on ``to_use`` is shared.
    """
    if to_edit:
        # SQLite has no SELECT ... FOR UPDATE.
        _add(connection, to_edit, 0)
    if to_use:
        connection.execute(
            sa.select(Attributes.id)
            .where(Attributes.id.in_(to_use))
            .with_for_update(read=True)
        )


def read_number(
    connection: sa.Connection, attribute_ids: list[int]
) -> int | None:
    """Return the revision number of the one resource, if there is one."""
    if not attribute_ids:
        return None
    return connection.scalar(
        sa.select(Attributes.revision_number).where(
            Attributes.id.in_(attribute_ids)
        )
    )


def advance(connection: sa.Connection, attribute_ids: Collection[int]) -> None:
    """Add one to the resources' revision numbers.

    Neutron does that only when a column changes. Call this after the ORM's
    last write to these resources, or the ORM takes it for a concurrent edit.
    """
    for batch in db_engine.batches(sorted(attribute_ids)):
        _add(connection, batch, 1)


def touch(connection: sa.Connection, attribute_ids: Collection[int]) -> None:
    """Write the resources' rows, and leave their numbers as they were.

    Galera finds a conflict only between updates that change a row.
    """
    for batch in db_engine.batches(sorted(attribute_ids)):
        _add(connection, batch, 1)
        _add(connection, batch, -1)


def _add(connection: sa.Connection, ids: list[int], step: int) -> None:
    connection.execute(
        sa.update(Attributes)
        .where(Attributes.id.in_(ids))
        .values(
            revision_number=Attributes.revision_number + step,
            updated_at=Attributes.updated_at,
        )
    )
