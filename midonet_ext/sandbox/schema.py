# SPDX-License-Identifier: Apache-2.0
"""Make Neutron's tables on SQLite, where its migrations cannot run."""

import contextlib
import importlib
import sqlite3
import sys

import sqlalchemy as sa

_MODEL_MODULES = (
    'neutron.db.migration.models.head',
    'neutron_fwaas.db.firewall.v2.models',
    'midonet_ext.db.head',
)


def allow_concurrent_readers(database_url: str) -> None:
    url = sa.make_url(database_url)
    if url.get_backend_name() == 'sqlite':
        with contextlib.closing(sqlite3.connect(str(url.database))) as db:
            db.execute('PRAGMA journal_mode = WAL')


def create(database_url: str) -> None:
    head, *_ = map(importlib.import_module, _MODEL_MODULES)
    allow_concurrent_readers(database_url)
    engine = sa.create_engine(database_url)
    with engine.begin() as connection:
        connection.exec_driver_sql('PRAGMA synchronous = OFF')
        head.get_metadata().create_all(connection)
    engine.dispose()


if __name__ == '__main__':
    create(sys.argv[1])
