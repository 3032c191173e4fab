# SPDX-License-Identifier: Apache-2.0
"""Give memberships to the hosts that are in the zone already."""

import collections
from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sa

from midonet_ext.cluster import rest
from midonet_ext.conf import settings as conf_settings
from midonet_ext.extensions import _agent_membership as definition
from midonet_ext.membership import journal as task_journal
from midonet_ext.membership import store
from midonet_ext.membership import zone as default_zone


class Candidate(NamedTuple):
    """A host that is in the zone, and has no membership."""

    agent_id: str
    ip_address: str
    # Why it cannot be adopted, if so.
    skip_reason: str | None


def adopt(
    engine: sa.Engine,
    cluster: rest.RestClient,
    settings: conf_settings.Settings,
    dry_run: bool,
) -> list[Candidate]:
    """Adopt the candidates that have no skip_reason, and return them all."""
    with engine.connect() as connection:
        config_id = task_journal.position(connection).config_id
    zone = default_zone.get(cluster, config_id)
    entries = cluster.members(zone.id)
    if dry_run:
        with engine.connect() as connection:
            return _candidates(connection, entries)

    with engine.begin() as connection:
        journal = task_journal.Journal(connection)
        candidates = _candidates(connection, entries)
        admissions = [
            store.Admission(host_id, address, address_seen=True)
            for host_id, address, skip_reason in candidates
            if not skip_reason
        ]
        if admissions:
            hosts = {admission.id for admission in admissions}
            journal.configure(
                zone.id, settings.tunnel_protocol, settings.task_delivery
            )
            # The importer would list each of them a second time.
            journal.bypass(hosts)
            store.admit(journal, admissions, without_tasks=hosts)
    return candidates


def _candidates(
    connection: sa.Connection, entries: Mapping[str, list[str]]
) -> list[Candidate]:
    members = store.members(connection)
    known = members.keys() | store.departures(connection).keys()
    unknown_members = {i: set(a) for i, a in entries.items() if i not in known}
    holders = collections.defaultdict(set)
    for host_id, member in members.items():
        holders[member.ip_address].add(host_id)
    for host_id, addresses in unknown_members.items():
        for address in addresses:
            holders[address].add(host_id)

    def skip_reason(host_id: str, address: str, *others: str) -> str | None:
        if others:
            return 'it is in the zone with several addresses'
        if other_holders := holders[address] - {host_id}:
            return f'host {min(other_holders)} has the same address'
        return definition.validate_tunnel_address(address)

    return [
        Candidate(
            host_id, ', '.join(sorted(found)), skip_reason(host_id, *found)
        )
        for host_id, found in sorted(unknown_members.items())
    ]
