# SPDX-License-Identifier: Apache-2.0
import contextlib
import pathlib

from oslo_db.sqlalchemy import engines
import pytest
import sqlalchemy as sa

from midonet_ext.sandbox import deployment
from midonet_ext.sandbox import errors
from midonet_ext.sandbox import layout as sandbox_layout
from midonet_ext.sandbox import processes
from midonet_ext.sandbox import schema
from midonet_ext.tests import schemas

FIRST_MIGRATION = '7b1d4c90e2a6'


def test_a_write_may_follow_a_read_and_anothers_write(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(processes.ENTRY_POINTS)
    url = f'sqlite:///{tmp_path}/shared.sqlite'
    schema.allow_concurrent_readers(url)
    engine = engines.create_engine(f'{url}?plugin=midonet_ext_sandbox')

    def write(statement):
        with engine.begin() as other:
            other.exec_driver_sql(statement)

    write('CREATE TABLE t (n)')
    with engine.connect() as connection:

        def count():
            return connection.exec_driver_sql(
                'SELECT COUNT(*) FROM t'
            ).scalar()

        assert count() == 0
        write('INSERT INTO t VALUES (1)')
        assert count() == 0
        connection.exec_driver_sql('INSERT INTO t VALUES (2)')
        assert count() == 2
        connection.rollback()
        assert count() == 1


def test_each_mariadb_has_its_own_temporary_tables(mariadb_engine):
    with mariadb_engine.connect() as connection:
        query = 'SELECT @@tmpdir, @@datadir'
        temporary, data = connection.exec_driver_sql(query).one()
    assert pathlib.Path(temporary).parent == pathlib.Path(data).parent


def execute(layout, *statements):
    with schema.transaction(layout) as connection:
        for statement in statements:
            result = connection.exec_driver_sql(statement)
        return result.all() if result.returns_rows else None


@pytest.fixture
def sqlite_layout(tmp_path):
    for name in sandbox_layout.FOLDERS:
        (tmp_path / name).mkdir()
    return sandbox_layout.Layout.new(tmp_path, sandbox_layout.Options())


@pytest.fixture(params=['sqlite', 'mariadb'])
def outdated(request):
    """The layout of a database with one membership and one migration."""
    layout = request.getfixturevalue(f'{request.param}_layout')
    empty = ['DROP DATABASE neutron', 'CREATE DATABASE neutron CHARSET utf8']
    if layout.options.has_mariadb:
        execute(layout, *empty)
    for table in 'agents', 'subnets', 'ports':
        execute(layout, f'CREATE TABLE {table} (id VARCHAR(36) PRIMARY KEY)')
    schemas.rewind(layout, [FIRST_MIGRATION])
    execute(
        layout,
        'INSERT INTO midonet_agent_membership (id, ip_address) '
        "VALUES ('kept', '192.0.2.1')",
    )
    yield layout
    if layout.options.has_mariadb:
        execute(layout, *empty)


@contextlib.contextmanager
def failing_before_a_stamp(error):
    """Fail once a migration has made its tables, and is not yet recorded."""

    def fail(connection, cursor, statement, *_):
        if statement.startswith(f'UPDATE {schema.VERSION_TABLE}'):
            raise error

    sa.event.listen(sa.Engine, 'before_cursor_execute', fail)
    try:
        with pytest.raises(error):
            yield
    finally:
        sa.event.remove(sa.Engine, 'before_cursor_execute', fail)


@pytest.mark.parametrize('error', [KeyboardInterrupt, ValueError])
def test_an_interrupted_upgrade_can_be_run_again(outdated, error):
    with failing_before_a_stamp(error):
        schema.upgrade(outdated)
    assert not schema.is_current(outdated)
    if outdated.options.has_mariadb and error is KeyboardInterrupt:
        # The next upgrade would undo whatever a service wrote meanwhile.
        with pytest.raises(errors.SandboxError, match='was interrupted'):
            deployment.Sandbox(outdated).start('neutron-api')
    else:
        assert not schema.was_interrupted(outdated)

    schema.upgrade(outdated)

    assert schema.is_current(outdated)
    members = execute(outdated, 'SELECT id FROM midonet_agent_membership')
    assert members == [('kept',)]
    with schema.transaction(outdated) as connection:
        schemas.assert_matches_the_models(connection)


def test_a_new_sqlite_database_is_stamped(sqlite_layout):
    schema.create(sqlite_layout)
    assert schema.is_current(sqlite_layout)
