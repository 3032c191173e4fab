# SPDX-License-Identifier: Apache-2.0
"""Add the firewall's counters, and the settings of its log."""

from alembic import op
import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from midonet_ext.db.migration import tables

revision = '8a47c1e05d93'
down_revision = '3f6b8d21c5e9'


def upgrade() -> None:
    tables.create(
        'midonet_firewall_logs',
        sa.Column('group_id', sa.String(36), primary_key=True),
        sa.Column('enabled', sa.Boolean, nullable=False),
        sa.Column('rate_limit', sa.Integer, nullable=False),
    )
    large_text = sa.Text().with_variant(mysql.MEDIUMTEXT(), 'mysql')
    op.add_column(
        'midonet_firewall_reports', sa.Column('activity', large_text)
    )
