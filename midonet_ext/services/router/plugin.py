# SPDX-License-Identifier: Apache-2.0
"""The ``midonet_router`` service plugin."""

from collections.abc import Mapping
import functools
from typing import Any

from neutron.api import extensions as neutron_extensions
from neutron.db.models import l3 as l3_models
from neutron.extensions import l3
from neutron.extensions import l3agentscheduler
from neutron.objects import agent as agent_obj
from neutron.objects import l3agent as l3agent_obj
from neutron.services.l3_router import l3_router_plugin
from neutron_lib import constants
from neutron_lib import context as n_context
from neutron_lib import exceptions as n_exc
from neutron_lib.db import api as db_api
from neutron_lib.db import resource_extend
from neutron_lib.exceptions import agent as agent_exc
import sqlalchemy as sa

from midonet_ext import exceptions
from midonet_ext import extensions
from midonet_ext._i18n import _
from midonet_ext.common import startup
from midonet_ext.common import text
from midonet_ext.conf import service_plugins
from midonet_ext.extensions import _router_status_description
from midonet_ext.moves import workload
from midonet_ext.overlay import router_provider
from midonet_ext.overlay import tables
from midonet_ext.runtime import worker
from midonet_ext.scheduler import draining
from midonet_ext.scheduler import reachability
from midonet_ext.services.router import needs
from midonet_ext.services.router import rehoming
from midonet_ext.services.router import status

Context = n_context.Context
# A router as Neutron's ``get_router`` returns it.
_Router = Mapping[str, Any]


class AgentLacksExtension(n_exc.Conflict):
    """An admin named an L3 agent that cannot run the router's services."""

    message = _(
        'Router %(router_id)s needs the extension %(names)s, which the L3 '
        'agent on %(host)s does not run.'
    )


class AgentLacksNetwork(n_exc.Conflict):
    """An admin named an L3 agent whose host cannot bind a router's port."""

    message = _(
        'Router %(router_id)s cannot run on %(host)s, which is not on '
        '%(link)s.'
    )


