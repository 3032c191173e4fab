# SPDX-License-Identifier: Apache-2.0
"""Move routers between L3 agents."""

import functools
from typing import TYPE_CHECKING, NamedTuple

from neutron.common import utils as n_utils
from neutron.db.models import l3 as l3_models
from neutron.db.models import l3_attrs
from neutron.db.models import l3agent
from neutron_lib import constants
from neutron_lib import rpc as n_rpc
from neutron_lib.agent import topics
from neutron_lib.db import api as db_api
from neutron_lib.exceptions import l3 as l3_exc
import oslo_messaging
import sqlalchemy as sa

from midonet_ext.moves import workload
from midonet_ext.services.router import needs

if TYPE_CHECKING:
    from neutron.services.l3_router import l3_router_plugin

Context = workload.Context

_CALL_TIMEOUT = 5


class _RouterFlags(NamedTuple):
    admin_state_up: bool
    ha: bool | None
    distributed: bool | None


class Routers(workload.NeutronWorkload):
    """Moves routers between L3 agents.

    A legacy router has one binding, which goes to the target at once. The
    source is not told until the target has wired the router, and so keeps
    serving. An HA router gains a binding first, and then loses one.
    """

    resource = 'router'
    agent_type = constants.AGENT_TYPE_L3
    table = l3agent.RouterL3AgentBinding
    resource_column, agent_column = 'router_id', 'l3_agent_id'

    def __init__(self, l3_plugin: 'l3_router_plugin.L3RouterPlugin') -> None:
        self._plugin = l3_plugin

    def warning(self) -> str | None:
        if getattr(self._plugin, 'honours_drains', False):
            return None
        return (
            'New routers can still land on this agent, and are then moved. '
            'Use the service plugin midonet_router in place of router.'
        )

    def choose(
        self,
        context: Context,
        resource_id: str,
        source: workload.Agent,
        plan: workload.Planned,
    ) -> str:
        router = self._plugin.get_router(context, resource_id)
        filters: workload.AgentFilters = {
            **{
                f'without the extension {name}': functools.partial(
                    _lacks, name
                )
                for name in sorted(needs.of_router(context, resource_id))
            },
            'in a mode that does not suit it': lambda agent: (
                not self._plugin.get_l3_agent_candidates(
                    context, router, [agent]
                )
            ),
        }
        zones = n_utils.get_az_hints(router)
        return self._choose_agent(
            context, resource_id, source, plan, zones, filters
        )

    def arrive(self, context: Context, move: workload.Move) -> None:
        is_ha = _read_flags(context, move.resource_id).ha
        holders = self._hosting_agent_ids(context, move.resource_id)
        if move.source.id in holders and not is_ha:
            self._rebind(context, move)
        elif move.target.id not in holders and (is_ha or not holders):
            router = self._plugin.get_router(context, move.resource_id)
            self._plugin.create_router_to_agent_binding(
                context, move.target, router
            )
        self._notify_target(context, move)

    def why_not_ready(
        self, context: Context, move: workload.Move
    ) -> str | None:
        router_id, host = move.resource_id, move.target.host
        is_enabled = _read_flags(context, router_id).admin_state_up
        holders = self._hosting_agent_ids(context, router_id)
        if move.target.id not in holders:
            # Someone may have moved it on meanwhile.
            is_elsewhere = holders and move.source.id not in holders
            return None if is_elsewhere else 'it is not bound yet'
        if not is_enabled:
            return None
        if _answers_is_wired(move.target):
            is_up = _ask_is_wired(context, host, router_id) is True
        else:
            is_up = (
                workload.ports_are_up(context, router_id, host) is not False
            )
        return None if is_up else 'it is not wired yet'

    def leave(self, context: Context, move: workload.Move) -> None:
        router_id, source = move.resource_id, move.source
        holders = self._hosting_agent_ids(context, router_id)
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
        is_bound = source.id in self._hosting_agent_ids(context, router_id)
        may_stay = is_bound or _read_flags(context, router_id).distributed
        can_tell = (
            source.is_active and _answers_is_wired(source) and not may_stay
        )
        if (
            can_tell
            and _ask_is_wired(context, source.host, router_id) is not None
        ):
            return False
        # As it left, the old copy reported the floating IPs as down.
        self._notify_target(context, move)
        return True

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


def _answers_is_wired(agent: workload.Agent) -> bool:
    """Only this package's L3 agent answers the call ``is_wired``."""
    return 'extension_health' in agent.configurations


def _ask_is_wired(context: Context, host: str, router_id: str) -> bool | None:
    """Return whether an agent has wired a router, or None without a copy."""
    target = oslo_messaging.Target(topic=topics.L3_AGENT, server=host)
    client = n_rpc.get_client(target).prepare(timeout=_CALL_TIMEOUT)
    try:
        answer: bool | None = client.call(
            context, 'is_wired', router_id=router_id
        )
    except oslo_messaging.MessagingException:
        return False
    return answer
