# SPDX-License-Identifier: Apache-2.0
"""A private MariaDB server for a sandbox."""

import getpass

from midonet_ext.sandbox import layout
from midonet_ext.sandbox import processes
from midonet_ext.sandbox.components import base

SETTINGS = {
    'bind-address': layout.LOOPBACK,
    'skip-name-resolve': 'ON',
    'innodb-log-file-size': '32M',
    'innodb-buffer-pool-size': '512M',
    # A commit survives a kill, though not a power cut.
    'innodb-flush-log-at-trx-commit': '2',
}

_PACKAGE = "Debian's mariadb-server"
_INIT_FILE = 'etc/mariadb.sql'


class MariaDB(base.Component):
    """Runs a MariaDB server.

    A server's service, port and data folder all have the same name.
    """

    def install(self) -> None:
        self._install_server('mariadb')

    def services(self) -> list[processes.Service]:
        options = [f'--{name}={value}' for name, value in SETTINGS.items()]
        options.append(self._init_file_option)
        return [self._server('mariadb', '--no-defaults', *options)]

    @property
    def _init_file_option(self) -> str:
        return f'--init-file={self.layout.path(_INIT_FILE)}'

    def _environment(self, name: str) -> dict[str, str]:
        # As it starts, a server deletes every temporary table that it finds.
        return {'TMPDIR': self.layout.path(f'data/{name}-tmp')}

    def _make_temporary_folder(self, name: str) -> None:
        (self.layout.directory / f'data/{name}-tmp').mkdir(exist_ok=True)

    def _install_server(self, name: str, *more_statements: str) -> None:
        user = "sandbox@'127.0.0.1'"
        statements = [
            'CREATE DATABASE IF NOT EXISTS neutron CHARACTER SET utf8',
            'CREATE DATABASE IF NOT EXISTS keystone CHARACTER SET utf8',
            f'CREATE USER IF NOT EXISTS {user} '
            f"IDENTIFIED BY '{self.layout.password}'",
            f'GRANT ALL ON *.* TO {user}',
            *more_statements,
        ]
        self.layout.write(_INIT_FILE, ''.join(f'{s};\n' for s in statements))
        install = [
            processes.find_program('mariadb-install-db', _PACKAGE),
            '--no-defaults',
            f'--datadir=./data/{name}',
            '--skip-test-db',
            '--skip-name-resolve',
            '--innodb-log-file-size=32M',
        ]
        self._make_temporary_folder(name)
        self.supervisor.run(name, install, self._environment(name))

    def _server(self, name: str, *options: str) -> processes.Service:
        command = [
            processes.find_program('mariadbd', _PACKAGE),
            *options,
            f'--user={getpass.getuser()}',
            f'--datadir={self.layout.path(f"data/{name}")}',
            f'--port={self.layout.ports[name]}',
            # Relative to the data folder: a socket's path must be short.
            '--socket=mariadb.sock',
        ]
        return processes.Service(
            name,
            command,
            environment=self._environment(name),
            ready_line='ready for connections',
        )
