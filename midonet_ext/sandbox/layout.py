# SPDX-License-Identifier: Apache-2.0
"""What one sandbox consists of: its options, folder, ports and secrets."""

from collections.abc import Mapping, Sequence
import dataclasses
import json
import pathlib
import random
import secrets
import socket
from typing import Self

from midonet_ext.sandbox import errors

MANIFEST = 'sandbox.json'
FOLDERS = ('etc', 'data', 'log', 'run')
LOOPBACK = '127.0.0.1'
PHYSNETS = ('physnet1', 'physnet2')

_PORT_NAMES = (
    'neutron',
    'midonet',
    'topology',
    'mariadb',
    'keystone',
    'horizon',
)
# A Galera node listens for clients, for the other nodes, and for incremental
# and full transfers of state.
_GALERA_PORT_SUFFIXES = '', '-group', '-ist', '-sst'
# Below the ephemeral range, so no client takes a stopped service's port.
_PORT_RANGE = range(20000, 32000)
# These mean something in the INI files and URLs that hold our paths.
_FORBIDDEN_CHARACTERS = set('$%?#;:"\'\\\n')

# An INI file: values by option, by section.
Ini = dict[str, dict[str, object]]


@dataclasses.dataclass(frozen=True)
class Options:
    """What the user asked ``up`` to start."""

    hosts: int = 3
    database: str = 'sqlite'
    api_workers: int = 1
    sync_workers: int = 1
    identity: bool = False
    dashboard: bool = False
    # A sandbox with nodes is a full one, and has namespaces of its own.
    nodes: int = 0
    l3_agent: str = 'neutron-l3-agent-midonet'
    # The kinds of agent on each node.
    agents: str = 'l3 dhcp service'
    # Simulated devices, which the first node's service agent manages.
    bigips: int = 0
    # Every node but the last then runs neutron-l3-agent-vpn.
    vpn: bool = False
    # These override the options of the server and the agents.
    settings: Ini = dataclasses.field(default_factory=dict)
    # Open vSwitch, uWSGI, and agents that are not root.
    production: bool = False
    # The physical networks of each node that does not have all of PHYSNETS.
    physnets: dict[str, list[str]] = dataclasses.field(default_factory=dict)
    # Networks and routers are MidoNet's by default.
    overlay: bool = False

    @property
    def has_mariadb(self) -> bool:
        return self.database != 'sqlite' or bool(self.nodes)

    @property
    def has_galera(self) -> bool:
        return self.database == 'galera'

    @property
    def galera_names(self) -> list[str]:
        return ['galera1', 'galera2', 'galera3'] if self.has_galera else []

    @property
    def node_names(self) -> list[str]:
        return [f'node{number + 1}' for number in range(self.nodes)]

    @property
    def bigip_names(self) -> list[str]:
        return [f'bigip{number + 1}' for number in range(self.bigips)]

    @property
    def has_keystone(self) -> bool:
        return self.identity or self.dashboard

    def physnets_of(self, node: str) -> Sequence[str]:
        return self.physnets.get(node, PHYSNETS)

    def check(self) -> None:
        """Raise SandboxError for options that do not go together."""
        if self.production and (self.vpn or self.bigips):
            raise errors.SandboxError(
                '--production does not go with --vpn or --bigips'
            )
        if self.physnets and not self.production:
            raise errors.SandboxError('--physnets needs --production')
        for node in self.physnets.keys() - set(self.node_names):
            raise errors.SandboxError(f'no node is called {node!r}')


