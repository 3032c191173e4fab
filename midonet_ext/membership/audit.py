# SPDX-License-Identifier: Apache-2.0
"""Compare Neutron's memberships with what the cluster says now."""

from collections.abc import Callable, Iterable, Iterator, Mapping
import dataclasses
from typing import NamedTuple, Self

import sqlalchemy as sa

from midonet_ext.cluster import model
from midonet_ext.cluster import rest
from midonet_ext.common import http_errors
from midonet_ext.membership import journal
from midonet_ext.membership import store
from midonet_ext.membership import zone as default_zone

KINDS = (
    'address_missing',
    'member_dead',
    'member_gone',
    'not_admitted',
    'not_delivered',
    'other_zone',
    'protocol_mismatch',
    'unknown_member',
    'unreadable_host',
    'zone_missing',
)

# What is wrong with a member. {address} is its tunnel address.
MEMBER_DETAILS = {
    'address_missing': 'no interface has {address}',
    'member_dead': 'its agent is not running',
    'member_gone': 'deleted, but holds {address}',
}
# The detail of a host that the mirror holds as stale.
UNREADABLE = 'its record cannot be read'


class Finding(NamedTuple):
    """One problem that the audit found. ``kind`` is one of KINDS."""

    kind: str
    agent_id: str | None
    host: str | None
    detail: str


@dataclasses.dataclass
class Inputs:
    """What an audit compares: the cluster's state, and the memberships."""

    listing: model.HostListing
    zone: model.Zone | None
    entries_by_zone: Mapping[model.Zone, model.ZoneEntries]
    # The address of each member.
    members: Mapping[str, str]

    @classmethod
    def read(cls, engine: sa.Engine, cluster: rest.RestClient) -> Self:
        return cls.from_listing(engine.connect, cluster, cluster.hosts())

    @classmethod
    def from_listing(
        cls,
        connect: Callable[[], sa.Connection],
        cluster: rest.RestClient,
        listing: model.HostListing,
    ) -> Self:
        """Read everything but the hosts, which the caller has listed."""
        zones = cluster.zones()
        entries = {zone: cluster.members(zone.id) for zone in zones}
        with connect() as connection:
            config_id = journal.position(connection).config_id
            members = store.members(connection)
        return cls(
            _with_missing_hosts(listing, members, cluster),
            default_zone.choose(zones, config_id),
            entries,
            {host_id: m.ip_address for host_id, m in members.items()},
        )


def _with_missing_hosts(
    listing: model.HostListing, ids: Iterable[str], cluster: rest.RestClient
) -> model.HostListing:
    """Ask for the hosts that the listing lacks, as they may be newer."""
    hosts, unreadable = dict(listing.hosts), dict(listing.unreadable)
    for host_id in set(ids).difference(hosts, unreadable):
        try:
            if host := cluster.host(host_id):
                hosts[host_id] = host
        except (http_errors.Malformed, http_errors.Refused) as error:
            unreadable[host_id] = str(error)
    return model.HostListing(hosts, unreadable, listing.complete)


def findings(inputs: Inputs, protocol: str) -> list[Finding]:
    def name(host_id: str | None) -> str | None:
        host = inputs.listing.hosts.get(host_id or '')
        return host.name if host else None

    found = [
        Finding(kind, host_id, name(host_id), detail)
        for check in (_check_hosts, _check_members, _check_zones)
        for kind, host_id, detail in check(inputs)
    ]
    if inputs.zone and not default_zone.is_settled(inputs.zone, protocol):
        detail = (
            f'zone "{inputs.zone.name}" uses {inputs.zone.protocol}; '
            f'tunnel_protocol is {protocol}'
        )
        found.append(Finding('protocol_mismatch', None, None, detail))
    return sorted(
        found, key=lambda f: (f.kind, f.host or '', f.agent_id or '')
    )


_Problems = Iterator[tuple[str, str | None, str]]


def _check_hosts(inputs: Inputs) -> _Problems:
    for host in inputs.listing.hosts.values():
        if host.id not in inputs.members:
            state = 'alive' if host.alive else 'dead'
            yield 'not_admitted', host.id, f'{state}, with no membership'
    for host_id, reason in inputs.listing.unreadable.items():
        yield 'unreadable_host', host_id, reason
    if not inputs.listing.complete:
        yield 'unreadable_host', None, 'the cluster lists a host with no id'


def _check_members(inputs: Inputs) -> _Problems:
    listing = inputs.listing
    entries = inputs.entries_by_zone[inputs.zone] if inputs.zone else {}
    for host_id, address in inputs.members.items():
        host = listing.hosts.get(host_id)
        if host is None:
            if listing.complete and host_id not in listing.unreadable:
                yield _member_problem('member_gone', host_id, address)
            continue
        if not host.alive:
            yield _member_problem('member_dead', host_id, address)
        elif not host.has_address(address):
            yield _member_problem('address_missing', host_id, address)
        if entries.get(host_id) != [address]:
            yield 'not_delivered', host_id, f'not in the zone with {address}'


def _member_problem(
    kind: str, host_id: str, address: str
) -> tuple[str, str, str]:
    return kind, host_id, MEMBER_DETAILS[kind].format(address=address)


def _check_zones(inputs: Inputs) -> _Problems:
    if inputs.zone is None:
        yield 'zone_missing', None, f'there is no zone {default_zone.NAME}'
    for zone, entries in inputs.entries_by_zone.items():
        for host_id, addresses in entries.items():
            listed = ', '.join(addresses)
            if zone != inputs.zone:
                where = f'in {zone.protocol} zone "{zone.name}" ({zone.id})'
                yield 'other_zone', host_id, f'{where} with {listed}'
            elif host_id not in inputs.members:
                yield 'unknown_member', host_id, f'in the zone with {listed}'
