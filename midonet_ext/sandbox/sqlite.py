# SPDX-License-Identifier: Apache-2.0
"""Let several Neutron processes share one SQLite file."""

import sqlite3

from oslo_db import exception as db_exc
import sqlalchemy as sa
from sqlalchemy.engine import interfaces

_WRITES = ('INSERT', 'UPDATE', 'DELETE', 'SAVEPOINT')
_IS_READING = 'midonet_ext_is_reading'


class SharedFile(sa.engine.CreateEnginePlugin):
    """An SQLAlchemy plugin that makes writers wait for each other.

    In SQLite, a transaction that reads and then writes fails at once if
    another process has written in between, and Neutron does not retry
    everywhere. With this plugin its first write waits for the lock, as in
    InnoDB.
    """

    def update_url(self, url: sa.URL) -> sa.URL:
        return url

    def engine_created(self, engine: sa.Engine) -> None:
        for event in 'do_execute', 'do_executemany':
            sa.event.listen(engine, event, _lock_before_first_write)
        sa.event.listen(engine, 'handle_error', _report_lock_as_deadlock)


def _lock_before_first_write(
    cursor: sqlite3.Cursor,
    statement: str,
    parameters: object,
    context: interfaces.ExecutionContext,
) -> None:
    info = context.root_connection.info
    if statement == 'BEGIN':
        info[_IS_READING] = True
    elif statement.startswith(_WRITES) and info.pop(_IS_READING, False):
        cursor.connection.commit()
        cursor.execute('BEGIN IMMEDIATE')


def _report_lock_as_deadlock(context: interfaces.ExceptionContext) -> None:
    """Raise the error that Neutron retries."""
    if 'database is locked' in str(context.original_exception):
        raise db_exc.DBDeadlock(context.original_exception)
