# SPDX-License-Identifier: Apache-2.0
"""One page of MidoNet hosts, in a few requests however many there are."""

import collections
from collections.abc import Mapping, Sequence
import dataclasses
from typing import NamedTuple

from midonet_ext import constants
from midonet_ext.cli import api
from midonet_ext.common import resources

# The row's other columns show these findings, and are more current.
_SHOWN_ANYWAY = ('not_admitted', 'not_delivered')
_WITHOUT_A_ROW = ('member_gone', 'protocol_mismatch', 'zone_missing')


@dataclasses.dataclass
class Host:
    """One row of the table: an agent, its membership and its findings."""

    id: str
    agent: resources.Agent
    membership: resources.Membership | None
    findings: Sequence[resources.Finding]


class Page(NamedTuple):
    """The rows of one page, and whether there are pages around it."""

    hosts: list[Host]
    has_previous: bool = False
    has_next: bool = False


def page(
    client: api.Client,
    filters: Mapping[str, object],
    size: int,
    marker: str | None = None,
    backwards: bool = False,
) -> Page:
    query = dict(filters)
    if kind := query.pop('finding', None):
        findings = client.findings.get_all(kind=kind)
        ids = list(
            dict.fromkeys(f['agent_id'] for f in findings if f['agent_id'])
        )
        agents = _among(client, ids, size, marker, backwards)
    elif address := query.pop('ip_address', None):
        members = client.memberships.get_all(ip_address=address)
        agents = _among(client, [m['id'] for m in members], size)
    else:
        agents, _ = client.agents.get_page(
            agent_type=constants.AGENT_TYPE,
            sort_key='host',
            sort_dir='asc',
            limit=size + 1,
            marker=marker,
            page_reverse=backwards,
            **query,
        )
    has_more = len(agents) > size
    if backwards:
        return Page(_complete(client, agents[-size:]), has_more, True)
    return Page(_complete(client, agents[:size]), bool(marker), has_more)


def general_findings(client: api.Client) -> list[resources.Finding]:
    """Return the findings that belong to no listed host."""
    return client.findings.get_all(kind=_WITHOUT_A_ROW)


def _among(
    client: api.Client,
    ids: list[str],
    size: int,
    marker: str | None = None,
    backwards: bool = False,
) -> list[resources.Agent]:
    """Return a page of the agents with these ids, and one more if any."""
    if marker and marker in ids:
        place = ids.index(marker)
        ids = ids[:place] if backwards else ids[place + 1 :]
    ids = ids[-size - 1 :] if backwards else ids[: size + 1]
    agents = client.agents.get_among('id', ids)
    return sorted(agents, key=lambda agent: ids.index(agent['id']))


def _complete(client: api.Client, agents: list[resources.Agent]) -> list[Host]:
    """Add each agent's membership and findings."""
    ids = [agent['id'] for agent in agents]
    members = client.memberships.get_among('id', ids)
    by_id = {member['id']: member for member in members}
    findings = collections.defaultdict(list)
    for finding in client.findings.get_among('agent_id', ids):
        if finding['kind'] not in _SHOWN_ANYWAY:
            findings[finding['agent_id']].append(finding)
    return [
        Host(agent['id'], agent, by_id.get(agent['id']), findings[agent['id']])
        for agent in agents
    ]
