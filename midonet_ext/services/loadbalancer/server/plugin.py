# SPDX-License-Identifier: Apache-2.0
"""The ``lbaas`` service plugin."""

from neutron.api import extensions as neutron_extensions
from neutron.db import servicetype_db
from neutron.services import provider_configuration
from neutron_lib.services import base
from oslo_config import cfg
import oslo_messaging

from midonet_ext import extensions
from midonet_ext.conf import lbaas as conf
from midonet_ext.conf import sections
from midonet_ext.extensions import _loadbalancer as definition
from midonet_ext.services.loadbalancer.server import guards
from midonet_ext.services.loadbalancer.server import members
from midonet_ext.services.loadbalancer.server import monitors
from midonet_ext.services.loadbalancer.server import pools
from midonet_ext.services.loadbalancer.server import port_binding
from midonet_ext.services.loadbalancer.server import service
from midonet_ext.services.loadbalancer.server import vips


class _Providers(provider_configuration.ProviderConfiguration):
    """Lists the providers for ``/service-providers``, and loads no driver."""

    def __init__(self, names: list[str]) -> None:
        self.providers: dict[tuple[str, str], object] = {}
        for name in names:
            self.add_provider(
                {
                    'service_type': definition.PLUGIN_TYPE,
                    'name': name,
                    'driver': name,
                    'default': name == names[0],
                }
            )


class LoadBalancerPlugin(
    pools.PoolMixin,
    vips.VipMixin,
    members.MemberMixin,
    monitors.MonitorMixin,
    guards.CoreResourceMixin,
    base.ServicePluginBase,
):
    """Serves the load balancer API, and schedules pools to agents.

    Each resource's methods are in a mixin of its own.
    """

    supported_extension_aliases = [
        definition.ALIAS,
        'lbaas_agent_scheduler',
        'agent-devices',
        'service-type',
    ]
    path_prefix = definition.API_PREFIX

    def __init__(self) -> None:
        super().__init__()
        self.service = service.PoolService()
        self.add_worker(self.service.worker)
        neutron_extensions.append_api_extensions_path(extensions.__path__)
        cfg.CONF.register_opts(conf.QUOTA_OPTS, 'QUOTAS')
        options = sections.read(cfg.CONF, conf.GROUP, conf.OPTS, ['providers'])
        self.providers = list(dict.fromkeys(options['providers']))
        types = servicetype_db.ServiceTypeManager.get_instance()
        types.add_provider_configuration(
            definition.PLUGIN_TYPE, _Providers(self.providers)
        )

    def get_plugin_type(self) -> str:
        return definition.PLUGIN_TYPE

    def get_plugin_description(self) -> str:
        return 'Load balancers on service agents'

    def start_rpc_listeners(
        self,
    ) -> list[oslo_messaging.MessageHandlingServer]:
        return self.service.listen(port_binding.PortBindingEndpoint())
