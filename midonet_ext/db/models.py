# SPDX-License-Identifier: Apache-2.0
"""The tables. They share Neutron's metadata and database."""

import datetime
from typing import Any

from neutron_lib.db import model_base
import sqlalchemy as sa
from sqlalchemy import orm
from sqlalchemy.dialects import mysql

from midonet_ext import constants

TABLE_PREFIX = 'midonet_'
# The id of the only row in a table that holds one.
SINGLETON = 1

_ID = sa.String(36)
_NAME = sa.String(255)


class Host(model_base.BASEV2):
    """The mirror of one MidoNet host. Only ``description`` is Neutron's."""

    __tablename__ = 'midonet_hosts'

    id: orm.Mapped[str] = orm.mapped_column(_ID, primary_key=True)
    # Constant, but columns: a literal would compare in the connection's
    # collation, and page differently from the rows of ``agents``.
    agent_type: orm.Mapped[str] = orm.mapped_column(
        _NAME, server_default=constants.AGENT_TYPE, index=True
    )
    binary: orm.Mapped[str] = orm.mapped_column(
        _NAME, server_default=constants.AGENT_BINARY
    )
    # ``hostname``, made unique.
    host: orm.Mapped[str] = orm.mapped_column(_NAME, index=True)
    hostname: orm.Mapped[str] = orm.mapped_column(_NAME)
    alive: orm.Mapped[bool]
    # The cluster's last word on this host could not be read.
    stale: orm.Mapped[bool]
    interfaces: orm.Mapped[str] = orm.mapped_column(
        sa.Text().with_variant(mysql.MEDIUMTEXT(), 'mysql')
    )
    # Lets a poll see what changed without fetching ``interfaces``.
    interfaces_digest: orm.Mapped[str] = orm.mapped_column(sa.String(32))
    description: orm.Mapped[str | None] = orm.mapped_column(_NAME)
    created_at: orm.Mapped[datetime.datetime]
    started_at: orm.Mapped[datetime.datetime]


class MirrorState(model_base.BASEV2):
    """How the last poll went."""

    __tablename__ = 'midonet_mirror_state'

    id: orm.Mapped[int] = orm.mapped_column(
        primary_key=True, autoincrement=False
    )
    mirrored_at: orm.Mapped[datetime.datetime | None]
    # A deadline, so that the mirror turns stale with no worker to say so.
    fresh_until: orm.Mapped[datetime.datetime | None]
    error: orm.Mapped[str | None] = orm.mapped_column(_NAME)


class Lease(model_base.BASEV2):
    __tablename__ = 'midonet_leases'

    name: orm.Mapped[str] = orm.mapped_column(_ID, primary_key=True)
    holder: orm.Mapped[str] = orm.mapped_column(_NAME)
    token: orm.Mapped[str] = orm.mapped_column(_ID)
    expires_at: orm.Mapped[datetime.datetime]
    # Galera finds conflicts only between updates that change the row.
    renewals: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)
    # While it equals ``token``, another server may take the lease early.
    offered_token: orm.Mapped[str | None] = orm.mapped_column(_ID)


class Job(model_base.BASEV2):
    """When a job of a leased worker last finished a pass."""

    __tablename__ = 'midonet_jobs'

    worker: orm.Mapped[str] = orm.mapped_column(_ID, primary_key=True)
    name: orm.Mapped[str] = orm.mapped_column(sa.String(64), primary_key=True)
    created_at: orm.Mapped[datetime.datetime]
    last_pass_at: orm.Mapped[datetime.datetime | None]
    # Seconds without a pass, after which the job counts as stopped.
    longest_silence: orm.Mapped[int]
    # Why the latest pass failed.
    error: orm.Mapped[str | None] = orm.mapped_column(_NAME)


class Membership(model_base.BASEV2):
    """No foreign key: a membership outlives its host, and is reported."""

    __tablename__ = 'midonet_agent_membership'
    __table_args__ = (
        sa.UniqueConstraint(
            'ip_address', name='uniq_midonet_agent_membership0ip_address'
        ),
        model_base.BASEV2.__table_args__,
    )

    id: orm.Mapped[str] = orm.mapped_column(_ID, primary_key=True)
    ip_address: orm.Mapped[str] = orm.mapped_column(sa.String(64))
    status: orm.Mapped[str] = orm.mapped_column(
        sa.String(16), server_default=constants.PENDING
    )
    status_description: orm.Mapped[str | None] = orm.mapped_column(_NAME)
    # Whether the host had the address at admission. It stands in for the
    # mirror while that lacks the host.
    address_seen: orm.Mapped[bool] = orm.mapped_column(server_default='1')
    revision: orm.Mapped[int] = orm.mapped_column(
        sa.BigInteger, server_default='0'
    )


