# SPDX-License-Identifier: Apache-2.0
"""Add the firewall's revisions and the nodes' reports."""

from alembic import op
import sqlalchemy as sa

from midonet_ext.db.migration import tables

revision = 'e41a6c2f90b8'
down_revision = '7b1d4c90e2a6'


def upgrade() -> None:
    clock = tables.create(
        'midonet_firewall_clock',
        sa.Column('id', sa.Integer, primary_key=True, autoincrement=False),
        sa.Column(
            'revision', sa.BigInteger, nullable=False, server_default='0'
        ),
    )
    op.bulk_insert(clock, [{'id': 1}])
    tables.create(
        'midonet_firewall_revisions',
        sa.Column('group_id', sa.String(36), primary_key=True),
        sa.Column('revision', sa.BigInteger, nullable=False),
    )
    tables.create(
        'midonet_firewall_reports',
        sa.Column('host', sa.String(255), primary_key=True),
        sa.Column('router_id', sa.String(36), primary_key=True),
        sa.Column('group_id', sa.String(36), primary_key=True, index=True),
        sa.Column('revision', sa.BigInteger, nullable=False),
        sa.Column('error', sa.String(255)),
    )
