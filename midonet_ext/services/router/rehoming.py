# SPDX-License-Identifier: Apache-2.0
"""Move routers off the agents that lack an extension which they need."""

import collections

from neutron.db.models import l3agent
from neutron.services.l3_router import l3_router_plugin
from neutron_lib import constants
from neutron_lib.db import api as db_api
import sqlalchemy as sa

from midonet_ext.common import text
from midonet_ext.moves import mover
from midonet_ext.moves import workload
from midonet_ext.runtime import jobs
from midonet_ext.scheduler import liveness
from midonet_ext.services.router import needs
from midonet_ext.services.router import workload as routers

_MAX_PARALLEL = 8


class _Misplaced(routers.Routers):
    """Moves routers without waiting for the new copy to be wired."""

    def why_not_ready(
        self, context: workload.Context, move: workload.Move
    ) -> str | None:
        """The old copy goes at once: it may pass what a firewall denies."""
        if move.target.id in self._hosting_agent_ids(
            context, move.resource_id
        ):
            return None
        return super().why_not_ready(context, move)


def job(l3_plugin: l3_router_plugin.L3RouterPlugin) -> jobs.Job:
    """Return the job that keeps moving such routers."""

    def create(job_context: jobs.JobContext) -> jobs.Step:
        workloads = {constants.AGENT_TYPE_L3: _Misplaced(l3_plugin)}
        lease = job_context.lease
        return mover.Mover('extension', lease, workloads, _move_requests).step

    return jobs.Job('move routers to their extensions', create)


def _move_requests(context: workload.Context) -> dict[str, mover.MoveRequest]:
    """Find the misplaced routers, by the id of the agent that hosts them."""
    binding = l3agent.RouterL3AgentBinding
    misplaced = collections.defaultdict(set)
    with db_api.CONTEXT_READER.using(context) as session:
        # Plain rows: this runs each second, over every L3 agent.
        agents = sa.select(liveness.Agent.id, liveness.Agent.configurations)
        runs = {
            agent_id: text.json_object(report).get('extensions', ())
            for agent_id, report in session.execute(
                agents.filter_by(agent_type=constants.AGENT_TYPE_L3)
            )
        }
        for name, router_ids_query in needs.routers_by_extension().items():
            unfit = [
                i for i, extensions in runs.items() if name not in extensions
            ]
            if not unfit:
                continue
            for agent_id, router_id in session.execute(
                sa.select(binding.l3_agent_id, binding.router_id).where(
                    binding.l3_agent_id.in_(unfit),
                    binding.router_id.in_(router_ids_query),
                )
            ):
                misplaced[agent_id].add(router_id)
    return {
        agent_id: mover.MoveRequest(sorted(router_ids), _MAX_PARALLEL)
        for agent_id, router_ids in misplaced.items()
    }
