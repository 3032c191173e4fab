# SPDX-License-Identifier: Apache-2.0
"""Start the contract branch, which neutron-db-manage requires."""

revision = 'c35e8a1f7d02'
down_revision = 'start_midonet_ext'
branch_labels = ('contract',)


def upgrade() -> None:
    pass
