# SPDX-License-Identifier: Apache-2.0
"""Move routers between L3 agents."""

from typing import Any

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

Context = workload.Context

_CALL_TIMEOUT = 5


class Routers(workload.NeutronWorkload):
    """A legacy router has one binding, which goes to the target at once.

    The source is not told until the target has wired it, and so serves on.
    """

    resource = 'router'
    agent_type = constants.AGENT_TYPE_L3
    table = l3agent.RouterL3AgentBinding
    resource_column, agent_column = 'router_id', 'l3_agent_id'

    def __init__(self, l3_plugin: Any) -> None:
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
        obstacles: dict[str, Any] = {
            f'without the extension {name}': (
                lambda agent, name=name: needs.lacking(agent, {name})
            )
            for name in sorted(needs.of_router(context, resource_id))
        }
        obstacles['in a mode that does not suit it'] = lambda agent: (
            not self._plugin.get_l3_agent_candidates(context, router, [agent])
        )
        zones = n_utils.get_az_hints(router)
        return self._pick(context, resource_id, source, plan, zones, obstacles)

    def arrive(self, context: Context, trip: workload.Trip) -> None:
        is_ha = _kind_of(context, trip.resource_id).ha
        holders = self._holders(context, trip.resource_id)
        if trip.source.id in holders and not is_ha:
            self._rebind(context, trip)
        elif trip.target.id not in holders and (is_ha or not holders):
            router = self._plugin.get_router(context, trip.resource_id)
            self._plugin.create_router_to_agent_binding(
                context, trip.target, router
            )
        self._notify_target(context, trip)

    def awaits(self, context: Context, trip: workload.Trip) -> str | None:
        router_id, host = trip.resource_id, trip.target.host
        is_enabled = _kind_of(context, router_id).admin_state_up
        holders = self._holders(context, router_id)
        if trip.target.id not in holders:
            # Someone may have moved it on meanwhile.
            is_elsewhere = holders and trip.source.id not in holders
            return None if is_elsewhere else 'it is not bound yet'
        if not is_enabled:
            return None
        if _is_ours(trip.target):
            is_up = _ask(context, host, router_id) is True
        else:
            is_up = (
                workload.ports_are_up(context, router_id, host) is not False
            )
        return None if is_up else 'it is not wired yet'

    def leave(self, context: Context, trip: workload.Trip) -> None:
        router_id, source = trip.resource_id, trip.source
        holders = self._holders(context, router_id)
        if source.id not in holders:
            self._plugin._notify_agents_router_rescheduled(
                context, router_id, [source], []
            )
        elif trip.target.id in holders:
            self._plugin.remove_router_from_l3_agent(
                context, source.id, router_id
            )

    def finish(self, context: Context, trip: workload.Trip) -> bool:
        router_id, source = trip.resource_id, trip.source
        is_bound = source.id in self._holders(context, router_id)
        may_stay = is_bound or _kind_of(context, router_id).distributed
        can_tell = source.is_active and _is_ours(source) and not may_stay
        if can_tell and _ask(context, source.host, router_id) is not None:
            return False
        # As it left, the old copy reported the floating IPs as down.
        self._notify_target(context, trip)
        return True

    @db_api.retry_if_session_inactive()
    def _rebind(self, context: Context, trip: workload.Trip) -> None:
        with db_api.CONTEXT_WRITER.using(context) as session:
            session.connection().execute(
                sa.update(self.table)
                .filter_by(
                    router_id=trip.resource_id, l3_agent_id=trip.source.id
                )
                .values(l3_agent_id=trip.target.id)
            )

    def _notify_target(self, context: Context, trip: workload.Trip) -> None:
        notifier = self._plugin.agent_notifiers[self.agent_type]
        notifier.routers_updated_on_host(
            context, [trip.resource_id], trip.target.host
        )


def _kind_of(context: Context, router_id: str) -> Any:
    """A move is polled, and get_router takes a dozen statements."""
    router, extras = l3_models.Router, l3_attrs.RouterExtraAttributes
    with db_api.CONTEXT_READER.using(context) as session:
        row = session.execute(
            sa.select(router.admin_state_up, extras.ha, extras.distributed)
            .outerjoin(extras, extras.router_id == router.id)
            .where(router.id == router_id)
        ).first()
    if row is None:
        raise l3_exc.RouterNotFound(router_id=router_id)
    return row


def _is_ours(agent: workload.Agent) -> bool:
    return 'extension_health' in agent.configurations


def _ask(context: Context, host: str, router_id: str) -> bool | None:
    """Return whether the agent has wired it, or None if it holds no copy."""
    target = oslo_messaging.Target(topic=topics.L3_AGENT, server=host)
    client = n_rpc.get_client(target).prepare(timeout=_CALL_TIMEOUT)
    try:
        answer: bool | None = client.call(
            context, 'is_wired', router_id=router_id
        )
    except oslo_messaging.MessagingException:
        return False
    return answer
