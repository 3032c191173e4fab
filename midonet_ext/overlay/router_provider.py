# SPDX-License-Identifier: Apache-2.0
"""The L3 service provider for the routers that MidoNet runs."""

from collections.abc import MutableMapping
from typing import Any

from neutron.db import servicetype_db
from neutron.db.models import external_net
from neutron.services.l3_router import l3_router_plugin
from neutron.services.l3_router.service_providers import base
from neutron.services.l3_router.service_providers import driver_controller
from neutron_lib import constants as n_const
from neutron_lib import context as n_context
from neutron_lib.api import validators
from neutron_lib.callbacks import events
from neutron_lib.callbacks import priority_group
from neutron_lib.callbacks import registry
from neutron_lib.callbacks import resources
from neutron_lib.db import api as db_api
from neutron_lib.plugins import constants as plugin_constants
from oslo_config import cfg
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext import constants
from midonet_ext.conf import sections
from midonet_ext.overlay import limits
from midonet_ext.overlay import router_checks
from midonet_ext.overlay import router_status
from midonet_ext.overlay import tables

_MODES = 'ha', 'distributed'


@registry.has_registry_receivers
class MidonetRouterProvider(base.L3ServiceProvider):
    """Takes the routers of its flavor and, as the default, new plain ones.

    The overlay worker builds them. ``midonet_router`` must call ``install``,
    and then ``check_create`` and ``check_update`` before it changes anything.
    """

    def __init__(self, l3plugin: l3_router_plugin.L3RouterPlugin) -> None:
        super().__init__(l3plugin)
        if not hasattr(l3plugin, 'midonet_provider'):
            raise _misconfigured('needs the service plugin midonet_router')
        if constants.MECHANISM_DRIVER not in cfg.CONF.ml2.mechanism_drivers:
            raise _misconfigured('needs the mechanism driver midonet')
        self._is_default = False

    def install(self, controller: driver_controller.DriverController) -> None:
        """Keep the controller from giving existing routers to this provider.

        It would, for one that has no provider yet, or that stops being HA or
        distributed. It takes the default, or else the first that fits.
        """
        name = constants.ROUTER_PROVIDER
        if self.name != name:
            raise _misconfigured(f'must have the name {name}')
        self._is_default = controller.default_provider == name
        if self._is_default:
            controller.default_provider = None
        controller.drivers[name] = controller.drivers.pop(name)
        router_checks.subscribe()

    def check_create(
        self, context: n_context.Context, router: MutableMapping[str, Any]
    ) -> None:
        """Check a new router, and keep ``l3_ha`` and the like away from it."""
        if driver_controller.flavor_specified(router):
            controller = self.l3plugin.l3_driver_controller
            is_ours = (
                controller._get_provider_for_create(context, router) is self
            )
        else:
            is_ours = self._takes_by_default(router)
        if is_ours:
            with db_api.CONTEXT_READER.using(context) as session:
                _check(session, router)
            router.update(dict.fromkeys(_MODES, False))

    def check_update(
        self,
        context: n_context.Context,
        router_id: str,
        changes: limits.Resource,
    ) -> None:
        with db_api.CONTEXT_READER.using(context) as session:
            if session.scalar(sa.select(tables.is_midonet_router(router_id))):
                _check(session, changes)

    @registry.receives(
        resources.ROUTER,
        [events.PRECOMMIT_CREATE],
        priority_group.PRIORITY_ROUTER_DRIVER,
    )
    def _take_new_router(
        self,
        resource: str,
        event: str,
        trigger: object,
        payload: events.DBEventPayload,
    ) -> None:
        context, router_id = payload.context, payload.resource_id
        if self._takes_by_default(payload.latest_state):
            manager = servicetype_db.ServiceTypeManager.get_instance()
            manager.del_resource_associations(context, [router_id])
            manager.add_resource_association(
                context, plugin_constants.L3, self.name, router_id
            )
        if self.owns_router(context, router_id):
            payload.metadata['router_db'].status = router_status.BUILD

    def _takes_by_default(self, router: limits.Resource) -> bool:
        return (
            self._is_default
            and not driver_controller.flavor_specified(router)
            and not any(router.get(mode) is True for mode in _MODES)
        )


def _check(session: orm.Session, changes: limits.Resource) -> None:
    limits.refuse_router(limits.of_router(changes))
    gateway = changes.get('external_gateway_info')
    if not (validators.is_attr_set(gateway) and gateway):
        return
    # Neutron deletes the old gateway before any hook can refuse the new one.
    network_id = gateway.get('network_id')
    external = external_net.ExternalNetwork
    if session.scalar(
        sa.select(external.network_id).filter_by(network_id=network_id)
    ):
        subnets = sa.select(tables.Subnet.id).filter_by(
            network_id=network_id, ip_version=n_const.IP_VERSION_4
        )
        ipv4 = list(session.scalars(subnets))
        given = gateway.get('external_fixed_ips') or [{} for _ in ipv4[:1]]
        addresses = [
            each for each in given if each.get('subnet_id') in (None, *ipv4)
        ]
        port = {
            'device_owner': n_const.DEVICE_OWNER_ROUTER_GW,
            'fixed_ips': addresses,
        }
        network_type = session.scalar(tables.midonet_type(network_id))
        limits.refuse_router(limits.of_router_port(port, {}, network_type))


def _misconfigured(problem: str) -> sections.InvalidOption:
    return sections.InvalidOption(
        'service_providers',
        'service_provider',
        f"MidoNet's router provider {problem}",
    )
