# SPDX-License-Identifier: Apache-2.0
"""One page of MidoNet hosts, in a few requests however many there are."""

import collections
from collections.abc import Mapping, Sequence
import dataclasses
from typing import Any, NamedTuple

from midonet_ext import constants
from midonet_ext.cli import api

# A row shows these by its own, fresher, columns.
_SHOWN_ANYWAY = ('not_admitted', 'not_delivered')
_WITHOUT_A_ROW = ('member_gone', 'protocol_mismatch', 'zone_missing')


@dataclasses.dataclass
class Host:
    id: str
    agent: api.Resource
    membership: api.Resource | None
    findings: Sequence[api.Resource]


class Page(NamedTuple):
    hosts: list[Host]
    has_previous: bool = False
    has_next: bool = False


def page(
    client: api.Client,
    filters: Mapping[str, Any],
    size: int,
    marker: str | None = None,
    backwards: bool = False,
) -> Page:
    query = dict(filters)
    if kind := query.pop('finding', None):
        findings = client.get_all('/agent_findings', kind=kind)
        ids = list(
            dict.fromkeys(f['agent_id'] for f in findings if f['agent_id'])
        )
        agents = _among(client, ids, size, marker, backwards)
    elif address := query.pop('ip_address', None):
        members = client.get_all('/agent_memberships', ip_address=address)
        agents = _among(client, [m['id'] for m in members], size)
    else:
        agents, _ = client.get_page(
            '/agents',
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


def general_findings(client: api.Client) -> list[api.Resource]:
    return client.get_all('/agent_findings', kind=_WITHOUT_A_ROW)


def _among(
    client: api.Client,
    ids: list[str],
    size: int,
    marker: str | None = None,
    backwards: bool = False,
) -> list[api.Resource]:
    if marker and marker in ids:
        place = ids.index(marker)
        ids = ids[:place] if backwards else ids[place + 1 :]
    ids = ids[-size - 1 :] if backwards else ids[: size + 1]
    agents = client.get_among('/agents', 'id', ids)
    return sorted(agents, key=lambda agent: ids.index(agent['id']))


def _complete(client: api.Client, agents: list[api.Resource]) -> list[Host]:
    ids = [agent['id'] for agent in agents]
    members = client.get_among('/agent_memberships', 'id', ids)
    by_id = {member['id']: member for member in members}
    findings = collections.defaultdict(list)
    for finding in client.get_among('/agent_findings', 'agent_id', ids):
        if finding['kind'] not in _SHOWN_ANYWAY:
            findings[finding['agent_id']].append(finding)
    return [
        Host(agent['id'], agent, by_id.get(agent['id']), findings[agent['id']])
        for agent in agents
    ]
