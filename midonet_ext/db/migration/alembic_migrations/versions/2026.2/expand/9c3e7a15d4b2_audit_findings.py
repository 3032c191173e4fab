# SPDX-License-Identifier: Apache-2.0
"""Add the audit's findings."""

import sqlalchemy as sa

from midonet_ext.db.migration import tables

revision = '9c3e7a15d4b2'
down_revision = '52d8f0b6a1c7'


def upgrade() -> None:
    tables.create(
        'midonet_audit_findings',
        sa.Column('id', sa.String(36), primary_key=True),
        sa.Column('kind', sa.String(36), nullable=False),
        sa.Column('agent_id', sa.String(36), index=True),
        sa.Column('host', sa.String(255)),
        sa.Column('detail', sa.String(255), nullable=False),
    )
