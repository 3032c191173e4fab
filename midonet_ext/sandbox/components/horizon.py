# SPDX-License-Identifier: Apache-2.0
"""OpenStack's dashboard in a sandbox."""

import importlib.util
import secrets
import sys

from midonet_ext.sandbox import errors
from midonet_ext.sandbox import layout
from midonet_ext.sandbox import processes
from midonet_ext.sandbox.components import base

_DJANGO = [sys.executable, '-m', 'django']
# An operator copies our file into Horizon's own folder, which is not ours.
_SETTINGS = """\
from midonet_ext.dashboard import enabled as ours
from openstack_dashboard.local import enabled

enabled.__path__ = [*enabled.__path__, *ours.__path__]

from openstack_dashboard.settings import *
"""


class Horizon(base.Component):
    """Runs Horizon, with our panel, on Django's development server."""

    def install(self) -> None:
        if importlib.util.find_spec('openstack_dashboard') is None:
            raise errors.SandboxError(
                'Horizon was not found; install midonet-ext[dashboard]'
            )
        cache = {
            'BACKEND': 'django.core.cache.backends.locmem.LocMemCache',
            # With fewer, the compressor's entries push the sessions out.
            'OPTIONS': {'MAX_ENTRIES': 100_000},
        }
        settings = {
            'DEBUG': False,
            'ALLOWED_HOSTS': [layout.LOOPBACK, 'localhost'],
            'SECRET_KEY': secrets.token_hex(32),
            'STATIC_ROOT': self.layout.path('data/horizon-static'),
            'CACHES': {'default': cache},
            'OPENSTACK_KEYSTONE_URL': self.layout.keystone_url,
        }
        self.layout.write('etc/horizon/local/__init__.py', '')
        self.layout.write(
            'etc/horizon/local/local_settings.py',
            ''.join(f'{key} = {value!r}\n' for key, value in settings.items()),
        )
        self.layout.write('etc/horizon/sandbox_settings.py', _SETTINGS)
        collect = [*_DJANGO, 'collectstatic', '--noinput']
        self.supervisor.run('horizon', collect, self._environment)

    def services(self) -> list[processes.Service]:
        address = f'{layout.LOOPBACK}:{self.layout.ports["horizon"]}'
        return [
            processes.Service(
                'horizon',
                [*_DJANGO, 'runserver', '--noreload', '--insecure', address],
                self._environment,
                ready_url=f'{self.layout.url("horizon")}/auth/login/',
            )
        ]

    @property
    def _environment(self) -> dict[str, str]:
        return {
            'DJANGO_SETTINGS_MODULE': 'sandbox_settings',
            'PYTHONPATH': processes.python_path(
                self.layout.path('etc/horizon')
            ),
        }
