# SPDX-License-Identifier: Apache-2.0
"""Import it to have every table of ours in Neutron's metadata."""

from neutron.db import models_v2  # noqa: F401
from neutron.db.models import agent  # noqa: F401
from neutron_lib.db import model_base
import sqlalchemy as sa

from midonet_ext.db.models import base
from midonet_ext.db.models import firewall  # noqa: F401
from midonet_ext.db.models import inventory  # noqa: F401
from midonet_ext.db.models import loadbalancer  # noqa: F401
from midonet_ext.db.models import membership  # noqa: F401
from midonet_ext.db.models import moves  # noqa: F401
from midonet_ext.db.models import overlay  # noqa: F401
from midonet_ext.db.models import scheduler  # noqa: F401
from midonet_ext.db.models import worker  # noqa: F401


def tables() -> list[sa.Table]:
    """Return our tables, each after those that it refers to."""
    ours = [
        table
        for name, table in sorted(model_base.BASEV2.metadata.tables.items())
        if name.startswith(base.TABLE_PREFIX)
    ]
    return sa.schema.sort_tables(ours)


def is_migrated(database: sa.Connection | sa.Engine) -> bool:
    present = set(sa.inspect(database).get_table_names())
    return all(table.name in present for table in tables())
