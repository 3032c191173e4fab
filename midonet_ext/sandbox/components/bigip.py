# SPDX-License-Identifier: Apache-2.0
"""The simulated BIG-IPs of a sandbox."""

import importlib
import json
import sys

from midonet_ext.sandbox import layout as sandbox_layout
from midonet_ext.sandbox import processes
from midonet_ext.sandbox.components import base

CA_FILE = 'etc/bigip-ca.pem'
_KEY_FILE = 'etc/bigip.pem'


def url(layout: sandbox_layout.Layout, name: str) -> str:
    return f'https://{sandbox_layout.LOOPBACK}:{layout.ports[name]}'


def agent_config(layout: sandbox_layout.Layout) -> sandbox_layout.Ini:
    """Return the options of the service agent that manages the devices."""
    names = layout.options.bigip_names
    return {
        'f5': {'devices': ', '.join(names)},
        **{
            f'f5:{name}': {
                'url': url(layout, name),
                'username': 'admin',
                'password': layout.password,
                'ca_file': layout.path(CA_FILE),
            }
            for name in names
        },
    }


class BigIpSimulators(base.Component):
    """Runs one simulator for each BIG-IP, with a certificate for TLS."""

    def install(self) -> None:
        # trustme is slow to load, and few sandboxes need it.
        authority = importlib.import_module('trustme').CA()
        issued = authority.issue_cert(sandbox_layout.LOOPBACK)
        self.layout.write(CA_FILE, authority.cert_pem.bytes().decode())
        pem = issued.private_key_and_cert_chain_pem.bytes().decode()
        self.layout.write(_KEY_FILE, pem)
        for name in self.options.bigip_names:
            config = {
                'password': self.layout.password,
                'port': self.layout.ports[name],
                'key_file': self.layout.path(_KEY_FILE),
                'state_file': self.layout.path(f'data/{name}.json'),
            }
            self.layout.write(f'etc/{name}.json', json.dumps(config, indent=2))

    def services(self) -> list[processes.Service]:
        command = [sys.executable, '-m', 'midonet_ext.sandbox.bigip.simulator']
        return [
            processes.Service(
                name,
                [*command, self.layout.path(f'etc/{name}.json')],
                ready_port=self.layout.ports[name],
            )
            for name in self.options.bigip_names
        ]
