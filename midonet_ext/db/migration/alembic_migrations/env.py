# SPDX-License-Identifier: Apache-2.0
"""Alembic's environment, as neutron-db-manage runs it."""

from typing import Any

from alembic import context
from neutron.db.migration import autogen
from neutron.db.migration import connection
from neutron_lib.db import model_base

from midonet_ext import constants
from midonet_ext.db import head  # noqa: F401
from midonet_ext.db.migration import existing
from midonet_ext.db.models import base as base_models


def include_object(
    item: object, name: str | None, kind: str, *_: object
) -> bool:
    """Keep autogeneration to our own tables."""
    return kind != 'table' or str(name).startswith(base_models.TABLE_PREFIX)


def run(**options: Any) -> None:
    context.configure(
        version_table=constants.VERSION_TABLE,
        include_object=include_object,
        **options,
    )
    with context.begin_transaction():
        context.run_migrations()


def main() -> None:
    config: Any = context.config
    database = config.neutron_config.database
    if not context.is_offline_mode():
        given = config.attributes.get('connection')
        with (
            connection.DBConnection(database.connection, given) as opened,
            existing.ExistingTables(opened) as tables,
        ):
            run(
                connection=opened,
                on_version_apply=tables.continue_task_ids,
                target_metadata=model_base.BASEV2.metadata,
                process_revision_directives=autogen.process_revision_directives,
            )
    elif database.connection:
        run(url=database.connection, literal_binds=True)
    else:
        run(dialect_name=database.engine, literal_binds=True)


main()
