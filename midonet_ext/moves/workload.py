# SPDX-License-Identifier: Apache-2.0
"""The operations that move one kind of resource between agents."""

import abc
import collections
from collections.abc import Callable, Collection, Mapping, Sequence
import datetime
import functools
from typing import NamedTuple, TypeAlias

from neutron.db import models_v2
from neutron.objects import agent as agent_obj
from neutron.plugins.ml2 import models as ml2_models
from neutron_lib import constants
from neutron_lib import context as n_context
from neutron_lib.db import api as db_api
from neutron_lib.db import model_base
from neutron_lib.db import standard_attr
from oslo_utils import timeutils
import sqlalchemy as sa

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

# The time that an agent gets to finish its work after a port has come up.
_SETTLING_TIME = datetime.timedelta(seconds=5)


class Move(NamedTuple):
    """A resource, the agent that it leaves, and the agent that it goes to."""

    resource_id: str
    source: Agent
    target: Agent


class Workload(abc.ABC):
    """How to move one kind of resource, such as routers, between agents.

    The mover calls ``choose``, then ``arrive`` until ``why_not_ready`` returns
    None, and then ``leave`` until ``finish`` returns True. To undo a move, it
    calls ``arrive`` and ``leave`` with the agents swapped. Each method must be
    safe to repeat, and may raise NotFound if the resource has been deleted.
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

    @abc.abstractmethod
    def choose(
        self, context: Context, resource_id: str, source: Agent, plan: Planned
    ) -> str:
        """Return an agent's id, or raise NothingFits. Change only the plan."""

    def has_copy(
        self, context: Context, resource_id: str, agent_id: str
    ) -> bool:
        """Return whether an agent is among several that host a resource."""
        return False

    @abc.abstractmethod
    def arrive(self, context: Context, move: Move) -> None:
        """Have the target bring up a copy."""

    @abc.abstractmethod
    def why_not_ready(self, context: Context, move: Move) -> str | None:
        """Return what the new copy still lacks, or None once it serves."""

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
        agents = {
            agent.id: agent
            for agent in agent_obj.Agent.get_objects(
                context, agent_type=self.agent_type
            )
            if agent.id != source.id
        }
        hosting = self._hosting_agent_ids(context, resource_id)
        if not plan:
            # Counted once, or a plan's cost would grow with the square.
            plan.update(self._count_by_agent(context))

        def on_agent(
            applies: Callable[[Agent], bool],
        ) -> Callable[[selection.Target], bool]:
            return lambda target: applies(agents[target.agent_id])

        search = selection.Search(
            _select_agents(agents),
            selection.agent_filters(zones, exact_zones=True),
            _ranking(hosting, source.availability_zone, plan),
            {why: on_agent(applies) for why, applies in filters.items()},
        )
        (best,) = selection.find_best(
            functools.partial(_read, context), search
        )
        plan[best.agent_id] += best.agent_id not in hosting
        return best.agent_id

    def _count_by_agent(self, context: Context) -> dict[str, int]:
        column = getattr(self.table, self.agent_column)
        counts = sa.select(column, sa.func.count()).group_by(column)
        with db_api.CONTEXT_READER.using(context) as session:
            return dict(session.execute(counts).all())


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


def _read(context: Context, query: selection.Query) -> list[Sequence[object]]:
    """Filters call plugins, so no transaction stays open while they run."""
    with db_api.CONTEXT_READER.using(context) as session:
        return list(session.execute(query))


def ports_are_up(context: Context, device_id: str, host: str) -> bool | None:
    """Return whether a router's or DHCP server's ports on a host are active.

    Return None if it has no enabled port on any host.
    """
    port, binding = models_v2.Port, ml2_models.PortBinding
    stamps = standard_attr.StandardAttribute
    settled_at = timeutils.utcnow() - _SETTLING_TIME
    with db_api.CONTEXT_READER.using(context) as session:
        rows = session.execute(
            sa.select(port.status, binding.host, stamps.updated_at)
            .join(binding, binding.port_id == port.id)
            .join(stamps, stamps.id == port.standard_attr_id)
            .where(port.device_id == device_id, port.admin_state_up)
        ).all()
    if not rows:
        return None
    own = [row for row in rows if row.host == host]
    return bool(own) and all(
        row.status == constants.PORT_STATUS_ACTIVE
        and (row.updated_at or settled_at) <= settled_at
        for row in own
    )
