# SPDX-License-Identifier: Apache-2.0
"""Show the real CLIs admitting a host, and binding a port there."""

import pathlib
import shlex
import subprocess
import tempfile

from midonet_ext.sandbox import deployment
from midonet_ext.sandbox import errors
from midonet_ext.sandbox import layout
from midonet_ext.sandbox import processes

_SHOW_PORT = (
    'openstack network midonet object list --host compute-1 '
    '-c Name -c Status -c Host -c "Port Status"'
)
_STEPS = (
    (
        "MidoNet's hosts are listed as agents.",
        'neutron agent-list -c id -c agent_type -c host -c alive -c binary',
    ),
    (
        'Admit one to the overlay, and wait until the cluster has it.',
        'neutron agent-membership-create --agent-id compute-1 '
        '--ip-address 192.0.2.11 --wait',
    ),
    (
        'The openstack client has the same commands.',
        'openstack network agent membership list',
    ),
    (
        'Make a network on MidoNet.',
        'openstack network create blue -c id -c provider:network_type -c mtu',
    ),
    (
        'Give it a subnet.',
        'openstack subnet create blue --network blue '
        '--subnet-range 10.0.0.0/24 -c id -c cidr',
    ),
    (
        'Bind a port to the host, as Nova would.',
        'openstack port create web --network blue --host compute-1 '
        '-c id -c binding_vif_type -c status',
    ),
    (
        'It turns ACTIVE once the cluster says that the host has wired it.',
        _SHOW_PORT,
    ),
    ('All is well.', 'midonet-ext-manage status'),
)


def run() -> None:
    for program in 'neutron', 'openstack':
        processes.find_program(program, 'midonet-ext[sandbox]')
    print('Starting Neutron and a simulated MidoNet cluster...', flush=True)
    with tempfile.TemporaryDirectory(prefix='midonet-ext-') as directory:
        sandbox = deployment.Sandbox.up(
            pathlib.Path(directory), layout.Options(overlay=True)
        )
        try:
            for comment, command in _STEPS:
                if command == _SHOW_PORT:
                    processes.wait_until(sandbox.has_active_port, 'the port')
                print(f'\n# {comment}\n$ {command}', flush=True)
                _show(command, sandbox)
        finally:
            sandbox.down()
    print('\nStopped. To keep one running: midonet-ext-sandbox up --dir DIR')


def _show(command: str, sandbox: deployment.Sandbox) -> None:
    # Standard error is kept back: the neutron command warns of its age.
    result = subprocess.run(
        shlex.split(command),
        env=sandbox.environment(),
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        timeout=300,
    )
    if result.returncode:
        cause = result.stderr.strip().rpartition('\n')[2]
        raise errors.SandboxError(f'the command failed: {cause}')
