# SPDX-License-Identifier: Apache-2.0
"""Read what the package's own L3 and service agents last reported."""

from typing import NamedTuple

import sqlalchemy as sa

from midonet_ext.agent import manager
from midonet_ext.common import text
from midonet_ext.scheduler import liveness
from midonet_ext.services.loadbalancer import kind

Agent = liveness.Agent

# Only our extension manager puts this key in an agent's configurations.
_HEALTH_KEY = 'extension_health'


class AgentState(NamedTuple):
    """One of our agents, as its row in ``agents`` describes it."""

    id: str
    agent_type: str
    host: str
    is_enabled: bool
    is_alive: bool
    # By the name of the extension or the driver.
    extensions: dict[str, manager.ExtensionHealth]


def read(connection: sa.Connection) -> list[AgentState]:
    """Return our agents. This needs none of our tables."""
    query = sa.select(
        Agent.id,
        Agent.agent_type,
        Agent.host,
        Agent.admin_state_up,
        ~liveness.is_silent(),
        Agent.configurations,
    ).where(
        (Agent.agent_type == kind.KIND.agent_type)
        | Agent.configurations.contains(f'"{_HEALTH_KEY}"')
    )
    return [
        AgentState._make(
            [*columns, text.json_object(stored).get(_HEALTH_KEY, {})]
        )
        for *columns, stored in connection.execute(
            query.order_by(Agent.host, Agent.agent_type)
        )
    ]
