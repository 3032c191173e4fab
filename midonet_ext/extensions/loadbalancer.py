# SPDX-License-Identifier: Apache-2.0
"""The ``lbaas`` extension: the routes under ``/lb``."""

from typing import Any

from neutron import policy
from neutron.api import extensions
from neutron.quota import resource_registry
from neutron_lib.api import extensions as api_extensions
from neutron_lib.plugins import directory

from midonet_ext import exceptions
from midonet_ext.common import lbaas_fields
from midonet_ext.extensions import _loadbalancer as definition
from midonet_ext.extensions import _routes


def _plugin() -> Any:
    return directory.get_plugin(definition.PLUGIN_TYPE)


class _PoolSubresourceController(_routes.Controller):
    parent = 'pool'
    prefix = definition.API_PREFIX

    def authorize(
        self, request: _routes.Request, action: str, pool_id: str
    ) -> str:
        """Enforce the policy, and return the pool's id as it is stored."""
        pool = _plugin().get_pool(request.context, pool_id)
        policy.enforce(request.context, action, pool)
        return str(pool['id'])


class _StatsController(_PoolSubresourceController):
    name = 'stats'

    def index(
        self, request: _routes.Request, pool_id: str, **_: object
    ) -> _routes.Reply:
        pool_id = self.authorize(request, 'get_pool_stats', pool_id)
        return {'stats': _plugin().get_pool_stats(request.context, pool_id)}


class _MonitorsController(_PoolSubresourceController):
    name = 'health_monitors'

    def create(
        self, request: _routes.Request, pool_id: str, body: object = None
    ) -> _routes.Reply:
        action = 'create_pool_health_monitor'
        pool_id = self.authorize(request, action, pool_id)
        given = _routes.unwrap(
            body, 'health_monitor', 'id', 'project_id', 'tenant_id'
        )
        if problem := lbaas_fields.problem(given.get('id'), 'id'):
            raise exceptions.InvalidRequest(reason=f'{problem}.')
        _plugin().add_pool_monitor(request.context, pool_id, given['id'])
        return {'health_monitor': {}}

    def delete(
        self, request: _routes.Request, pool_id: str, id: str, **_: object
    ) -> None:
        action = 'delete_pool_health_monitor'
        pool_id = self.authorize(request, action, pool_id)
        _plugin().remove_pool_monitor(request.context, pool_id, id.lower())


class Loadbalancer(api_extensions.APIExtensionDescriptor):
    """Adds pools, VIPs, members and health monitors to the API."""

    api_definition = definition

    @classmethod
    def get_resources(cls) -> list[extensions.ResourceExtension]:
        resources = []
        for name, attributes in definition.RESOURCE_ATTRIBUTE_MAP.items():
            resource_registry.register_resource_by_name(name[:-1])
            resources.append(
                _routes.collection(
                    name, _plugin(), attributes, definition.API_PREFIX
                )
            )
        return [
            *resources,
            _StatsController.route(),
            _MonitorsController.route(),
        ]
