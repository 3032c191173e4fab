# SPDX-License-Identifier: Apache-2.0
"""Hosts' interfaces, fetched and parsed once for each change.

They are most of an agent list's bytes, and rarely change.
"""

from collections.abc import Mapping
import json
from typing import Any

import sqlalchemy as sa

from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import inventory as host_models

# Deleted hosts stay until there are this many entries.
_MOST_HOSTS = 50_000

_QUERY = sa.select(
    host_models.Host.id,
    host_models.Host.interfaces_digest,
    host_models.Host.interfaces,
).where(host_models.Host.id.in_(sa.bindparam('ids', expanding=True)))

_parsed: dict[str, tuple[str, Any]] = {}


def load(
    connection: sa.Connection, digests: Mapping[str, str]
) -> dict[str, Any]:
    """Take digests by host id. The lists returned are shared: change none."""
    if len(_parsed) > _MOST_HOSTS:
        _parsed.clear()
    found, missing = {}, []
    for host_id, digest in digests.items():
        known_digest, found[host_id] = _parsed.get(host_id, (None, []))
        if known_digest != digest:
            missing.append(host_id)
    for ids in db_engine.batches(missing):
        for host_id, digest, text in connection.execute(_QUERY, {'ids': ids}):
            found[host_id] = json.loads(text)
            _parsed[host_id] = digest, found[host_id]
    return found
