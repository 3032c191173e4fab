# SPDX-License-Identifier: Apache-2.0
"""Even out the agents' loads, with the moves that a drain makes."""

import collections
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
import fractions
from typing import NamedTuple, TypedDict

from neutron_lib import exceptions
from neutron_lib.db import api as db_api
from neutron_lib.exceptions import agent as agent_exc
from oslo_utils import timeutils
import sqlalchemy as sa

from midonet_ext._i18n import _
from midonet_ext.moves import mover
from midonet_ext.moves import states
from midonet_ext.moves import workload as workloads
from midonet_ext.scheduler import liveness
from midonet_ext.scheduler import selection
from midonet_ext.services.drain import progress

Agent = liveness.Agent
Context = workloads.Context
MoveRecord = progress.MoveRecord
Workloads = Mapping[str, workloads.Workload]

CAUSE = 'rebalance'
REBALANCING, FINISHED = 'REBALANCING', 'FINISHED'

# About this many resources move at once, and at least one off each agent.
_PARALLEL = 4
_UNFINISHED = states.QUEUED, *states.UNDER_WAY


class RebalanceInProgress(exceptions.Conflict):
    """A second rebalance would plan with loads that are about to change."""

    message = _('A rebalance is under way. Wait for it, or cancel it.')


class Step(NamedTuple):
    """One move of a plan."""

    resource_id: str
    source_id: str
    target_id: str


class MoveView(progress.ItemView):
    """An entry of a rebalance's ``resources`` in the API."""

    source_agent_id: str
    source_host: str


class RebalanceView(TypedDict):
    """A rebalance in a reply of ``/agent_rebalance``."""

    status: str
    dry_run: bool
    total: int
    moved: int
    blocked: int
    resources: list[MoveView]


def even_out(
    shares: Mapping[str, workloads.Share],
    targets: Collection[str],
    fits: Callable[[Step], bool],
) -> Iterator[Step]:
    """Yield moves from the fullest agents to the emptiest of the targets.

    A move is made only if its target is then no fuller than its source. So
    the plan ends, and a second plan finds nothing to do.
    """
    counts = {i: len(share.resource_ids) for i, share in shares.items()}
    # For each pair of agents, the resources that have not been tried yet.
    untried: dict[tuple[str, str], Iterator[str]] = {}
    planned = set()

    def load(agent_id: str, change: int) -> fractions.Fraction:
        room = max(shares[agent_id].capacity, 1)
        return fractions.Fraction(counts[agent_id] + change, room)

    def candidates() -> Iterator[Step]:
        sources = sorted(shares, key=lambda i: (-load(i, -1), i))
        for target in sorted(targets, key=lambda i: (load(i, 1), i)):
            for source in sources:
                if load(target, 1) > load(source, -1):
                    break
                ids = iter(shares[source].resource_ids)
                for resource_id in untried.setdefault((source, target), ids):
                    if resource_id not in planned:
                        yield Step(resource_id, source, target)

    while step := next(filter(fits, candidates()), None):
        planned.add(step.resource_id)
        counts[step.source_id] -= 1
        counts[step.target_id] += 1
        yield step


def plan(
    context: Context, workload: workloads.Workload, host: str | None
) -> Iterator[Step]:
    """Plan within each availability zone. With a host, only it gains work."""
    unusable = selection.agent_filters(()).values()
    usable = sa.select(Agent.id).where(*(~applies for applies in unusable))
    usable_ids = {agent_id for (agent_id,) in workloads.read(context, usable)}
    agents = {
        agent.id: agent
        for agent in workloads.Agent.get_objects(
            context, agent_type=workload.agent_type
        )
        if agent.id in usable_ids
    }

    def fits(step: Step) -> bool:
        source = agents[step.source_id]
        try:
            workload.check_target(
                context, step.resource_id, source, step.target_id
            )
        except (selection.NothingFits, exceptions.NotFound):
            return False
        return True

    for group in workload.shares(context):
        zones = collections.defaultdict[str, dict[str, workloads.Share]](dict)
        for agent_id in sorted(group.keys() & agents.keys()):
            zones[agents[agent_id].availability_zone][agent_id] = group[
                agent_id
            ]
        for shares in zones.values():
            targets = [
                i
                for i in shares
                if not host or agents[i].host.lower() == host.lower()
            ]
            yield from even_out(shares, targets, fits)


