# SPDX-License-Identifier: Apache-2.0
"""Keep Neutron's own resources in step with the load balancers on them."""

from neutron.db import models_v2
from neutron_lib import context as n_context
from neutron_lib import exceptions as n_exc
from neutron_lib.callbacks import events
from neutron_lib.callbacks import registry
from neutron_lib.callbacks import resources
from neutron_lib.db import api as db_api
import sqlalchemy as sa

from midonet_ext._i18n import _
from midonet_ext.db.models import loadbalancer as models
from midonet_ext.services.loadbalancer import kind
from midonet_ext.services.loadbalancer.server import editing

_FIXED_FIELDS = ('fixed_ips', 'mac_address', 'device_owner', 'device_id')


@registry.has_registry_receivers
class CoreResourceMixin(editing.EditingMixin):
    """Reacts to changes of the networks, subnets and ports that pools use.

    It refuses a change that would break a load balancer, and passes a new
    route or MTU on to the agents.
    """

    @registry.receives(resources.SUBNET, [events.BEFORE_DELETE])
    def _prevent_subnet_delete(
        self, *event: object, payload: events.DBEventPayload
    ) -> None:
        if reason := _describe_use(payload.context, [payload.resource_id]):
            raise n_exc.SubnetInUse(
                subnet_id=payload.resource_id, reason=reason
            )

    @registry.receives(resources.NETWORK, [events.BEFORE_DELETE])
    def _prevent_network_delete(
        self, *event: object, payload: events.DBEventPayload
    ) -> None:
        network_id = payload.resource_id
        subnets = sa.select(models_v2.Subnet.id).filter_by(
            network_id=network_id
        )
        if reason := _describe_use(payload.context, subnets):
            raise n_exc.NetworkInUse(net_id=network_id, reason=reason)

    @registry.receives(resources.PORT, [events.BEFORE_DELETE])
    def _prevent_port_delete(
        self, *event: object, payload: events.DBEventPayload
    ) -> None:
        port = payload.metadata.get('port')
        if not port or port['device_owner'] == kind.PORT_OWNER:
            _refuse_if_in_use(payload.context, payload.resource_id)

    @registry.receives(resources.PORT, [events.BEFORE_UPDATE])
    def _prevent_port_update(
        self, *event: object, payload: events.DBEventPayload
    ) -> None:
        port, changes = payload.states
        if port['device_owner'] == kind.PORT_OWNER and any(
            changes[name] != port[name]
            for name in _FIXED_FIELDS
            if name in changes
        ):
            _refuse_if_in_use(payload.context, payload.resource_id)

    @registry.receives(resources.SUBNET, [events.AFTER_UPDATE])
    def _on_subnet_update(
        self, *event: object, payload: events.DBEventPayload
    ) -> None:
        allocations = sa.select(models_v2.IPAllocation.port_id)
        ports = allocations.filter_by(subnet_id=payload.resource_id)
        self._advance_pools(payload.context, ports)

    @registry.receives(resources.NETWORK, [events.AFTER_UPDATE])
    def _on_network_update(
        self, *event: object, payload: events.DBEventPayload
    ) -> None:
        before, after = payload.states
        if before.get('mtu') != after.get('mtu'):
            ports = sa.select(models_v2.Port.id)
            self._advance_pools(
                payload.context, ports.filter_by(network_id=after['id'])
            )

    @db_api.retry_if_session_inactive()
    def _advance_pools(
        self, context: n_context.Context, port_ids: sa.Select[str]
    ) -> None:
        """Have the agents fetch the pools whose VIPs have these ports."""
        pools = sa.select(models.Vip.pool_id).order_by(models.Vip.pool_id)
        with self._editing(context) as edit:
            for pool_id in edit.session.scalars(
                pools.where(models.Vip.port_id.in_(port_ids))
            ).all():
                edit.bindings.advance(pool_id)


def _describe_use(
    context: n_context.Context, subnet_ids: list[str] | sa.Select[str]
) -> str | None:
    """Say what uses the subnets, without naming another project's resource."""
    with db_api.CONTEXT_READER.using(context) as session:
        for noun, model in ('Pool', models.Pool), ('VIP', models.Vip):
            query = sa.select(model).where(model.subnet_id.in_(subnet_ids))
            if found := session.connection().execute(query.limit(1)).first():
                if context.is_admin or found.project_id == context.project_id:
                    return f'{noun} {found.id} uses it'
                return "Another project's load balancer uses it"
    return None


def _refuse_if_in_use(context: n_context.Context, port_id: str) -> None:
    with db_api.CONTEXT_READER.using(context) as session:
        query = sa.select(models.Vip.id).filter_by(port_id=port_id)
        if vip_id := session.scalar(query):
            raise n_exc.ServicePortInUse(
                port_id=port_id, reason=_('it belongs to VIP %s') % vip_id
            )
