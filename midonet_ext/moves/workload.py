# SPDX-License-Identifier: Apache-2.0
"""The operations that move one kind of resource between agents."""

import abc
import collections
from collections.abc import Callable, Collection, Mapping, Sequence
import functools
from typing import Any, NamedTuple, TypeAlias

from neutron.objects import agent as agent_obj
from neutron_lib import context as n_context
from neutron_lib.db import api as db_api
from neutron_lib.db import model_base
import sqlalchemy as sa

from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import moves as move_models
from midonet_ext.moves import ports
from midonet_ext.moves import states
from midonet_ext.scheduler import drivers
from midonet_ext.scheduler import liveness
from midonet_ext.scheduler import selection

Context = n_context.Context
Agent: TypeAlias = agent_obj.Agent
# What a series of choices has counted so far, by agent or device id. The
# caller starts with an empty one, and passes it to each ``choose`` unchanged.
Planned = collections.Counter[str]
# Each is true for the agents that it rules out. Its key is the reason.
AgentFilters = Mapping[str, Callable[[Agent], bool]]

LOST_COPY = 'It has one copy fewer, as no other agent can take one.'


class Move(NamedTuple):
    """A resource, the agent that it leaves, and the agent that it goes to."""

    resource_id: str
    source: Agent
    target: Agent


class Share(NamedTuple):
    """What an agent hosts, and its room in proportion to other agents'."""

    resource_ids: list[str]
    capacity: int = 1


class Workload(abc.ABC):
    """How to move one kind of resource, such as routers, between agents.

    The mover calls ``choose``. It then calls ``prepare`` until
    ``why_not_prepared`` returns None, ``arrive`` until ``why_not_ready``
    returns None, and ``leave`` until ``finish`` returns True. To undo a move,
    it calls ``arrive`` and ``leave`` with the agents swapped. Each method must
    be safe to repeat, and may raise NotFound if the resource has been deleted.
    """

    # The kind's name in the API, and the type of the agents that host it.
    resource: str
    agent_type: str

    def warning(self) -> str | None:
        """Return a warning if a drained agent may still get new resources."""
        return None

    @abc.abstractmethod
    def hosted(self, context: Context, agent_id: str) -> list[str]:
        """Return the ids of an agent's resources, sorted."""

    def names(self, context: Context, ids: Collection[str]) -> dict[str, str]:
        """Return the names of those of the resources that have one, by id."""
        return {}

    def shares(self, context: Context) -> list[dict[str, Share]]:
        """Return each group of agents that compete for the same resources."""
        agents = Agent.get_objects(context, agent_type=self.agent_type)
        return [{a.id: Share(self.hosted(context, a.id)) for a in agents}]

    @abc.abstractmethod
    def choose(
        self, context: Context, resource_id: str, source: Agent, plan: Planned
    ) -> str:
        """Return an agent's id, or raise NothingFits. Change only the plan."""

    def check_target(
        self, context: Context, resource_id: str, source: Agent, agent_id: str
    ) -> None:
        """Raise NothingFits unless that agent could take the resource."""
        raise selection.NothingFits({'not supported': [self.resource]})

    def has_copy(
        self, context: Context, resource_id: str, agent_id: str
    ) -> bool:
        """Return whether an agent is among several that host a resource."""
        return False

    def describe_lost_copy(
        self, context: Context, resource_id: str, source: Agent
    ) -> str:
        """Say what it costs to move a resource to an agent that has a copy."""
        return LOST_COPY

    def restore_copy(  # noqa: B027
        self, context: Context, resource_id: str, agent: Agent
    ) -> None:
        """Give an agent back a copy that a move has left unreplaced."""

    def prepare(self, context: Context, move: Move) -> None:  # noqa: B027
        """Have the target set up all that needs no binding."""

    def why_not_prepared(self, context: Context, move: Move) -> str | None:
        """Return what the target has yet to set up, or None."""
        return None

    @abc.abstractmethod
    def arrive(self, context: Context, move: Move) -> None:
        """Have the target bring up a copy."""

    @abc.abstractmethod
    def why_not_ready(self, context: Context, move: Move) -> str | None:
        """Return what the new copy still lacks, or None once it can serve.

        Raise ``ports.BindingFailed`` to have the move go back at once.
        """

    @abc.abstractmethod
    def leave(self, context: Context, move: Move) -> None:
        """Have the source take its copy down."""

    def finish(self, context: Context, move: Move) -> bool:
        """Return whether the old copy has gone, and tidy up if it has."""
        return True


