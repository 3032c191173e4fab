# SPDX-License-Identifier: Apache-2.0
"""The commands that the README and the manual tell people to type."""

import pathlib
import re
import subprocess

import midonet_ext

ROOT = pathlib.Path(midonet_ext.__file__).parents[1]

_COMMAND = re.compile(r'^ +\$ ((?:.*\\\n)*.*)', re.MULTILINE)


def commands(page):
    """Take a path in the manual, or the README's name."""
    path = ROOT / (page if page == 'README.rst' else f'doc/source/{page}')
    return _COMMAND.findall(path.read_text())


def run(cloud, lines, status=0, **variables):
    """Run them in a shell, which stops at the first that fails."""
    assert lines
    result = subprocess.run(
        ['bash', '-euxc', '\n'.join(lines)],
        env=cloud.sandbox.environment() | variables,
        capture_output=True,
        text=True,
        timeout=500,
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout
