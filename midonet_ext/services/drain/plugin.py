# SPDX-License-Identifier: Apache-2.0
"""The ``agent_drain`` service plugin."""

from collections.abc import Sequence
import functools
from typing import TypedDict

from neutron.api import extensions as neutron_extensions
from neutron.objects import agent as agent_obj
from neutron_lib import constants
from neutron_lib import context as n_context
from neutron_lib.api import extensions as api_extensions
from neutron_lib.db import api as db_api
from neutron_lib.exceptions import agent as agent_exc
from neutron_lib.plugins import constants as plugin_constants
from neutron_lib.plugins import directory
from neutron_lib.services import base
from oslo_db import exception as db_exc
import sqlalchemy as sa

from midonet_ext import exceptions
from midonet_ext import extensions
from midonet_ext._i18n import _
from midonet_ext.common import startup
from midonet_ext.db.models import moves as move_models
from midonet_ext.moves import mover
from midonet_ext.moves import states
from midonet_ext.moves import workload as workloads
from midonet_ext.runtime import jobs
from midonet_ext.runtime import worker
from midonet_ext.scheduler import liveness
from midonet_ext.services.dhcp import workload as networks
from midonet_ext.services.drain import movers
from midonet_ext.services.drain import progress
from midonet_ext.services.drain import rebalance
from midonet_ext.services.framework import service
from midonet_ext.services.framework import workload as service_workload
from midonet_ext.services.router import workload as routers

Context = n_context.Context
Drain = move_models.Drain

PLUGIN_TYPE = 'agent_drain'
DEFAULT_PARALLEL = 4


class Agent(TypedDict):
    """The fields that a drain reads of an agent as the API shows it."""

    id: str
    agent_type: str


