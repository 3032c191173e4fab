# SPDX-License-Identifier: Apache-2.0
"""Read the statuses of all drains at once."""

import collections
from collections.abc import Iterable, Mapping

import sqlalchemy as sa

from midonet_ext.db.models import moves as move_models
from midonet_ext.moves import states
from midonet_ext.scheduler import bindings
from midonet_ext.scheduler import draining
from midonet_ext.services.dhcp import workload as networks
from midonet_ext.services.drain import progress
from midonet_ext.services.router import workload as routers


def read(
    connection: sa.Connection, agent_ids: Iterable[str]
) -> dict[str, tuple[str, str | None]]:
    """Return the status of each agent's drain, and why it is blocked."""
    hosted = _hosted_by_draining_agents(connection)
    moves = collections.defaultdict(list)
    record = move_models.MoveRecord
    for row in connection.execute(
        sa.select(record)
        .filter_by(cause=progress.CAUSE)
        .where(draining.includes(record.source_id.expression))
    ):
        moves[row.source_id].append(row)
    found = {}
    for agent_id in agent_ids:
        items = progress.to_items(hosted.get(agent_id, ()), moves[agent_id])
        found[agent_id] = progress.status(items), _explain_blocked(items)
    return found


def _hosted_by_draining_agents(
    connection: sa.Connection,
) -> Mapping[str, list[str]]:
    """Return the ids of each such agent's resources, by the agent's id."""
    binding, device = bindings.Binding, bindings.Device
    queries = [
        sa.select(device.agent_id, binding.resource_id).join(
            binding, binding.device_id == device.id
        ),
        *(
            sa.select(
                getattr(workload.table, workload.agent_column),
                getattr(workload.table, workload.resource_column),
            )
            for workload in (networks.Networks, routers.Routers)
        ),
    ]
    hosted = collections.defaultdict(list)
    for query in queries:
        is_draining = draining.includes(query.selected_columns[0])
        for agent_id, resource_id in connection.execute(
            query.where(is_draining)
        ):
            hosted[agent_id].append(resource_id)
    return hosted


def _explain_blocked(items: Iterable[progress.Item]) -> str | None:
    blocked = [item for item in items if item.status == states.BLOCKED]
    if not blocked:
        return None
    first = blocked[0]
    return f'{len(blocked)} cannot move, such as {first.id}: {first.reason}'