class NeutronWorkload(Workload):
    """A kind of resource that Neutron binds to agents in its own table."""

    # The model of that table, and the names of its columns.
    table: type[model_base.BASEV2]
    resource_column: str
    agent_column: str
    # The model of the resources themselves.
    model: type[model_base.BASEV2]

    @abc.abstractmethod
    def requirements(
        self, context: Context, resource_id: str, source: Agent
    ) -> tuple[Collection[str], AgentFilters]:
        """Return the zones that a resource allows, and its own filters."""

    def names(self, context: Context, ids: Collection[str]) -> dict[str, str]:
        query = sa.select(self.model.id, self.model.name)
        return {
            resource_id: name
            for batch in db_engine.batches(ids)
            for resource_id, name in read(
                context, query.where(self.model.id.in_(batch))
            )
        }

    def choose(
        self, context: Context, resource_id: str, source: Agent, plan: Planned
    ) -> str:
        zones, filters = self.requirements(context, resource_id, source)
        return self._choose_agent(
            context, resource_id, source, plan, zones, filters
        )

    def check_target(
        self, context: Context, resource_id: str, source: Agent, agent_id: str
    ) -> None:
        zones, filters = self.requirements(context, resource_id, source)
        hosting = self._hosting_agent_ids(context, resource_id)
        filters = {'with a copy': lambda a: a.id in hosting, **filters}
        agents = Agent.get_objects(context, id=agent_id)
        _find_best(context, agents, zones, filters, [])

    def hosted(self, context: Context, agent_id: str) -> list[str]:
        column = getattr(self.table, self.resource_column)
        query = sa.select(column).filter_by(**{self.agent_column: agent_id})
        with db_api.CONTEXT_READER.using(context) as session:
            return list(session.scalars(query.order_by(column)))

    def has_copy(
        self, context: Context, resource_id: str, agent_id: str
    ) -> bool:
        return agent_id in self._hosting_agent_ids(context, resource_id)

    def _hosting_agent_ids(
        self, context: Context, resource_id: str
    ) -> set[str]:
        query = sa.select(getattr(self.table, self.agent_column))
        query = query.filter_by(**{self.resource_column: resource_id})
        with db_api.CONTEXT_WRITER.using(context) as session:
            return set(session.scalars(query))

    def _choose_agent(
        self,
        context: Context,
        resource_id: str,
        source: Agent,
        plan: Planned,
        zones: Collection[str],
        filters: AgentFilters,
    ) -> str:
        """Do the work of ``choose``, given this kind's zones and filters."""
        agents = Agent.get_objects(context, agent_type=self.agent_type)
        others = [agent for agent in agents if agent.id != source.id]
        hosting = self._hosting_agent_ids(context, resource_id)
        if not plan:
            # Counted once, or a plan's cost would grow with the square.
            plan.update(self._count_by_agent(context))
        ranking = _ranking(hosting, source.availability_zone, plan)
        best = _find_best(context, others, zones, filters, ranking)
        plan[best] += best not in hosting
        return best

    def _count_by_agent(self, context: Context) -> Mapping[str, int]:
        """Count what each agent hosts, and what it is preparing to host."""
        moves = move_models.MoveRecord
        counts = collections.Counter[str]()
        for column, condition in (
            (getattr(self.table, self.agent_column), sa.true()),
            (moves.target_id, moves.state == states.PREPARING),
        ):
            query = sa.select(column, sa.func.count()).where(condition)
            for agent_id, count in read(context, query.group_by(column)):
                counts[agent_id] += count
        return counts


def _find_best(
    context: Context,
    agents: Sequence[Agent],
    zones: Collection[str],
    filters: AgentFilters,
    ranking: drivers.Order,
) -> str:
    by_id = {agent.id: agent for agent in agents}

    def on_agent(
        applies: Callable[[Agent], bool],
    ) -> Callable[[selection.Target], bool]:
        return lambda target: applies(by_id[target.agent_id])

    search = selection.Search(
        _select_agents(by_id),
        selection.agent_filters(zones, exact_zones=True),
        ranking,
        {why: on_agent(applies) for why, applies in filters.items()},
    )
    (best,) = selection.find_best(functools.partial(read, context), search)
    return best.agent_id


def _select_agents(ids: Collection[str]) -> selection.Query:
    agent = liveness.Agent
    return (
        sa.select(agent.id, agent.host)
        .where(agent.id.in_(list(ids)))
        .order_by(selection.as_bytes(agent.host))
    )


def _ranking(
    hosting: Collection[str], source_zone: str | None, plan: Planned
) -> drivers.Order:
    """Prefer an agent with no copy yet, the source's zone, and a low load."""
    agent = liveness.Agent
    zone = None if source_zone is None else source_zone.encode()
    is_near = selection.as_bytes(agent.availability_zone) == zone
    load = [sa.case(dict(plan), value=agent.id, else_=0)] if plan else []
    return [
        sa.case((agent.id.in_(list(hosting)), 1), else_=0),
        sa.case((is_near, 0), else_=1),
        *load,
        selection.as_bytes(agent.host),
    ]


def read(context: Context, query: selection.Query) -> list[Sequence[Any]]:
    """Run a query in a transaction of its own, as filters call plugins."""
    with db_api.CONTEXT_READER.using(context) as session:
        return list(session.execute(query))


def ports_are_up(context: Context, device_id: str, host: str) -> bool | None:
    """Return whether a device's ports have settled as active on a host.

    Return None if it has no enabled port, and raise BindingFailed.
    """
    is_own = ports.Port.device_id.startswith(device_id)
    return ports.are_up(context, is_own, host, settled=True)
