# SPDX-License-Identifier: Apache-2.0
"""Store what a service agent reports, and say what it must run."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from oslo_utils import uuidutils
import sqlalchemy as sa

from midonet_ext.common import service_protocol as protocol
from midonet_ext.common import text
from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import scheduler as scheduler_models
from midonet_ext.scheduler import liveness

Agent = liveness.Agent
Binding = scheduler_models.Binding
Device = scheduler_models.ServiceDevice

_Row = sa.Row[*tuple[Any, ...]]

_RETIRED = {'retired': True, 'error': 'the agent no longer manages it'}


class Answer(NamedTuple):
    """What follows from an agent's report."""

    # What each of the agent's devices must run, by the device's name.
    assignments: dict[str, protocol.Assignment]
    # The hosts whose old copies are no longer needed.
    hosts_to_wake: set[str]


def record(
    connection: sa.Connection, agent_id: str, report: protocol.Report
) -> Answer:
    """Store a report. Wake the answer's hosts only after the commit."""
    answer = Answer({}, set())
    for name, device_id in _store_devices(connection, agent_id, report):
        answer.assignments[name] = _assignment_of(
            connection,
            device_id,
            report[name]['resources'],
            answer.hosts_to_wake,
        )
    return answer


def _store_devices(
    connection: sa.Connection, agent_id: str, report: protocol.Report
) -> list[tuple[str, str]]:
    """Return the name and id of each reported device."""
    query = sa.select(Device).filter_by(agent_id=agent_id)
    stored = {row.name: row for row in connection.execute(query)}
    ids = []
    for name, device in report.items():
        values = {
            'driver': device['driver'],
            'capacity': device['capacity'],
            'load': device['load'],
            'error': _storable(device['error']),
            'retired': False,
        }
        if row := stored.pop(name, None):
            _update(connection, row, values)
            ids.append((name, row.id))
            continue
        ids.append((name, uuidutils.generate_uuid()))
        values.update(id=ids[-1][1], agent_id=agent_id, name=name)
        connection.execute(sa.insert(Device).values(values))
    for row in stored.values():
        _update(connection, row, _RETIRED)
        connection.execute(sa.delete(Device).filter_by(id=row.id, used=0))
    return ids


def _update(
    connection: sa.Connection, row: _Row, values: Mapping[str, object]
) -> None:
    if any(getattr(row, key) != value for key, value in values.items()):
        connection.execute(
            sa.update(Device).filter_by(id=row.id).values(values)
        )


def _assignment_of(
    connection: sa.Connection,
    device_id: str,
    held: dict[str, protocol.Outcome | None],
    hosts_to_wake: set[str],
) -> protocol.Assignment:
    """Store a device's outcomes, and return what the device must run."""
    assignment: protocol.Assignment = {}
    bound = sa.select(Binding).filter_by(device_id=device_id)
    for row in connection.execute(bound).all():
        assignment[row.resource_id] = row.revision
        if outcome := held.get(row.resource_id):
            hosts_to_wake.update(_store_outcome(connection, row, outcome))
    # A copy stays for as long as it may be the only one that serves.
    is_needed = sa.or_(
        Binding.old_device_id == device_id, Binding.device_id.is_(None)
    )
    for ids in db_engine.batches(held.keys() - assignment.keys()):
        kept = sa.select(Binding.resource_id).where(
            Binding.resource_id.in_(ids), is_needed
        )
        assignment |= dict.fromkeys(connection.scalars(kept))
    return assignment


def _store_outcome(
    connection: sa.Connection, row: _Row, outcome: protocol.Outcome
) -> list[str]:
    """Return the host whose old copy this outcome makes needless, if any."""
    revision, error = outcome['revision'], _storable(outcome['error'])
    if (revision, error) == (row.reported, row.error):
        return []
    values: dict[str, object] = {'reported': revision, 'error': error}
    if not error:
        values['old_device_id'] = None
    stored = connection.execute(
        sa.update(Binding)
        .filter_by(resource_id=row.resource_id, device_id=row.device_id)
        # A late report must not undo a newer one, or count for a later move.
        .where(Binding.reported <= revision, Binding.placed <= revision)
        .values(values)
    ).rowcount
    if error or not stored or not row.old_device_id:
        return []
    hosts = sa.select(Agent.host).join(Device, Device.agent_id == Agent.id)
    return list(
        connection.scalars(hosts.where(Device.id == row.old_device_id))
    )


def _storable(error: str | None) -> str | None:
    return error and text.one_line(error, 255)