@dataclasses.dataclass
class Layout:
    """A sandbox's folder, options, ports and password.

    The folder's ``sandbox.json`` stores them between commands.
    """

    directory: pathlib.Path
    options: Options
    ports: dict[str, int]
    password: str
    # False until the first start has gone through.
    complete: bool = False

    @classmethod
    def new(cls, directory: pathlib.Path, options: Options) -> Self:
        if forbidden := _FORBIDDEN_CHARACTERS.intersection(str(directory)):
            raise errors.SandboxError(
                f"the folder's path must not contain {min(forbidden)!r}"
            )
        names = [*_PORT_NAMES, *options.bigip_names]
        for node in options.galera_names:
            names += [node + suffix for suffix in _GALERA_PORT_SUFFIXES]
        ports = dict(zip(names, _free_ports(), strict=False))
        return cls(directory, options, ports, secrets.token_hex(12))

    @classmethod
    def load(cls, directory: pathlib.Path) -> Self:
        try:
            stored = json.loads((directory / MANIFEST).read_text())
            return cls(
                directory,
                Options(**stored['options']),
                stored['ports'],
                stored['midonet_password'],
                stored['complete'],
            )
        except (FileNotFoundError, LookupError, TypeError, ValueError):
            raise errors.SandboxError(
                f'{directory} holds no sandbox; make one with "up"'
            ) from None

    def save(self) -> None:
        manifest = {
            'neutron_url': self.url('neutron'),
            'midonet_uri': self.midonet_uri,
            'midonet_username': 'admin',
            'midonet_password': self.password,
            'cluster_ip': LOOPBACK,
            'cluster_port': self.ports['topology'],
            'database_url': self.database_url,
            'options': dataclasses.asdict(self.options),
            'ports': self.ports,
            'complete': self.complete,
        }
        if self.options.has_keystone:
            manifest['keystone_url'] = self.keystone_url
        if self.options.dashboard:
            manifest['dashboard_url'] = self.url('horizon')
        self.write(MANIFEST, json.dumps(manifest, indent=2) + '\n')

    def path(self, name: str) -> str:
        return str(self.directory / name)

    def write(self, name: str, content: str) -> None:
        """Replace a file in one step. Only its owner may read it."""
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f'{path.name}.new')
        draft.touch(mode=0o600)
        draft.write_text(content)
        draft.replace(path)

    def write_ini(
        self, name: str, *layers: Mapping[str, Mapping[str, object]]
    ) -> None:
        """Write an INI file. Later layers override earlier ones.

        An option whose value is a list is repeated for each item.
        """
        merged: Ini = {}
        for layer in layers:
            for section, values in layer.items():
                merged.setdefault(section, {}).update(values)
        lines = []
        for section, values in merged.items():
            lines.append(f'[{section}]')
            for key, value in values.items():
                repeated = value if isinstance(value, list) else [value]
                lines += [f'{key} = {each}' for each in repeated]
            lines.append('')
        self.write(name, '\n'.join(lines))

    def url(self, service: str) -> str:
        return f'http://{LOOPBACK}:{self.ports[service]}'

    @property
    def midonet_uri(self) -> str:
        return f'{self.url("midonet")}/midonet-api'

    @property
    def keystone_url(self) -> str:
        return f'{self.url("keystone")}/v3'

    @property
    def database_url(self) -> str:
        return self.database_url_of('neutron')

    @property
    def migration_url(self) -> str:
        """Migrations use one Galera node, so that they read their writes."""
        servers = self.options.galera_names or ['mariadb']
        return self.database_url_of('neutron', servers[0])

    def database_url_of(self, name: str, server: str = 'mariadb') -> str:
        """Return a URL that any program can open with SQLAlchemy.

        With Galera, the proxy has the port of the server ``mariadb``.
        """
        if not self.options.has_mariadb:
            path = self.path(f'data/{name}.sqlite')
            return f'sqlite:///{path}?timeout=30'
        address = f'{LOOPBACK}:{self.ports[server]}'
        return f'mysql+pymysql://sandbox:{self.password}@{address}/{name}'

    def connection_option(self, name: str) -> str:
        """Return ``[database] connection`` for an OpenStack service.

        On SQLite it names our plugin, so a program that opens it needs the
        sandbox's PYTHONPATH.
        """
        url = self.database_url_of(name)
        if self.options.has_mariadb:
            return url
        return f'{url}&plugin=midonet_ext_sandbox'


def _free_ports() -> list[int]:
    free = []
    for port in random.SystemRandom().sample(_PORT_RANGE, 200):
        with socket.socket() as probe:
            try:
                probe.bind((LOOPBACK, port))
            except OSError:
                continue
        free.append(port)
    return free
