# SPDX-License-Identifier: Apache-2.0
from typing import Any

from neutron import policy
from neutron.api import extensions
from neutron.quota import resource_registry
from neutron_lib.api import extensions as api_extensions
from neutron_lib.plugins import directory

from midonet_ext import exceptions
from midonet_ext.extensions import _loadbalancer as definition
from midonet_ext.extensions import _routes
from midonet_ext.services.loadbalancer import fields
from midonet_ext.services.loadbalancer import kind


def _plugin() -> Any:
    return directory.get_plugin(kind.PLUGIN_TYPE)


class _UnderPool(_routes.Controller):
    parent = 'pool'
    prefix = definition.API_PREFIX

    def authorize(self, request: Any, action: str, pool_id: str) -> str:
        pool = _plugin().get_pool(request.context, pool_id)
        policy.enforce(request.context, action, pool)
        return str(pool['id'])


class _Stats(_UnderPool):
    name = 'stats'

    def index(self, request: Any, pool_id: str, **_: Any) -> Any:
        pool_id = self.authorize(request, 'get_pool_stats', pool_id)
        return {'stats': _plugin().get_pool_stats(request.context, pool_id)}


class _Monitors(_UnderPool):
    name = 'health_monitors'

    def create(self, request: Any, pool_id: str, body: Any = None) -> Any:
        action = 'create_pool_health_monitor'
        pool_id = self.authorize(request, action, pool_id)
        given = _routes.unwrap(
            body, 'health_monitor', 'id', 'project_id', 'tenant_id'
        )
        if problem := fields.problem(given.get('id'), 'id'):
            raise exceptions.InvalidRequest(reason=f'{problem}.')
        _plugin().add_pool_monitor(request.context, pool_id, given['id'])
        return {'health_monitor': {}}

    def delete(self, request: Any, pool_id: str, id: str, **_: Any) -> None:
        action = 'delete_pool_health_monitor'
        pool_id = self.authorize(request, action, pool_id)
        _plugin().remove_pool_monitor(request.context, pool_id, id.lower())


# Neutron derives this name from the file's.
class Loadbalancer(api_extensions.APIExtensionDescriptor):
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
        return [*resources, _Stats.route(), _Monitors.route()]
