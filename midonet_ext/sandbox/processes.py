# SPDX-License-Identifier: Apache-2.0
"""Start services that outlive this command, and stop only those."""

from collections.abc import Callable, Mapping
import contextlib
import dataclasses
import os
import pathlib
import shutil
import signal
import socket
import subprocess
import sysconfig

import psutil
import requests

from midonet_ext.runtime import timing
from midonet_ext.sandbox import errors

# On PYTHONPATH, this folder declares the drivers that only a sandbox uses.
ENTRY_POINTS = str(pathlib.Path(__file__).with_name('entry_points'))

_START_TIMEOUT = 180
_STOP_TIMEOUT = 20


def search_path() -> str:
    """Return a PATH that begins with our own virtual environment."""
    inherited = os.environ.get('PATH', os.defpath)
    return os.pathsep.join(
        [sysconfig.get_path('scripts'), inherited, '/usr/sbin', '/sbin']
    )


def python_path(*folders: str) -> str:
    """Return a PYTHONPATH with these folders and the sandbox's drivers."""
    inherited = os.environ.get('PYTHONPATH', '').split(os.pathsep)
    unique = dict.fromkeys([*folders, ENTRY_POINTS, *inherited])
    return os.pathsep.join(filter(None, unique))


def local_environment() -> dict[str, str]:
    """Return the environment of every program that the sandbox runs.

    No variable in it steers a program to the user's own cloud or proxy.
    """
    return {
        **{k: v for k, v in os.environ.items() if not k.startswith('OS_')},
        'PATH': search_path(),
        'PYTHONPATH': python_path(),
        'no_proxy': '*',
    }


def find_program(name: str, provider: str) -> str:
    """Return a program's path, or raise an error that says what to install."""
    path = shutil.which(name, path=search_path())
    if path is None:
        raise errors.SandboxError(f'{name} was not found; install {provider}')
    return path


def wait_until(
    condition: Callable[[], object], what: str, timeout: float = _START_TIMEOUT
) -> None:
    if not timing.wait_for(condition, timeout):
        raise errors.SandboxError(f'gave up waiting for {what}')


def http_get(url: str) -> requests.Response | None:
    with requests.Session() as session:
        session.trust_env = False
        try:
            return session.get(url, timeout=30)
        except requests.RequestException:
            return None


@dataclasses.dataclass
class Service:
    """A long-running process: how to start it, and when it is ready."""

    name: str
    command: list[str]
    environment: dict[str, str] = dataclasses.field(default_factory=dict)
    # The service is ready once this function returns true, this URL answers,
    # this port is open, or it logs this line. Only the first one set counts.
    ready_check: Callable[[], bool] | None = None
    ready_url: str | None = None
    ready_port: int | None = None
    ready_line: str | None = None
    # The service whose namespaces it shares, if not the sandbox's own.
    holder: str | None = None


