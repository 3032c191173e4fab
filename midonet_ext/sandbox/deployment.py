# SPDX-License-Identifier: Apache-2.0
"""Bring a sandbox up and down."""

from collections.abc import Callable
import contextlib
import functools
import os
import pathlib
import shlex
import shutil
from typing import Self

import sqlalchemy as sa

from midonet_ext.sandbox import errors
from midonet_ext.sandbox import layout as sandbox_layout
from midonet_ext.sandbox import namespaces
from midonet_ext.sandbox import overlay
from midonet_ext.sandbox import processes
from midonet_ext.sandbox import schema
from midonet_ext.sandbox import vms
from midonet_ext.sandbox.components import base
from midonet_ext.sandbox.components import bigip
from midonet_ext.sandbox.components import galera
from midonet_ext.sandbox.components import galera_proxy
from midonet_ext.sandbox.components import horizon
from midonet_ext.sandbox.components import keystone
from midonet_ext.sandbox.components import mariadb
from midonet_ext.sandbox.components import midonet
from midonet_ext.sandbox.components import neutron
from midonet_ext.sandbox.components import nodes
from midonet_ext.sandbox.components import rabbitmq
from midonet_ext.sandbox.midonet import control

_HAS_SYNCED = (
    'SELECT 1 FROM midonet_mirror_state, midonet_data_state '
    'WHERE mirrored_at IS NOT NULL AND last_processed_task_id IS NOT NULL'
)
_AGENTS_AND_DEVICES = (
    'SELECT COUNT(*) + '
    '(SELECT COUNT(*) FROM midonet_service_devices WHERE error IS NULL) '
    'FROM agents'
)


