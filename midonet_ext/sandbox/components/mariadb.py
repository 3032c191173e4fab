# SPDX-License-Identifier: Apache-2.0
import getpass

from midonet_ext.sandbox import layout
from midonet_ext.sandbox import processes
from midonet_ext.sandbox.components import base

_PACKAGE = "Debian's mariadb-server"
_TEMPORARY = 'data/mariadb-tmp'


class MariaDB(base.Component):
    @property
    def _environment(self) -> dict[str, str]:
        # As it starts, a server deletes every temporary table that it finds.
        return {'TMPDIR': str(self.layout.path(_TEMPORARY))}

    def install(self) -> None:
        user = "sandbox@'127.0.0.1'"
        self.layout.write(
            'etc/mariadb.sql',
            'CREATE DATABASE IF NOT EXISTS neutron CHARACTER SET utf8;\n'
            'CREATE DATABASE IF NOT EXISTS keystone CHARACTER SET utf8;\n'
            f'CREATE USER IF NOT EXISTS {user} '
            f"IDENTIFIED BY '{self.layout.password}';\n"
            f'GRANT ALL ON *.* TO {user};\n',
        )
        install = [
            processes.find_program('mariadb-install-db', _PACKAGE),
            '--no-defaults',
            '--datadir=./data/mariadb',
            '--skip-test-db',
            '--skip-name-resolve',
            '--innodb-log-file-size=32M',
        ]
        (self.layout.directory / _TEMPORARY).mkdir(exist_ok=True)
        self.supervisor.run('mariadb', install, self._environment)

    def services(self) -> list[processes.Service]:
        port = self.layout.ports['mariadb']
        command = [
            processes.find_program('mariadbd', _PACKAGE),
            '--no-defaults',
            f'--user={getpass.getuser()}',
            f'--datadir={self.layout.path("data/mariadb")}',
            f'--init-file={self.layout.path("etc/mariadb.sql")}',
            f'--bind-address={layout.LOOPBACK}',
            f'--port={port}',
            # Relative to the data folder: a socket's path must be short.
            '--socket=mariadb.sock',
            '--skip-name-resolve',
            '--innodb-log-file-size=32M',
            '--innodb-buffer-pool-size=512M',
            # A commit survives a kill, though not a power cut.
            '--innodb-flush-log-at-trx-commit=2',
        ]
        return [
            processes.Service(
                'mariadb',
                command,
                environment=self._environment,
                ready_line='ready for connections',
            )
        ]
