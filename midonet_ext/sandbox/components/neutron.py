# SPDX-License-Identifier: Apache-2.0
"""Neutron's server in a sandbox: its configuration, tables and processes."""

import sys

from midonet_ext.sandbox import layout as sandbox_layout
from midonet_ext.sandbox import overlay
from midonet_ext.sandbox import processes
from midonet_ext.sandbox import production
from midonet_ext.sandbox import schema
from midonet_ext.sandbox.components import base
from midonet_ext.sandbox.components import keystone
from midonet_ext.sandbox.components import rabbitmq
from midonet_ext.sandbox.components import vpn

CONFIG = 'etc/neutron.conf'
_UWSGI_CONFIG = 'etc/uwsgi.ini'
_PACKAGE = 'neutron'
_FORKING = 'Selected multiprocessing start method'

_SERVICE_PLUGINS = 'midonet_router', 'midonet_firewall', 'lbaas', 'agent_drain'

_PIPELINE_END = 'keystonecontext extensions api'
_PASTE: sandbox_layout.Ini = {
    'composite:neutron': {
        'use': 'egg:Paste#urlmap',
        '/': 'versions',
        '/v2.0': 'v2',
    },
    'composite:v2': {
        'use': 'call:neutron.auth:pipeline_factory',
        'noauth': f'request_id catch_errors admin {_PIPELINE_END}',
        'keystone': f'request_id catch_errors authtoken {_PIPELINE_END}',
    },
    **{
        f'filter:{name}': {'paste.filter_factory': factory}
        for name, factory in {
            'request_id': 'oslo_middleware:RequestId.factory',
            'catch_errors': 'oslo_middleware:CatchErrors.factory',
            'admin': 'midonet_ext.sandbox.wsgi:admin_by_default',
            'authtoken': 'keystonemiddleware.auth_token:filter_factory',
            'keystonecontext': 'neutron.auth:NeutronKeystoneContext.factory',
            'extensions': 'neutron.api.extensions:'
            'plugin_aware_extension_middleware_factory',
        }.items()
    },
    'app:versions': {
        'paste.app_factory': 'neutron.pecan_wsgi.app:versions_factory'
    },
    'app:api': {
        'paste.app_factory': 'neutron.api.v2.router:APIRouter.factory'
    },
}


def environment(layout: sandbox_layout.Layout) -> dict[str, str]:
    """Return the variables by which programs find neutron.conf."""
    return {
        'OS_NEUTRON_CONFIG_DIR': str(layout.directory),
        'OS_NEUTRON_CONFIG_FILES': CONFIG,
    }


class NeutronServer(base.Component):
    """Runs the API, the periodic workers and, with nodes, the RPC server."""

    def install(self) -> None:
        self.layout.write_ini('etc/api-paste.ini', _PASTE)
        self.layout.write_ini(
            CONFIG,
            self._config(),
            self._full_sandbox_config(),
            self._keystone_config(),
            vpn.SERVER_CONFIG if self.options.vpn else {},
            production.SERVER_CONFIG if self.options.production else {},
            overlay.server_config(self.options)
            if self.options.overlay
            else {},
            self.options.settings,
        )
        if self.options.production:
            self.layout.write_ini(_UWSGI_CONFIG, self._uwsgi_config())
        if not self.options.has_mariadb:
            command = schema.command('create', self.layout)
        else:
            command = [*self._program('neutron-db-manage'), 'upgrade', 'heads']
        database = {'OS_DATABASE__CONNECTION': self.layout.migration_url}
        self.supervisor.run('neutron-schema', command, database)

    def services(self) -> list[processes.Service]:
        api = processes.Service(
            'neutron-api',
            self._api_command(),
            environment(self.layout),
            ready_url=self.layout.url('neutron'),
        )
        workers = [
            processes.Service(
                'periodic-workers' + (f'@{number}' if number > 1 else ''),
                self._program('neutron-periodic-workers'),
                ready_line=_FORKING,
            )
            for number in range(1, self.options.sync_workers + 1)
        ]
        if self.options.nodes:
            workers.append(
                processes.Service(
                    'rpc-server',
                    self._program('neutron-rpc-server'),
                    ready_line=_FORKING,
                )
            )
        return [api, *workers]

    def _api_command(self) -> list[str]:
        if not self.options.production:
            return self.gunicorn('neutron', self.options.api_workers)
        return [
            'uwsgi_python3',
            f'--virtualenv={sys.prefix}',
            f'--ini={self.layout.path(_UWSGI_CONFIG)}',
        ]

    def _uwsgi_config(self) -> sandbox_layout.Ini:
        port = self.layout.ports['neutron']
        flags = 'master', 'lazy-apps', 'need-app', 'die-on-term'
        return {
            'uwsgi': {
                **dict.fromkeys(flags, 'true'),
                'module': 'neutron.wsgi.api:application',
                'http-socket': f'{sandbox_layout.LOOPBACK}:{port}',
                'processes': self.options.api_workers,
                # Neutron calls Placement, which is this server.
                'threads': 8,
                'buffer-size': 65535,
                'worker-reload-mercy': 2,
                'start-time': '%t',
                'add-header': 'Connection: close',
            }
        }

    def _program(self, name: str) -> list[str]:
        config = f'--config-file={self.layout.path(CONFIG)}'
        return [processes.find_program(name, _PACKAGE), config]

    def _config(self) -> sandbox_layout.Ini:
        layout = self.layout
        return {
            'DEFAULT': {
                'core_plugin': 'midonet',
                'service_plugins': ','.join(
                    [*_SERVICE_PLUGINS, *['vpnaas'] * self.options.vpn]
                ),
                'network_scheduler_driver': (
                    'midonet_ext.services.dhcp.scheduler.WeightScheduler'
                ),
                'auth_strategy': 'noauth',
                'api_paste_config': layout.path('etc/api-paste.ini'),
                'state_path': layout.path('data'),
                'transport_url': 'fake:/',
                'use_stderr': True,
                'notify_nova_on_port_status_changes': False,
                'notify_nova_on_port_data_changes': False,
                'graceful_shutdown_timeout': 5,
            },
            'database': {'connection': layout.connection_option('neutron')},
            'oslo_concurrency': {'lock_path': layout.path('run')},
            'ml2': {
                'mechanism_drivers': 'midonet_ext_sandbox',
                'type_drivers': 'flat,vxlan',
                'project_network_types': 'vxlan',
            },
            'ml2_type_vxlan': {'vni_ranges': '1:500'},
            # Deleting a network calls Placement, and accepts a 404.
            'placement': {
                'auth_type': 'none',
                'endpoint': f'{layout.url("neutron")}/no-placement',
            },
            'midonet': {
                'midonet_uri': layout.midonet_uri,
                'username': 'admin',
                'password': layout.password,
                'project_id': 'admin',
                'cluster_ip': sandbox_layout.LOOPBACK,
                'cluster_port': layout.ports['topology'],
            },
        }

    def _full_sandbox_config(self) -> sandbox_layout.Ini:
        if not self.options.nodes:
            return {}
        return {
            'DEFAULT': {
                'transport_url': rabbitmq.TRANSPORT_URL,
                'rpc_workers': 1,
                'rpc_state_report_workers': 1,
                'rpc_response_timeout': 20,
                'agent_down_time': 15,
            },
        }

    def _keystone_config(self) -> sandbox_layout.Ini:
        if not self.options.has_keystone:
            return {}
        return {
            'DEFAULT': {'auth_strategy': 'keystone'},
            'keystone_authtoken': {
                **keystone.credentials(self.layout),
                'www_authenticate_uri': self.layout.keystone_url,
            },
        }
