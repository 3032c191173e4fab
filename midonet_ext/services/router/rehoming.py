# SPDX-License-Identifier: Apache-2.0
"""Move routers off the agents that lack an extension or a network."""

import collections
from collections.abc import Iterator
import functools

from neutron.db.models import l3 as l3_models
from neutron.db.models import l3agent
from neutron.services.l3_router import l3_router_plugin
from neutron_lib import constants
import sqlalchemy as sa

from midonet_ext.common import text
from midonet_ext.moves import mover
from midonet_ext.moves import ports
from midonet_ext.moves import workload
from midonet_ext.runtime import jobs
from midonet_ext.runtime import timing
from midonet_ext.scheduler import liveness
from midonet_ext.scheduler import reachability
from midonet_ext.services.router import needs
from midonet_ext.services.router import workload as routers

Agent = liveness.Agent
Binding = l3agent.RouterL3AgentBinding
Segment = reachability.Segment

_MAX_PARALLEL = 8
_NETWORK_CHECK_INTERVAL = 5

# A router, after the id of the agent that hosts it.
_Placement = tuple[str, str]


class _Misplaced(routers.Routers):
    """Moves routers. One whose agent lacks an extension leaves at once."""

    def prepare(self, context: workload.Context, move: workload.Move) -> None:
        if not _lacks_extension(context, move):
            super().prepare(context, move)

    def why_not_prepared(
        self, context: workload.Context, move: workload.Move
    ) -> str | None:
        if _lacks_extension(context, move):
            return None
        return super().why_not_prepared(context, move)

    def why_not_ready(
        self, context: workload.Context, move: workload.Move
    ) -> str | None:
        """The old copy goes at once if it may pass what a firewall denies."""
        is_bound = self.has_copy(context, move.resource_id, move.target.id)
        if is_bound and _lacks_extension(context, move):
            return None
        return super().why_not_ready(context, move)


class _Finder:
    """Finds the misplaced routers. It checks their networks less often."""

    def __init__(self) -> None:
        self._network_checks = timing.Schedule(_NETWORK_CHECK_INTERVAL)
        self._cut_off: set[_Placement] = set()

    def __call__(
        self, context: workload.Context
    ) -> dict[str, mover.MoveRequest]:
        read = functools.partial(workload.read, context)
        if self._network_checks.due and reachability.is_known():
            with self._network_checks.run():
                self._cut_off = set(_off_their_networks(read))
        elif self._cut_off:
            bound = sa.select(Binding.l3_agent_id, Binding.router_id).where(
                Binding.l3_agent_id.in_({agent for agent, _ in self._cut_off})
            )
            self._cut_off &= {(agent, router) for agent, router in read(bound)}
        placements = self._cut_off.union(_without_extensions(read))
        by_agent = collections.defaultdict(list)
        for agent_id, router_id in sorted(placements):
            by_agent[agent_id].append(router_id)
        return {
            agent_id: mover.MoveRequest(router_ids, _MAX_PARALLEL)
            for agent_id, router_ids in by_agent.items()
        }


def job(l3_plugin: l3_router_plugin.L3RouterPlugin) -> jobs.Job:
    """Return the job that keeps moving such routers."""

    def create(job_context: jobs.JobContext) -> jobs.Step:
        workloads = {constants.AGENT_TYPE_L3: _Misplaced(l3_plugin)}
        lease = job_context.lease
        return mover.Mover('extension', lease, workloads, _Finder()).step

    return jobs.Job('move routers to their extensions', create)


def _lacks_extension(context: workload.Context, move: workload.Move) -> bool:
    needed = needs.of_router(context, move.resource_id)
    return bool(needs.lacking(move.source, needed))


def _without_extensions(read: reachability.Execute) -> Iterator[_Placement]:
    # Plain rows: this runs each second, over every L3 agent.
    agents = sa.select(Agent.id, Agent.configurations)
    runs = {
        agent_id: text.json_object(report).get('extensions', ())
        for agent_id, report in read(
            agents.filter_by(agent_type=constants.AGENT_TYPE_L3)
        )
    }
    for name, router_ids in needs.routers_by_extension().items():
        if unfit := [i for i, names in runs.items() if name not in names]:
            query = sa.select(Binding.l3_agent_id, Binding.router_id).where(
                Binding.l3_agent_id.in_(unfit),
                Binding.router_id.in_(router_ids),
            )
            yield from ((agent, router) for agent, router in read(query))


def _off_their_networks(read: reachability.Execute) -> Iterator[_Placement]:
    """Check each kind of segment on each host, and then the routers there."""
    link = l3_models.RouterPort
    kind = Agent.host, Segment.network_type, Segment.physical_network
    plugged = (
        sa.select(Binding.l3_agent_id, Binding.router_id)
        .join(Agent, Agent.id == Binding.l3_agent_id)
        .join(link, link.router_id == Binding.router_id)
        .join(ports.Port, ports.Port.id == link.port_id)
        .join(Segment, Segment.network_id == ports.Port.network_id)
    )
    samples = plugged.with_only_columns(sa.func.min(Segment.id), *kind)
    for segment_id, host, *values in read(samples.group_by(*kind)):
        query = reachability.select_segments().where(Segment.id == segment_id)
        segments = list(map(reachability.to_segment, read(query)))
        if reachability.hosts_on(
            read, reachability.Link('', segments), [host]
        ):
            continue
        alike = (c == v for c, v in zip(kind, [host, *values], strict=True))
        for agent_id, router_id in read(plugged.where(*alike).distinct()):
            if not all(
                reachability.hosts_on(read, needed, [host])
                for needed in needs.links(read, router_id)
            ):
                yield agent_id, router_id
