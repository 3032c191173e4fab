# SPDX-License-Identifier: Apache-2.0
"""``/midonet_objects``: whether each object is in force, and if not, why.

An object is known from its ledger entry or, before that, from its mark. A
port's status covers its binding, a router's its routes, and a security group's
its rules.
"""

import collections
from collections.abc import Collection, Iterator, Mapping, Sequence
import dataclasses
import datetime
from typing import Any

from neutron.db import provisioning_blocks
from neutron.db.models import provisioning_block as block_models
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.cluster import documents
from midonet_ext.common import resources
from midonet_ext.common import text
from midonet_ext.db import lease as db_lease
from midonet_ext.db.models import overlay as models
from midonet_ext.db.models import worker as worker_models
from midonet_ext.overlay import ledger
from midonet_ext.overlay import marks
from midonet_ext.overlay import port_state
from midonet_ext.overlay import tables
from midonet_ext.overlay import taps

Kind = documents.Kind
Row = models.LedgerEntry
Mark = models.Mark

_NAMED = {
    Kind.NETWORK: tables.Network,
    Kind.SUBNET: tables.Subnet,
    Kind.SECURITY_GROUP: tables.Group,
    Kind.ROUTER: tables.Router,
    Kind.PORT: tables.Port,
}
_IS_RULE = Row.kind == Kind.RULE.value
_IS_UNFINISHED = Row.status != constants.ACTIVE
_IS_LISTED_ROW = Row.kind.in_(constants.SHOWN_KINDS) & (
    Row.wanted.is_not(None) | _IS_UNFINISHED
)
# Groups that MidoNet does not use are marked too.
_IS_LISTED_MARK = (
    (Mark.reason == marks.Reason.CHANGED.value)
    & Mark.kind.in_(constants.SHOWN_KINDS)
    & (Mark.group_id.is_(None) | sa.exists().where(Row.id == Mark.group_id))
)


@dataclasses.dataclass(frozen=True)
class Search:
    """What objects must match. An empty field matches all."""

    ids: Sequence[str] = ()
    kind: str | None = None
    status: str | None = None
    # The names or ids of hosts, whose ports are wanted.
    hosts: Sequence[str] = ()


@dataclasses.dataclass(frozen=True)
class _Delay:
    """One reason for which an object is not in force."""

    status: str
    since: datetime.datetime | None
    cause: str | None


def page(
    connection: sa.Connection,
    search: Search,
    limit: int,
    marker: str | None = None,
    page_reverse: bool = False,
) -> list[resources.OverlayObject]:
    """Return the matching objects that are next to the marker, by id."""
    kinds: dict[str, Kind] = {}
    for object_id, kind, is_listed in (
        (Row.id, Row.kind, _IS_LISTED_ROW),
        (Mark.object_id, Mark.kind, _IS_LISTED_MARK),
    ):
        query = sa.select(object_id, kind).distinct().where(is_listed)
        query = query.where(*_conditions(search, object_id, kind))
        if marker:
            query = query.where(
                object_id < marker if page_reverse else object_id > marker
            )
        query = query.order_by(object_id.desc() if page_reverse else object_id)
        kinds |= {
            i: Kind(k) for i, k in connection.execute(query.limit(limit))
        }
    ids = sorted(sorted(kinds, reverse=page_reverse)[:limit])
    return (
        list(_describe(connection, {i: kinds[i] for i in ids})) if ids else []
    )


def _conditions(
    search: Search,
    object_id: sa.SQLColumnExpression[str],
    kind: sa.SQLColumnExpression[str],
) -> Iterator[sa.ColumnElement[bool]]:
    def among(*queries: sa.Select[Any]) -> sa.ColumnElement[bool]:
        return sa.or_(*(object_id.in_(q.correlate(None)) for q in queries))

    def with_status(status: str) -> sa.ColumnElement[bool]:
        return among(
            sa.select(Row.id).where(Row.status == status),
            sa.select(Row.parent_id).where(
                Row.status == status, _IS_RULE, Row.parent_id.is_not(None)
            ),
        )

    if search.ids:
        yield object_id.in_(_lowered(search.ids))
    if search.kind:
        yield kind == search.kind
    if search.hosts:
        hosts, binding = _lowered(search.hosts), tables.Binding
        yield among(
            sa.select(binding.port_id).where(
                sa.func.lower(binding.host).in_(hosts),
                tables.IS_ACTIVE_BINDING,
            ),
            sa.select(Row.id).where(
                Row.parent_id.in_(hosts), Row.kind == Kind.BINDING.value
            ),
        )
    if search.status:
        is_change = Mark.reason == marks.Reason.CHANGED.value
        has_failed = with_status(constants.ERROR)
        is_pending = with_status(constants.PENDING) | among(
            sa.select(Mark.object_id).where(is_change),
            sa.select(Mark.group_id).where(
                is_change, Mark.group_id.is_not(None)
            ),
        )
        yield {
            constants.ERROR: has_failed,
            constants.PENDING: is_pending & ~has_failed,
            constants.ACTIVE: ~is_pending & ~has_failed,
        }[search.status]


