# SPDX-License-Identifier: Apache-2.0
"""Agent memberships, the task journal and the audit's findings."""

import datetime
from typing import TYPE_CHECKING

from neutron_lib.db import model_base
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext import _aliases
from midonet_ext import constants
from midonet_ext.db.models import base


class Membership(model_base.BASEV2):
    """A host's admission to the tunnel zone. The id is the host's.

    There is no foreign key: a membership outlives its host, and the audit
    reports that.
    """

    __tablename__ = 'midonet_agent_membership'
    __table_args__ = (
        sa.UniqueConstraint(
            'ip_address', name='uniq_midonet_agent_membership0ip_address'
        ),
        model_base.BASEV2.__table_args__,
    )

    id: orm.Mapped[str] = orm.mapped_column(base.UUID, primary_key=True)
    ip_address: orm.Mapped[str] = orm.mapped_column(sa.String(64))
    status: orm.Mapped[str] = orm.mapped_column(
        sa.String(16), server_default=constants.PENDING
    )
    status_description: orm.Mapped[str | None] = orm.mapped_column(base.TEXT)
    # Whether the host had the address at admission. It stands in for the
    # mirror while that lacks the host.
    address_seen: orm.Mapped[bool] = orm.mapped_column(server_default='1')
    revision: orm.Mapped[int] = orm.mapped_column(
        sa.BigInteger, server_default='0'
    )


class Departure(model_base.BASEV2):
    """A former member, until it is known to be out of the zone."""

    __tablename__ = 'midonet_member_departures'

    host_id: orm.Mapped[str] = orm.mapped_column(base.UUID, primary_key=True)
    revision: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)
    watch_until: orm.Mapped[datetime.datetime]


class ImporterBypass(model_base.BASEV2):
    """A host for which a task could block the importer."""

    __tablename__ = 'midonet_importer_bypasses'

    host_id: orm.Mapped[str] = orm.mapped_column(base.UUID, primary_key=True)


class JournalState(model_base.BASEV2):
    """The journal's counters, in one row.

    Whoever changes memberships or tasks locks this row first.
    """

    __tablename__ = 'midonet_journal_state'

    id: orm.Mapped[int] = orm.mapped_column(
        primary_key=True, autoincrement=False
    )
    revision: orm.Mapped[int] = orm.mapped_column(
        sa.BigInteger, server_default='0'
    )
    last_task_id: orm.Mapped[int] = orm.mapped_column(server_default='0')
    # Both are set with the CONFIG task.
    config_id: orm.Mapped[str | None] = orm.mapped_column(base.UUID)
    delivery: orm.Mapped[str | None] = orm.mapped_column(sa.String(16))


class Task(model_base.BASEV2):
    """A change for MidoNet's importer, which fixes the table's layout."""

    __tablename__ = 'midonet_tasks'

    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    type: orm.Mapped[str | None] = orm.mapped_column(base.UUID)
    data_type: orm.Mapped[str | None] = orm.mapped_column(base.UUID)
    resource_id: orm.Mapped[str | None] = orm.mapped_column(base.UUID)
    transaction_id: orm.Mapped[str] = orm.mapped_column(sa.String(40))
    data: orm.Mapped[str | None] = orm.mapped_column(sa.Text)
    tenant_id: orm.Mapped[str | None] = orm.mapped_column(base.TEXT)
    created_at: orm.Mapped[datetime.datetime]


class DataState(model_base.BASEV2):
    """The cursor of MidoNet's importer, which fixes the table's layout."""

    __tablename__ = 'midonet_data_state'

    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    # No foreign key: the importer may name a task that was withdrawn.
    last_processed_task_id: orm.Mapped[int | None]
    updated_at: orm.Mapped[datetime.datetime] = orm.mapped_column(
        default=sa.func.current_timestamp()
    )
    active_version: orm.Mapped[int | None]
    readonly: orm.Mapped[bool] = orm.mapped_column(default=False)


class FindingRecord(model_base.BASEV2):
    """A problem that the last audit found. Its id is a digest of the rest."""

    __tablename__ = 'midonet_audit_findings'

    id: orm.Mapped[str] = orm.mapped_column(base.UUID, primary_key=True)
    kind: orm.Mapped[str] = orm.mapped_column(base.UUID)
    agent_id: orm.Mapped[str | None] = orm.mapped_column(base.UUID, index=True)
    host: orm.Mapped[str | None] = orm.mapped_column(base.TEXT)
    detail: orm.Mapped[str] = orm.mapped_column(base.TEXT)


base.create_with_one_row(JournalState.__table__)
base.create_with_one_row(DataState.__table__)


if not TYPE_CHECKING:
    __getattr__ = _aliases.resolver(__name__)