class DrainPlugin(base.ServicePluginBase):
    """Serves the drain and rebalance APIs, and runs the worker for both."""

    supported_extension_aliases = [
        'agent-drain',
        'agent-drain-list',
        'agent-rebalance',
    ]

    def __init__(self) -> None:
        super().__init__()
        startup.prepare_server()
        neutron_extensions.append_api_extensions_path(extensions.__path__)
        job = jobs.Job('drain agents', self._create_movers)
        self.add_worker(worker.LeasedWorker(progress.CAUSE, job))

    def get_plugin_type(self) -> str:
        return PLUGIN_TYPE

    def get_plugin_description(self) -> str:
        return 'Move everything off an agent'

    @db_api.retry_if_session_inactive()
    def plan_drain(
        self, context: Context, agent: Agent, max_parallel: int | None
    ) -> progress.DrainView:
        """Return where each resource would go, and change nothing."""
        workload = self._workload_of(agent)
        source = agent_obj.Agent.get_object(context, id=agent['id'])
        if source is None:
            raise agent_exc.AgentNotFound(id=agent['id'])
        items = progress.plan(context, workload, source)
        return {
            'agent_id': agent['id'],
            'status': progress.PLANNED,
            'dry_run': True,
            'max_parallel': max_parallel or DEFAULT_PARALLEL,
            **progress.summarize(context, workload, items),
        }

    @db_api.retry_if_session_inactive()
    def start_drain(
        self, context: Context, agent: Agent, max_parallel: int | None
    ) -> progress.DrainView:
        """Mark an agent as draining. The worker then moves its resources.

        A second call only changes the pace, and retries what is blocked.
        """
        self._workload_of(agent)
        try:
            with db_api.CONTEXT_WRITER.using(context) as session:
                drain = session.get(Drain, agent['id'])
                record = move_models.MoveRecord
                is_stale = record.state == states.BLOCKED
                if drain is None:
                    drain = Drain(agent_id=agent['id'])
                    session.add(drain)
                    # A copy that is still to be restored is not forgotten.
                    is_stale |= (record.state == states.MOVED) & (
                        record.target_had_copy.is_not(True)
                    )
                drain.max_parallel = (
                    max_parallel or drain.max_parallel or DEFAULT_PARALLEL
                )
                session.connection().execute(
                    sa.delete(record)
                    .filter_by(cause=progress.CAUSE, source_id=agent['id'])
                    .where(is_stale)
                )
        except db_exc.DBReferenceError:
            raise agent_exc.AgentNotFound(id=agent['id']) from None
        view: progress.DrainView = self.get_drain(context, agent)
        return view

    @db_api.retry_if_session_inactive()
    @db_api.CONTEXT_WRITER
    def get_drain(self, context: Context, agent: Agent) -> progress.DrainView:
        """Return how far an agent's drain has come."""
        workload = self._workload_of(agent)
        drain = context.session.get(Drain, agent['id'])
        items = (
            progress.so_far(context, workload, agent['id']) if drain else []
        )
        return {
            'agent_id': agent['id'],
            'status': progress.status(items) if drain else progress.INACTIVE,
            'dry_run': False,
            'max_parallel': drain and drain.max_parallel,
            **progress.summarize(context, workload, items),
        }

    @db_api.retry_if_session_inactive()
    @db_api.CONTEXT_WRITER
    def get_drains(
        self, context: Context, agent_ids: Sequence[str]
    ) -> list[progress.ListedDrain]:
        """Return the drains of these agents, or of all if none is given."""
        agent = liveness.Agent
        query = (
            sa.select(agent.id, agent.agent_type, agent.host)
            .join(Drain, Drain.agent_id == agent.id)
            .where(agent.agent_type.in_(self._workloads))
            .order_by(agent.host, agent.agent_type)
        )
        wanted = {agent_id.lower() for agent_id in agent_ids}
        return [
            self.get_drain(context, {'id': agent_id, 'agent_type': agent_type})
            | {'agent_type': agent_type, 'host': host}
            for agent_id, agent_type, host in context.session.execute(
                query
            ).all()
            if agent_id in wanted or not wanted
        ]

    @db_api.retry_if_session_inactive()
    @db_api.CONTEXT_WRITER
    def end_drain(self, context: Context, agent: Agent) -> None:
        """Let an agent take work again. Moves under way still finish."""
        self._workload_of(agent)
        context.session.connection().execute(
            sa.delete(Drain).filter_by(agent_id=agent['id'])
        )

    @db_api.retry_if_session_inactive()
    def start_rebalance(
        self,
        context: Context,
        agent_type: str | None,
        host: str | None,
        dry_run: bool,
    ) -> rebalance.RebalanceView:
        """Plan moves that even out the load, and unless told not to, start."""
        chosen = list(self._workloads.values())
        if agent_type is not None:
            chosen = [self._workload_of({'id': '', 'agent_type': agent_type})]
        if host is not None:
            rebalance.check_host(context, host, [w.agent_type for w in chosen])
        if not dry_run:
            rebalance.check_none_is_running(context)
        steps = [s for w in chosen for s in rebalance.plan(context, w, host)]
        if dry_run:
            return rebalance.show_plan(context, self._workloads, steps)
        # An agent may have been deleted meanwhile.
        with db_api.exc_to_retry(db_exc.DBReferenceError):
            rebalance.store(context, steps)
        return rebalance.show(context, self._workloads)

    @db_api.retry_if_session_inactive()
    def get_rebalance(self, context: Context) -> rebalance.RebalanceView:
        return rebalance.show(context, self._workloads)

    @db_api.retry_if_session_inactive()
    def cancel_rebalance(self, context: Context) -> None:
        rebalance.cancel(context)

    @functools.cached_property
    def _workloads(self) -> dict[str, workloads.Workload]:
        """The workload of each agent type.

        It is found at first use, because other plugins may load after ours.
        """
        found: list[workloads.Workload] = []
        for plugin in directory.get_unique_plugins():
            if isinstance(getattr(plugin, 'service', None), service.Service):
                found.append(service_workload.ServiceWorkload(plugin.service))
        core, l3 = map(
            directory.get_plugin, [plugin_constants.CORE, plugin_constants.L3]
        )
        if _schedules(core, constants.DHCP_AGENT_SCHEDULER_EXT_ALIAS):
            found.append(networks.Networks(core))
        if _schedules(l3, constants.L3_AGENT_SCHEDULER_EXT_ALIAS):
            found.append(routers.Routers(l3))
        return {workload.agent_type: workload for workload in found}

    def _workload_of(self, agent: Agent) -> workloads.Workload:
        if workload := self._workloads.get(agent['agent_type']):
            return workload
        raise exceptions.InvalidRequest(
            reason=_('An agent of type "%s" hosts nothing that could move.')
            % agent['agent_type']
        )

    def _create_movers(self, job_context: jobs.JobContext) -> jobs.Step:
        """The two take turns, so they never both start on one resource."""
        shared = job_context.lease, self._workloads
        both = (
            movers.DrainMover(progress.CAUSE, *shared, self._move_requests),
            movers.RebalanceMover(
                rebalance.CAUSE, *shared, rebalance.move_requests
            ),
        )
        return lambda: min(each.step() for each in both)

    def _move_requests(self, context: Context) -> dict[str, mover.MoveRequest]:
        agent = liveness.Agent
        query = sa.select(agent.id, agent.agent_type, Drain.max_parallel)
        with db_api.CONTEXT_WRITER.using(context) as session:
            drains = session.execute(
                query.join(Drain, Drain.agent_id == agent.id)
            )
            return {
                agent_id: mover.MoveRequest(
                    workload.hosted(context, agent_id), most
                )
                for agent_id, agent_type, most in drains.all()
                if (workload := self._workloads.get(agent_type))
            }


def _schedules(plugin: object, alias: str) -> bool:
    return bool(
        plugin and api_extensions.is_extension_supported(plugin, alias)
    )
