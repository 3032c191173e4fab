# SPDX-License-Identifier: Apache-2.0
"""Read and write memberships in the database."""

import collections
from collections.abc import Collection, Iterable, Mapping, Sequence
import datetime
from typing import NamedTuple

from oslo_utils import timeutils
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext import exceptions
from midonet_ext.common import resources
from midonet_ext.db import engine as db_engine
from midonet_ext.db import paging
from midonet_ext.db.models import inventory as host_models
from midonet_ext.db.models import membership as membership_models
from midonet_ext.membership import journal as task_journal

# A write that timed out can still land. The zone is watched this long for a
# host that was removed with its admission under way.
LATE_WRITE_WINDOW = datetime.timedelta(minutes=2)

_KEYS = ('id', 'ip_address', 'status')


class Admission(NamedTuple):
    """A membership that is to be created."""

    id: str
    ip_address: str
    # Whether the host reports that address.
    address_seen: bool


class MembershipStatus(NamedTuple):
    """PENDING, ACTIVE or ERROR, and the explanation if there is one."""

    status: str
    description: str | None = None


class StoredMembership(NamedTuple):
    """A membership as the sync worker reads it."""

    ip_address: str
    revision: int
    status: MembershipStatus
    # Whether the host mirror has the host.
    mirrored: bool


class Departure(NamedTuple):
    """A deleted membership, whose host must be kept out of the zone."""

    revision: int
    watch_until: datetime.datetime


def has_address(
    address: sa.SQLColumnExpression[str],
) -> sa.ColumnElement[bool]:
    """Whether a mirrored host reports the address; null with no host."""
    quoted = sa.literal('"') + address + '"'
    return sa.func.instr(host_models.MirroredHost.interfaces, quoted) > 0


def list_resources(
    connection: sa.Connection,
    filters: paging.Filters,
    sorts: paging.Sorts = (),
    limit: int | None = None,
    marker: str | None = None,
    page_reverse: bool = False,
) -> list[resources.Membership]:
    start = get_resource(connection, marker) if marker else None
    shape, parameters = paging.prepare(
        filters, sorts, limit, start, page_reverse
    )
    paging.check_keys(shape, _KEYS)
    table = membership_models.Membership
    query = sa.select(
        table.id,
        table.ip_address,
        table.status,
        table.status_description,
        sa.func.coalesce(has_address(table.ip_address), table.address_seen),
    ).outerjoin(
        host_models.MirroredHost, host_models.MirroredHost.id == table.id
    )
    statement = paging.page(paging.narrow(query, shape), shape)
    rows = connection.execute(statement, parameters)
    found = [_to_resource(*row) for row in rows]
    return found[::-1] if page_reverse else found


def get_resource(
    connection: sa.Connection, host_id: str
) -> resources.Membership:
    found = list_resources(connection, {'id': [host_id.lower()]})
    if not found:
        raise exceptions.AgentMembershipNotFound(id=host_id)
    return found[0]


def admit(
    journal: task_journal.Journal,
    admissions: Sequence[Admission],
    without_tasks: Collection[str],
) -> list[resources.Membership]:
    """Add all the memberships with their tasks, or raise a conflict."""
    connection = journal.connection
    _check_conflicts(connection, admissions)
    rows = [{**a._asdict(), 'revision': journal.revision} for a in admissions]
    connection.execute(sa.insert(membership_models.Membership), rows)
    for batch in db_engine.batches(a.id for a in admissions):
        connection.execute(
            sa.delete(membership_models.Departure).where(
                membership_models.Departure.host_id.in_(batch)
            )
        )
    journal.record_admissions(
        {a.id: a.ip_address for a in admissions if a.id not in without_tasks}
    )
    return [
        _to_resource(
            a.id, a.ip_address, constants.PENDING, None, a.address_seen
        )
        for a in admissions
    ]