class Supervisor:
    """Starts and stops a sandbox's services, and finds their processes.

    Each service leads a process group, which a file in ``run/`` names.
    """

    def __init__(self, directory: pathlib.Path) -> None:
        self._directory = directory
        # Takes a service's holder, and returns what goes before its command.
        self.namespace_prefix: Callable[[str | None], list[str]] = (
            lambda holder: []
        )

    def log_file(self, name: str) -> pathlib.Path:
        return self._directory / 'log' / f'{name}.log'

    def run(
        self,
        name: str,
        command: list[str],
        environment: Mapping[str, str] | None = None,
        holder: str | None = None,
    ) -> None:
        """Run a set-up command to its end."""
        command = [*self.namespace_prefix(holder), *command]
        with self._spawn(name, command, environment or {}) as process:
            try:
                process.wait(10 * _START_TIMEOUT)
            except BaseException:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        if process.returncode:
            raise self._failure(name)

    def start(self, service: Service) -> Callable[[], None]:
        """Start a service if need be; return a function that waits for it."""
        log = self.log_file(service.name)
        offset = 0
        if not self.processes(service.name):
            offset = log.stat().st_size if log.exists() else 0
            command = [
                *self.namespace_prefix(service.holder),
                *service.command,
            ]
            process = self._spawn(service.name, command, service.environment)
            self._pid_file(service.name).write_text(
                f'{process.pid} {_start_time(process.pid)}'
            )
            # The service outlives us on purpose, so Popen must not warn.
            process.returncode = 0

        def is_ready() -> bool:
            if not self.processes(service.name):
                raise self._failure(service.name)
            return _is_ready(service, log, offset)

        return lambda: wait_until(is_ready, f'{service.name}; see {log}')

    def stop(self, name: str, kill: bool = False) -> None:
        # Listed first, as some can be found only while their leader lives.
        remaining = set(self.processes(name))
        if not kill and (main := self.main_process(name)):
            # Only the main process: it would restart workers that end first.
            self._signal([main], signal.SIGTERM)
            self._signal(self.processes(name), signal.SIGCONT)
            with contextlib.suppress(errors.SandboxError):
                wait_until(lambda: not self.processes(name), '', _STOP_TIMEOUT)

        def kill_the_rest() -> bool:
            remaining.update(self.processes(name))
            self._signal(list(remaining), signal.SIGKILL)
            return not any(map(_is_running, remaining))

        wait_until(kill_the_rest, f'{name} to end')
        self._pid_file(name).unlink(missing_ok=True)

    def started_last_first(self) -> list[str]:
        pid_files = (self._directory / 'run').glob('*.pid')
        by_age = sorted(pid_files, key=lambda path: -path.stat().st_mtime_ns)
        return [path.stem for path in by_age]

    def main_process(self, name: str) -> psutil.Process | None:
        """Return the service's own process, past nsenter or unshare."""
        found = self.processes(name)
        with contextlib.suppress(psutil.NoSuchProcess):
            if found and found[0].name() in ('nsenter', 'unshare'):
                found = found[0].children()
        return found[0] if found else None

    def processes(self, name: str) -> list[psutil.Process]:
        """Return the service's live processes, the leader first."""
        try:
            pid, start_time = self._pid_file(name).read_text().split()
        except (FileNotFoundError, ValueError):
            return []
        leader = int(pid)
        # The number may be another process's by now. While any member of
        # our group lives, it cannot be.
        if not start_time.startswith(_start_time(leader)):
            return []
        with contextlib.suppress(ChildProcessError):
            os.waitpid(leader, os.WNOHANG)
        groups = {leader}
        with contextlib.suppress(OSError, psutil.Error):
            # Under nsenter, Neutron's services start a group of their own.
            groups.update(c.pid for c in psutil.Process(leader).children())
        found = []
        for candidate in psutil.pids():
            with contextlib.suppress(OSError, psutil.Error):
                if os.getpgid(candidate) in groups:
                    process = psutil.Process(candidate)
                    if _is_running(process):
                        found.append(process)
        return sorted(found, key=lambda process: process.pid != leader)

    def _pid_file(self, name: str) -> pathlib.Path:
        return self._directory / 'run' / f'{name}.pid'

    def _spawn(
        self, name: str, command: list[str], environment: Mapping[str, str]
    ) -> subprocess.Popen[bytes]:
        with self.log_file(name).open('ab') as log:
            return subprocess.Popen(
                command,
                cwd=self._directory,
                env={**local_environment(), **environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _failure(self, name: str) -> errors.SandboxError:
        log = self.log_file(name)
        lines = log.read_text(errors='replace').strip().splitlines() or ['']
        causes = [line for line in lines if line.startswith('ERROR:')]
        return errors.SandboxError(
            f'{name} failed: {(causes or lines)[-1][-300:]} (see {log})'
        )

    @staticmethod
    def _signal(processes: list[psutil.Process], number: int) -> None:
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(number)


def _start_time(pid: int) -> str:
    """Return the boot's id and, if the process exists, its start time."""
    proc = pathlib.Path('/proc')
    boot = (proc / 'sys/kernel/random/boot_id').read_text().strip()
    try:
        fields = (proc / f'{pid}/stat').read_bytes().rpartition(b')')[2]
    except OSError:
        return boot
    return f'{boot}/{int(fields.split()[19])}/'


def _is_running(process: psutil.Process) -> bool:
    # A zombie's other threads may still hold its sockets and locks.
    try:
        is_zombie = process.status() == psutil.STATUS_ZOMBIE
        is_over = is_zombie and process.num_threads() <= 1
    except psutil.NoSuchProcess:
        return False
    return process.is_running() and not is_over


def _is_ready(service: Service, log: pathlib.Path, offset: int) -> bool:
    if service.ready_check:
        return service.ready_check()
    if service.ready_url:
        response = http_get(service.ready_url)
        return response is not None and response.status_code < 500
    if service.ready_port:
        with socket.socket() as probe:
            probe.settimeout(1)
            return not probe.connect_ex(('127.0.0.1', service.ready_port))
    with log.open('rb') as lines:
        lines.seek(offset)
        return (service.ready_line or '').encode() in lines.read()
