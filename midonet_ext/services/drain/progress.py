# SPDX-License-Identifier: Apache-2.0
"""A drain, or the plan of one, as the API shows it."""

import collections
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from neutron_lib import exceptions
from neutron_lib.db import api as db_api
import sqlalchemy as sa

from midonet_ext.db.models import moves as move_models
from midonet_ext.moves import mover
from midonet_ext.moves import states
from midonet_ext.moves import workload as workloads
from midonet_ext.scheduler import liveness
from midonet_ext.scheduler import placement

MoveRecord = move_models.MoveRecord

CAUSE = 'drain'

INACTIVE, PLANNED = 'INACTIVE', 'PLANNED'
DRAINING, DRAINED = 'DRAINING', 'DRAINED'
QUEUED, MOVING = 'QUEUED', 'MOVING'


class Item(NamedTuple):
    """One resource of a drain, and how far it has come."""

    id: str
    status: str
    target_agent_id: str | None = None
    reason: str | None = None


class ItemView(TypedDict):
    """An entry of a drain's ``resources`` in the API."""

    id: str
    status: str
    target_agent_id: str | None
    reason: str | None
    type: str
    target_host: str | None


class Summary(TypedDict):
    """The fields of a drain that describe its resources."""

    total: int
    moved: int
    blocked: int
    warning: str | None
    resources: list[ItemView]


class DrainView(Summary):
    """A drain in a reply of ``/agents/{id}/drain``."""

    agent_id: str
    status: str
    dry_run: bool
    max_parallel: int | None


def plan(
    context: workloads.Context,
    workload: workloads.Workload,
    agent: workloads.Agent,
) -> list[Item]:
    """Choose a target for each of an agent's resources, and move nothing."""
    planned: workloads.Planned = collections.Counter()
    items = []
    for resource_id in workload.hosted(context, agent.id):
        try:
            target_id = workload.choose(context, resource_id, agent, planned)
        except placement.NothingFits as error:
            reason = mover.explain_no_target(error)
            items.append(Item(resource_id, states.BLOCKED, None, reason))
        except exceptions.NotFound:
            continue
        else:
            items.append(Item(resource_id, PLANNED, target_id))
    return items


def so_far(
    context: workloads.Context, workload: workloads.Workload, agent_id: str
) -> list[Item]:
    """Return the resources that an agent still hosts or has given up.

    Call this in a transaction. Otherwise a resource that moves between the
    two queries could be missed.
    """
    items = {i: Item(i, QUEUED) for i in workload.hosted(context, agent_id)}
    query = sa.select(MoveRecord).filter_by(cause=CAUSE, source_id=agent_id)
    for row in context.session.connection().execute(query):
        item = Item(row.resource_id, row.state, row.target_id, row.reason)
        if row.state in states.UNDER_WAY:
            items[item.id] = item._replace(status=MOVING)
        # BLOCKED holds only while the resource is here, and MOVED while not.
        elif (row.state == states.BLOCKED) == (item.id in items):
            items[item.id] = item
    return sorted(items.values())


def status(items: Sequence[Item]) -> str:
    """Return the status of a whole drain."""
    statuses = {item.status for item in items}
    if statuses & {QUEUED, MOVING}:
        return DRAINING
    return states.BLOCKED if states.BLOCKED in statuses else DRAINED


def summarize(
    context: workloads.Context,
    workload: workloads.Workload,
    items: Sequence[Item],
) -> Summary:
    agent = liveness.Agent
    query = sa.select(agent.id, agent.host).where(
        agent.id.in_({item.target_agent_id for item in items})
    )
    with db_api.CONTEXT_READER.using(context) as session:
        hosts = dict(session.execute(query).all())
    counts = collections.Counter(item.status for item in items)
    return {
        'total': len(items),
        'moved': counts[states.MOVED],
        'blocked': counts[states.BLOCKED],
        'warning': workload.warning(),
        'resources': [
            {
                'id': item.id,
                'status': item.status,
                'target_agent_id': item.target_agent_id,
                'reason': item.reason,
                'type': workload.resource,
                'target_host': hosts.get(item.target_agent_id),
            }
            for item in items
        ],
    }
