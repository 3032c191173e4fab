# SPDX-License-Identifier: Apache-2.0
"""Transactions of API requests that see every earlier commit, on Galera too.

A Galera node applies the other nodes' commits a little later. Unless the
operator has set ``wsrep_sync_wait``, a request could miss the work of one
that was answered before it began.
"""

from collections.abc import Iterator
import contextlib

from neutron_lib import context as n_context
from neutron_lib.db import api as db_api
import sqlalchemy as sa

_WAIT_BEFORE_READS = 1
_SETTINGS = 'midonet_ext_wsrep_settings'
_READ_SETTINGS = (
    'SHOW SESSION VARIABLES '
    "WHERE variable_name IN ('wsrep_on', 'wsrep_sync_wait')"
)


@contextlib.contextmanager
def reader(context: n_context.Context) -> Iterator[sa.Connection]:
    """Open a read transaction, once the database node has caught up."""
    with db_api.CONTEXT_READER.using(context) as session:
        yield _caught_up(session.connection())


@contextlib.contextmanager
def writer(context: n_context.Context) -> Iterator[sa.Connection]:
    """Open a write transaction, once the database node has caught up."""
    with db_api.CONTEXT_WRITER.using(context) as session:
        yield _caught_up(session.connection())


def _caught_up(connection: sa.Connection) -> sa.Connection:
    """Wait until the connection's node has applied all commits so far."""
    if connection.dialect.name != 'mysql':
        return connection
    run = connection.exec_driver_sql
    if _SETTINGS not in connection.info:
        connection.info[_SETTINGS] = dict(run(_READ_SETTINGS).all())
    settings = connection.info[_SETTINGS]
    usual = int(settings.get('wsrep_sync_wait', 0))
    if settings.get('wsrep_on') == 'ON' and not usual & _WAIT_BEFORE_READS:
        run(f'SET SESSION wsrep_sync_wait = {_WAIT_BEFORE_READS}')
        try:
            run('SELECT 1')
        finally:
            # The connection is Neutron's, and goes back to its pool.
            if not connection.invalidated:
                run(f'SET SESSION wsrep_sync_wait = {usual}')
    return connection
