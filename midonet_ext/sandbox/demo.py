# SPDX-License-Identifier: Apache-2.0
"""Show the real CLIs listing agents and admitting a host."""

import pathlib
import shlex
import subprocess
import tempfile

from midonet_ext.sandbox import deployment
from midonet_ext.sandbox import errors
from midonet_ext.sandbox import layout
from midonet_ext.sandbox import processes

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
    ('All is well.', 'midonet-ext-manage status'),
)


def run() -> None:
    for program in 'neutron', 'openstack':
        processes.find_program(program, 'midonet-ext[sandbox]')
    print('Starting Neutron and a simulated MidoNet cluster...', flush=True)
    with tempfile.TemporaryDirectory(prefix='midonet-ext-') as directory:
        sandbox = deployment.Sandbox.up(
            pathlib.Path(directory), layout.Options()
        )
        try:
            for comment, command in _STEPS:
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
