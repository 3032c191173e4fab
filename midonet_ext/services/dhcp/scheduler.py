# SPDX-License-Identifier: Apache-2.0
"""Neutron's DHCP schedulers, passing over the agents that are drained."""

from typing import Any

from neutron.db import agentschedulers_db
from neutron.objects import agent as agent_obj
from neutron.scheduler import dhcp_agent_scheduler as stock
from neutron_lib import constants
from neutron_lib import context as n_context

from midonet_ext import exceptions
from midonet_ext.scheduler import draining


class _Filter(stock.DhcpFilter):
    def bind(
        self,
        context: n_context.Context,
        agents: list[agent_obj.Agent],
        network_id: str,
        force_scheduling: bool = False,
    ) -> None:
        # Scheduling is forced when an admin names the agent.
        if force_scheduling:
            for agent_id in draining.agent_ids(context) & {
                a.id for a in agents
            }:
                raise exceptions.AgentDraining(id=agent_id)
        super().bind(context, agents, network_id, force_scheduling)

    def _get_active_agents(
        self,
        plugin: agentschedulers_db.DhcpAgentSchedulerDbMixin,
        context: n_context.Context,
        az_hints: list[str],
    ) -> list[agent_obj.Agent]:
        drained = draining.agent_ids(context)
        agents = super()._get_active_agents(plugin, context, az_hints)
        return [agent for agent in agents if agent.id not in drained]


class DrainAware:
    """Keeps a DHCP scheduler from giving networks to draining agents.

    Put it before one of Neutron's schedulers among the bases.
    """

    def __init__(self) -> None:
        super().__init__()
        self.resource_filter = _Filter()

    def auto_schedule_networks(
        self,
        plugin: agentschedulers_db.DhcpAgentSchedulerDbMixin,
        context: n_context.Context,
        host: str,
    ) -> object:
        agent_type = constants.AGENT_TYPE_DHCP
        agent = plugin.get_enabled_agent_on_host(context, agent_type, host)
        if agent and agent.id in draining.agent_ids(context):
            return False
        scheduler: Any = super()
        return scheduler.auto_schedule_networks(plugin, context, host)


class ChanceScheduler(DrainAware, stock.ChanceScheduler):
    """Picks at random among the agents that are not draining."""


class WeightScheduler(DrainAware, stock.WeightScheduler):
    """Picks the least loaded of the agents that are not draining."""


class AZAwareWeightScheduler(DrainAware, stock.AZAwareWeightScheduler):
    """Like WeightScheduler, but spreads a network over availability zones."""