@resource_extend.has_resource_extenders
class RouterPlugin(l3_router_plugin.L3RouterPlugin):
    """Neutron's router plugin, made aware of drains and agent extensions.

    A router goes only to an agent that is not draining, runs the extensions
    which the router needs, and reaches its networks. The plugin narrows the
    candidates, so this holds with any ``router_scheduler_driver``.
    """

    __native_pagination_support = True
    __native_sorting_support = True

    honours_drains = True
    midonet_provider: router_provider.MidonetRouterProvider | None = None

    def __init__(self) -> None:
        service_plugins.refuse_duplicates(
            'midonet_router', type(self), l3.RouterPluginBase
        )
        super().__init__()
        startup.prepare_server()
        for driver in list(self.l3_driver_controller.drivers.values()):
            if isinstance(driver, router_provider.MidonetRouterProvider):
                driver.install(self.l3_driver_controller)
                self.midonet_provider = driver
        neutron_extensions.append_api_extensions_path(extensions.__path__)
        self.supported_extension_aliases.append(
            _router_status_description.ALIAS
        )
        self.add_worker(
            worker.LeasedWorker('router', rehoming.job(self), status.job())
        )

    @staticmethod
    @resource_extend.extends(['routers'])
    def _add_status_description(
        shown: dict[str, object], router: l3_models.Router
    ) -> None:
        shown['status_description'] = status.describe(router)

    def create_router(
        self, context: Context, router: dict[str, Any]
    ) -> object:
        if self.midonet_provider:
            self.midonet_provider.check_create(context, router['router'])
        return super().create_router(context, router)

    def update_router(
        self, context: Context, id: str, router: dict[str, Any]
    ) -> object:
        if self.midonet_provider:
            self.midonet_provider.check_update(context, id, router['router'])
        return super().update_router(context, id, router)

    def get_routers_l3_agents_count(
        self, context: Context, ha: bool = False, less_than: int = 0
    ) -> list[tuple[_Router, int]]:
        """Leave out MidoNet's routers, or the scheduler keeps trying them."""
        query = sa.select(tables.Router.id).where(
            tables.is_midonet_router(tables.Router.id)
        )
        on_midonet = {row[0] for row in workload.read(context, query)}
        counts = super().get_routers_l3_agents_count(context, ha, less_than)
        return [each for each in counts if each[0]['id'] not in on_midonet]

    def get_l3_agent_candidates(
        self,
        context: Context,
        sync_router: _Router,
        l3_agents: list[agent_obj.Agent],
        ignore_admin_state: bool = False,
    ) -> list[agent_obj.Agent]:
        needed = needs.of_router(context, sync_router['id'])
        drained = draining.agent_ids(context)
        read = functools.partial(workload.read, context)
        for link in needs.links(read, sync_router['id']):
            hosts = [agent.host for agent in l3_agents]
            near = reachability.hosts_on(read, link, hosts)
            l3_agents = [agent for agent in l3_agents if agent.host in near]
        return [
            agent
            for agent in super().get_l3_agent_candidates(
                context, sync_router, l3_agents, ignore_admin_state
            )
            if agent.id not in drained and not needs.lacking(agent, needed)
        ]

    def validate_agent_router_combination(
        self, context: Context, agent: agent_obj.Agent, router: _Router
    ) -> None:
        if agent.agent_type == constants.AGENT_TYPE_L3:
            if agent.id in draining.agent_ids(context):
                raise exceptions.AgentDraining(id=agent.id)
            needed = needs.of_router(context, router['id'])
            if names := ', '.join(sorted(needs.lacking(agent, needed))):
                raise AgentLacksExtension(
                    router_id=router['id'], names=names, host=agent.host
                )
            read = functools.partial(workload.read, context)
            for link in needs.links(read, router['id']):
                if not reachability.hosts_on(read, link, [agent.host]):
                    raise AgentLacksNetwork(
                        router_id=router['id'], host=agent.host, link=link.name
                    )
        super().validate_agent_router_combination(context, agent, router)

    @db_api.retry_if_session_inactive()
    def add_router_to_l3_agent(
        self, context: Context, agent_id: str, router_id: str, **kwargs: object
    ) -> None:
        exceptions.check_id('router_id', router_id)
        router = self.get_router(context, router_id.lower())
        router_id, agent = router['id'], self._get_agent(context, agent_id)
        if not self.router_supports_scheduling(context, router_id):
            raise l3agentscheduler.RouterDoesntSupportScheduling(
                router_id=router_id
            )
        self.validate_agent_router_combination(context, agent, router)
        if not self.check_agent_router_scheduling_needed(
            context, agent, router
        ):
            raise l3agentscheduler.RouterHostedByL3Agent(
                router_id=router_id, agent_id=agent.id
            )
        self.create_router_to_agent_binding(context, agent, router)
        if not _is_bound(context, router_id, agent.id):
            raise l3agentscheduler.RouterSchedulingFailed(
                router_id=router_id, agent_id=agent.id
            )
        # Neutron's own message waits for an answer, and so turns a dead
        # agent into a 500. That agent finds the router when it returns.
        self.agent_notifiers[constants.AGENT_TYPE_L3].routers_updated_on_host(
            context, [router_id], agent.host
        )

    def remove_router_from_l3_agent(
        self, context: Context, agent_id: str, router_id: str
    ) -> None:
        agent = self._get_agent(context, agent_id)
        router_id = text.one_line(router_id, 64)
        if not _is_bound(context, router_id, agent.id):
            raise l3agentscheduler.RouterNotHostedByL3Agent(
                router_id=router_id, agent_id=agent.id
            )
        super().remove_router_from_l3_agent(
            context, agent.id, router_id.lower()
        )

    def list_routers_on_l3_agent(
        self, context: Context, agent_id: str
    ) -> object:
        try:
            return super().list_routers_on_l3_agent(context, agent_id)
        except agent_exc.AgentNotFound:
            # This raises too, unless the agent is MidoNet's.
            self._core_plugin.get_agent(context, agent_id)
            return {'routers': []}


def _is_bound(context: Context, router_id: str, agent_id: str) -> bool:
    return bool(
        l3agent_obj.RouterL3AgentBinding.objects_exist(
            context, router_id=router_id.lower(), l3_agent_id=agent_id
        )
    )
