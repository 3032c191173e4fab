# SPDX-License-Identifier: Apache-2.0
"""Whether a host reaches the networks that a resource is plugged into.

ML2's mechanism drivers answer that, from what the L2 agents report. If one of
the drivers cannot tell, every host counts as reaching every network.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
import functools
from typing import Any, NamedTuple, Protocol

from neutron.db import models_v2
from neutron.db.models import segment as segment_models
from neutron_lib import context as n_context
from neutron_lib.plugins import directory
import sqlalchemy as sa

from midonet_ext.common import text
from midonet_ext.scheduler import liveness
from midonet_ext.scheduler import selection

Agent = liveness.Agent
Segment = segment_models.NetworkSegment

# Runs a query, and returns its rows.
Execute = Callable[[selection.Query], Iterable[Sequence[Any]]]
# Each is true for the hosts that it rules out. Its key is the reason.
HostFilters = Mapping[str, Callable[[str], bool]]


class _OnHost(Protocol):
    @property
    def host(self) -> str: ...


class Link(NamedTuple):
    """The segments of a network, of which a host must reach at least one."""

    # Such as "network <id>", for the operator.
    name: str
    segments: list[dict[str, object]]


def is_known() -> bool:
    """Return whether the mechanism drivers can tell what a host reaches."""
    drivers = getattr(directory.get_plugin(), 'mechanism_manager', None)
    return bool(drivers and drivers.host_filtering_supported)


def links_of_subnets(
    execute: Execute, subnet_ids: Collection[str] | sa.Select[str]
) -> list[Link]:
    """A subnet of a routed network needs its own segment, and no other."""
    subnet = models_v2.Subnet
    places = sa.select(subnet.network_id, subnet.segment_id)
    return _links(execute, places.where(subnet.id.in_(subnet_ids)))


def links_of_network(execute: Execute, network_id: str) -> list[Link]:
    network = sa.select(models_v2.Network.id, sa.null())
    return _links(execute, network.filter_by(id=network_id))


def filters(execute: Execute, links: Iterable[Link]) -> HostFilters:
    """Rule out the hosts on which a port could not be bound right now."""

    def is_cut_off(link: Link, host: str) -> bool:
        return not hosts_on(execute, link, [host], live_only=True)

    return {
        f'not on {link.name}': functools.partial(is_cut_off, link)
        for link in links
    }


def by_host(
    host_filters: HostFilters,
) -> dict[str, Callable[[_OnHost], bool]]:
    """Turn filters of hosts into filters of agents or targets."""

    def apply(applies: Callable[[str], bool], candidate: _OnHost) -> bool:
        return applies(candidate.host)

    return {
        why: functools.partial(apply, applies)
        for why, applies in host_filters.items()
    }


def hosts_on(
    execute: Execute,
    link: Link,
    hosts: Collection[str],
    live_only: bool = False,
) -> set[str]:
    """Return those of the hosts that have an L2 agent on the link."""

    def get_agents(
        context: object, filters: Mapping[str, Collection[str]]
    ) -> list[dict[str, object]]:
        """Stand in for the core plugin's, inside the caller's transaction."""
        query = sa.select(Agent.host, Agent.agent_type, Agent.configurations)
        for name, values in filters.items():
            query = query.where(getattr(Agent, name).in_(list(values)))
        if live_only:
            query = query.where(~liveness.is_silent())
        return [
            {
                'host': host,
                'agent_type': agent_type,
                'configurations': text.json_object(report),
            }
            for host, agent_type, report in execute(query)
        ]

    drivers = directory.get_plugin().mechanism_manager
    found = drivers.filter_hosts_with_segment_access(
        n_context.get_admin_context(), link.segments, hosts, get_agents
    )
    # The database compares host names without regard to case.
    names = {name.lower() for name in found}
    return {host for host in hosts if host.lower() in names}


def select_segments() -> selection.Query:
    """Select what ``to_segment`` takes."""
    return sa.select(
        Segment.id,
        Segment.network_id,
        Segment.network_type,
        Segment.physical_network,
        Segment.segmentation_id,
    ).where(~Segment.is_dynamic)


def to_segment(row: Sequence[object]) -> dict[str, object]:
    """Return a segment as the mechanism drivers take it."""
    names = select_segments().selected_columns.keys()
    return dict(zip(names, row, strict=True))


def _links(execute: Execute, places: selection.Query) -> list[Link]:
    """``places`` selects networks' ids, each with a segment's id or null."""
    if not is_known():
        return []
    links = []
    for network_id, segment_id in list(execute(places.distinct())):
        name = f'network {network_id}'
        query = select_segments().where(Segment.network_id == network_id)
        if segment_id:
            name = f'segment {segment_id}'
            query = query.where(Segment.id == segment_id)
        links.append(Link(name, list(map(to_segment, execute(query)))))
    return sorted(links, key=lambda link: link.name)
