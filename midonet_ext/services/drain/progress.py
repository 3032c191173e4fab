# SPDX-License-Identifier: Apache-2.0
"""A drain, or the plan of one, as the API shows it."""

import collections
from collections.abc import Iterable, Sequence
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
QUEUED, MOVING = states.QUEUED, 'MOVING'


class Item(NamedTuple):
    """One resource of a drain, and how far it has come."""

    id: str
    status: str
    target_agent_id: str | None = None
    reason: str | None = None
    # The target has a copy already, so the source's copy is not replaced.
    loses_copy: bool = False


class ItemView(TypedDict):
    """An entry of a drain's ``resources`` in the API."""

    id: str
    status: str
    target_agent_id: str | None
    reason: str | None
    type: str
    name: str | None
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


class ListedDrain(DrainView):
    """An item of ``/agent_drains``."""

    agent_type: str
    host: str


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
            item = Item(resource_id, PLANNED, target_id)
            if workload.has_copy(context, resource_id, target_id):
                loss = workload.describe_lost_copy(context, resource_id, agent)
                item = item._replace(reason=loss, loses_copy=True)
        except placement.NothingFits as error:
            reason = mover.explain_no_target(error)
            items.append(Item(resource_id, states.BLOCKED, None, reason))
        except exceptions.NotFound:
            continue
        else:
            items.append(item)
    return items


def so_far(
    context: workloads.Context, workload: workloads.Workload, agent_id: str
) -> list[Item]:
    """Return the resources that an agent still hosts or has given up.

    Call this in a transaction. Otherwise a resource that moves between the
    two queries could be missed.
    """
    hosted = workload.hosted(context, agent_id)
    query = sa.select(MoveRecord).filter_by(cause=CAUSE, source_id=agent_id)
    return to_items(hosted, context.session.connection().execute(query))


def to_items(
    hosted: Iterable[str], moves: Iterable[sa.Row[MoveRecord]]
) -> list[Item]:
    """Merge the ids of an agent's resources with its drain's moves."""
    items = {i: Item(i, QUEUED) for i in hosted}
    for row in moves:
        item = to_item(row)
        # BLOCKED holds only while the resource is here, and MOVED while not.
        is_current = (item.status == states.BLOCKED) == (item.id in items)
        if item.status == MOVING or is_current:
            items[item.id] = item
    return sorted(items.values())


def to_item(row: sa.Row[MoveRecord]) -> Item:
    status = MOVING if row.state in states.UNDER_WAY else row.state
    loses_copy = bool(row.target_had_copy) and status != states.BLOCKED
    reason = row.reason or (workloads.LOST_COPY if loses_copy else None)
    return Item(row.resource_id, status, row.target_id, reason, loses_copy)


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
    names = workload.names(context, [item.id for item in items])
    warnings = [workload.warning()]
    if losses := sum(item.loses_copy for item in items):
        warnings.append(
            f'Redundancy is lost: {losses} of the {workload.resource}s will '
            'lack a copy until the drain ends.'
        )
    return {
        'total': len(items),
        'moved': counts[states.MOVED],
        'blocked': counts[states.BLOCKED],
        'warning': ' '.join(filter(None, warnings)) or None,
        'resources': [
            {
                'id': item.id,
                'status': item.status,
                'target_agent_id': item.target_agent_id,
                'reason': item.reason,
                'type': workload.resource,
                'name': names.get(item.id),
                'target_host': hosts.get(item.target_agent_id),
            }
            for item in items
        ],
    }