def _lowered(values: Sequence[str]) -> list[str]:
    return text.only_storable(value.strip().lower() for value in values)


def _describe(
    connection: sa.Connection, kinds: Mapping[str, Kind]
) -> Iterator[resources.OverlayObject]:
    delays = _delays(connection, list(kinds))
    stoppage = _why_nothing_is_delivered(connection) if delays else None
    port_ids = [i for i, kind in kinds.items() if kind is Kind.PORT]
    ports = {port.id: port for port in port_state.read(connection, port_ids)}
    awaited = _awaited(connection, port_ids)
    names: dict[str, str] = {}
    for kind in _NAMED.keys() & set(kinds.values()):
        model = _NAMED[kind]
        query = sa.select(model.id, model.name).where(
            model.id.in_(list(kinds))
        )
        names.update(connection.execute(query).all())
    for object_id, kind in kinds.items():
        own, port = delays.get(object_id, []), ports.get(object_id)
        worst = min(
            own,
            key=lambda each: (each.status != constants.ERROR, not each.cause),
            default=_Delay(constants.ACTIVE, None, None),
        )
        since = min(filter(None, (each.since for each in own)), default=None)
        yield {
            'id': object_id,
            'kind': kind.value,
            'name': names.get(object_id),
            'status': worst.status,
            'status_description': worst.cause or (stoppage if own else None),
            'pending_since': text.format_time(since),
            'host': (port and port.host) or None,
            'port_status': port and port.status,
            'port_status_description': port
            and _why_down(port, awaited[object_id]),
        }


def _delays(
    connection: sa.Connection, ids: Collection[str]
) -> dict[str, list[_Delay]]:
    delays = collections.defaultdict(list)
    for entry in ledger.select(connection, _IS_UNFINISHED, Row.id.in_(ids)):
        delays[entry.key.id].append(_delay(entry))
    for entry in ledger.select(
        connection, _IS_UNFINISHED, _IS_RULE, Row.parent_id.in_(ids)
    ):
        delay = _delay(entry)
        cause = delay.cause and f'{entry.key}: {delay.cause}'
        delays[str(entry.parent_id)].append(
            dataclasses.replace(delay, cause=cause)
        )
    for column in Mark.object_id, Mark.group_id:
        query = sa.select(column, sa.func.min(Mark.created_at)).where(
            column.in_(ids), Mark.reason == marks.Reason.CHANGED.value
        )
        for object_id, since in connection.execute(query.group_by(column)):
            delays[str(object_id)].append(
                _Delay(constants.PENDING, since, None)
            )
    return delays


def _delay(entry: ledger.Entry) -> _Delay:
    cause = entry.cause
    if entry.unsupported:
        cause = (
            f'it is left out, as MidoNet does not support {entry.unsupported}'
        )
    return _Delay(entry.status, entry.pending_since, cause)


def _why_nothing_is_delivered(connection: sa.Connection) -> str:
    """Say what keeps every change waiting."""
    if not db_lease.current_holder(connection, constants.OVERLAY_LEASE):
        return 'no overlay worker is running'
    job = worker_models.Job
    errors = sa.select(job.error).filter_by(
        worker=constants.OVERLAY_LEASE, name=constants.OVERLAY_DELIVERY_JOB
    )
    if error := connection.scalar(errors):
        return f'the overlay worker cannot deliver changes: {error}'
    return 'it is on its way to the cluster'


def _awaited(
    connection: sa.Connection, port_ids: list[str]
) -> dict[str, set[str]]:
    """Return, for each port, the parties that have not provisioned it yet."""
    block, port = block_models.ProvisioningBlock, tables.Port
    query = sa.select(port.id, block.entity).where(
        port.id.in_(port_ids), block.standard_attr_id == port.standard_attr_id
    )
    awaited = collections.defaultdict(set)
    for port_id, entity in connection.execute(query):
        awaited[port_id].add(entity)
    return awaited


def _why_down(port: port_state.PortState, awaited: set[str]) -> str | None:
    if port.is_active:
        return None
    if cause := port.obstacle or port.why_pending:
        return cause
    if link := port.router_port and port.router_port.link:
        if link.host:
            return _not_wired(link.host, link.interface_name)
        return 'the cluster has not confirmed its link to its router'
    if awaited == {provisioning_blocks.DHCP_ENTITY}:
        return 'it waits for a DHCP agent'
    return _not_wired(port.host, taps.name(port.id))


def _not_wired(host: str | None, interface_name: str | None) -> str:
    return f"MidoNet's agent on {host} has not wired {interface_name}"
