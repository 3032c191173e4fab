# SPDX-License-Identifier: Apache-2.0
"""A network node: a host with a DHCP, L3 or load balancer agent."""

import collections
from collections.abc import Iterable, Mapping, Sequence
import dataclasses
from typing import TYPE_CHECKING

from midonet_ext.cli import api
from midonet_ext.common import resources
from midonet_ext.common import text
from midonet_ext.services.loadbalancer import kind

if TYPE_CHECKING:
    from midonet_ext.services.drain import progress

DHCP, L3, LOADBALANCER = 'DHCP agent', 'L3 agent', kind.KIND.agent_type
_TYPES = DHCP, L3, LOADBALANCER

INACTIVE, PARTLY_DRAINED = 'INACTIVE', 'PARTLY_DRAINED'
DRAINING, BLOCKED, DRAINED = 'DRAINING', 'BLOCKED', 'DRAINED'


@dataclasses.dataclass
class Node:
    """A host's agents that can be drained, and the drains of those."""

    host: str
    agents: Sequence[resources.Agent]
    # None if the plugin agent_drain is off.
    drains: Sequence['progress.ListedDrain'] | None

    @property
    def id(self) -> str:
        """Any of its agents' ids names the node in a URL."""
        return self.agents[0]['id']

    @property
    def drain_status(self) -> str:
        statuses = [drain['status'] for drain in self.drains or ()]
        for status in DRAINING, BLOCKED:
            if status in statuses:
                return status
        if not statuses:
            return INACTIVE
        return DRAINED if len(statuses) == len(self.agents) else PARTLY_DRAINED

    def hosted(
        self, client: api.Client, agent_type: str, route: str
    ) -> list[Mapping[str, object]]:
        """List a route under the node's agent of that type, if it has one."""
        return [
            item
            for agent in self.agents
            if agent['agent_type'] == agent_type
            for item in client.collection(
                f'/agents/{agent["id"]}/{route}'
            ).get_all()
        ]


def find(client: api.Client, search: str) -> list[Node]:
    """Return the nodes whose name holds the text, sorted by name."""
    fields = 'id', 'host', 'agent_type', 'alive', 'admin_state_up'
    agents = client.agents.get_all(agent_type=_TYPES, fields=fields)
    wanted = search.strip().lower()
    return _group(
        (agent for agent in agents if wanted in agent['host'].lower()),
        _drains(client),
    )


def get(client: api.Client, agent_id: object) -> Node:
    """Return the node on which an agent runs."""
    (agent,) = client.find_agents(str(agent_id), _TYPES)
    agents = client.find_agents_on(agent['host'], _TYPES)
    drains = _drains(client, agent_id=[each['id'] for each in agents])
    return Node(agent['host'], agents, drains)


def _drains(
    client: api.Client, **query: object
) -> list['progress.ListedDrain'] | None:
    try:
        return client.drains.get_all(**query)
    except api.NotFound:
        return None


def _group(
    agents: Iterable[resources.Agent],
    drains: Sequence['progress.ListedDrain'] | None,
) -> list[Node]:
    by_host = collections.defaultdict(list)
    for agent in sorted(agents, key=lambda agent: agent['agent_type']):
        by_host[agent['host']].append(agent)
    return [
        Node(
            host,
            by_host[host],
            drains and [d for d in drains if d['host'] == host],
        )
        for host in sorted(by_host, key=text.natural_key)
    ]
