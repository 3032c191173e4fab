# SPDX-License-Identifier: Apache-2.0
"""Counters for the metrics, kept in the database for all processes."""

from typing import Final

import sqlalchemy as sa

from midonet_ext.db.models import scheduler as scheduler_models

Counter = scheduler_models.Counter

FAILOVERS: Final = 'failovers'
SCHEDULING_FAILURES: Final = 'scheduling_failures'


def add(connection: sa.Connection, name: str, resource: str) -> None:
    """Count one event for a kind of resource, such as ``pool``."""
    key = {'name': name, 'resource': resource}
    update = sa.update(Counter).filter_by(**key)
    if not connection.execute(update.values(value=Counter.value + 1)).rowcount:
        connection.execute(sa.insert(Counter).values(**key, value=1))


def read(connection: sa.Connection, name: str) -> dict[str, int]:
    """Return a counter's value for each kind of resource."""
    query = sa.select(Counter.resource, Counter.value).filter_by(name=name)
    return dict(connection.execute(query).all())
