# SPDX-License-Identifier: Apache-2.0
"""Record whether a move's target already had a copy."""

from alembic import op
import sqlalchemy as sa

revision = 'b6f24d81c3a9'
down_revision = '9c3e7a15d4b2'


def upgrade() -> None:
    op.add_column('midonet_moves', sa.Column('target_had_copy', sa.Boolean))
