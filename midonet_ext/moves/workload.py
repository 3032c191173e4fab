# SPDX-License-Identifier: Apache-2.0
"""What it takes to move one kind of resource between agents."""

import abc
import collections
from collections.abc import Callable, Collection, Mapping, Sequence
import datetime
from typing import Any, NamedTuple

from neutron.db import models_v2
from neutron.objects import agent as agent_obj
from neutron.plugins.ml2 import models as ml2_models
from neutron_lib import constants
from neutron_lib import context as n_context
from neutron_lib.db import api as db_api
from neutron_lib.db import standard_attr
from oslo_utils import timeutils
import sqlalchemy as sa

from midonet_ext.scheduler import draining
from midonet_ext.scheduler import placement

Context = n_context.Context
# Neutron's object for an agent.
Agent = Any
# A plan's count of resources for each agent or device. It starts empty.
Planned = collections.Counter[str]

# For an agent to finish its work, once a port of it is up.
_SETTLING_TIME = datetime.timedelta(seconds=5)


class Trip(NamedTuple):
    resource_id: str
    source: Agent
    target: Agent


class Workload(abc.ABC):
    """Every step must be safe to repeat, as a crash can repeat any."""

    resource: str
    agent_type: str

    def warning(self) -> str | None:
        """Say so if a drained agent may still be given these."""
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
        """Return whether an agent is one of several that may host it."""
        return False

    @abc.abstractmethod
    def arrive(self, context: Context, trip: Trip) -> None:
        """Have the target bring up a copy."""

    @abc.abstractmethod
    def awaits(self, context: Context, trip: Trip) -> str | None:
        """Return what the new copy still lacks, or None once it serves."""

    @abc.abstractmethod
    def leave(self, context: Context, trip: Trip) -> None:
        """Have the source take its copy down."""

    def finish(self, context: Context, trip: Trip) -> bool:
        """Return whether the old copy has gone."""
        return True


class NeutronWorkload(Workload):
    """A resource that Neutron binds to agents in a table of its own."""

    # That table, and its columns.
    table: Any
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
        return agent_id in self._holders(context, resource_id)

    def _holders(self, context: Context, resource_id: str) -> set[str]:
        query = sa.select(getattr(self.table, self.agent_column))
        query = query.filter_by(**{self.resource_column: resource_id})
        with db_api.CONTEXT_WRITER.using(context) as session:
            return set(session.scalars(query))

    def _pick(
        self,
        context: Context,
        resource_id: str,
        source: Agent,
        plan: Planned,
        zones: Collection[str],
        obstacles: Mapping[str, Callable[[Agent], object]],
    ) -> str:
        """With no spare agent, one that has a copy already will do."""
        drained = draining.agent_ids(context)
        agents = agent_obj.Agent.get_objects(
            context, agent_type=self.agent_type
        )
        fit = _sift(
            [agent for agent in agents if agent.id != source.id],
            {
                'dead': lambda agent: not agent.is_active,
                'disabled': lambda agent: not agent.admin_state_up,
                'draining': lambda agent: agent.id in drained,
                'in another availability zone': lambda agent: (
                    zones and agent.availability_zone not in zones
                ),
                **obstacles,
            },
        )
        holders = self._holders(context, resource_id)
        if not plan:
            # Counted once, or a plan's cost would grow with the square.
            plan.update(self._loads(context))
        best = min(
            fit,
            key=lambda agent: (
                agent.id in holders,
                agent.availability_zone != source.availability_zone,
                plan[agent.id],
                agent.host,
            ),
        )
        plan[best.id] += best.id not in holders
        return str(best.id)

    def _loads(self, context: Context) -> dict[str, int]:
        column = getattr(self.table, self.agent_column)
        counts = sa.select(column, sa.func.count()).group_by(column)
        with db_api.CONTEXT_READER.using(context) as session:
            return dict(session.execute(counts).all())


def _sift(
    agents: Sequence[Agent], obstacles: Mapping[str, Callable[[Agent], object]]
) -> list[Agent]:
    fit, ruled_out = [], collections.defaultdict(list)
    for agent in sorted(agents, key=lambda agent: agent.host):
        if why := next(
            (w for w, rule in obstacles.items() if rule(agent)), None
        ):
            ruled_out[why].append(agent.host)
        else:
            fit.append(agent)
    if not fit:
        raise placement.NothingFits(ruled_out)
    return fit


def ports_are_up(context: Context, device_id: str, host: str) -> bool | None:
    """Judge a device by its ports, or return None if it has none."""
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
