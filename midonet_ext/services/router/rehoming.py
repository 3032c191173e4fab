# SPDX-License-Identifier: Apache-2.0
"""Move routers off the agents that lack an extension which they need."""

import collections
from typing import Any

from neutron.db.models import l3agent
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
    def awaits(
        self, context: workload.Context, trip: workload.Trip
    ) -> str | None:
        """The old copy goes at once: it may pass what a firewall denies."""
        if trip.target.id in self._holders(context, trip.resource_id):
            return None
        return super().awaits(context, trip)


def job(l3_plugin: Any) -> jobs.Job:
    def create(job_context: jobs.JobContext) -> jobs.Step:
        workloads = {constants.AGENT_TYPE_L3: _Misplaced(l3_plugin)}
        lease = job_context.lease
        return mover.Mover('extension', lease, workloads, _orders).step

    return jobs.Job('move routers to their extensions', create)


def _orders(context: workload.Context) -> dict[str, mover.Order]:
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
        for name, needy in needs.routers_by_extension().items():
            unfit = [
                i for i, extensions in runs.items() if name not in extensions
            ]
            if not unfit:
                continue
            for agent_id, router_id in session.execute(
                sa.select(binding.l3_agent_id, binding.router_id).where(
                    binding.l3_agent_id.in_(unfit),
                    binding.router_id.in_(needy),
                )
            ):
                misplaced[agent_id].add(router_id)
    return {
        agent_id: mover.Order(sorted(router_ids), _MAX_PARALLEL)
        for agent_id, router_ids in misplaced.items()
    }
