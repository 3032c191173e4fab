# SPDX-License-Identifier: Apache-2.0
"""``/midonet_hosts`` and ``/midonet_cluster``, as the API shows them."""

import collections
from collections.abc import Iterator, Mapping, Sequence
import json
from typing import Any

from oslo_utils import timeutils
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.common import resources
from midonet_ext.common import text
from midonet_ext.db.models import inventory as host_models
from midonet_ext.db.models import membership as membership_models
from midonet_ext.db.models import overlay as overlay_models
from midonet_ext.inventory import addresses
from midonet_ext.inventory import mirror
from midonet_ext.membership import advice
from midonet_ext.membership import audit
from midonet_ext.membership import auditor
from midonet_ext.membership import host_search
from midonet_ext.membership import store

Host = host_models.MirroredHost
Entry = overlay_models.LedgerEntry
Departure = membership_models.Departure
FindingRecord = membership_models.FindingRecord

_DETAILS = {**audit.MEMBER_DETAILS, 'unreadable_host': audit.UNREADABLE}
_IDS: sa.BindParameter[str] = sa.bindparam('ids', expanding=True)
_MIRRORED = sa.select(
    Host.id,
    Host.host,
    Host.description,
    Host.alive,
    Host.stale,
    Host.interfaces,
    *(test.label(kind) for kind, test in host_search.FINDINGS.items()),
).where(Host.id.in_(_IDS))
_LEAVING = sa.select(Departure.host_id).where(Departure.host_id.in_(_IDS))
_BOUND = (
    sa.select(Entry.parent_id, sa.func.count())
    .where(Entry.parent_id.in_(_IDS), Entry.wanted.is_not(None))
    .group_by(Entry.parent_id)
)


def cluster(connection: sa.Connection) -> resources.Cluster:
    state = host_models.MirrorState
    is_stale, read_at, error = connection.execute(
        sa.select(
            mirror.is_stale(timeutils.utcnow()), state.mirrored_at, state.error
        )
    ).one()
    # There is one finding for each object of the overlay that has drifted.
    general = (
        sa.select(
            FindingRecord.kind,
            sa.func.min(FindingRecord.detail),
            sa.func.count(),
        )
        .where(FindingRecord.agent_id.is_(None))
        .group_by(FindingRecord.kind)
    )
    return {
        'stale': bool(is_stale),
        'read_at': text.format_time(read_at),
        'error': error,
        'findings': [
            advice.advise(
                kind, detail + f' (and {count - 1} more)' * (count > 1)
            )
            for kind, detail, count in connection.execute(general)
        ],
    }


def hosts(
    connection: sa.Connection, ids: Sequence[str]
) -> list[resources.Host]:
    """Describe these hosts. Find their ids in the same transaction."""
    if not ids:
        return []
    rows = {row.id: row for row in connection.execute(_MIRRORED, {'ids': ids})}
    members = {
        m['id']: m for m in store.list_resources(connection, {'id': ids})
    }
    leaving = set(connection.scalars(_LEAVING, {'ids': ids}))
    bound = dict(connection.execute(_BOUND, {'ids': ids}).all())
    shared = addresses.shared(connection, ids)
    is_stale = _is_stale(connection)
    audited = collections.defaultdict(list)
    for finding in auditor.stored(connection, {'agent_id': ids}):
        audited[finding.agent_id, finding.kind].append(finding.detail)

    def describe(host_id: str) -> resources.Host:
        host: resources.Host = {
            'id': host_id,
            'host': None,
            'description': None,
            'state': constants.GONE,
            'stale': is_stale,
            'interfaces': [],
            'shared_addresses': shared[host_id],
            'membership': constants.NOT_ADMITTED,
            'tunnel_ip': None,
            'status_description': None,
            'findings': [],
            'bound_ports': bound.get(host_id, 0),
        }
        if row := rows.get(host_id):
            host['host'], host['description'] = row.host, row.description
            host['state'] = constants.UP if row.alive else constants.DOWN
            host['stale'] |= row.stale
            host['interfaces'] = json.loads(row.interfaces)
        if member := members.get(host_id):
            host['membership'] = member['status']
            host['tunnel_ip'] = member['ip_address']
            host['status_description'] = member['status_description']
        elif host_id in leaving:
            host['membership'] = constants.REMOVING
        host['findings'] += _findings(host, row, audited)
        return host

    return list(map(describe, ids))


def _is_stale(connection: sa.Connection) -> bool:
    return bool(
        connection.scalar(sa.select(mirror.is_stale(timeutils.utcnow())))
    )


def _findings(
    host: resources.Host,
    row: sa.Row[*tuple[Any, ...]] | None,
    audited: Mapping[tuple[str | None, str], list[str]],
) -> Iterator[resources.HostFinding]:
    if row:
        kinds = [kind for kind in host_search.FINDINGS if getattr(row, kind)]
    else:
        kinds = ['member_gone'] if host['tunnel_ip'] else []
    for kind in kinds:
        if kind in _DETAILS:
            details = [_DETAILS[kind].format(address=host['tunnel_ip'])]
        else:
            details = audited[host['id'], kind]
        for detail in details:
            yield advice.advise(kind, detail)