class Sandbox:
    """Starts, stops and enters the deployment that one folder holds."""

    def __init__(self, layout: sandbox_layout.Layout) -> None:
        self.layout = layout
        self.supervisor = processes.Supervisor(layout.directory)
        self.midonet = control.ControlClient(layout.url('midonet'))
        if layout.options.nodes:
            self.supervisor.namespace_prefix = functools.partial(
                namespaces.command_prefix,
                self.supervisor,
                cwd=str(layout.directory),
            )

    @classmethod
    def open(cls, directory: pathlib.Path) -> Self:
        return cls(sandbox_layout.Layout.load(directory.resolve()))

    @classmethod
    def up(
        cls, directory: pathlib.Path, options: sandbox_layout.Options
    ) -> Self:
        """Make a sandbox, or upgrade and start the one in the folder."""
        options.check()
        if options.nodes and os.geteuid() != 0:
            raise errors.SandboxError('a full sandbox needs root')
        sandbox = cls._open_or_create(directory.resolve(), options)
        try:
            sandbox._start_all()
        except BaseException:
            sandbox.down()
            raise
        return sandbox

    def down(self, kill: bool = False) -> None:
        """Stop every process. The folder stays, with its data and logs."""
        for name in self.supervisor.started_last_first():
            self._shut_down(name, kill)

    def start(self, name: str) -> None:
        """Start one service by its name, and wait until it is ready."""
        if schema.was_interrupted(self.layout):
            raise errors.SandboxError(
                'an upgrade of the database was interrupted; use "up"'
            )
        component, service = self._find(name)
        with self.network():
            component.start(service)()

    def network(self) -> contextlib.AbstractContextManager[None]:
        """Return a context in which the calling thread reaches the API."""
        if self.layout.options.nodes:
            return namespaces.network(self.supervisor)
        return contextlib.nullcontext()

    def command(
        self,
        command: list[str],
        vm: str | None = None,
        node: str | None = None,
    ) -> list[str]:
        """Wrap a command so that it runs in the sandbox, a VM or a node."""
        options = self.layout.options
        if not options.nodes:
            if vm or node:
                raise errors.SandboxError('only "up --full" has VMs and nodes')
            return command
        if node and node not in options.node_names:
            raise errors.SandboxError(f'no node is called {node!r}')
        if vm:
            command = ['ip', 'netns', 'exec', vms.namespace(vm), *command]
        return [
            *namespaces.command_prefix(self.supervisor, node, os.getcwd()),
            *command,
        ]

    def add_vm(self, name: str, network: str, node: str | None = None) -> str:
        """Plug a new VM into a network, and return the VM's address.

        Only a production sandbox puts it on a node, by default the first.
        """
        # This raises if a name is bad or the sandbox is not a full one.
        self.command([], vm=name, node=node)
        hypervisor: vms.Hypervisor = vms.Hypervisor(self.supervisor)
        if self.layout.options.production:
            hypervisor = vms.OvsHypervisor(self.supervisor, node or 'node1')
        elif node:
            raise errors.SandboxError('only "up --production" has hypervisors')
        with self.network(), keystone.connect(self._credentials()) as cloud:
            return vms.create(cloud.network, hypervisor, name, network)

    def has_active_port(self) -> bool:
        return bool(
            self._query_number("SELECT 1 FROM ports WHERE status = 'ACTIVE'")
        )

    def stop(self, name: str, kill: bool = False) -> None:
        _, service = self._find(name)
        self.supervisor.stop(service.name, kill)

    def client_variables(self) -> dict[str, str]:
        """Return the variables that point the clients at this sandbox."""
        values = self._credentials()
        return {
            **{f'OS_{name.upper()}': value for name, value in values.items()},
            **neutron.environment(self.layout),
        }

    def environment(self) -> dict[str, str]:
        """Return the whole environment for a command run in the sandbox."""
        return {**processes.local_environment(), **self.client_variables()}

    def _credentials(self) -> dict[str, str]:
        if self.layout.options.has_keystone:
            login = keystone.credentials(self.layout)
            return {**login, 'identity_api_version': '3'}
        return {'auth_type': 'none', 'endpoint': self.layout.url('neutron')}

    @classmethod
    def _open_or_create(
        cls, directory: pathlib.Path, options: sandbox_layout.Options
    ) -> Self:
        folders = [directory / name for name in sandbox_layout.FOLDERS]
        if (directory / sandbox_layout.MANIFEST).exists():
            existing = cls.open(directory)
            if existing.layout.complete:
                if options not in (existing.layout.options, type(options)()):
                    raise errors.SandboxError(
                        f'{directory} holds a sandbox with other options'
                    )
                return existing
            existing.down()
            for folder in folders:
                shutil.rmtree(folder, ignore_errors=True)
        if taken := [path for path in folders if path.exists()]:
            raise errors.SandboxError(f'{taken[0]} exists; use a new folder')
        layout = sandbox_layout.Layout.new(directory, options)
        layout.save()
        for folder in folders:
            folder.mkdir(mode=0o700)
        return cls(layout)

    def _stages(self) -> list[list[base.Component]]:
        """Return the components in stages, which start one after another."""
        options = self.layout.options
        is_full, has_galera = bool(options.nodes), options.has_galera
        wanted: list[dict[type[base.Component], bool]] = [
            {nodes.Namespaces: is_full},
            {
                rabbitmq.RabbitMQ: is_full,
                nodes.Nodes: is_full,
                mariadb.MariaDB: options.has_mariadb and not has_galera,
                galera.Galera: has_galera,
                galera_proxy.GaleraProxy: has_galera,
            },
            {
                nodes.Switches: options.production,
                midonet.MidonetSimulator: True,
                bigip.BigIpSimulators: bool(options.bigips),
                keystone.Keystone: options.has_keystone,
            },
            {neutron.NeutronServer: True, horizon.Horizon: options.dashboard},
            {nodes.Agents: is_full},
        ]
        return [
            [kind(self.layout, self.supervisor) for kind in s if s[kind]]
            for s in wanted
        ]

    def _find(self, name: str) -> tuple[base.Component, processes.Service]:
        services = {
            service.name: (component, service)
            for stage in self._stages()
            for component in stage
            for service in component.services()
        }
        if name not in services:
            raise errors.SandboxError(
                f'no service is called {name!r}; choose from '
                + ', '.join(services)
            )
        return services[name]

    def _start_all(self) -> None:
        outermost, infrastructure, *stages = self._stages()
        self._start_stage(outermost)
        with self.network():
            self._start_stage(infrastructure)
            if self.layout.complete and not schema.is_current(self.layout):
                self._upgrade_database(stages)
            for stage in stages:
                self._start_stage(stage)
            if not self.layout.complete:
                self._wait_for_first_sync()
                self._wait_for_agents()
                self._admit_nodes()
        # Both files are written at every start: an earlier release may have
        # made them, or the package may have moved.
        self._write_openrc()
        self.layout.complete = True
        self.layout.save()

    def _start_stage(self, stage: list[base.Component]) -> None:
        is_new = not self.layout.complete
        waits: list[Callable[[], None]] = []
        for component in stage:
            if is_new:
                component.install()
            waits += map(component.start, component.services())
        for wait in waits:
            wait()
        for component in stage if is_new else ():
            component.populate()

    def _upgrade_database(self, users: list[list[base.Component]]) -> None:
        """Stop the database's users, which run older code, and upgrade it."""
        for stage in reversed(users):
            for component in stage:
                for service in component.services():
                    self._shut_down(service.name)
        command = schema.command('upgrade', self.layout)
        self.supervisor.run('neutron-schema', command)

    def _shut_down(self, name: str, kill: bool = False) -> None:
        # What runs on the nodes keeps no state, and holders ignore TERM.
        holders = namespaces.SERVICE, *self.layout.options.node_names
        self.supervisor.stop(name, kill or name in holders or '@node' in name)

    def _query_number(self, statement: str) -> int:
        engine = sa.create_engine(
            self.layout.database_url, poolclass=sa.NullPool
        )
        with engine.connect() as connection:
            return connection.scalar(sa.text(statement)) or 0

    def _wait_for_agents(self) -> None:
        agents = nodes.Agents(self.layout, self.supervisor)
        expected = len(agents.services()) + agents.count_devices()
        processes.wait_until(
            lambda: self._query_number(_AGENTS_AND_DEVICES) >= expected,
            'the agents to report',
        )

    def _admit_nodes(self) -> None:
        if overlay.has_midonet_nodes(self.layout.options):
            with keystone.connect(self._credentials()) as cloud:
                overlay.admit_nodes(
                    self.layout.options, self.midonet, cloud.network
                )

    def _wait_for_first_sync(self) -> None:
        options = self.layout.options
        plugin = options.settings.get('DEFAULT', {}).get('core_plugin')
        if plugin not in (None, 'midonet') or not options.sync_workers:
            return
        log = self.supervisor.log_file('periodic-workers')
        processes.wait_until(
            lambda: self._query_number(_HAS_SYNCED),
            f'the first sync; see {log}',
        )

    def _write_openrc(self) -> None:
        exports = [
            f'export {name}={shlex.quote(value)}\n'
            for name, value in self.client_variables().items()
        ]
        drivers = shlex.quote(processes.ENTRY_POINTS)
        exports.append(
            f'export PYTHONPATH={drivers}"${{PYTHONPATH:+:$PYTHONPATH}}"\n'
        )
        self.layout.write('openrc', ''.join(['unset OS_CLOUD\n', *exports]))
