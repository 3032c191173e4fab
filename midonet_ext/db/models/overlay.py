# SPDX-License-Identifier: Apache-2.0
"""The changes that wait for the overlay worker, and its ledger."""

import datetime

from neutron_lib.db import model_base
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext.db.models import base


class Mark(model_base.BASEV2):
    """Tells the worker to look at an object again.

    Marks are only inserted and deleted, so their writers never conflict.
    """

    __tablename__ = 'midonet_overlay_marks'

    id: orm.Mapped[int] = orm.mapped_column(
        sa.BigInteger().with_variant(sa.Integer, 'sqlite'), primary_key=True
    )
    kind: orm.Mapped[str] = orm.mapped_column(base.UUID)
    object_id: orm.Mapped[str] = orm.mapped_column(base.UUID)
    # Set for a security group, and for each of its rules.
    group_id: orm.Mapped[str | None] = orm.mapped_column(base.UUID)
    reason: orm.Mapped[str] = orm.mapped_column(sa.String(16))
    # What a survey has found in the cluster.
    document: orm.Mapped[str | None] = orm.mapped_column(base.LARGE_TEXT)
    created_at: orm.Mapped[datetime.datetime]


class LedgerEntry(model_base.BASEV2):
    """An object that the worker looks after. See ``overlay.ledger.Entry``.

    There is no foreign key: the entry outlives the object in Neutron.
    """

    __tablename__ = 'midonet_overlay_ledger'

    id: orm.Mapped[str] = orm.mapped_column(base.UUID, primary_key=True)
    kind: orm.Mapped[str] = orm.mapped_column(base.UUID, primary_key=True)
    parent_id: orm.Mapped[str | None] = orm.mapped_column(
        base.UUID, index=True
    )
    # A rule's remote group, a port's router, or a floating IP's port.
    other_parent_id: orm.Mapped[str | None] = orm.mapped_column(
        base.UUID, index=True
    )
    wanted: orm.Mapped[str | None] = orm.mapped_column(base.LARGE_TEXT)
    applied: orm.Mapped[str | None] = orm.mapped_column(base.LARGE_TEXT)
    in_doubt: orm.Mapped[bool]
    damaged: orm.Mapped[bool]
    inherited: orm.Mapped[bool]
    unsupported: orm.Mapped[str | None] = orm.mapped_column(base.TEXT)
    status: orm.Mapped[str] = orm.mapped_column(sa.String(16), index=True)
    cause: orm.Mapped[str | None] = orm.mapped_column(base.TEXT)
    changed_at: orm.Mapped[datetime.datetime]
    pending_since: orm.Mapped[datetime.datetime | None] = orm.mapped_column(
        index=True
    )
    watch_until: orm.Mapped[datetime.datetime | None]
