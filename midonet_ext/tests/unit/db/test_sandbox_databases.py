# SPDX-License-Identifier: Apache-2.0
import pathlib

from oslo_db.sqlalchemy import engines

from midonet_ext.sandbox import schema


def test_a_write_may_follow_a_read_and_anothers_write(tmp_path):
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
