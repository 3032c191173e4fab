# SPDX-License-Identifier: Apache-2.0
"""Move networks between DHCP agents."""

from typing import TYPE_CHECKING

from neutron.common import utils as n_utils
from neutron.db.network_dhcp_agent_binding import models
from neutron.objects import network as network_obj
from neutron_lib import constants

from midonet_ext.moves import workload
from midonet_ext.services.dhcp import scheduler

if TYPE_CHECKING:
    from neutron.plugins.ml2 import plugin as ml2_plugin

Context = workload.Context


class Networks(workload.NeutronWorkload):
    """Moves a network by binding the target, then unbinding the source."""

    resource = 'network'
    agent_type = constants.AGENT_TYPE_DHCP
    table = models.NetworkDhcpAgentBinding
    resource_column, agent_column = 'network_id', 'dhcp_agent_id'

    def __init__(self, core_plugin: 'ml2_plugin.Ml2Plugin') -> None:
        self._core = core_plugin

    def warning(self) -> str | None:
        if isinstance(self._core.network_scheduler, scheduler.DrainAware):
            return None
        return (
            'New networks can still land on this agent, and are then moved. '
            f'Set network_scheduler_driver to a class of {scheduler.__name__}.'
        )

    def choose(
        self,
        context: Context,
        resource_id: str,
        source: workload.Agent,
        plan: workload.Planned,
    ) -> str:
        zones = n_utils.get_az_hints(
            self._core.get_network(context, resource_id)
        )
        segment_ids = {
            subnet.get('segment_id')
            for subnet in self._dhcp_subnets(context, resource_id)
        }
        needed = _segments(context, source.host) & segment_ids

        def is_cut_off(agent: workload.Agent) -> bool:
            hosts = self._core.filter_hosts_with_network_access(
                context, resource_id, [agent.host]
            )
            return not hosts or bool(
                needed and needed - _segments(context, agent.host)
            )

        filters = {'not on its network': is_cut_off}
        return self._choose_agent(
            context, resource_id, source, plan, zones, filters
        )

    def arrive(self, context: Context, move: workload.Move) -> None:
        network_id, target = move.resource_id, move.target
        if target.id not in self._hosting_agent_ids(context, network_id):
            self._core.add_network_to_dhcp_agent(
                context, target.id, network_id
            )
        elif notifier := self._core.agent_notifiers.get(self.agent_type):
            notifier.network_added_to_agent(context, network_id, target.host)

    def why_not_ready(
        self, context: Context, move: workload.Move
    ) -> str | None:
        network_id, host = move.resource_id, move.target.host
        network = self._core.get_network(context, network_id)
        if not (
            network['admin_state_up']
            and self._dhcp_subnets(context, network_id)
        ):
            return None
        device_id = n_utils.get_dhcp_agent_device_id(network_id, host)
        is_up = workload.ports_are_up(context, device_id, host)
        return None if is_up else 'its DHCP port is not up yet'

    def leave(self, context: Context, move: workload.Move) -> None:
        holders = self._hosting_agent_ids(context, move.resource_id)
        if {move.source.id, move.target.id} <= holders:
            self._core.remove_network_from_dhcp_agent(
                context, move.source.id, move.resource_id
            )

    def _dhcp_subnets(
        self, context: Context, network_id: str
    ) -> list[dict[str, object]]:
        filters = {'network_id': [network_id], 'enable_dhcp': [True]}
        return list(self._core.get_subnets(context, filters))


def _segments(context: Context, host: str) -> set[str]:
    mappings = network_obj.SegmentHostMapping.get_objects(context, host=host)
    return {mapping.segment_id for mapping in mappings}
