# SPDX-License-Identifier: Apache-2.0
"""The MidoNet simulator's process: REST API, topology RPC and importer."""

from collections.abc import Callable
import json
import logging
import pathlib
import signal
import socketserver
import sys
import threading
from typing import Self

from oslo_db import exception as db_exc
import sqlalchemy as sa

from midonet_ext.sandbox.midonet import cluster
from midonet_ext.sandbox.midonet import control
from midonet_ext.sandbox.midonet import importer
from midonet_ext.sandbox.midonet import rest
from midonet_ext.sandbox.midonet import rpc
from midonet_ext.sandbox.midonet import storage
from midonet_ext.sandbox.midonet.neutron import snapshot
from midonet_ext.sandbox.simulation import faults
from midonet_ext.sandbox.simulation import web

LOG = logging.getLogger(__name__)

_IMPORT_INTERVAL = 1


class Simulator:
    """A context manager that serves a simulated cluster on loopback.

    A port of 0 takes any free one. With ``wires_ports``, a bound port is
    active whenever its host is alive.

    The callables in ``on_write`` run after each successful write of a Neutron
    object or a binding, before its reply. Other requests wait meanwhile, so
    they may call ``topology()``, but must not send requests.
    """

    def __init__(
        self,
        username: str,
        password: str,
        state_file: str = ':memory:',
        rest_port: int = 0,
        rpc_port: int = 0,
        import_from: str | None = None,
        wires_ports: bool = False,
    ) -> None:
        store = storage.Storage(state_file)
        self.cluster = cluster.Cluster(store, wires_ports)
        self.api = rest.RestApi(self.cluster, username, password)
        self._faults = faults.Faults()
        self._importer_failures: list[str] = []
        controls = control.ControlApi(
            self.cluster, self._faults, self._importer_failures
        )
        apis = {'/midonet-api': self.api.handle, control.ROOT: controls.handle}
        self.web = web.Server(rest_port, apis, self._faults)
        self.rpc = rpc.Server(rpc_port, store, self._faults)
        self._servers: list[socketserver.BaseServer] = [self.web, self.rpc]
        self._import_from = import_from
        self._closed = threading.Event()

    def __enter__(self) -> Self:
        for server in self._servers:
            threading.Thread(
                target=server.serve_forever, args=[0.01], daemon=True
            ).start()
        if self._import_from:
            engine = sa.create_engine(self._import_from, pool_pre_ping=True)
            threading.Thread(
                target=self._import, args=[engine], daemon=True
            ).start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._closed.set()
        self._faults.set_rules([])
        self._faults.rpc = 'down'
        for server in self._servers:
            server.shutdown()
            server.server_close()

    @property
    def on_write(self) -> list[Callable[[], object]]:
        return self.cluster.writes.listeners

    @on_write.setter
    def on_write(self, listeners: list[Callable[[], object]]) -> None:
        self.cluster.writes.listeners = listeners

    def topology(self) -> snapshot.Topology:
        """Return a copy of the Neutron objects and their effects."""
        with self.cluster.store.lock:
            text = json.dumps(snapshot.take(self.cluster.neutron))
        topology: snapshot.Topology = json.loads(text)
        return topology

    def _import(self, engine: sa.Engine) -> None:
        tasks = importer.Importer(self.cluster, engine)
        failures = self._importer_failures
        while not self._closed.wait(_IMPORT_INTERVAL):
            if self._faults.importer != 'up':
                continue
            try:
                tasks.poll()
            except importer.Blocked as error:
                if str(error) not in failures:
                    failures.append(str(error))
                    LOG.error('The importer is blocked at %s', error)
            except (sa.exc.DBAPIError, db_exc.DBError) as error:
                LOG.warning('No database: %s', type(error).__name__)


def main() -> None:
    """Run with the keyword arguments in a JSON file, until killed."""
    logging.basicConfig(format='%(asctime)s %(levelname)s %(message)s')
    with Simulator(**json.loads(pathlib.Path(sys.argv[1]).read_text())):
        signal.pause()


if __name__ == '__main__':
    main()
