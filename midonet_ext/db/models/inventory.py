# SPDX-License-Identifier: Apache-2.0
"""The mirror of MidoNet's hosts."""

import datetime
from typing import TYPE_CHECKING

from neutron_lib.db import model_base
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext import _aliases
from midonet_ext import constants
from midonet_ext.db.models import base


class MirroredHost(model_base.BASEV2):
    """The mirror of one MidoNet host. Only ``description`` is Neutron's."""

    __tablename__ = 'midonet_hosts'
    __table_args__ = (
        sa.Index('ix_midonet_hosts_sort_name', 'sort_name', 'host'),
        sa.Index(
            'ix_midonet_hosts_digests', 'indexed_digest', 'interfaces_digest'
        ),
        model_base.BASEV2.__table_args__,
    )

    id: orm.Mapped[str] = orm.mapped_column(base.UUID, primary_key=True)
    # Constant, but columns: a literal would compare in the connection's
    # collation, and page differently from the rows of ``agents``.
    agent_type: orm.Mapped[str] = orm.mapped_column(
        base.TEXT, server_default=constants.AGENT_TYPE, index=True
    )
    binary: orm.Mapped[str] = orm.mapped_column(
        base.TEXT, server_default=constants.AGENT_BINARY
    )
    # ``hostname``, made unique.
    host: orm.Mapped[str] = orm.mapped_column(base.TEXT, index=True)
    # The natural sort key of ``host``.
    sort_name: orm.Mapped[str] = orm.mapped_column(
        base.TEXT, server_default=sa.text("''")
    )
    hostname: orm.Mapped[str] = orm.mapped_column(base.TEXT, index=True)
    alive: orm.Mapped[bool]
    # The cluster's latest record of this host could not be read.
    stale: orm.Mapped[bool]
    interfaces: orm.Mapped[str] = orm.mapped_column(base.LARGE_TEXT)
    # Lets a poll see what changed without fetching ``interfaces``.
    interfaces_digest: orm.Mapped[str] = orm.mapped_column(sa.String(32))
    # The digest of the interfaces that the host's HostAddress rows are from.
    indexed_digest: orm.Mapped[str] = orm.mapped_column(
        sa.String(32), server_default=sa.text("''")
    )
    description: orm.Mapped[str | None] = orm.mapped_column(base.TEXT)
    created_at: orm.Mapped[datetime.datetime]
    started_at: orm.Mapped[datetime.datetime]


class HostAddress(model_base.BASEV2):
    """An address of a mirrored host, in a form that SQL can search."""

    __tablename__ = 'midonet_host_addresses'

    host_id: orm.Mapped[str] = orm.mapped_column(
        base.UUID,
        sa.ForeignKey('midonet_hosts.id', ondelete='CASCADE'),
        primary_key=True,
    )
    # The IP version, and then the address in hexadecimal.
    address: orm.Mapped[str] = orm.mapped_column(
        sa.String(33), primary_key=True, index=True
    )


class MirrorState(model_base.BASEV2):
    """The time and the result of the last poll, in one row."""

    __tablename__ = 'midonet_mirror_state'

    id: orm.Mapped[int] = orm.mapped_column(
        primary_key=True, autoincrement=False
    )
    mirrored_at: orm.Mapped[datetime.datetime | None]
    # A deadline, so that the mirror turns stale with no worker to say so.
    fresh_until: orm.Mapped[datetime.datetime | None]
    error: orm.Mapped[str | None] = orm.mapped_column(base.TEXT)


base.create_with_one_row(MirrorState.__table__)


if not TYPE_CHECKING:
    __getattr__ = _aliases.resolver(__name__)
