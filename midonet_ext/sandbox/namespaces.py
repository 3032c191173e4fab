# SPDX-License-Identifier: Apache-2.0
"""The private namespaces of a full sandbox and of its nodes.

A holder is an idle service that creates namespaces and keeps them alive. Other
services run in the namespaces of a holder.
"""

import contextlib

from midonet_ext.common import netns
from midonet_ext.sandbox import errors
from midonet_ext.sandbox import processes

# The service whose process is the first of the private pid namespace.
SERVICE = 'namespaces'
# The holder of a service that runs in the host's own namespaces.
HOST = 'host'

_READY = 'The namespaces are ready.'
# As process 1, the shell also reaps the daemons that end.
_WAIT_FOR_EVER = f'echo "{_READY}"; while :; do sleep 3600 & wait; done'


def outer_holder(set_up: str = '') -> processes.Service:
    """Return the holder of the whole sandbox.

    Killing it ends every process and removes every interface inside.
    ``set_up`` holds more lines for its shell to run first.
    """
    script = (
        'set -e; mount -t tmpfs run /run; mkdir /run/netns; '
        f'ip link set lo up\n{set_up}\n{_WAIT_FOR_EVER}'
    )
    unshare = [
        processes.find_program('unshare', 'util-linux'),
        *('--net', '--mount', '--pid', '--mount-proc'),
        *('--fork', '--kill-child'),
    ]
    command = [*unshare, 'sh', '-c', script]
    return processes.Service(SERVICE, command, ready_line=_READY, holder=HOST)


def node_holder(name: str, network_set_up: str = '') -> processes.Service:
    """Return a holder that gives a node its own ``/run/netns``.

    Without that, one node's L3 agent would delete the others' routers. With
    ``network_set_up``, the node gets its own network, which those lines of
    shell set up.
    """
    script = (
        'set -e; mount -t tmpfs -o mode=755 netns /run/netns\n'
        f'{network_set_up}\n{_WAIT_FOR_EVER}'
    )
    kinds = ['--mount', '--net'] if network_set_up else ['--mount']
    command = ['unshare', *kinds, 'sh', '-c', script]
    return processes.Service(name, command, ready_line=_READY)


def command_prefix(
    supervisor: processes.Supervisor, holder: str | None, cwd: str
) -> list[str]:
    """Return the prefix that runs a command in a holder's namespaces."""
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
    """Return a context that puts the thread in the sandbox's network."""
    return netns.entered(f'/proc/{_pid(supervisor, SERVICE)}/ns/net')


def _pid(supervisor: processes.Supervisor, holder: str) -> int:
    process = supervisor.main_process(holder)
    if process is None:
        raise errors.SandboxError(f'{holder} is not running; use "up"')
    return process.pid
