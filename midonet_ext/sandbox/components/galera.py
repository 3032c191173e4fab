# SPDX-License-Identifier: Apache-2.0
"""Three MariaDB servers that replicate with Galera."""

from collections.abc import Callable
import contextlib
import dataclasses
import os
import pathlib
import re
import shutil
from typing import NamedTuple

from midonet_ext.sandbox import errors
from midonet_ext.sandbox import layout
from midonet_ext.sandbox import processes
from midonet_ext.sandbox.components import galera_proxy
from midonet_ext.sandbox.components import mariadb

_PROVIDER = '/usr/lib/galera/libgalera_smm.so'
# Programs that copy a node's data, by Debian package.
_PROGRAMS = {'mariadb-backup': 'mariadb-backup', 'socat': 'socat'}
# With --no-defaults, the script that copies a node's data would still read
# the system's configuration, and use the folders that it names.
_CONFIG = 'etc/galera.cnf'
_BACKUP_USER = 'backup'

_SAVED_POSITION = re.compile(r'uuid: +(\S+)\nseqno: +(\d+)')
_RECOVERED_POSITION = re.compile(r'Recovered position: (\S+):(-?\d+)')


class Position(NamedTuple):
    """The last transaction that a stopped node has committed."""

    cluster_id: str
    number: int


_NO_DATA = Position('00000000-0000-0000-0000-000000000000', -1)


class Galera(mariadb.MariaDB):
    """The nodes of the cluster. Each keeps a copy of all the data."""

    def install(self) -> None:
        if not os.path.exists(_PROVIDER):
            raise errors.SandboxError(
                f"{_PROVIDER} was not found; install Debian's galera-4"
            )
        for program, package in _PROGRAMS.items():
            processes.find_program(program, f"Debian's {package}")
        password = self.layout.password
        server = {
            **mariadb.SETTINGS,
            'binlog-format': 'ROW',
            'innodb-autoinc-lock-mode': 2,
            'wsrep-on': 'ON',
            'wsrep-provider': _PROVIDER,
            'wsrep-sst-method': 'mariabackup',
            'wsrep-sst-auth': f'{_BACKUP_USER}:{password}',
        }
        transfer = {'sockopt': f'bind={layout.LOOPBACK}', 'sst-log-archive': 0}
        self.layout.write_ini(_CONFIG, {'mariadbd': server, 'sst': transfer})
        first, *others = self.options.galera_names
        backup = f'{_BACKUP_USER}@localhost'
        self._install_server(
            first,
            f'CREATE USER IF NOT EXISTS {galera_proxy.CHECK_ACCOUNT}',
            f"CREATE USER IF NOT EXISTS {backup} IDENTIFIED BY '{password}'",
            'GRANT RELOAD, PROCESS, LOCK TABLES, BINLOG MONITOR '
            f'ON *.* TO {backup}',
        )
        # Galera's own transfer of all data takes over 10 seconds a node.
        self._bootstrap()
        self.supervisor.stop(first)
        for name in others:
            shutil.copytree(self._folder(first), self._folder(name))
            self._make_temporary_folder(name)

    def services(self) -> list[processes.Service]:
        return list(map(self._node, self.options.galera_names))

    def start(self, service: processes.Service) -> Callable[[], None]:
        """Have a node join the cluster, which is started first if need be."""
        if not any(map(self.supervisor.processes, self.options.galera_names)):
            self._bootstrap()
        if not self.supervisor.processes(service.name):
            service = _resuming(service, self._position(service.name))
        return self.supervisor.start(service)

    def _bootstrap(self) -> None:
        """Start a new cluster from the node with the latest data."""
        positions = {n: self._position(n) for n in self.options.galera_names}
        name = max(positions, key=lambda n: positions[n].number)
        for each in positions:
            # It would make the node wait for the members of the old cluster.
            (self._folder(each) / 'gvwstate.dat').unlink(missing_ok=True)
        with contextlib.suppress(FileNotFoundError):
            state = self._folder(name) / 'grastate.dat'
            state.write_text(
                state.read_text().replace('bootstrap: 0', 'bootstrap: 1')
            )
        node = _resuming(self._node(name), positions[name])
        node.command += ['--wsrep-new-cluster', self._init_file_option]
        self.supervisor.start(node)()

    def _position(self, name: str) -> Position:
        try:
            state = (self._folder(name) / 'grastate.dat').read_text()
        except FileNotFoundError:
            return _NO_DATA
        if saved := _SAVED_POSITION.search(state):
            return Position(saved[1], int(saved[2]))
        if (self._folder(name) / 'sst_in_progress').exists():
            # It was killed while it copied another node's files.
            return _NO_DATA
        # Only a clean stop saves the position. InnoDB has it too.
        node, log = self._node(name), self.supervisor.log_file(name)
        offset = log.stat().st_size if log.exists() else 0
        command = [*node.command, '--wsrep-recover']
        self.supervisor.run(name, command, node.environment)
        with log.open(errors='replace') as lines:
            lines.seek(offset)
            found = _RECOVERED_POSITION.search(lines.read())
        return Position(found[1], int(found[2])) if found else _NO_DATA

    def _folder(self, name: str) -> pathlib.Path:
        return self.layout.directory / 'data' / name

    def _address(self, name: str, purpose: str) -> str:
        return f'{layout.LOOPBACK}:{self.layout.ports[f"{name}-{purpose}"]}'

    def _node(self, name: str) -> processes.Service:
        members = [
            self._address(n, 'group') for n in self.options.galera_names
        ]
        provider_options = [
            f'gmcast.listen_addr=tcp://{self._address(name, "group")}',
            f'ist.recv_addr={self._address(name, "ist")}',
            'gcache.size=32M',
            # Commits wait for a silent node this long. The defaults are 5
            # and 15 seconds.
            'evs.suspect_timeout=PT3S',
            'evs.inactive_timeout=PT5S',
        ]
        defaults = f'--defaults-file={self.layout.path(_CONFIG)}'
        server = self._server(name, defaults)
        server.command += [
            f'--wsrep-provider-options={";".join(provider_options)}',
            f'--wsrep-cluster-address=gcomm://{",".join(members)}',
            f'--wsrep-node-name={name}',
            f'--wsrep-node-address={self._address(name, "group")}',
            f'--wsrep-sst-receive-address={self._address(name, "sst")}',
        ]
        server.ready_line = 'Synchronized with group, ready for connections'
        return server


def _resuming(node: processes.Service, start: Position) -> processes.Service:
    """Give a node its position, so that it fetches only what it missed."""
    option = f'--wsrep-start-position={start.cluster_id}:{start.number}'
    return dataclasses.replace(node, command=[*node.command, option])
