# SPDX-License-Identifier: Apache-2.0
"""Add the host mirror, agent membership and the task journal."""

from alembic import op
import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from midonet_ext.db.migration import tables

revision = '7b1d4c90e2a6'
down_revision = 'start_midonet_ext'
branch_labels = ('expand',)


def upgrade() -> None:
    tables.create(
        'midonet_hosts',
        sa.Column('id', sa.String(36), primary_key=True),
        sa.Column(
            'agent_type',
            sa.String(255),
            nullable=False,
            server_default='Midonet agent',
            index=True,
        ),
        sa.Column(
            'binary', sa.String(255), nullable=False, server_default='midolman'
        ),
        sa.Column('host', sa.String(255), nullable=False, index=True),
        sa.Column('hostname', sa.String(255), nullable=False),
        sa.Column('alive', sa.Boolean, nullable=False),
        sa.Column('stale', sa.Boolean, nullable=False),
        sa.Column(
            'interfaces',
            sa.Text().with_variant(mysql.MEDIUMTEXT(), 'mysql'),
            nullable=False,
        ),
        sa.Column('interfaces_digest', sa.String(32), nullable=False),
        sa.Column('description', sa.String(255)),
        sa.Column('created_at', sa.DateTime, nullable=False),
        sa.Column('started_at', sa.DateTime, nullable=False),
    )
    mirror_state = tables.create(
        'midonet_mirror_state',
        sa.Column('id', sa.Integer, primary_key=True, autoincrement=False),
        sa.Column('mirrored_at', sa.DateTime),
        sa.Column('fresh_until', sa.DateTime),
        sa.Column('error', sa.String(255)),
    )
    tables.create(
        'midonet_leases',
        sa.Column('name', sa.String(36), primary_key=True),
        sa.Column('holder', sa.String(255), nullable=False),
        sa.Column('token', sa.String(36), nullable=False),
        sa.Column('expires_at', sa.DateTime, nullable=False),
        sa.Column('renewals', sa.BigInteger, nullable=False),
    )
    tables.create(
        'midonet_agent_membership',
        sa.Column('id', sa.String(36), primary_key=True),
        sa.Column('ip_address', sa.String(64), nullable=False),
        sa.Column(
            'status', sa.String(16), nullable=False, server_default='PENDING'
        ),
        sa.Column('status_description', sa.String(255)),
        sa.Column(
            'address_seen',
            sa.Boolean,
            nullable=False,
            server_default='1',
        ),
        sa.Column(
            'revision', sa.BigInteger, nullable=False, server_default='0'
        ),
        sa.UniqueConstraint(
            'ip_address', name='uniq_midonet_agent_membership0ip_address'
        ),
    )
    tables.create(
        'midonet_member_departures',
        sa.Column('host_id', sa.String(36), primary_key=True),
        sa.Column('revision', sa.BigInteger, nullable=False),
        sa.Column('watch_until', sa.DateTime, nullable=False),
    )
    tables.create(
        'midonet_importer_bypasses',
        sa.Column('host_id', sa.String(36), primary_key=True),
    )
    journal_state = tables.create(
        'midonet_journal_state',
        sa.Column('id', sa.Integer, primary_key=True, autoincrement=False),
        sa.Column(
            'revision', sa.BigInteger, nullable=False, server_default='0'
        ),
        sa.Column(
            'last_task_id', sa.Integer, nullable=False, server_default='0'
        ),
        sa.Column('config_id', sa.String(36)),
        sa.Column('delivery', sa.String(16)),
    )
    tables.create(
        'midonet_tasks',
        sa.Column('id', sa.Integer, primary_key=True),
        sa.Column('type', sa.String(36)),
        sa.Column('data_type', sa.String(36)),
        sa.Column('resource_id', sa.String(36)),
        sa.Column('transaction_id', sa.String(40), nullable=False),
        sa.Column('data', sa.Text),
        sa.Column('tenant_id', sa.String(255)),
        sa.Column('created_at', sa.DateTime, nullable=False),
    )
    data_state = tables.create(
        'midonet_data_state',
        sa.Column('id', sa.Integer, primary_key=True),
        sa.Column('last_processed_task_id', sa.Integer),
        sa.Column('updated_at', sa.DateTime, nullable=False),
        sa.Column('active_version', sa.Integer),
        sa.Column('readonly', sa.Boolean, nullable=False),
    )

    op.execute(mirror_state.insert().values(id=1))
    op.execute(journal_state.insert().values(id=1))
    op.execute(
        data_state.insert().values(
            id=1, updated_at=sa.func.current_timestamp(), readonly=False
        )
    )
