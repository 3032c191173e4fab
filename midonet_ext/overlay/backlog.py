# SPDX-License-Identifier: Apache-2.0
"""How far the cluster is behind Neutron, for the metrics and the commands."""

from typing import NamedTuple

from oslo_utils import timeutils
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.db.models import overlay as models

Row = models.LedgerEntry
Mark = models.Mark

# A change that has waited for this many seconds needs an operator.
OVERDUE = 60


class Backlog(NamedTuple):
    """The work that waits for the overlay worker."""

    # The objects whose latest change has not reached the cluster.
    size: int
    # The seconds for which the oldest of them has waited.
    age: int
    # The ledger's objects, by status. A port's binding counts as one.
    objects: dict[str, int]


def read(connection: sa.Connection) -> Backlog:
    waiting = sa.union_all(
        sa.select(Row.id, Row.pending_since.label('since')).where(
            Row.pending_since.is_not(None)
        ),
        sa.select(Mark.object_id, Mark.created_at),
    ).subquery()
    size, since = connection.execute(
        sa.select(
            sa.func.count(waiting.c.id.distinct()),
            sa.func.min(waiting.c.since),
        )
    ).one()
    age = (timeutils.utcnow() - since).total_seconds() if since else 0
    counts = sa.select(Row.status, sa.func.count()).group_by(Row.status)
    counts = counts.where(
        Row.wanted.is_not(None) | (Row.status != constants.ACTIVE)
    )
    zeros = dict.fromkeys(constants.OBJECT_STATUSES, 0)
    objects = zeros | dict(connection.execute(counts).all())
    return Backlog(size, max(int(age), 0), objects)
