# SPDX-License-Identifier: Apache-2.0
"""The API's ``/lb/pools``."""

import dataclasses

from neutron.common import utils as n_utils
from neutron.services import provider_configuration
from neutron_lib.db import api as db_api
from neutron_lib.plugins import directory
from oslo_utils import uuidutils

from midonet_ext.common import text
from midonet_ext.db.models import loadbalancer as models
from midonet_ext.extensions import _loadbalancer as definition
from midonet_ext.scheduler import bindings
from midonet_ext.scheduler import placement
from midonet_ext.services.loadbalancer import kind
from midonet_ext.services.loadbalancer.server import access
from midonet_ext.services.loadbalancer.server import editing
from midonet_ext.services.loadbalancer.server import errors
from midonet_ext.services.loadbalancer.server import hosts
from midonet_ext.services.loadbalancer.server import monitors
from midonet_ext.services.loadbalancer.server import statistics
from midonet_ext.services.loadbalancer.server import store
from midonet_ext.services.loadbalancer.server import views

Body = editing.Body
Context = store.Context


class PoolMixin(editing.EditingMixin):
    """The plugin's methods for pools."""

    # The first is the default.
    providers: list[str]

    def get_pool(
        self, context: Context, id: str, fields: store.Fields = None
    ) -> views.View:
        return store.show(context, models.Pool, id, fields)

    def get_pools(
        self,
        context: Context,
        filters: store.Filters | None = None,
        fields: store.Fields = None,
    ) -> list[views.View]:
        return store.find(context, models.Pool, filters, fields)

    def get_pools_count(self, context: Context, filters: store.Filters) -> int:
        return store.count(context, models.Pool, filters)

    @db_api.retry_if_session_inactive()
    def create_pool(self, context: Context, pool: Body) -> views.View:
        body = pool['pool']
        request = self._placement_request(context, body)
        row = models.Pool(id=uuidutils.generate_uuid())
        editing.set_columns(row, body)
        with self._editing(context) as edit:
            filters = hosts.filters_of_subnets(
                edit.session.connection(), request.driver, [row.subnet_id]
            )
            request = dataclasses.replace(request, host_filters=filters)
            edit.bindings.create(row.id, request)
            edit.session.add(row)
            edit.session.flush()
            edit.session.add(statistics.zeros(row.id))
            monitors.set_links(edit, row, 1, body['health_monitors'])
            return store.show_changed(context, row)

    @db_api.retry_if_session_inactive()
    def update_pool(self, context: Context, id: str, pool: Body) -> views.View:
        body = pool['pool']
        with self._editing(context) as edit:
            row, revision = edit.advance_and_schedule(id)
            editing.set_columns(row, body)
            if 'health_monitors' in body:
                monitors.set_links(
                    edit, row, revision, body['health_monitors']
                )
            return store.show_changed(context, row)

    @db_api.retry_if_session_inactive()
    def delete_pool(self, context: Context, id: str) -> None:
        with self._editing(context) as edit:
            state = edit.bindings.advance(id)
            row = store.get(context, models.Pool, id)
            if row.vip:
                raise errors.PoolInUse(id=row.id, vip_id=row.vip.id)
            edit.session.delete(row)
            if state:
                edit.bindings.delete(state)

    @db_api.retry_if_session_inactive()
    @db_api.CONTEXT_READER
    def get_pool_stats(self, context: Context, id: str) -> dict[str, int]:
        return statistics.show(context.session, id)

    @db_api.retry_if_session_inactive()
    @db_api.CONTEXT_READER
    def get_pools_on_agent(
        self, context: Context, agent_id: str
    ) -> list[views.View]:
        connection = context.session.connection()
        ids = bindings.on_agent(connection, text.one_line(agent_id, 255))
        return self.get_pools(context, {'id': ids})

    @db_api.retry_if_session_inactive()
    @db_api.CONTEXT_READER
    def get_pool_agent_id(self, context: Context, id: str) -> str:
        id = store.get(context, models.Pool, id).id
        state = bindings.states(context.session.connection(), [id])[id]
        if state.agent_id is None:
            raise errors.NoActiveLbaasAgent(id=id, reasons='it was deleted')
        return state.agent_id

    def _placement_request(
        self, context: Context, body: Body
    ) -> placement.Request:
        """Check a new pool's provider and subnet, and say what it needs."""
        provider = body['provider'] or self.providers[0]
        if provider not in self.providers:
            raise provider_configuration.ServiceProviderNotFound(
                provider=provider, service_type=definition.PLUGIN_TYPE
            )
        subnet = access.get_usable_subnet(context, body['subnet_id'])
        core = directory.get_plugin()
        network = core.get_network(context.elevated(), subnet['network_id'])
        return placement.Request(
            kind.KIND.agent_type,
            provider,
            zones=n_utils.get_az_hints(body),
            preferred_zones=network.get('availability_zone_hints', ()),
        )
