# SPDX-License-Identifier: Apache-2.0
"""The simulated MidoNet cluster of a sandbox."""

import json
import sys

from midonet_ext.sandbox import processes
from midonet_ext.sandbox.components import base
from midonet_ext.sandbox.midonet import control

_CONFIG = 'etc/simulator.json'


class MidonetSimulator(base.Component):
    """Runs the MidoNet simulator, and registers the first hosts in it."""

    def install(self) -> None:
        settings = self.options.settings.get('midonet', {})
        imports = str(settings.get('task_delivery')).lower() == 'importer'
        config = {
            'username': 'admin',
            'password': self.layout.password,
            'state_file': self.layout.path('data/midonet.sqlite'),
            'rest_port': self.layout.ports['midonet'],
            'rpc_port': self.layout.ports['topology'],
            'import_from': self.layout.database_url if imports else None,
            'wires_ports': self.options.overlay,
        }
        self.layout.write(_CONFIG, json.dumps(config, indent=2))

    def services(self) -> list[processes.Service]:
        module = 'midonet_ext.sandbox.midonet.simulator'
        command = [sys.executable, '-m', module, self.layout.path(_CONFIG)]
        url = self.layout.url('midonet')
        return [processes.Service('midonet', command, ready_url=url)]

    def populate(self) -> None:
        client = control.ControlClient(self.layout.url('midonet'))
        client.add_hosts([{}] * self.options.hosts)
