# SPDX-License-Identifier: Apache-2.0
"""The movers of drains and of rebalances."""

from collections.abc import Mapping

from neutron_lib import exceptions
from oslo_log import log as logging

from midonet_ext.moves import mover
from midonet_ext.moves import states
from midonet_ext.moves import workload as workloads
from midonet_ext.scheduler import draining

LOG = logging.getLogger(__name__)

Context = workloads.Context


class DrainMover(mover.Mover):
    """When a drain ends, it gives back the copies that it did not replace."""

    def _close(
        self,
        context: Context,
        source: workloads.Agent,
        progress: states.Progress,
    ) -> None:
        if progress.state == states.MOVED and progress.target_had_copy:
            # The row stays until the agent can take its copy.
            is_ready = source.is_active and source.admin_state_up
            if not is_ready or source.id in draining.agent_ids(context):
                return
            workload = self._workloads[source.agent_type]
            resource_id = progress.resource_id
            try:
                workload.restore_copy(context, resource_id, source)
            except exceptions.NotFound:
                pass
            except exceptions.NeutronException as error:
                LOG.warning('Cannot restore %s: %s', resource_id, error)
        super()._close(context, source, progress)


class RebalanceMover(mover.Mover):
    """Tries each queued move once. The rows stay until the next rebalance."""

    def _move_off(
        self,
        context: Context,
        source: workloads.Agent,
        moves: Mapping[str, states.Progress],
        request: mover.MoveRequest | None,
    ) -> bool:
        unfinished = {
            resource_id: progress
            for resource_id, progress in moves.items()
            if progress.is_under_way or progress.state == states.QUEUED
        }
        return bool(unfinished) and super()._move_off(
            context, source, unfinished, request
        )
