# SPDX-License-Identifier: Apache-2.0
"""Move networks between DHCP agents."""

from collections.abc import Collection
import functools
from typing import TYPE_CHECKING, Any

from neutron.common import utils as n_utils
from neutron.db import models_v2
from neutron.db.network_dhcp_agent_binding import models
from neutron.objects import network as network_obj
from neutron_lib import constants
from neutron_lib.db import api as db_api
from oslo_config import cfg
import sqlalchemy as sa

from midonet_ext.moves import l3_agents
from midonet_ext.moves import ports
from midonet_ext.moves import workload
from midonet_ext.scheduler import reachability
from midonet_ext.services.dhcp import scheduler

if TYPE_CHECKING:
    from neutron.plugins.ml2 import plugin as ml2_plugin

Context = workload.Context


class Networks(workload.NeutronWorkload):
    """Moves a network between DHCP agents, along with its DHCP ports.

    So the addresses that VMs use for DNS stay. The source is not told until
    the target has the ports up, and so keeps serving.
    """

    resource = 'network'
    agent_type = constants.AGENT_TYPE_DHCP
    table = models.NetworkDhcpAgentBinding
    resource_column, agent_column = 'network_id', 'dhcp_agent_id'
    model = models_v2.Network

    def __init__(self, core_plugin: 'ml2_plugin.Ml2Plugin') -> None:
        self._core = core_plugin

    def warning(self) -> str | None:
        if isinstance(self._core.network_scheduler, scheduler.DrainAware):
            return None
        return (
            'New networks can still land on this agent, and are then moved. '
            f'Set network_scheduler_driver to a class of {scheduler.__name__}.'
        )

    def requirements(
        self, context: Context, resource_id: str, source: workload.Agent
    ) -> tuple[Collection[str], workload.AgentFilters]:
        network = self._core.get_network(context, resource_id)
        read = functools.partial(workload.read, context)
        links = reachability.links_of_network(read, resource_id)
        segment_ids = _segments(context, source.host).intersection(
            subnet.get('segment_id')
            for subnet in self._dhcp_subnets(context, resource_id)
        )
        return n_utils.get_az_hints(network), {
            **reachability.by_host(reachability.filters(read, links)),
            **{
                f'not on segment {segment_id}': functools.partial(
                    _lacks_segment, context, segment_id
                )
                for segment_id in sorted(segment_ids)
            },
        }

    def describe_lost_copy(
        self, context: Context, resource_id: str, source: workload.Agent
    ) -> str:
        text = super().describe_lost_copy(context, resource_id, source)
        addresses = [
            fixed['ip_address']
            for port in self._ports_of(context, resource_id, source)
            for fixed in port['fixed_ips']
        ]
        if addresses:
            text += f' DHCP and DNS stop at {", ".join(addresses)}.'
        return text

    def restore_copy(
        self, context: Context, resource_id: str, agent: workload.Agent
    ) -> None:
        holders = self._hosting_agent_ids(context, resource_id)
        # An operator may have added a second copy by hand.
        wanted = max(cfg.CONF.dhcp_agents_per_network, 2)
        if agent.id not in holders and len(holders) < wanted:
            self._core.add_network_to_dhcp_agent(
                context, agent.id, resource_id
            )

    def arrive(self, context: Context, move: workload.Move) -> None:
        network_id, target = move.resource_id, move.target
        holders = self._hosting_agent_ids(context, network_id)
        if move.source.id in holders and target.id not in holders:
            self._rebind(context, move)
        elif not holders:
            # The binding went with a deleted target, and the move goes back.
            binder = self._core.network_scheduler.resource_filter
            binder.bind(context, [target], network_id)
        elif target.id not in holders:
            return
        ports.rebind(context, _is_port_of(network_id, target), target.host)
        if notifier := self._core.agent_notifiers.get(self.agent_type):
            notifier.network_added_to_agent(context, network_id, target.host)

    def why_not_ready(
        self, context: Context, move: workload.Move
    ) -> str | None:
        network_id, target = move.resource_id, move.target
        network = self._core.get_network(context, network_id)
        # Someone may have moved it on meanwhile.
        if not (
            network['admin_state_up']
            and self._dhcp_subnets(context, network_id)
            and self.has_copy(context, network_id, target.id)
        ):
            return None
        device_id = n_utils.get_dhcp_agent_device_id(network_id, target.host)
        is_up = workload.ports_are_up(context, device_id, target.host)
        return None if is_up else 'its DHCP port is not up yet'

    def leave(self, context: Context, move: workload.Move) -> None:
        network_id, source = move.resource_id, move.source
        holders = self._hosting_agent_ids(context, network_id)
        if holders == {source.id}:
            return
        network_obj.NetworkDhcpAgentBinding.delete_objects(
            context, network_id=network_id, dhcp_agent_id=source.id
        )
        # Neutron would keep these as reserved, and offer them for DNS.
        for port in self._ports_of(context, network_id, source):
            self._core.delete_port(context, port['id'])
        if notifier := self._core.agent_notifiers.get(self.agent_type):
            notifier.network_removed_from_agent(
                context, network_id, source.host
            )
        _announce(context, move)

    @db_api.retry_if_session_inactive()
    def _rebind(self, context: Context, move: workload.Move) -> None:
        """Give the source's binding and its ports to the target."""
        network_id, port = move.resource_id, ports.Port
        old, new = (
            n_utils.get_dhcp_agent_device_id(network_id, agent.host)
            for agent in (move.source, move.target)
        )
        with db_api.CONTEXT_WRITER.using(context) as session:
            session.connection().execute(
                sa.update(self.table)
                .filter_by(network_id=network_id, dhcp_agent_id=move.source.id)
                .values(dhcp_agent_id=move.target.id)
            )
            session.connection().execute(
                sa.update(port)
                .where(_is_port_of(network_id, move.source))
                .values(device_id=sa.func.replace(port.device_id, old, new))
            )

    def _ports_of(
        self, context: Context, network_id: str, agent: workload.Agent
    ) -> list[dict[str, Any]]:
        query = sa.select(ports.Port.id).where(_is_port_of(network_id, agent))
        ids = [port_id for (port_id,) in workload.read(context, query)]
        return list(self._core.get_ports(context, {'id': ids})) if ids else []

    def _dhcp_subnets(
        self, context: Context, network_id: str
    ) -> list[dict[str, object]]:
        filters = {'network_id': [network_id], 'enable_dhcp': [True]}
        return list(self._core.get_subnets(context, filters))


def _segments(context: Context, host: str) -> set[str]:
    mappings = network_obj.SegmentHostMapping.get_objects(context, host=host)
    return {mapping.segment_id for mapping in mappings}


def _lacks_segment(
    context: Context, segment_id: str, agent: workload.Agent
) -> bool:
    return segment_id not in _segments(context, agent.host)


def _is_port_of(
    network_id: str, agent: workload.Agent
) -> sa.ColumnElement[bool]:
    """On a routed network, a device id goes on with the segmentation id."""
    device_id = n_utils.get_dhcp_agent_device_id(network_id, agent.host)
    return sa.and_(
        ports.Port.network_id == network_id,
        ports.Port.device_id.startswith(device_id),
    )


def _announce(context: Context, move: workload.Move) -> None:
    """Tell the switches where the ports are, if the target's L3 agent can.

    A DHCP agent never does. The switches would go on sending the ports'
    traffic to the source, until each VM's ARP entry has expired.
    """
    host = move.target.host
    for agent in workload.Agent.get_objects(
        context, agent_type=constants.AGENT_TYPE_L3, host=host
    ):
        if l3_agents.prepares_moves(agent):
            method = 'announce_dhcp_port'
            l3_agents.cast(context, host, method, network_id=move.resource_id)
