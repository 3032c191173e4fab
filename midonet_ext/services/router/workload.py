# SPDX-License-Identifier: Apache-2.0
"""Move routers between L3 agents."""

from collections.abc import Collection
import functools
from typing import TYPE_CHECKING, NamedTuple

from neutron.common import utils as n_utils
from neutron.db.models import l3 as l3_models
from neutron.db.models import l3_attrs
from neutron.db.models import l3agent
from neutron.db.models import l3ha
from neutron_lib import constants
from neutron_lib.db import api as db_api
from neutron_lib.exceptions import l3 as l3_exc
from oslo_config import cfg
import sqlalchemy as sa

from midonet_ext.moves import l3_agents
from midonet_ext.moves import ports
from midonet_ext.moves import workload
from midonet_ext.scheduler import reachability
from midonet_ext.services.router import needs
from midonet_ext.services.router import switchover

if TYPE_CHECKING:
    from neutron.services.l3_router import l3_router_plugin

Context = workload.Context


class _RouterFlags(NamedTuple):
    admin_state_up: bool
    ha: bool | None
    distributed: bool | None

    @property
    def is_legacy(self) -> bool:
        return not (self.ha or self.distributed)


class Routers(workload.NeutronWorkload):
    """Moves routers between L3 agents.

    A legacy router is set up on the target first, muted, and then its one
    binding goes there. The source serves until the ports are up on the target.
    Of a distributed router only the SNAT part moves, which cannot be prepared.
    An HA router gains a binding first, and then loses one.
    """

    resource = 'router'
    agent_type = constants.AGENT_TYPE_L3
    table = l3agent.RouterL3AgentBinding
    resource_column, agent_column = 'router_id', 'l3_agent_id'
    model = l3_models.Router

    def __init__(self, l3_plugin: 'l3_router_plugin.L3RouterPlugin') -> None:
        self._plugin = l3_plugin

    def warning(self) -> str | None:
        if getattr(self._plugin, 'honours_drains', False):
            return None
        return (
            'New routers can still land on this agent, and are then moved. '
            'Use the service plugin midonet_router in place of router.'
        )

    def requirements(
        self, context: Context, resource_id: str, source: workload.Agent
    ) -> tuple[Collection[str], workload.AgentFilters]:
        router = self._plugin.get_router(context, resource_id)
        read = functools.partial(workload.read, context)
        links = needs.links(read, resource_id)
        return n_utils.get_az_hints(router), {
            **{
                f'without the extension {name}': functools.partial(
                    _lacks, name
                )
                for name in sorted(needs.of_router(context, resource_id))
            },
            **reachability.by_host(reachability.filters(read, links)),
            'in a mode that does not suit it': lambda agent: (
                not self._plugin.get_l3_agent_candidates(
                    context, router, [agent]
                )
            ),
        }

    def restore_copy(
        self, context: Context, resource_id: str, agent: workload.Agent
    ) -> None:
        holders = self._hosting_agent_ids(context, resource_id)
        most = cfg.CONF.max_l3_agents_per_router
        if agent.id not in holders and not 0 < most <= len(holders):
            self._plugin.add_router_to_l3_agent(context, agent.id, resource_id)

    def prepare(self, context: Context, move: workload.Move) -> None:
        if _can_prepare(context, move):
            for data in self._plugin.get_sync_data(
                context, [move.resource_id]
            ):
                host = move.target.host
                l3_agents.cast(context, host, 'prepare_standby', router=data)

    def why_not_prepared(
        self, context: Context, move: workload.Move
    ) -> str | None:
        if _can_prepare(context, move) and not _is_wired(context, move):
            return 'it is not set up yet'
        return None

    def arrive(self, context: Context, move: workload.Move) -> None:
        router_id, target = move.resource_id, move.target
        is_ha = _read_flags(context, router_id).ha
        holders = self._hosting_agent_ids(context, router_id)
        if move.source.id in holders and not is_ha:
            self._rebind(context, move)
        elif target.id not in holders and (is_ha or not holders):
            router = self._plugin.get_router(context, router_id)
            self._plugin.create_router_to_agent_binding(
                context, target, router
            )
        # A prepared copy is not told, as it would start to serve.
        if not (_can_prepare(context, move) and _is_wired(context, move)):
            self._notify_target(context, move)
        elif self.has_copy(context, router_id, target.id):
            ports.rebind(context, _moving_ports(context, move), target.host)

    def why_not_ready(
        self, context: Context, move: workload.Move
    ) -> str | None:
        router_id, target = move.resource_id, move.target
        is_enabled = _read_flags(context, router_id).admin_state_up
        holders = self._hosting_agent_ids(context, router_id)
        if target.id not in holders:
            # Someone may have moved it on meanwhile.
            is_elsewhere = holders and move.source.id not in holders
            return None if is_elsewhere else 'it is not bound yet'
        if not is_enabled:
            return None
        can_ask = l3_agents.answers_is_wired(target)
        which, settled = _moving_ports(context, move), not can_ask
        if ports.are_up(context, which, target.host, settled) is False:
            return 'its ports are not up yet'
        if can_ask and not _is_wired(context, move):
            return 'it is not wired yet'
        return None

    def leave(self, context: Context, move: workload.Move) -> None:
        router_id, source = move.resource_id, move.source
        holders = self._hosting_agent_ids(context, router_id)
        if move.target.id in holders:
            self._hand_over(context, move, holders - {source.id})
        if source.id not in holders:
            self._plugin._notify_agents_router_rescheduled(
                context, router_id, [source], []
            )
        elif move.target.id in holders:
            self._plugin.remove_router_from_l3_agent(
                context, source.id, router_id
            )

    def finish(self, context: Context, move: workload.Move) -> bool:
        router_id, source = move.resource_id, move.source
        is_bound = self.has_copy(context, router_id, source.id)
        is_distributed = _read_flags(context, router_id).distributed
        can_tell = source.is_active and l3_agents.answers_is_wired(source)
        if can_tell and not (is_bound or is_distributed):
            answer = l3_agents.ask_is_wired(context, source.host, router_id)
            if answer is not None:
                return False
        if is_distributed and l3_agents.prepares_moves(move.target):
            host = move.target.host
            l3_agents.cast(context, host, 'announce_snat', router_id=router_id)
        # As it left, the old copy may have reported the floating IPs as down.
        self._notify_target(context, move)
        return True

    def _hand_over(
        self, context: Context, move: workload.Move, agent_ids: set[str]
    ) -> None:
        """Give the traffic and the connections to the copies that stay."""
        if _read_flags(context, move.resource_id).ha:
            agents = workload.Agent.get_objects(context, id=list(agent_ids))
            switchover.copy_connections(context, move, agents)
        elif _can_prepare(context, move):
            try:
                switchover.switch(context, move)
            except Exception:
                # An ordinary update also lets the new copy serve.
                self._notify_target(context, move)
                raise

    @db_api.retry_if_session_inactive()
    def _rebind(self, context: Context, move: workload.Move) -> None:
        with db_api.CONTEXT_WRITER.using(context) as session:
            session.connection().execute(
                sa.update(self.table)
                .filter_by(
                    router_id=move.resource_id, l3_agent_id=move.source.id
                )
                .values(l3_agent_id=move.target.id)
            )

    def _notify_target(self, context: Context, move: workload.Move) -> None:
        notifier = self._plugin.agent_notifiers[self.agent_type]
        notifier.routers_updated_on_host(
            context, [move.resource_id], move.target.host
        )


