# SPDX-License-Identifier: Apache-2.0
"""The base class of the parts of a sandbox."""

from collections.abc import Callable
import sys

from midonet_ext.sandbox import layout as sandbox_layout
from midonet_ext.sandbox import processes


class Component:
    """One part of a sandbox, such as the database or Neutron's server.

    The first ``up`` calls ``install``, then ``start`` for each of the
    ``services``, and then ``populate``. A later ``up`` only calls ``start``.
    """

    def __init__(
        self, layout: sandbox_layout.Layout, supervisor: processes.Supervisor
    ) -> None:
        self.layout = layout
        self.options = layout.options
        self.supervisor = supervisor

    def install(self) -> None:
        """Write files and create tables. The earlier stages are running."""

    def services(self) -> list[processes.Service]:
        raise NotImplementedError

    def start(self, service: processes.Service) -> Callable[[], None]:
        """Start one of the services; return a function that waits for it."""
        return self.supervisor.start(service)

    def populate(self) -> None:
        """Add the first data. This component's services are running."""

    def gunicorn(self, name: str, workers: int = 1) -> list[str]:
        """Return the command that serves an application of ``wsgi.py``."""
        processes.find_program('gunicorn', 'midonet-ext[sandbox]')
        return [
            sys.executable,
            '-m',
            'gunicorn',
            f'--bind={sandbox_layout.LOOPBACK}:{self.layout.ports[name]}',
            f'--workers={workers}',
            '--threads=8',
            '--timeout=300',
            # Neutron calls Placement, which is this server, every 2 seconds.
            # By default, gunicorn closes an idle connection just then.
            '--keep-alive=3600',
            '--graceful-timeout=2',
            '--no-control-socket',
            f'midonet_ext.sandbox.wsgi:{name}()',
        ]
