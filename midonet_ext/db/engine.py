# SPDX-License-Identifier: Apache-2.0
"""Database access outside API requests."""

from collections.abc import Iterable, Iterator
import functools
from typing import TypeVar

from neutron_lib.db import api as db_api
from oslo_db import exception as db_exc
import sqlalchemy as sa
from sqlalchemy.engine import interfaces

from midonet_ext.common import text

# What a database that is down, or busy, raises.
ERRORS = (db_exc.DBError, sa.exc.DBAPIError, sa.exc.TimeoutError)

# A worker that freezes, or loses power, inside a transaction would otherwise
# hold its lease's row lock for hours.
IDLE_TIMEOUT = 10
_NETWORK_TIMEOUT = 60
_BATCH_SIZE = 500
# Galera's bits for reads, for updates and deletes, and for inserts.
_WAIT_FOR_ALL_STATEMENTS = 7

_Item = TypeVar('_Item')


def create(timeout: int = _NETWORK_TIMEOUT) -> sa.Engine:
    """Return an engine of the caller's own, set up by ``[database]``.

    It waits for each answer of a MySQL server for ``timeout`` seconds.
    """
    manager = db_api.get_context_manager().make_new_manager()
    # Callers retry, or report, by themselves.
    manager.configure(max_retries=0)
    engine: sa.Engine = manager.writer.get_engine()
    if engine.dialect.name == 'mysql':
        limit_waits = functools.partial(_limit_network_waits, timeout)
        sa.event.listen(engine, 'do_connect', limit_waits)
        sa.event.listen(engine, 'connect', _forbid_stale_reads)
        sa.event.listen(engine, 'connect', _limit_idle_time)
        engine.dispose()
        _connect_once(engine)
    return engine


def explain(error: Exception) -> str:
    """Describe a database error in one line, without its SQL."""
    return text.one_line(str(error).partition('\n')[0], 200)


def batches(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    """Cut the items into lists short enough for an IN clause."""
    ordered = list(items)
    for start in range(0, len(ordered), _BATCH_SIZE):
        yield ordered[start : start + _BATCH_SIZE]


def _connect_once(engine: sa.Engine) -> None:
    """Make the first connection, on which SQLAlchemy examines the server.

    If the connection is lost meanwhile, it may raise unrelated errors.
    """
    try:
        engine.connect().close()
    except (sa.exc.ResourceClosedError, NotImplementedError) as error:
        raise db_exc.DBConnectionError('the connection was lost') from error


def _limit_network_waits(
    timeout: int,
    dialect: object,
    record: object,
    args: object,
    params: dict[str, object],
) -> None:
    for name in 'connect_timeout', 'read_timeout', 'write_timeout':
        params.setdefault(name, timeout)


def _forbid_stale_reads(
    connection: interfaces.DBAPIConnection, record: object
) -> None:
    """Make a Galera node that lags catch up before each transaction."""
    cursor = connection.cursor()
    cursor.execute("SHOW SESSION VARIABLES LIKE 'wsrep_sync_wait'")
    for _, value in cursor.fetchall():
        wanted = int(value) | _WAIT_FOR_ALL_STATEMENTS
        cursor.execute(f'SET SESSION wsrep_sync_wait = {wanted}')


def _limit_idle_time(
    connection: interfaces.DBAPIConnection, record: object
) -> None:
    connection.cursor().execute(f'SET SESSION wait_timeout = {IDLE_TIMEOUT}')


def count_by(
    connection: sa.Connection, column: sa.SQLColumnExpression[_Item]
) -> dict[_Item, int]:
    """Count a table's rows by their values in one column."""
    query = sa.select(column, sa.func.count()).group_by(column)
    return dict(connection.execute(query).all())
