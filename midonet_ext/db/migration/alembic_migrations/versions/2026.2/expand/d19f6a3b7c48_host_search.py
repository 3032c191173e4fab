# SPDX-License-Identifier: Apache-2.0
"""Add what sorts the hosts by name, and finds them by address."""

from alembic import op
import sqlalchemy as sa

from midonet_ext.db.migration import tables

revision = 'd19f6a3b7c48'
down_revision = '8a47c1e05d93'


def upgrade() -> None:
    # The sync worker fills these columns, and the table.
    for name, length in ('sort_name', 255), ('indexed_digest', 32):
        op.add_column(
            'midonet_hosts',
            sa.Column(
                name, sa.String(length), nullable=False, server_default=''
            ),
        )
    op.create_index(
        'ix_midonet_hosts_sort_name', 'midonet_hosts', ['sort_name', 'host']
    )
    op.create_index(
        'ix_midonet_hosts_digests',
        'midonet_hosts',
        ['indexed_digest', 'interfaces_digest'],
    )
    tables.create(
        'midonet_host_addresses',
        sa.Column(
            'host_id',
            sa.String(36),
            sa.ForeignKey('midonet_hosts.id', ondelete='CASCADE'),
            primary_key=True,
        ),
        sa.Column('address', sa.String(33), primary_key=True, index=True),
    )
