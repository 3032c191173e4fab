# SPDX-License-Identifier: Apache-2.0
"""Compare a database with the models, or take it back to an earlier schema."""

from alembic import autogenerate
from alembic import migration
from neutron.db.migration.models import head as neutron_head
import sqlalchemy as sa

from midonet_ext.db import head  # noqa: F401
from midonet_ext.db.models import base as base_models
from midonet_ext.sandbox import schema


def _is_ours(name, *_):
    return name.startswith(base_models.TABLE_PREFIX)


def assert_matches_the_models(connection):
    options = {
        'include_object': lambda item, name, kind, *_: (
            kind != 'table' or _is_ours(name)
        ),
        'compare_type': True,
        'compare_server_default': True,
    }
    metadata = neutron_head.get_metadata()
    context = migration.MigrationContext.configure(connection, opts=options)
    differences = autogenerate.compare_metadata(context, metadata)
    assert differences == [], differences
    # Alembic does not compare primary keys.
    inspector = sa.inspect(connection)
    for name in filter(_is_ours, metadata.tables):
        key = inspector.get_pk_constraint(name)['constrained_columns']
        assert key == metadata.tables[name].primary_key.columns.keys(), name


def _our_tables(connection):
    metadata = sa.MetaData()
    metadata.reflect(connection, only=_is_ours)
    return [table for table in metadata.sorted_tables if _is_ours(table.name)]


def drop(layout):
    """Leave a database that has never seen this package."""
    with schema.transaction(layout) as connection:
        for table in reversed(_our_tables(connection)):
            table.drop(connection)
        connection.exec_driver_sql(f'DROP TABLE {schema.VERSION_TABLE}')


def rewind(layout, revisions=schema.FIRST_RELEASE):
    """Rebuild our tables at these revisions, with the data that fits them."""
    with schema.transaction(layout) as connection:
        rows = {}
        for table in reversed(_our_tables(connection)):
            found = connection.execute(table.select())
            rows[table.name] = found.mappings().all()
            table.drop(connection)
        forget = f'DROP TABLE IF EXISTS {schema.VERSION_TABLE}'
        connection.exec_driver_sql(forget)
        for revision in revisions:
            schema.migrate(connection, revision)
        for table in _our_tables(connection):
            if rows.get(table.name):
                connection.execute(table.delete())
                connection.execute(table.insert(), rows[table.name])
        if (
            revisions == schema.FIRST_RELEASE
            and not layout.options.has_mariadb
        ):
            connection.exec_driver_sql(forget)