def remove(
    journal: task_journal.Journal, host_id: str, with_task: bool
) -> None:
    """Delete a membership, and record its departure."""
    connection = journal.connection
    watch_until = timeutils.utcnow().replace(microsecond=0)
    if get_resource(connection, host_id)['status'] != constants.ACTIVE:
        watch_until += LATE_WRITE_WINDOW
    connection.execute(
        sa.delete(membership_models.Membership).filter_by(id=host_id)
    )
    connection.execute(
        sa.insert(membership_models.Departure).values(
            host_id=host_id, revision=journal.revision, watch_until=watch_until
        )
    )
    if with_task:
        journal.record_removal(host_id)


def members(connection: sa.Connection) -> dict[str, StoredMembership]:
    table = membership_models.Membership
    query = sa.select(
        table.id,
        table.ip_address,
        table.revision,
        table.status,
        table.status_description,
        host_models.MirroredHost.id,
    ).outerjoin(
        host_models.MirroredHost, host_models.MirroredHost.id == table.id
    )
    return {
        host_id: StoredMembership(
            address, revision, MembershipStatus(status, why), bool(host)
        )
        for host_id, address, revision, status, why, host in (
            connection.execute(query)
        )
    }


def departures(connection: sa.Connection) -> dict[str, Departure]:
    return {
        row.host_id: Departure(row.revision, row.watch_until)
        for row in connection.execute(sa.select(membership_models.Departure))
    }


def set_statuses(
    connection: sa.Connection,
    changes: Iterable[tuple[str, int, MembershipStatus]],
) -> None:
    """Store each (host id, revision, status), unless the revision is old."""
    table = membership_models.Membership
    groups = collections.defaultdict(list)
    for host_id, revision, status in changes:
        groups[revision, status].append(host_id)
    for (revision, (name, description)), host_ids in groups.items():
        for batch in db_engine.batches(host_ids):
            connection.execute(
                sa.update(table)
                .where(table.id.in_(batch), table.revision == revision)
                .values(status=name, status_description=description)
            )


def set_description(
    connection: sa.Connection, status: MembershipStatus
) -> None:
    """Give the description to every membership of that status."""
    connection.execute(
        sa.update(membership_models.Membership)
        .filter_by(status=status.status)
        .values(status_description=status.description)
    )


def forget_departures(
    connection: sa.Connection, done: Mapping[str, Departure]
) -> None:
    for host_id, departure in done.items():
        connection.execute(
            sa.delete(membership_models.Departure).filter_by(
                host_id=host_id, revision=departure.revision
            )
        )


def _check_conflicts(
    connection: sa.Connection, admissions: Sequence[Admission]
) -> None:
    table = membership_models.Membership
    address_of: dict[str, str] = {}
    for batch in db_engine.batches(admissions):
        ids, addresses, *_ = zip(*batch, strict=True)
        query = sa.select(table.id, table.ip_address).where(
            table.id.in_(ids) | table.ip_address.in_(addresses)
        )
        address_of.update(connection.execute(query).all())
    holder_of = {address: host_id for host_id, address in address_of.items()}
    for host_id, address, *_ in admissions:
        if host_id in address_of:
            raise exceptions.AgentAlreadyMember(
                holder=_name(connection, host_id),
                ip_address=address_of[host_id],
            )
        if address in holder_of:
            raise exceptions.TunnelAddressInUse(
                holder=_name(connection, holder_of[address]),
                ip_address=address,
            )
        address_of[host_id], holder_of[address] = address, host_id


def _name(connection: sa.Connection, host_id: str) -> str:
    name = connection.scalar(
        sa.select(host_models.MirroredHost.host).filter_by(id=host_id)
    )
    return f'{host_id} ({name})' if name else host_id


def _to_resource(
    host_id: str,
    address: str,
    status: str,
    description: str | None,
    address_seen: bool,
) -> resources.Membership:
    notes = [description] if description else []
    if not address_seen:
        notes.append(f'The host does not report the address {address}.')
    return {
        'id': host_id,
        'ip_address': address,
        'status': status,
        'status_description': ' '.join(notes) or None,
    }