def check_host(context: Context, host: str, types: Sequence[str]) -> None:
    """Raise unless a host, in any letter case, has an agent of these types."""
    hosts = sa.select(Agent.host).where(Agent.agent_type.in_(types))
    known = {name.lower() for (name,) in workloads.read(context, hosts)}
    if host.lower() not in known:
        raise agent_exc.AgentNotFoundByTypeHost(
            agent_type=' or '.join(types), host=host
        )


def check_none_is_running(context: Context) -> None:
    rows = sa.select(MoveRecord.state).filter_by(cause=CAUSE)
    if workloads.read(context, rows.where(MoveRecord.state.in_(_UNFINISHED))):
        raise RebalanceInProgress()


def store(context: Context, steps: Sequence[Step]) -> None:
    """Replace the last rebalance with these moves, for the worker to make."""
    queued = {'cause': CAUSE, 'state': states.QUEUED}
    rows = [
        {**step._asdict(), **queued, 'changed_at': timeutils.utcnow()}
        for step in steps
    ]
    with db_api.CONTEXT_WRITER.using(context) as session:
        check_none_is_running(context)
        connection = session.connection()
        connection.execute(sa.delete(MoveRecord).filter_by(cause=CAUSE))
        if rows:
            connection.execute(sa.insert(MoveRecord), rows)


def cancel(context: Context) -> None:
    """Drop the moves that have not begun."""
    queued = sa.delete(MoveRecord).filter_by(cause=CAUSE, state=states.QUEUED)
    with db_api.CONTEXT_WRITER.using(context) as session:
        session.connection().execute(queued)


def move_requests(context: Context) -> dict[str, mover.MoveRequest]:
    queued = collections.defaultdict(list)
    for source_id, resource_id in workloads.read(
        context,
        sa.select(MoveRecord.source_id, MoveRecord.resource_id)
        .filter_by(cause=CAUSE, state=states.QUEUED)
        .order_by(MoveRecord.resource_id),
    ):
        queued[source_id].append(resource_id)
    return {
        source_id: mover.MoveRequest(ids, max(_PARALLEL // len(queued), 1))
        for source_id, ids in queued.items()
    }


def show_plan(
    context: Context, by_type: Workloads, steps: Sequence[Step]
) -> RebalanceView:
    items = collections.defaultdict(list)
    for resource_id, source_id, target_id in steps:
        item = progress.Item(resource_id, progress.PLANNED, target_id)
        items[source_id].append(item)
    view = _show(context, by_type, items)
    return {**view, 'status': progress.PLANNED, 'dry_run': True}


def show(context: Context, by_type: Workloads) -> RebalanceView:
    """Return how far the latest rebalance has come."""
    items = collections.defaultdict(list)
    with db_api.CONTEXT_WRITER.using(context) as session:
        query = sa.select(MoveRecord).filter_by(cause=CAUSE)
        for row in session.connection().execute(query):
            items[row.source_id].append(progress.to_item(row))
    return _show(context, by_type, items)


def _show(
    context: Context,
    by_type: Workloads,
    by_source: Mapping[str, Sequence[progress.Item]],
) -> RebalanceView:
    sources = sa.select(Agent.id, Agent.host, Agent.agent_type).where(
        Agent.id.in_(list(by_source)), Agent.agent_type.in_(list(by_type))
    )
    resources: list[MoveView] = [
        {**item, 'source_agent_id': agent_id, 'source_host': host}
        for agent_id, host, agent_type in workloads.read(
            context, sources.order_by(Agent.agent_type, Agent.host)
        )
        for item in progress.summarize(
            context, by_type[agent_type], sorted(by_source[agent_id])
        )['resources']
    ]
    counts = collections.Counter(item['status'] for item in resources)
    is_running = counts[progress.QUEUED] or counts[progress.MOVING]
    return {
        'status': REBALANCING if is_running else FINISHED,
        'dry_run': False,
        'total': len(resources),
        'moved': counts[states.MOVED],
        'blocked': counts[states.BLOCKED],
        'resources': resources,
    }
