# SPDX-License-Identifier: Apache-2.0
"""Add the overlay's marks and ledger, and find hosts by their own name."""

from alembic import op
import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from midonet_ext.db.migration import tables

revision = '4e8b2f7a91d6'
down_revision = 'd19f6a3b7c48'


def upgrade() -> None:
    op.create_index('ix_midonet_hosts_hostname', 'midonet_hosts', ['hostname'])
    document = sa.Text().with_variant(mysql.MEDIUMTEXT(), 'mysql')
    tables.create(
        'midonet_overlay_marks',
        sa.Column(
            'id',
            sa.BigInteger().with_variant(sa.Integer, 'sqlite'),
            primary_key=True,
        ),
        sa.Column('kind', sa.String(36), nullable=False),
        sa.Column('object_id', sa.String(36), nullable=False),
        sa.Column('group_id', sa.String(36)),
        sa.Column('reason', sa.String(16), nullable=False),
        sa.Column('document', document),
        sa.Column('created_at', sa.DateTime, nullable=False),
    )
    tables.create(
        'midonet_overlay_ledger',
        sa.Column('id', sa.String(36), primary_key=True),
        sa.Column('kind', sa.String(36), primary_key=True),
        sa.Column('parent_id', sa.String(36), index=True),
        sa.Column('other_parent_id', sa.String(36), index=True),
        sa.Column('wanted', document),
        sa.Column('applied', document),
        sa.Column('in_doubt', sa.Boolean, nullable=False),
        sa.Column('damaged', sa.Boolean, nullable=False),
        sa.Column('inherited', sa.Boolean, nullable=False),
        sa.Column('unsupported', sa.String(255)),
        sa.Column('status', sa.String(16), nullable=False, index=True),
        sa.Column('cause', sa.String(255)),
        sa.Column('changed_at', sa.DateTime, nullable=False),
        sa.Column('pending_since', sa.DateTime, index=True),
        sa.Column('watch_until', sa.DateTime),
    )
