# SPDX-License-Identifier: Apache-2.0
"""Add the jobs' last passes, and the offer of a lease."""

from alembic import op
import sqlalchemy as sa

from midonet_ext.db.migration import tables

revision = '3f6b8d21c5e9'
down_revision = 'b6f24d81c3a9'


def upgrade() -> None:
    tables.create(
        'midonet_jobs',
        sa.Column('worker', sa.String(36), primary_key=True),
        sa.Column('name', sa.String(64), primary_key=True),
        sa.Column('created_at', sa.DateTime, nullable=False),
        sa.Column('last_pass_at', sa.DateTime),
        sa.Column('longest_silence', sa.Integer, nullable=False),
        sa.Column('error', sa.String(255)),
    )
    op.add_column('midonet_leases', sa.Column('offered_token', sa.String(36)))
