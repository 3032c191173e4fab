# SPDX-License-Identifier: Apache-2.0
"""The root from which the expand and contract branches grow."""

revision = 'start_midonet_ext'
down_revision = None


def upgrade() -> None:
    pass
