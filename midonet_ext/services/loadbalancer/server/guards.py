# SPDX-License-Identifier: Apache-2.0
"""Keep Neutron's own resources in step with the load balancers on them."""

from typing import Any

from neutron.db import models_v2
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
class Guards(editing.Editor):
    @registry.receives(resources.SUBNET, [events.BEFORE_DELETE])
    def _keep_subnet(self, *event: object, payload: Any) -> None:
        if user := _user_of(payload.context, [payload.resource_id]):
            raise n_exc.SubnetInUse(subnet_id=payload.resource_id, reason=user)

    @registry.receives(resources.NETWORK, [events.BEFORE_DELETE])
    def _keep_network(self, *event: object, payload: Any) -> None:
        network_id = payload.resource_id
        subnets = sa.select(models_v2.Subnet.id).filter_by(
            network_id=network_id
        )
        if user := _user_of(payload.context, subnets):
            raise n_exc.NetworkInUse(net_id=network_id, reason=user)

    @registry.receives(resources.PORT, [events.BEFORE_DELETE])
    def _keep_port(self, *event: object, payload: Any) -> None:
        port = payload.metadata.get('port')
        if not port or port['device_owner'] == kind.PORT_OWNER:
            _refuse_if_in_use(payload.context, payload.resource_id)

    @registry.receives(resources.PORT, [events.BEFORE_UPDATE])
    def _keep_addresses(self, *event: object, payload: Any) -> None:
        port, changes = payload.states
        if port['device_owner'] == kind.PORT_OWNER and any(
            changes[name] != port[name]
            for name in _FIXED_FIELDS
            if name in changes
        ):
            _refuse_if_in_use(payload.context, payload.resource_id)

    @registry.receives(resources.SUBNET, [events.AFTER_UPDATE])
    def _follow_routes(self, *event: object, payload: Any) -> None:
        allocations = sa.select(models_v2.IPAllocation.port_id)
        ports = allocations.filter_by(subnet_id=payload.resource_id)
        self._refresh(payload.context, ports)

    @registry.receives(resources.NETWORK, [events.AFTER_UPDATE])
    def _follow_mtu(self, *event: object, payload: Any) -> None:
        before, after = payload.states
        if before.get('mtu') != after.get('mtu'):
            ports = sa.select(models_v2.Port.id)
            self._refresh(
                payload.context, ports.filter_by(network_id=after['id'])
            )

    @db_api.retry_if_session_inactive()
    def _refresh(self, context: Any, port_ids: Any) -> None:
        pools = sa.select(models.Vip.pool_id).order_by(models.Vip.pool_id)
        with self._editing(context) as edit:
            for pool_id in edit.session.scalars(
                pools.where(models.Vip.port_id.in_(port_ids))
            ).all():
                edit.bindings.advance(pool_id)


def _user_of(context: Any, subnet_ids: Any) -> str | None:
    """Say what uses the subnets, without naming another project's resource."""
    with db_api.CONTEXT_READER.using(context) as session:
        for noun, model in ('Pool', models.Pool), ('VIP', models.Vip):
            query = sa.select(model).where(model.subnet_id.in_(subnet_ids))
            if found := session.connection().execute(query.limit(1)).first():
                if context.is_admin or found.project_id == context.project_id:
                    return f'{noun} {found.id} uses it'
                return "Another project's load balancer uses it"
    return None


def _refuse_if_in_use(context: Any, port_id: str) -> None:
    with db_api.CONTEXT_READER.using(context) as session:
        query = sa.select(models.Vip.id).filter_by(port_id=port_id)
        if vip_id := session.scalar(query):
            raise n_exc.ServicePortInUse(
                port_id=port_id, reason=_('it belongs to VIP %s') % vip_id
            )
