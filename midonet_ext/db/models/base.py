# SPDX-License-Identifier: Apache-2.0
"""What our tables have in common."""

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

TABLE_PREFIX = 'midonet_'
# The id of the only row in a table that holds one.
SINGLETON = 1

UUID = sa.String(36)
TEXT = sa.String(255)
LARGE_TEXT = sa.Text().with_variant(mysql.MEDIUMTEXT(), 'mysql')


def create_with_one_row(table: sa.FromClause) -> None:
    """Insert a table's only row whenever the table is made from its model.

    In a migrated database, the migration inserts that row.
    """

    @sa.event.listens_for(table, 'after_create')
    def insert(
        table: sa.Table, connection: sa.Connection, **unused: object
    ) -> None:
        connection.execute(table.insert().values(id=SINGLETON))
