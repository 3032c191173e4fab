# SPDX-License-Identifier: Apache-2.0
"""Choose the hosts of one page of ``/midonet_hosts``."""

from collections.abc import Iterator, Sequence
import dataclasses
import ipaddress
from typing import Any, TypeAlias

import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext import exceptions
from midonet_ext.common import text
from midonet_ext.db import paging
from midonet_ext.db.models import inventory as host_models
from midonet_ext.db.models import membership as membership_models
from midonet_ext.inventory import addresses
from midonet_ext.membership import store

Host = host_models.MirroredHost
Membership = membership_models.Membership
Departure = membership_models.Departure
FindingRecord = membership_models.FindingRecord

# It selects a host's id, sort name and name.
_Select: TypeAlias = 'sa.Select[str, str, str]'

_ORDER = ('sort_name', True), ('host', True)

_is_member = Host.id.in_(sa.select(Membership.id))
_is_leaving = Host.id.in_(sa.select(Departure.host_id))
_is_unadmitted = ~_is_member & ~_is_leaving


def _has_membership(condition: Any) -> sa.ColumnElement[bool]:
    return Host.id.in_(sa.select(Membership.id).where(condition))


def _audit_found(kind: str) -> sa.ColumnElement[bool]:
    return Host.id.in_(sa.select(FindingRecord.agent_id).filter_by(kind=kind))


# When a mirrored host has each finding. The last audit may be half a minute
# old, so it is asked only for what needs the cluster's zones.
FINDINGS = {
    'address_missing': Host.alive
    & _has_membership(
        (Membership.id == Host.id) & ~store.has_address(Membership.ip_address)
    ),
    'member_dead': ~Host.alive & _is_member,
    'other_zone': _audit_found('other_zone'),
    'unknown_member': _audit_found('unknown_member') & _is_unadmitted,
    'unreadable_host': Host.stale == sa.true(),
}


@dataclasses.dataclass(frozen=True)
class Search:
    """What a host must match. A field that is empty matches every host."""

    ids: Sequence[str] = ()
    # A part of the name, in any letter case.
    name: str | None = None
    # It holds the address of an interface, or is the tunnel address.
    network: addresses.Network | None = None
    state: str | None = None
    membership: str | None = None
    finding: str | None = None


def page(
    connection: sa.Connection,
    search: Search,
    limit: int,
    marker: str | None = None,
    page_reverse: bool = False,
) -> list[str]:
    """Return ids: first of the hosts that are gone, and then by name."""
    start = _find_marker(connection, marker.lower()) if marker else None
    filters = {'id': [i.lower() for i in search.ids]} if search.ids else {}
    shape, values = paging.prepare(filters, _ORDER, limit, start, page_reverse)
    arms = [
        paging.page(paging.narrow(arm, shape), shape).subquery().select()
        for arm in (*_mirrored(search), *_gone(connection, search))
    ]
    if not arms:
        return []
    ids = connection.scalars(paging.page(sa.union(*arms), shape), values).all()
    return list(ids[::-1] if page_reverse else ids)


def _find_marker(connection: sa.Connection, marker: str) -> dict[str, str]:
    if text.is_storable(marker):
        for arm in (*_mirrored(Search()), *_gone(connection, Search())):
            query = arm.where(arm.selected_columns.id == marker)
            for row in connection.execute(query).mappings():
                return dict(row)
    raise exceptions.MidonetAgentNotFound(id=marker)


def _mirrored(search: Search) -> Iterator[_Select]:
    """Yield the selects of the matching hosts that MidoNet has."""
    if search.state == constants.GONE or search.finding == 'member_gone':
        return
    query = sa.select(Host.id, Host.sort_name, Host.host)
    if search.name:
        query = query.where(
            Host.host.contains(search.name, autoescape=True)
            if text.is_storable(search.name)
            else sa.false()
        )
    if search.state:
        query = query.where(Host.alive == (search.state == constants.UP))
    if search.membership == constants.NOT_ADMITTED:
        query = query.where(_is_unadmitted)
    elif search.membership == constants.REMOVING:
        query = query.where(_is_leaving)
    elif search.membership:
        query = query.where(
            _has_membership(Membership.status == search.membership)
        )
    if search.finding:
        query = query.where(FINDINGS[search.finding])
    if not (network := search.network):
        yield query
        return
    yield query.where(Host.id.in_(addresses.hosts_in(network)))
    if network.num_addresses == 1:
        holds_it = Membership.ip_address == str(network.network_address)
        yield query.where(_has_membership(holds_it))


def _gone(connection: sa.Connection, search: Search) -> Iterator[_Select]:
    """Yield the selects of the matching hosts that MidoNet lacks."""
    if search.name or search.state not in (None, constants.GONE):
        return
    if search.finding in (None, 'member_gone'):
        members = _unmirrored(Membership.id)
        if search.membership:
            members = members.where(Membership.status == search.membership)
        if network := search.network:
            held = members.with_only_columns(Membership.ip_address)
            inside = [
                address
                for address in connection.scalars(held)
                if ipaddress.ip_address(address) in network
            ]
            members = members.where(Membership.ip_address.in_(inside))
        yield members
    if search.membership in (None, constants.REMOVING) and not (
        search.finding or search.network
    ):
        yield _unmirrored(Departure.host_id)


def _unmirrored(host_id: Any) -> _Select:
    nameless = (sa.literal_column("''", sa.String).label(k) for k, _ in _ORDER)
    return sa.select(host_id.label('id'), *nameless).where(
        ~sa.exists().where(Host.id == host_id)
    )