class Departure(model_base.BASEV2):
    """A former member, until it is known to be out of the zone."""

    __tablename__ = 'midonet_member_departures'

    host_id: orm.Mapped[str] = orm.mapped_column(_ID, primary_key=True)
    revision: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)
    watch_until: orm.Mapped[datetime.datetime]


class ImporterBypass(model_base.BASEV2):
    """A host for which a task could block the importer."""

    __tablename__ = 'midonet_importer_bypasses'

    host_id: orm.Mapped[str] = orm.mapped_column(_ID, primary_key=True)


class JournalState(model_base.BASEV2):
    """Whoever changes memberships or tasks locks this row first."""

    __tablename__ = 'midonet_journal_state'

    id: orm.Mapped[int] = orm.mapped_column(
        primary_key=True, autoincrement=False
    )
    revision: orm.Mapped[int] = orm.mapped_column(
        sa.BigInteger, server_default='0'
    )
    last_task_id: orm.Mapped[int] = orm.mapped_column(server_default='0')
    # Both are set with the CONFIG task.
    config_id: orm.Mapped[str | None] = orm.mapped_column(_ID)
    delivery: orm.Mapped[str | None] = orm.mapped_column(sa.String(16))


class Task(model_base.BASEV2):
    """MidoNet's importer fixes this table's name and columns."""

    __tablename__ = 'midonet_tasks'

    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    type: orm.Mapped[str | None] = orm.mapped_column(_ID)
    data_type: orm.Mapped[str | None] = orm.mapped_column(_ID)
    resource_id: orm.Mapped[str | None] = orm.mapped_column(_ID)
    transaction_id: orm.Mapped[str] = orm.mapped_column(sa.String(40))
    data: orm.Mapped[str | None] = orm.mapped_column(sa.Text)
    tenant_id: orm.Mapped[str | None] = orm.mapped_column(_NAME)
    created_at: orm.Mapped[datetime.datetime]


class DataState(model_base.BASEV2):
    """MidoNet's importer fixes this table's name and columns."""

    __tablename__ = 'midonet_data_state'

    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    # No foreign key: the importer may name a task that was withdrawn.
    last_processed_task_id: orm.Mapped[int | None]
    updated_at: orm.Mapped[datetime.datetime] = orm.mapped_column(
        default=sa.func.current_timestamp()
    )
    active_version: orm.Mapped[int | None]
    readonly: orm.Mapped[bool] = orm.mapped_column(default=False)


class Finding(model_base.BASEV2):
    """What the last audit found. Its id is a digest of the rest."""

    __tablename__ = 'midonet_audit_findings'

    id: orm.Mapped[str] = orm.mapped_column(_ID, primary_key=True)
    kind: orm.Mapped[str] = orm.mapped_column(_ID)
    agent_id: orm.Mapped[str | None] = orm.mapped_column(_ID, index=True)
    host: orm.Mapped[str | None] = orm.mapped_column(_NAME)
    detail: orm.Mapped[str] = orm.mapped_column(_NAME)


class FirewallClock(model_base.BASEV2):
    """Only servers of the first release use it, to order their edits."""

    __tablename__ = 'midonet_firewall_clock'

    id: orm.Mapped[int] = orm.mapped_column(
        primary_key=True, autoincrement=False
    )
    revision: orm.Mapped[int] = orm.mapped_column(
        sa.BigInteger, server_default='0'
    )


class FirewallRevision(model_base.BASEV2):
    """When a server of the first release last changed a group.

    No foreign key leads to the group: neutron-db-manage runs our migrations
    before neutron-fwaas's.
    """

    __tablename__ = 'midonet_firewall_revisions'

    group_id: orm.Mapped[str] = orm.mapped_column(_ID, primary_key=True)
    revision: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)


class FirewallReport(model_base.BASEV2):
    """What became of a group on one router, on one node."""

    __tablename__ = 'midonet_firewall_reports'

    host: orm.Mapped[str] = orm.mapped_column(_NAME, primary_key=True)
    router_id: orm.Mapped[str] = orm.mapped_column(_ID, primary_key=True)
    group_id: orm.Mapped[str] = orm.mapped_column(
        _ID, primary_key=True, index=True
    )
    revision: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)
    error: orm.Mapped[str | None] = orm.mapped_column(_NAME)


@sa.event.listens_for(FirewallClock.__table__, 'after_create')
@sa.event.listens_for(MirrorState.__table__, 'after_create')
@sa.event.listens_for(JournalState.__table__, 'after_create')
@sa.event.listens_for(DataState.__table__, 'after_create')
def _seed(table: sa.Table, connection: sa.Connection, **_: Any) -> None:
    """Do as the migration does, where tables are made from the models."""
    connection.execute(table.insert().values(id=SINGLETON))
