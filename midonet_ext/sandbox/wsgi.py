# SPDX-License-Identifier: Apache-2.0
"""OpenStack's APIs under gunicorn."""

from collections.abc import Callable
import importlib
import sys
from typing import Any

from gunicorn import arbiter

_Application = Callable[[dict[str, Any], Any], Any]

_ADMIN = {
    'HTTP_X_USER_ID': 'admin',
    'HTTP_X_PROJECT_ID': 'admin',
    'HTTP_X_ROLES': 'admin,member,reader',
}


def _load(module: str) -> Any:
    """Import an OpenStack WSGI module, which parses sys.argv as it loads."""
    del sys.argv[1:]
    try:
        return importlib.import_module(module).application
    except SystemExit as refusal:
        # With any other status, gunicorn would try again for ever.
        print(refusal, file=sys.stderr)
        sys.exit(arbiter.Arbiter.WORKER_BOOT_ERROR)


def neutron() -> Any:
    application = _load('neutron.wsgi.api')
    # What common.preload does, for a sandbox with none of our plugins.
    importlib.import_module('neutron.policy').init()
    return application


def keystone() -> Any:
    return _load('keystone.wsgi.api')


def admin_by_default(
    config: dict[str, str],
) -> Callable[[_Application], _Application]:
    """A paste filter in Keystone's place. Headers can pick another user."""

    def wrap(application: _Application) -> _Application:
        def call(environ: dict[str, Any], start_response: Any) -> Any:
            for name, value in _ADMIN.items():
                environ.setdefault(name, value)
            return application(environ, start_response)

        return call

    return wrap
