# SPDX-License-Identifier: Apache-2.0
"""A cache, in each API worker, of the hosts' parsed interfaces.

Interfaces are most of an agent list's bytes, and rarely change.
"""

from collections.abc import Mapping
import json

import sqlalchemy as sa

from midonet_ext.common import resources
from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import inventory as host_models

# Deleted hosts stay until there are this many entries.
_MAX_CACHED_HOSTS = 50_000

_QUERY = sa.select(
    host_models.MirroredHost.id,
    host_models.MirroredHost.interfaces_digest,
    host_models.MirroredHost.interfaces,
).where(host_models.MirroredHost.id.in_(sa.bindparam('ids', expanding=True)))

_parsed: dict[str, tuple[str, list[resources.Interface]]] = {}


def load(
    connection: sa.Connection, digests: Mapping[str, str]
) -> dict[str, list[resources.Interface]]:
    """Return each host's interfaces, given their digest by the host's id.

    The lists belong to the cache, so the caller must not change them.
    """
    if len(_parsed) > _MAX_CACHED_HOSTS:
        _parsed.clear()
    found: dict[str, list[resources.Interface]] = {}
    missing = []
    for host_id, digest in digests.items():
        known_digest, found[host_id] = _parsed.get(host_id, (None, []))
        if known_digest != digest:
            missing.append(host_id)
    for ids in db_engine.batches(missing):
        for host_id, digest, text in connection.execute(_QUERY, {'ids': ids}):
            found[host_id] = json.loads(text)
            _parsed[host_id] = digest, found[host_id]
    return found
