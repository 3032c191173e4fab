# SPDX-License-Identifier: Apache-2.0
"""Helpers that released migrations use, so their behaviour must not change."""

from typing import Any

from alembic import context
from alembic import op
import sqlalchemy as sa


def create(name: str, *items: sa.schema.SchemaItem) -> sa.Table:
    options: dict[str, Any] = _collation_of_agents()
    return op.create_table(name, *items, mysql_engine='InnoDB', **options)


def _collation_of_agents() -> dict[str, str]:
    """A union or join with Neutron's tables fails if collations differ.

    An old database's default may have changed since they were made.
    """
    if context.is_offline_mode() or op.get_bind().dialect.name != 'mysql':
        return {}
    found = op.get_bind().execute(
        sa.text(
            'SELECT character_set_name, collation_name '
            'FROM information_schema.columns WHERE table_schema = DATABASE() '
            "AND table_name = 'agents' AND column_name = 'host'"
        )
    )
    for charset, collation in found:
        return {'mysql_charset': charset, 'mysql_collate': collation}
    return {}
