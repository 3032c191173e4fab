# SPDX-License-Identifier: Apache-2.0
"""What the firewall adds to neutron-fwaas's tables."""

from neutron_lib.db import model_base
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext.db.models import base


class FirewallClock(model_base.BASEV2):
    """The counter of firewall edits. Only the first release uses it."""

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

    group_id: orm.Mapped[str] = orm.mapped_column(base.UUID, primary_key=True)
    revision: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)


class FirewallReport(model_base.BASEV2):
    """What a node last reported about one group on one router."""

    __tablename__ = 'midonet_firewall_reports'

    host: orm.Mapped[str] = orm.mapped_column(base.TEXT, primary_key=True)
    router_id: orm.Mapped[str] = orm.mapped_column(base.UUID, primary_key=True)
    group_id: orm.Mapped[str] = orm.mapped_column(
        base.UUID, primary_key=True, index=True
    )
    revision: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)
    error: orm.Mapped[str | None] = orm.mapped_column(base.TEXT)
    # The counters and the latest denied connections, as JSON.
    activity: orm.Mapped[str | None] = orm.mapped_column(base.LARGE_TEXT)


class FirewallLog(model_base.BASEV2):
    """Whether a group logs denied connections, and how many in a second."""

    __tablename__ = 'midonet_firewall_logs'

    group_id: orm.Mapped[str] = orm.mapped_column(base.UUID, primary_key=True)
    enabled: orm.Mapped[bool]
    rate_limit: orm.Mapped[int]


base.create_with_one_row(FirewallClock.__table__)
