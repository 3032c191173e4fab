# SPDX-License-Identifier: Apache-2.0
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


def test_new_tables_take_the_collation_of_agents(mariadb_cloud, tmp_path):
    cloud = mariadb_cloud
    cloud.sql('CREATE DATABASE old CHARACTER SET utf8mb4')
    for table in 'agents', 'subnets', 'ports':
        cloud.sql(
            f'CREATE TABLE old.{table} '
            '(id VARCHAR(36) PRIMARY KEY, host TEXT) COLLATE utf8mb3_bin'
        )
    config = tmp_path / 'old.conf'
    config.write_text(
        f'[database]\nconnection = {cloud.layout.database_url_of("old")}'
    )
    db_manage(cloud, f'--config-file {config} upgrade heads')
    assert cloud.sql(
        'SELECT table_collation FROM information_schema.tables '
        "WHERE table_schema = 'old' AND table_name = 'midonet_hosts'"
    ) == [('utf8mb3_bin',)]