def _read_flags(context: Context, router_id: str) -> _RouterFlags:
    """Take one statement, where get_router takes a dozen on each poll."""
    router, extras = l3_models.Router, l3_attrs.RouterExtraAttributes
    with db_api.CONTEXT_READER.using(context) as session:
        row = session.execute(
            sa.select(router.admin_state_up, extras.ha, extras.distributed)
            .outerjoin(extras, extras.router_id == router.id)
            .where(router.id == router_id)
        ).first()
    if row is None:
        raise l3_exc.RouterNotFound(router_id=router_id)
    return _RouterFlags(*row)


def _lacks(extension: str, agent: workload.Agent) -> bool:
    return bool(needs.lacking(agent, {extension}))


def _can_prepare(context: Context, move: workload.Move) -> bool:
    flags = _read_flags(context, move.resource_id)
    is_suited = flags.admin_state_up and flags.is_legacy
    return is_suited and l3_agents.prepares_moves(move.target)


def _is_wired(context: Context, move: workload.Move) -> bool:
    host = move.target.host
    return bool(l3_agents.ask_is_wired(context, host, move.resource_id))


def _moving_ports(
    context: Context, move: workload.Move
) -> sa.ColumnElement[bool]:
    """Return SQL for the router's ports that must be up on the target."""
    link = l3_models.RouterPort
    ids = sa.select(link.port_id).where(
        link.router_id == move.resource_id,
        link.port_type != constants.DEVICE_OWNER_DVR_INTERFACE,
    )
    if _read_flags(context, move.resource_id).ha:
        # The others follow the copy that VRRP makes active.
        ids = sa.select(l3ha.L3HARouterAgentPortBinding.port_id).filter_by(
            router_id=move.resource_id, l3_agent_id=move.target.id
        )
    is_moving: sa.ColumnElement[bool] = ports.Port.id.in_(ids)
    return is_moving
