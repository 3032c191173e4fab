# SPDX-License-Identifier: Apache-2.0
"""The private namespaces of a full sandbox, and its nodes'."""

import contextlib

from midonet_ext.common import netns
from midonet_ext.sandbox import errors
from midonet_ext.sandbox import processes

# The service whose process is the first of the private pid namespace.
SERVICE = 'namespaces'
# As a holder: no private namespace at all.
HOST = 'host'

_READY = 'The namespaces are ready.'
# As process 1, the shell also reaps the daemons that end.
_STAY = f'echo "{_READY}"; while :; do sleep 3600 & wait; done'


def outer_holder() -> processes.Service:
    """One kill of this service ends every process and interface inside."""
    script = (
        'set -e; mount -t tmpfs run /run; mkdir /run/netns; '
        f'ip link set lo up; {_STAY}'
    )
    unshare = [
        processes.find_program('unshare', 'util-linux'),
        *('--net', '--mount', '--pid', '--mount-proc'),
        *('--fork', '--kill-child'),
    ]
    command = [*unshare, 'sh', '-c', script]
    return processes.Service(SERVICE, command, ready_line=_READY, holder=HOST)


def node_holder(name: str) -> processes.Service:
    """An L3 agent deletes the routers' namespaces that are not its own."""
    script = f'set -e; mount -t tmpfs netns /run/netns; {_STAY}'
    command = ['unshare', '--mount', 'sh', '-c', script]
    return processes.Service(name, command, ready_line=_READY)


def entry(
    supervisor: processes.Supervisor, holder: str | None, cwd: str
) -> list[str]:
    """Return what to put before a command to run it beside the holder."""
    if holder == HOST:
        return []
    target = f'--target={_pid(supervisor, holder or SERVICE)}'
    return [
        'nsenter',
        target,
        '--net',
        '--mount',
        '--pid',
        f'--wd={cwd}',
        '--',
    ]


def network(
    supervisor: processes.Supervisor,
) -> contextlib.AbstractContextManager[None]:
    return netns.entered(f'/proc/{_pid(supervisor, SERVICE)}/ns/net')


def _pid(supervisor: processes.Supervisor, holder: str) -> int:
    process = supervisor.main_process(holder)
    if process is None:
        raise errors.SandboxError(f'{holder} is not running; use "up"')
    return process.pid
