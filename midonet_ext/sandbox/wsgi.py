# SPDX-License-Identifier: Apache-2.0
"""The WSGI applications of Neutron and Keystone, as gunicorn loads them."""

from collections.abc import Callable, Iterable
import importlib
import sys
from wsgiref import types as wsgi

from gunicorn import arbiter

_ADMIN = {
    'HTTP_X_USER_ID': 'admin',
    'HTTP_X_PROJECT_ID': 'admin',
    'HTTP_X_ROLES': 'admin,member,reader',
}


def _load(module: str) -> wsgi.WSGIApplication:
    """Import an OpenStack WSGI module, which parses sys.argv as it loads."""
    del sys.argv[1:]
    try:
        application: wsgi.WSGIApplication = importlib.import_module(
            module
        ).application
    except SystemExit as refusal:
        # With any other status, gunicorn would try again for ever.
        print(refusal, file=sys.stderr)
        sys.exit(arbiter.Arbiter.WORKER_BOOT_ERROR)
    return application


def neutron() -> wsgi.WSGIApplication:
    application = _load('neutron.wsgi.api')
    # What common.preload does, for a sandbox with none of our plugins.
    importlib.import_module('neutron.policy').init()
    return application


def keystone() -> wsgi.WSGIApplication:
    return _load('keystone.wsgi.api')


def admin_by_default(
    config: dict[str, str],
) -> Callable[[wsgi.WSGIApplication], wsgi.WSGIApplication]:
    """Return a paste filter that stands in for Keystone's middleware.

    A request is an admin's unless its headers name another user.
    """

    def wrap(application: wsgi.WSGIApplication) -> wsgi.WSGIApplication:
        def call(
            environ: wsgi.WSGIEnvironment, start_response: wsgi.StartResponse
        ) -> Iterable[bytes]:
            for name, value in _ADMIN.items():
                environ.setdefault(name, value)
            return application(environ, start_response)

        return call

    return wrap
