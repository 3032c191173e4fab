# SPDX-License-Identifier: Apache-2.0
"""A simulated BIG-IP on loopback. A restart loses what was not saved."""

import json
import pathlib
import signal
import ssl
import sys
import threading
from typing import Self

from midonet_ext.sandbox.bigip import api
from midonet_ext.sandbox.simulation import faults
from midonet_ext.sandbox.simulation import web


class Simulator:
    """A context manager that serves one simulated BIG-IP over HTTPS."""

    def __init__(
        self, password: str, key_file: str, state_file: str, port: int = 0
    ) -> None:
        self._state_file = pathlib.Path(state_file)
        saved = self._state_file.exists() and self._state_file.read_text()
        self.api = api.Api(password, json.loads(saved or '{}'), self._save)
        self.faults = faults.Faults()
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(key_file)
        self.web = web.Server(
            port, {'/mgmt': self.api.handle}, self.faults, tls
        )

    def __enter__(self) -> Self:
        serve = self.web.serve_forever
        threading.Thread(target=serve, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.faults.set_rules([])
        self.web.shutdown()
        self.web.server_close()

    def _save(self, items: dict[str, api.Item]) -> None:
        draft = self._state_file.with_suffix('.new')
        draft.write_text(json.dumps(items))
        draft.replace(self._state_file)


if __name__ == '__main__':
    with Simulator(**json.loads(pathlib.Path(sys.argv[1]).read_text())):
        signal.pause()
