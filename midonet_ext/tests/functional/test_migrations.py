# SPDX-License-Identifier: Apache-2.0
import pathlib
import runpy
from unittest import mock

from alembic import migration
from alembic import operations
import pytest
import sqlalchemy as sa

from midonet_ext.db.migration import existing
from midonet_ext.db.migration import tables
from midonet_ext.membership import journal
from midonet_ext.tests import networking_midonet
from midonet_ext.tests import schemas


def db_manage(cloud, arguments):
    config = cloud.layout.path('etc/neutron.conf')
    return cloud.run(
        f'neutron-db-manage --config-file {config} '
        f'--subproject midonet-ext {arguments}'
    )


def test_the_migrations_build_the_models(mariadb_cloud):
    with mariadb_cloud.engine.connect() as connection:
        schemas.assert_matches_the_models(connection)


def test_the_branches_are_in_order(mariadb_cloud):
    assert 'OK' in db_manage(mariadb_cloud, 'check_migration').stdout
    assert (
        'No offline'
        in db_manage(mariadb_cloud, 'has_offline_migrations').stdout
    )


def test_the_migrations_can_be_printed(mariadb_cloud):
    script = db_manage(mariadb_cloud, 'upgrade heads --sql').stdout
    assert 'CREATE TABLE midonet_tasks' in script
    assert 'INSERT INTO midonet_journal_state (id) VALUES (1)' in script


class OldDatabase:
    """A database with only those of Neutron's tables that ours refer to."""

    def __init__(self, cloud, folder):
        self._cloud = cloud
        url = cloud.layout.database_url_of('old')
        cloud.sql('DROP DATABASE IF EXISTS old')
        cloud.sql('CREATE DATABASE old CHARACTER SET utf8mb4')
        self.engine = sa.create_engine(url, poolclass=sa.NullPool)
        for table in 'agents', 'subnets', 'ports':
            self.sql(
                f'CREATE TABLE {table} '
                '(id VARCHAR(36) PRIMARY KEY, host TEXT) COLLATE utf8mb3_bin'
            )
        self._config = folder / 'old.conf'
        self._config.write_text(f'[database]\nconnection = {url}')

    def sql(self, statement):
        with self.engine.begin() as connection:
            result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else None

    def upgrade(self):
        db_manage(self._cloud, f'--config-file {self._config} upgrade heads')

    def add_networking_midonet(self, owner_column):
        networking_midonet.add_tables(self.sql, owner_column)

    def assert_rest_matches_the_models(self):
        self.sql(
            'DROP TABLE midonet_data_state_networking_midonet, '
            'midonet_tasks_networking_midonet, midonet_data_versions'
        )
        with self.engine.connect() as connection:
            schemas.assert_matches_the_models(connection)

    def try_first_migration(self):
        """Run it as the first release did, with nothing to prepare its way."""
        versions = pathlib.Path(existing.__file__).parent
        (path,) = versions.rglob('7b1d4c90e2a6_*.py')
        script = runpy.run_path(str(path))
        online = mock.Mock(is_offline_mode=lambda: False)
        with (
            self.engine.connect() as connection,
            operations.Operations.context(
                migration.MigrationContext.configure(connection)
            ),
            mock.patch.object(tables, 'context', online),
            pytest.raises(sa.exc.OperationalError, match='already exists'),
        ):
            script['upgrade']()


@pytest.fixture
def old(mariadb_cloud, tmp_path):
    return OldDatabase(mariadb_cloud, tmp_path)


def test_new_tables_take_the_collation_of_agents(old):
    old.upgrade()
    assert old.sql(
        'SELECT table_collation FROM information_schema.tables '
        "WHERE table_schema = 'old' AND table_name = 'midonet_hosts'"
    ) == [('utf8mb3_bin',)]


@pytest.mark.parametrize(
    ('owner_column', 'has_failed'),
    [('project_id', False), ('project_id', True), ('tenant_id', True)],
)
def test_networking_midonets_tables_are_kept(old, owner_column, has_failed):
    old.add_networking_midonet(owner_column)
    names = 'midonet_tasks', 'midonet_data_state'
    before = [old.sql(f'SELECT * FROM {name}') for name in names]
    if has_failed:
        old.try_first_migration()
        # A server was started all the same.
        old.sql("INSERT INTO midonet_leases VALUES ('a', '', '', NOW(), 0)")
    old.upgrade()

    kept = [old.sql(f'SELECT * FROM {n}{existing.SUFFIX}') for n in names]
    assert kept == before
    assert len(old.sql('SELECT * FROM midonet_leases')) == has_failed
    with old.engine.begin() as connection:
        journal.Journal(connection).record_removal('host')
    assert old.sql('SELECT id FROM midonet_tasks') == [(42,)]
    old.assert_rest_matches_the_models()


def test_a_table_of_another_shape_is_not_taken_for_ours(old):
    """An early networking-midonet had this one."""
    name = 'midonet_agent_membership'
    old.sql(f'CREATE TABLE {name} (id CHAR(36), ip_address VARCHAR(64))')
    old.sql(f"INSERT INTO {name} VALUES ('a', '192.0.2.1')")
    old.upgrade()
    assert old.sql(f'SELECT status FROM {name}') == []
    assert old.sql(f'SELECT id FROM {name}{existing.SUFFIX}') == [('a',)]


def test_an_interrupted_upgrade_can_be_run_again(old):
    """The first migration's last step fails, and then a later one's."""
    old.add_networking_midonet('project_id')
    old.sql('CREATE VIEW midonet_data_state_networking_midonet AS SELECT 1')
    old.sql('ALTER TABLE ports DROP PRIMARY KEY')
    for remedy in (
        'DROP VIEW midonet_data_state_networking_midonet',
        'ALTER TABLE ports ADD PRIMARY KEY (id)',
    ):
        with pytest.raises(AssertionError, match='OperationalError'):
            old.upgrade()
        old.sql(remedy)
    old.upgrade()
    # As if each migration had been killed just before it was stamped.
    old.sql('DELETE FROM alembic_version_midonet_ext')
    old.upgrade()
    old.assert_rest_matches_the_models()
