# SPDX-License-Identifier: Apache-2.0
"""OpenStack's identity service in a sandbox."""

from collections.abc import Iterator
import contextlib
import grp
import os
import pwd
from typing import TYPE_CHECKING, Any, cast

from midonet_ext.sandbox import errors
from midonet_ext.sandbox import layout as sandbox_layout
from midonet_ext.sandbox import processes
from midonet_ext.sandbox import schema
from midonet_ext.sandbox.components import base

if TYPE_CHECKING:
    from openstack import connection
    from openstack.identity.v3 import _proxy as identity_v3

REGION = 'RegionOne'
# Keystone's set-up reads what it has just written through another node.
_CAUSAL_READS = {'database': {'mysql_wsrep_sync_wait': 7}}


def credentials(layout: sandbox_layout.Layout) -> dict[str, str]:
    """Return the admin's login, as keystoneauth's options."""
    return {
        'auth_type': 'password',
        'auth_url': layout.keystone_url,
        'username': 'admin',
        'password': layout.password,
        'project_name': 'admin',
        'user_domain_name': 'Default',
        'project_domain_name': 'Default',
    }


@contextlib.contextmanager
def connect(login: dict[str, Any]) -> Iterator['connection.Connection']:
    """Yield an SDK connection, and turn its errors into SandboxError."""
    import keystoneauth1.exceptions
    import openstack  # It takes a second to import.

    try:
        with openstack.connection.Connection(
            api_timeout=120, **login
        ) as cloud:
            cloud.session.session.trust_env = False
            yield cloud
    except (
        keystoneauth1.exceptions.ClientException,
        openstack.exceptions.SDKException,
    ) as error:
        raise errors.SandboxError(str(error).partition('\n')[0]) from None


class Keystone(base.Component):
    """Runs Keystone, with an admin user and Neutron in its catalog."""

    def install(self) -> None:
        layout = self.layout
        keys = {'key_repository': layout.path('data/fernet')}
        database = layout.connection_option('keystone')
        layout.write_ini(
            'etc/keystone.conf',
            {
                'DEFAULT': {'use_stderr': True},
                'database': {'connection': database},
                'fernet_tokens': keys,
                'fernet_receipts': keys,
                'credential': keys,
                'identity': {'password_hash_rounds': 4},
            },
            _CAUSAL_READS if self.options.has_galera else {},
        )
        schema.allow_concurrent_readers(database)
        self._manage('db_sync')
        self._manage(
            'fernet_setup',
            f'--keystone-user={pwd.getpwuid(os.getuid()).pw_name}',
            f'--keystone-group={grp.getgrgid(os.getgid()).gr_name}',
        )
        self._manage(
            'bootstrap',
            f'--bootstrap-region-id={REGION}',
            f'--bootstrap-public-url={layout.keystone_url}',
            f'--bootstrap-internal-url={layout.keystone_url}',
        )

    def services(self) -> list[processes.Service]:
        return [
            processes.Service(
                'keystone',
                self.gunicorn('keystone'),
                {'OS_KEYSTONE_CONFIG_DIR': self.layout.path('etc')},
                ready_url=self.layout.keystone_url,
            )
        ]

    def populate(self) -> None:
        with connect(credentials(self.layout)) as cloud:
            identity = cast('identity_v3.Proxy', cloud.identity)
            network = identity.create_service(name='neutron', type='network')
            for interface in 'public', 'internal':
                identity.create_endpoint(
                    service_id=network.id,
                    interface=interface,
                    region_id=REGION,
                    url=self.layout.url('neutron'),
                )

    def _manage(self, *arguments: str) -> None:
        command = [
            processes.find_program('keystone-manage', 'midonet-ext[identity]'),
            f'--config-file={self.layout.path("etc/keystone.conf")}',
            *arguments,
        ]
        secret = {'OS_BOOTSTRAP_PASSWORD': self.layout.password}
        self.supervisor.run('keystone', command, secret)
