# SPDX-License-Identifier: Apache-2.0
"""The task journal, ``midonet_tasks``: a row for each change of a membership.

With ``task_delivery = importer``, MidoNet's importer reads the tasks in order
and stores a cursor. With ``rest`` they are only a record.
"""

from collections.abc import Iterable
import dataclasses
import datetime
import json
from typing import Final

from oslo_utils import timeutils
from oslo_utils import uuidutils
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import membership as membership_models

CREATE: Final = 'CREATE'
DELETE: Final = 'DELETE'
CONFIG: Final = 'CONFIG'
MEMBERSHIP: Final = 'AGENTMEMBERSHIP'

# On transaction_id. It tells our tasks from those that others insert.
_OWN_PREFIX = 'mx-'


@dataclasses.dataclass(frozen=True)
class Task:
    """A row of the journal, without its data."""

    id: int
    type: str | None
    data_type: str | None
    resource_id: str | None
    transaction_id: str
    created_at: datetime.datetime

    @property
    def is_ours(self) -> bool:
        return self.transaction_id.startswith(_OWN_PREFIX)

    def __str__(self) -> str:
        return (
            f'task {self.id} ({self.type} {self.data_type} {self.resource_id})'
        )


@dataclasses.dataclass(frozen=True)
class Position:
    """The state of the journal. Each write or delivery changes it."""

    revision: int
    last_task_id: int
    config_id: str | None
    delivery: str | None
    # The last task that is known to be delivered.
    cursor: int


def position(connection: sa.Connection) -> Position:
    state = membership_models.JournalState
    cursor = sa.select(
        sa.func.max(membership_models.DataState.last_processed_task_id)
    )
    query = sa.select(
        state.revision,
        state.last_task_id,
        state.config_id,
        state.delivery,
        sa.func.coalesce(cursor.scalar_subquery(), 0),
    )
    return Position(*connection.execute(query).one())


def backlog(connection: sa.Connection, cursor: int) -> list[Task]:
    """Return the tasks after the cursor, in order."""
    # Without ``data``: other writers have put passwords there.
    columns = [
        getattr(membership_models.Task, f.name)
        for f in dataclasses.fields(Task)
    ]
    query = sa.select(*columns).where(membership_models.Task.id > cursor)
    return [Task(*row) for row in connection.execute(query.order_by('id'))]


def move_cursor(connection: sa.Connection, task_id: int | None) -> None:
    connection.execute(
        sa.update(membership_models.DataState).values(
            last_processed_task_id=task_id, updated_at=timeutils.utcnow()
        )
    )


def prune(connection: sa.Connection, cursor: int, retention: float) -> None:
    """Delete old, delivered tasks, but not CONFIG or the cursor's own."""
    cutoff = timeutils.utcnow() - datetime.timedelta(seconds=retention)
    connection.execute(
        sa.delete(membership_models.Task).where(
            membership_models.Task.id < cursor,
            membership_models.Task.created_at <= cutoff,
            membership_models.Task.data_type != CONFIG,
        )
    )


class Journal:
    """Writes tasks, and holds the journal's lock until the commit.

    The importer skips for good a task that commits after one with a higher id,
    so writers take turns. Create the Journal before the transaction reads
    anything: its snapshot then holds every earlier writer's work.
    """

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        connection.execute(
            sa.update(membership_models.JournalState).values(
                revision=membership_models.JournalState.revision + 1
            )
        )
        self._position = position(connection)
        self.revision = self._position.revision
        self._transaction_id = _OWN_PREFIX + uuidutils.generate_uuid()

    def configure(self, zone_id: str, protocol: str, delivery: str) -> None:
        """Write the database's one CONFIG task, if there is none yet."""
        if self._position.config_id:
            return
        data = {'id': zone_id, 'tunnel_protocol': protocol}
        self._append(CREATE, CONFIG, {zone_id: data})
        self._set(config_id=zone_id, delivery=delivery)

    def record_admissions(self, addresses: dict[str, str]) -> None:
        self._append(
            CREATE,
            MEMBERSHIP,
            {i: {'id': i, 'ip_address': a} for i, a in addresses.items()},
        )

    def record_removal(self, host_id: str) -> None:
        self._append(DELETE, MEMBERSHIP, {host_id: None})

    def bypassed(self, host_ids: Iterable[str]) -> set[str]:
        """Return those of the hosts that bypass() has been called for."""
        column = membership_models.ImporterBypass.host_id
        return {
            host_id
            for batch in db_engine.batches(host_ids)
            for host_id in self.connection.scalars(
                sa.select(column).where(column.in_(batch))
            )
        }

    def bypass(self, host_ids: Iterable[str]) -> None:
        """Withdraw these hosts' tasks, and deliver them over REST for good.

        The importer keeps a record of each membership that nothing can read
        or repair. Once it may disagree with the zone, any task for that host
        could block the queue.
        """
        hosts = set(host_ids)
        if new := hosts - self.bypassed(hosts):
            self.connection.execute(
                sa.insert(membership_models.ImporterBypass),
                [{'host_id': host_id} for host_id in sorted(new)],
            )
        for batch in db_engine.batches(hosts):
            self.connection.execute(
                sa.delete(membership_models.Task).where(
                    membership_models.Task.id > self._position.cursor,
                    membership_models.Task.data_type == MEMBERSHIP,
                    membership_models.Task.resource_id.in_(batch),
                    membership_models.Task.transaction_id.startswith(
                        _OWN_PREFIX
                    ),
                )
            )

    def discard(self, task_id: int) -> None:
        """Delete a task, and keep its id from being used again."""
        self._set(last_task_id=self._last_task_id())
        self.connection.execute(
            sa.delete(membership_models.Task).filter_by(id=task_id)
        )

    def switch_delivery(self, delivery: str) -> None:
        """Leave no task that the new channel would repeat or block on."""
        if self._position.delivery in (None, delivery):
            return
        is_membership = membership_models.Task.data_type == MEMBERSHIP
        hosts = sa.union(
            sa.select(membership_models.Membership.id),
            sa.select(membership_models.Departure.host_id),
        )
        self.bypass(self.connection.scalars(hosts))
        self.connection.execute(
            sa.delete(membership_models.Task).where(is_membership)
        )
        if delivery == constants.DELIVERY_IMPORTER:
            # That was our own progress, not the importer's.
            move_cursor(self.connection, None)
        self._set(delivery=delivery)

    def _append(
        self,
        kind: str,
        data_type: str,
        resources: dict[str, dict[str, str] | None],
    ) -> None:
        if not resources:
            return
        first_id = self._last_task_id() + 1
        now = timeutils.utcnow()
        rows = [
            {
                'id': task_id,
                'type': kind,
                'data_type': data_type,
                'resource_id': resource_id,
                'transaction_id': self._transaction_id,
                'data': data and json.dumps(data),
                'created_at': now,
            }
            for task_id, (resource_id, data) in enumerate(
                resources.items(), first_id
            )
        ]
        self.connection.execute(sa.insert(membership_models.Task), rows)
        self._set(last_task_id=first_id + len(rows) - 1)

    def _last_task_id(self) -> int:
        # An auto-increment could reuse a deleted task's id, which the
        # importer would skip.
        highest = self.connection.scalar(
            sa.func.max(membership_models.Task.id).select()
        )
        return max(
            highest or 0, self._position.last_task_id, self._position.cursor
        )

    def _set(self, **values: str | int) -> None:
        self.connection.execute(
            sa.update(membership_models.JournalState).values(values)
        )
        self._position = position(self.connection)
