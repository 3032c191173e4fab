# SPDX-License-Identifier: Apache-2.0
"""Make Neutron's tables on SQLite, and upgrade our own on any database.

Neutron's migrations cannot run on SQLite, so the tables come from the models
there. Our own migrations run on both SQLite and MariaDB.
"""

from collections.abc import Iterator
import contextlib
import fcntl
import importlib
import os
import pathlib
import sqlite3
import subprocess
import sys
from typing import TYPE_CHECKING, BinaryIO

import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.db.migration import alembic_migrations
from midonet_ext.sandbox import layout as sandbox_layout
from midonet_ext.sandbox import processes

if TYPE_CHECKING:
    from alembic import config as alembic_config

VERSION_TABLE = constants.VERSION_TABLE
# The first release did not stamp its SQLite databases. These are its heads.
FIRST_RELEASE = '9c3e7a15d4b2', 'c35e8a1f7d02'

_MODEL_MODULES = (
    'neutron.db.migration.models.head',
    'neutron_fwaas.db.firewall.v2.models',
    'midonet_ext.db.head',
)
_BACKUP = 'data/before-upgrade.sql'


def command(action: str, layout: sandbox_layout.Layout) -> list[str]:
    """Return the command that runs ``create`` or ``upgrade`` on a folder."""
    return [sys.executable, '-m', __name__, action, str(layout.directory)]


def allow_concurrent_readers(database_url: str) -> None:
    url = sa.make_url(database_url)
    if url.get_backend_name() == 'sqlite':
        with contextlib.closing(sqlite3.connect(str(url.database))) as db:
            db.execute('PRAGMA journal_mode = WAL')


def create(layout: sandbox_layout.Layout) -> None:
    """Make every table in a new SQLite database, and stamp it."""
    head, *_ = map(importlib.import_module, _MODEL_MODULES)
    allow_concurrent_readers(layout.database_url)
    with transaction(layout) as connection:
        head.get_metadata().create_all(connection)
        _stamp(connection, _heads())


def is_current(layout: sandbox_layout.Layout) -> bool:
    """Tell, without loading Neutron, whether no upgrade is needed."""
    if was_interrupted(layout):
        return False
    with transaction(layout) as connection:
        return _stamps(connection) == _heads()


def was_interrupted(layout: sandbox_layout.Layout) -> bool:
    """Tell whether an upgrade on MariaDB has begun and not ended."""
    return (layout.directory / _BACKUP).exists()


def upgrade(layout: sandbox_layout.Layout) -> None:
    """Run the missing migrations. Nothing else may write to the database.

    An upgrade that fails or is killed can be run again. SQLite rolls it back,
    and MariaDB, which cannot roll back a change of schema, is restored.
    """
    backup = _backup if layout.options.has_mariadb else contextlib.nullcontext
    with open(layout.path('run/upgrade.lock'), 'w') as lock:
        # The upgrade of an "up" that was killed may still be running.
        fcntl.flock(lock, fcntl.LOCK_EX)
        with backup(layout), transaction(layout) as connection:
            if not layout.options.has_mariadb and not _stamps(connection):
                _stamp(connection, set(FIRST_RELEASE))
            migrate(connection, 'heads')


def migrate(connection: sa.Connection, revision: str) -> None:
    """Run our migrations up to a revision."""
    from alembic import command as alembic_command

    config = _alembic_config()
    config.attributes['connection'] = connection
    alembic_command.upgrade(config, revision)


@contextlib.contextmanager
def transaction(layout: sandbox_layout.Layout) -> Iterator[sa.Connection]:
    """Open a transaction that, on SQLite, covers changes of schema too."""
    engine = sa.create_engine(layout.migration_url, poolclass=sa.NullPool)
    with engine.begin() as connection:
        if connection.dialect.name == 'sqlite':
            connection.exec_driver_sql('BEGIN IMMEDIATE')
        yield connection


def _heads() -> set[str]:
    versions = pathlib.Path(alembic_migrations.__file__).parent / 'versions'
    return {path.read_text().strip() for path in versions.glob('*_HEAD')}


def _stamps(connection: sa.Connection) -> set[str]:
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return set()
    query = sa.text(f'SELECT version_num FROM {VERSION_TABLE}')
    return set(connection.scalars(query))


def _stamp(connection: sa.Connection, revisions: set[str]) -> None:
    column = sa.Column('version_num', sa.String(32), primary_key=True)
    table = sa.Table(VERSION_TABLE, sa.MetaData(), column)
    table.create(connection)
    connection.execute(table.insert().values([(r,) for r in revisions]))


def _alembic_config() -> 'alembic_config.Config':
    from neutron.db.migration import cli  # It takes a second to import.

    configs: dict[str, alembic_config.Config] = {
        config.get_main_option('neutron_project'): config
        for config in cli.get_alembic_configs()
    }
    return configs['midonet-ext']


@contextlib.contextmanager
def _backup(layout: sandbox_layout.Layout) -> Iterator[None]:
    """Keep a dump of the database for as long as it may be half changed."""
    backup = layout.directory / _BACKUP

    def restore() -> None:
        with backup.open('rb') as statements:
            _run_client(layout, 'mariadb', stdin=statements)

    if backup.exists():
        restore()
    else:
        partial = backup.with_suffix('.partial')
        _run_client(
            layout,
            'mariadb-dump',
            *('--single-transaction', '--skip-add-locks'),
            '--add-drop-database',
            *(f'--result-file={partial}', '--databases', 'neutron'),
        )
        partial.rename(backup)
    try:
        yield
    except Exception:
        restore()
        backup.unlink()
        raise
    backup.unlink()


def _run_client(
    layout: sandbox_layout.Layout,
    program: str,
    *arguments: str,
    stdin: BinaryIO | None = None,
) -> None:
    url = sa.make_url(layout.migration_url)
    subprocess.run(
        [
            processes.find_program(program, "Debian's mariadb-client"),
            '--no-defaults',
            *(f'--host={url.host}', f'--port={url.port}'),
            *(f'--user={url.username}', *arguments),
        ],
        stdin=stdin,
        env={**os.environ, 'MYSQL_PWD': layout.password},
        check=True,
    )


def _main(action: str, directory: str) -> None:
    layout = sandbox_layout.Layout.load(pathlib.Path(directory))
    try:
        {'create': create, 'upgrade': upgrade}[action](layout)
    except Exception as error:
        # The sandbox shows this line of the log to the user.
        print('ERROR:', str(error).partition('\n')[0], flush=True)
        raise


if __name__ == '__main__':
    _main(*sys.argv[1:])
