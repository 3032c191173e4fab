# SPDX-License-Identifier: Apache-2.0
"""Pools' traffic totals, which keep rising when a device's counters reset."""

from collections.abc import Mapping
import json

from sqlalchemy import orm

from midonet_ext.db.models import loadbalancer as models
from midonet_ext.services.loadbalancer.server import errors

_TOTALS = ('bytes_in', 'bytes_out', 'total_connections')
_ALL = (*_TOTALS, 'active_connections')


def zeros(pool_id: str) -> models.Stats:
    """Return the row of a new pool."""
    counters = dict.fromkeys(_ALL, 0)
    return models.Stats(pool_id=pool_id, last_reading='[]', **counters)


def show(session: orm.Session, pool_id: str) -> dict[str, int]:
    row = session.get(models.Stats, pool_id)
    if row is None:
        raise errors.PoolNotFound(id=pool_id)
    return {name: getattr(row, name) for name in _ALL}


def record(
    row: models.Stats, device_id: str | None, counters: Mapping[str, int]
) -> None:
    """Add to the totals what a device has counted since its last reading.

    The counters are the device's own totals, so a repeated reading adds
    nothing.
    """
    now = [counters[name] for name in _TOTALS]
    source, *before = json.loads(row.last_reading) or [None]
    if source != device_id or any(map(int.__lt__, now, before)):
        before = [0] * len(now)
    for name, new, old in zip(_TOTALS, now, before, strict=True):
        setattr(row, name, getattr(row, name) + new - old)
    row.active_connections = counters['active_connections']
    row.last_reading = json.dumps([device_id, *now])
