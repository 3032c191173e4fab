# SPDX-License-Identifier: Apache-2.0
"""Compare the zone with the memberships. No I/O."""

import collections
from collections.abc import Collection, Mapping
import dataclasses
from typing import NamedTuple


class Change(NamedTuple):
    """The addition of one host to the zone, or its removal."""

    host_id: str
    # The address to add the host with, or None to remove the host.
    address: str | None = None


@dataclasses.dataclass
class Plan:
    """How the zone differs from the memberships, and what to change."""

    # Removals come first: they free addresses.
    changes: list[Change]
    # Hosts in the zone that Neutron never admitted.
    unknown_members: set[str]
    # By member, an unknown host that stays in the zone with its address.
    address_conflicts: dict[str, str]


def make(
    wanted: Mapping[str, str],
    entries: Mapping[str, list[str]],
    departed: Collection[str],
    queued: Collection[str],
    prune: bool,
) -> Plan:
    """Plan one round; ``queued`` hosts are left to the importer.

    An entry cannot be updated, so a wrong one is removed in this round and
    added in the next.
    """
    unknown_members = {
        host_id
        for host_id in entries
        if host_id not in wanted
        and host_id not in departed
        and host_id not in queued
    }
    tolerated = set() if prune else unknown_members
    changes = [
        Change(host_id)
        for host_id, addresses in entries.items()
        if host_id not in queued
        and host_id not in tolerated
        and addresses != [wanted.get(host_id)]
    ]

    holders = collections.defaultdict(set)
    for host_id, addresses in entries.items():
        for address in addresses:
            holders[address].add(host_id)
    # The cluster would let two hosts share an address, and break both.
    changes += [
        Change(host_id, address)
        for host_id, address in wanted.items()
        if host_id not in entries
        and host_id not in queued
        and address not in holders
    ]
    address_conflicts = {
        host_id: min(others)
        for host_id, address in wanted.items()
        if (others := tolerated.intersection(holders.get(address, ())))
    }
    return Plan(changes, unknown_members, address_conflicts)
