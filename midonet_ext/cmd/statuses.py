# SPDX-License-Identifier: Apache-2.0
"""Read the statuses of all the services' resources from the database.

The services' own code derives each status, so it is the one that the API
shows. No function here runs a query for each resource.
"""

import collections
from collections.abc import Iterable
from typing import NamedTuple

from neutron_lib import constants
import sqlalchemy as sa

from midonet_ext.db.models import loadbalancer as lbaas_models
from midonet_ext.moves import states
from midonet_ext.scheduler import draining
from midonet_ext.scheduler import liveness
from midonet_ext.services.firewall.server import status as firewall_status
from midonet_ext.services.firewall.server import store as firewall_store
from midonet_ext.services.loadbalancer.server import port_status
from midonet_ext.services.loadbalancer.server import views

Agent = liveness.Agent

# The statuses that each kind of resource can have.
OF_POOLS = (
    constants.ACTIVE,
    constants.PENDING_CREATE,
    constants.PENDING_UPDATE,
    constants.ERROR,
)
OF_MEMBERS = (*OF_POOLS, constants.INACTIVE)
OF_GROUPS = (*OF_POOLS, constants.INACTIVE, constants.DOWN)
OF_DRAINS = 'DRAINING', 'DRAINED', states.BLOCKED


class Resource(NamedTuple):
    """A pool, a firewall group or a drain, with its status."""

    id: str
    name: str | None
    status: str
    reason: str | None
    # The agent that hosts the pool, or that is being drained.
    agent_id: str | None = None
    host: str | None = None


def count(
    resources: Iterable[Resource], statuses: Iterable[str]
) -> dict[str, int]:
    """Count resources by status. Each of ``statuses`` is always listed."""
    found = collections.Counter(resource.status for resource in resources)
    return dict.fromkeys(statuses, 0) | found


def pools(connection: sa.Connection) -> list[Resource]:
    pool = lbaas_models.Pool
    names = dict(connection.execute(sa.select(pool.id, pool.name)).all())
    return [
        Resource(
            pool_id,
            names[pool_id],
            *views.pool_status(state),
            state.agent_id,
            state.host,
        )
        for pool_id, state in port_status.states(connection, names).items()
    ]


def count_members(connection: sa.Connection) -> dict[str, int]:
    """Count the pools' members by status."""
    member = lbaas_models.PoolMember
    columns = member.pool_id, member.created, member.changed, member.healthy
    query = sa.select(*columns, sa.func.count()).group_by(*columns)
    rows = connection.execute(query).all()
    pool_states = port_status.states(connection, {r.pool_id for r in rows})
    counts = collections.Counter(dict.fromkeys(OF_MEMBERS, 0))
    for pool_id, created, changed, healthy, number in rows:
        # The pool may have been deleted between the two queries.
        if state := pool_states.get(pool_id):
            status = views.member_status(state, created, changed, healthy)
            counts[status.name] += number
    return dict(counts)


def firewall_groups(connection: sa.Connection) -> list[Resource]:
    group = firewall_store.Group
    query = sa.select(group.id, group.name)
    names: dict[str, str | None] = dict(connection.execute(query).all())
    found = firewall_status.of_groups(connection, names)
    return [Resource(i, names[i], *status) for i, status in found.items()]


def drains(engine: sa.Engine) -> list[Resource]:
    """Return a drain for each draining agent, named by the agent's type."""
    query = sa.select(Agent.id, Agent.agent_type, Agent.host)
    query = query.where(draining.includes(Agent.id))
    with engine.connect() as connection:
        agents = connection.execute(query).all()
    if not agents:
        return []
    # It imports most of Neutron, which doubles the time of a command.
    from midonet_ext.cmd import drain_statuses

    with engine.connect() as connection:
        found = drain_statuses.read(connection, [a.id for a in agents])
    return [
        Resource(agent_id, agent_type, *found[agent_id], agent_id, host)
        for agent_id, agent_type, host in agents
    ]
