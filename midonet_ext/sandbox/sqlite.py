# SPDX-License-Identifier: Apache-2.0
"""Let several Neutron processes share one SQLite file."""

from typing import Any

from oslo_db import exception as db_exc
import sqlalchemy as sa

_WRITES = ('INSERT', 'UPDATE', 'DELETE', 'SAVEPOINT')
_IS_READING = 'midonet_ext_is_reading'


class SharedFile(sa.engine.CreateEnginePlugin):
    """Have a transaction's first write wait for its turn, as InnoDB's does.

    In SQLite, one that reads and then writes fails at once if another process
    has written in between, and Neutron does not retry everywhere.
    """

    def update_url(self, url: sa.URL) -> sa.URL:
        return url

    def engine_created(self, engine: sa.Engine) -> None:
        for event in 'do_execute', 'do_executemany':
            sa.event.listen(engine, event, _take_turn)
        sa.event.listen(engine, 'handle_error', _translate)


def _take_turn(
    cursor: Any, statement: str, parameters: Any, context: Any
) -> None:
    info = context.root_connection.info
    if statement == 'BEGIN':
        info[_IS_READING] = True
    elif statement.startswith(_WRITES) and info.pop(_IS_READING, False):
        cursor.connection.commit()
        cursor.execute('BEGIN IMMEDIATE')


def _translate(context: Any) -> None:
    """Neutron retries a deadlock."""
    if 'database is locked' in str(context.original_exception):
        raise db_exc.DBDeadlock(context.original_exception)
