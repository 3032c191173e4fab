# SPDX-License-Identifier: Apache-2.0
"""Drains, and the moves that are under way."""

import datetime

from neutron_lib.db import model_base
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext.db.models import base


def _agent() -> sa.ForeignKey:
    return sa.ForeignKey('agents.id', ondelete='CASCADE')


class Drain(model_base.BASEV2):
    """Marks an agent that gives up its resources and takes no new ones."""

    __tablename__ = 'midonet_drains'

    agent_id: orm.Mapped[str] = orm.mapped_column(
        base.UUID, _agent(), primary_key=True
    )
    max_parallel: orm.Mapped[int]


class MoveRecord(model_base.BASEV2):
    """How far a resource has come on its way off an agent."""

    __tablename__ = 'midonet_moves'

    source_id: orm.Mapped[str] = orm.mapped_column(
        base.UUID, _agent(), primary_key=True
    )
    resource_id: orm.Mapped[str] = orm.mapped_column(
        base.UUID, primary_key=True
    )
    # Which mover owns the row: ``drain``, ``rebalance`` or ``extension``.
    cause: orm.Mapped[str] = orm.mapped_column(base.UUID, primary_key=True)
    # One of the states in ``moves/states.py``.
    state: orm.Mapped[str] = orm.mapped_column(sa.String(16))
    # No foreign key: the move must be undone if its target is deleted.
    target_id: orm.Mapped[str | None] = orm.mapped_column(base.UUID)
    # Whether the target had a copy before the move. It is null if a server
    # that does not know this column wrote the row.
    target_had_copy: orm.Mapped[bool | None]
    reason: orm.Mapped[str | None] = orm.mapped_column(sa.Text)
    changed_at: orm.Mapped[datetime.datetime]
