# SPDX-License-Identifier: Apache-2.0
"""Start and end haproxy. A process is known by its configuration's path."""

import contextlib
import subprocess

import psutil

from midonet_ext import privileged
from midonet_ext.common import netns

_TIMEOUT = 60


@privileged.processes.entrypoint
def start(
    namespace: str, config: str, pid_file: str, old_socket: str | None
) -> str | None:
    """Start haproxy in a namespace, and return the error if that fails.

    With ``old_socket``, it takes over the listeners of the running processes,
    which end once their connections have.
    """
    command = ['haproxy', '-f', config, '-D', '-p', pid_file]
    if old_socket:
        pids = [str(process.pid) for process in _running(config)]
        command += ['-x', old_socket, '-sf', *pids]
    try:
        with netns.entered(netns.path(namespace)):
            result = subprocess.run(
                command, capture_output=True, text=True, timeout=_TIMEOUT
            )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return explain(result) if result.returncode else None


@privileged.processes.entrypoint
def kill(config: str) -> None:
    """Kill every haproxy that runs with this configuration file."""
    for process in _running(config):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def explain(result: subprocess.CompletedProcess[str]) -> str:
    """Describe a failed run of haproxy in one line."""
    lines = (result.stderr + result.stdout).splitlines()
    alerts = [line.partition(' : ')[2] for line in lines if '[ALERT]' in line]
    return f'haproxy: {alerts[0] if alerts else result.returncode}'


def _running(config: str) -> list[psutil.Process]:
    found = []
    for pid in psutil.pids():
        # Read directly: psutil takes ten times as long over each process.
        with contextlib.suppress(OSError, psutil.NoSuchProcess):
            with open(f'/proc/{pid}/cmdline', 'rb') as file:
                arguments = file.read().split(b'\0')
            if arguments[:3] == [b'haproxy', b'-f', config.encode()]:
                found.append(psutil.Process(pid))
    return found
