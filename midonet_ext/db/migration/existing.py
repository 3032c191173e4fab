# SPDX-License-Identifier: Apache-2.0
"""Let our migrations run where some of their tables exist already.

A migration that fails halfway leaves tables behind, as MariaDB cannot roll
back their creation. And networking-midonet made two tables whose names
MidoNet's importer fixes, so ours must have the same names.
"""

from typing import Any, Self

from alembic import util as alembic_util
from alembic.ddl import base as ddl
from alembic.runtime import migration
import sqlalchemy as sa

# networking-midonet's tables are kept under their names with this added.
SUFFIX = '_networking_midonet'

_TASKS = 'midonet_tasks'
_DATA_STATE = 'midonet_data_state'
_FIRST_MIGRATION = '7b1d4c90e2a6'
_NO_OP = sa.select(sa.null())


class ExistingTables:
    """Adapts migrations to the tables that the database already has.

    While this context manager is open, a statement that an earlier, failed run
    completed is skipped, and a table of networking-midonet is renamed before
    ours is created.
    """

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        # The tables that an earlier try had made.
        self._reused: set[str] = set()

    def __enter__(self) -> Self:
        sa.event.listen(
            self._connection,
            'before_execute',
            self._before_execute,
            retval=True,
        )
        return self

    def __exit__(self, *exc_info: object) -> None:
        sa.event.remove(
            self._connection, 'before_execute', self._before_execute
        )

    def continue_task_ids(
        self, step: migration.MigrationInfo, **unused: object
    ) -> None:
        """Number our tasks after the old ones, or the importer skips them."""
        old = sa.table(_TASKS + SUFFIX, sa.column('id'))
        if step.up_revision_id == _FIRST_MIGRATION and self._has_table(
            old.name
        ):
            last = sa.select(sa.func.coalesce(sa.func.max(old.c.id), 0))
            state = sa.table(
                'midonet_journal_state', sa.column('last_task_id')
            )
            self._connection.execute(
                state.update().values(last_task_id=last.scalar_subquery())
            )

    def _before_execute(
        self,
        connection: sa.Connection,
        statement: object,
        rows: list[dict[str, object]],
        parameters: dict[str, object],
        options: object,
    ) -> tuple[object, list[dict[str, object]], dict[str, object]]:
        if isinstance(statement, sa.schema.CreateTable):
            self._reuse_or_rename(statement.element)
        if self._is_done(statement):
            return _NO_OP, [], {}
        return statement, rows, parameters

    def _reuse_or_rename(self, table: sa.Table) -> None:
        name = table.name
        if not self._has_table(name):
            return
        if not self.is_from_networking_midonet(table):
            self._reused.add(name)
            return
        self._connection.exec_driver_sql(
            f'ALTER TABLE {name} RENAME TO {name}{SUFFIX}'
        )
        alembic_util.msg(f"Kept networking-midonet's {name} as {name}{SUFFIX}")

    def _is_done(self, statement: object) -> bool:
        """Whether an earlier try made this table, column, index or row."""
        if isinstance(statement, sa.schema.CreateTable):
            return statement.element.name in self._reused
        if isinstance(statement, ddl.AddColumn):
            return statement.column.name in self._columns(statement.table_name)
        if isinstance(statement, sa.schema.CreateIndex):
            index: Any = statement.element
            return sa.inspect(self._connection).has_index(
                index.table.name, index.name
            )
        if isinstance(statement, sa.Insert):
            table = statement.table
            return table.name in self._reused and bool(
                self._connection.scalar(
                    sa.exists().select_from(table).select()
                )
            )
        return False

    def _has_table(self, name: str) -> bool:
        return sa.inspect(self._connection).has_table(name)

    def _columns(self, table: str) -> set[str]:
        columns = sa.inspect(self._connection).get_columns(table)
        return {column['name'] for column in columns}

    def is_from_networking_midonet(self, table: sa.Table) -> bool:
        """Whether the existing table of that name differs from ours."""
        if not self._columns(table.name).issuperset(table.columns.keys()):
            return True
        if table.name not in (_TASKS, _DATA_STATE) or not self._has_table(
            _DATA_STATE
        ):
            return False
        # Its data state refers to its tasks. Ours has no foreign key.
        keys = sa.inspect(self._connection).get_foreign_keys(_DATA_STATE)
        referred = {key['referred_table'] for key in keys}
        return _TASKS in referred if table.name == _TASKS else bool(referred)
