# SPDX-License-Identifier: Apache-2.0
"""A drain, or the plan of one, as the API shows it."""

import collections
from collections.abc import Sequence
from typing import Any, NamedTuple

from neutron_lib import exceptions
from neutron_lib.db import api as db_api
import sqlalchemy as sa

from midonet_ext.db.models import moves as move_models
from midonet_ext.moves import mover
from midonet_ext.moves import workload as workloads
from midonet_ext.scheduler import liveness
from midonet_ext.scheduler import placement

Move = move_models.MoveRecord

CAUSE = 'drain'

INACTIVE, PLANNED = 'INACTIVE', 'PLANNED'
DRAINING, DRAINED = 'DRAINING', 'DRAINED'
QUEUED, MOVING = 'QUEUED', 'MOVING'


class Item(NamedTuple):
    id: str
    status: str
    target_agent_id: str | None = None
    reason: str | None = None


def plan(
    context: workloads.Context, workload: workloads.Workload, agent: Any
) -> list[Item]:
    planned: workloads.Planned = collections.Counter()
    items = []
    for resource_id in workload.hosted(context, agent.id):
        try:
            target_id = workload.choose(context, resource_id, agent, planned)
        except placement.NothingFits as error:
            reason = mover.explain_no_target(error)
            items.append(Item(resource_id, mover.BLOCKED, None, reason))
        except exceptions.NotFound:
            continue
        else:
            items.append(Item(resource_id, PLANNED, target_id))
    return items


def so_far(
    context: workloads.Context, workload: workloads.Workload, agent_id: str
) -> list[Item]:
    """Call it in a transaction, or a resource could be seen nowhere."""
    items = {i: Item(i, QUEUED) for i in workload.hosted(context, agent_id)}
    query = sa.select(Move).filter_by(cause=CAUSE, source_id=agent_id)
    for row in context.session.connection().execute(query):
        item = Item(row.resource_id, row.state, row.target_id, row.reason)
        if row.state in mover.UNDER_WAY:
            items[item.id] = item._replace(status=MOVING)
        elif (row.state == mover.BLOCKED) == (item.id in items):
            items[item.id] = item
    return sorted(items.values())


def status(items: Sequence[Item]) -> str:
    statuses = {item.status for item in items}
    if statuses & {QUEUED, MOVING}:
        return DRAINING
    return mover.BLOCKED if mover.BLOCKED in statuses else DRAINED


def summarize(
    context: workloads.Context,
    workload: workloads.Workload,
    items: Sequence[Item],
) -> dict[str, Any]:
    agent = liveness.Agent
    query = sa.select(agent.id, agent.host).where(
        agent.id.in_({item.target_agent_id for item in items})
    )
    with db_api.CONTEXT_READER.using(context) as session:
        hosts = dict(session.execute(query).all())
    counts = collections.Counter(item.status for item in items)
    return {
        'total': len(items),
        'moved': counts[mover.MOVED],
        'blocked': counts[mover.BLOCKED],
        'warning': workload.warning(),
        'resources': [
            {
                **item._asdict(),
                'type': workload.resource,
                'target_host': hosts.get(item.target_agent_id),
            }
            for item in items
        ],
    }
