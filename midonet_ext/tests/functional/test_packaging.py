# SPDX-License-Identifier: Apache-2.0
"""Install the package outside the checkout, and run the demo from there."""

import os
import pathlib
import shutil
import site
import subprocess
import sys
import sysconfig

import pytest

import midonet_ext
from midonet_ext.tests import support

ROOT = pathlib.Path(midonet_ext.__file__).parent.parent


def run(*command, **kwargs):
    result = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        timeout=500,
        **kwargs,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def repository(tmp_path):
    """The working tree, committed to a repository of its own."""
    copy = tmp_path / 'source'
    listed = run('git', 'ls-files', '-co', '--exclude-standard', cwd=ROOT)
    for name in listed.splitlines():
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com']
    for command in ['init'], ['add', '.'], ['commit', '-m', 'Test']:
        run('git', *identity, *command, cwd=copy)
    return copy


@pytest.fixture
def scripts(tmp_path):
    """A new environment that borrows every package of this one but ours."""
    home = tmp_path / 'venv'
    run(sys.executable, '-m', 'venv', '--without-pip', home)
    target = pathlib.Path(sysconfig.get_path('purelib', vars={'base': home}))
    for entry in pathlib.Path(site.getsitepackages()[0]).iterdir():
        if 'midonet_ext' not in entry.name.replace('-', '_'):
            (target / entry.name).symlink_to(entry)
    python = home / 'bin' / 'python'
    for script in pathlib.Path(sysconfig.get_path('scripts')).iterdir():
        if script.name.startswith(('neutron', 'openstack', 'gunicorn')):
            text = script.read_text().replace(sys.executable, str(python))
            (home / 'bin' / script.name).write_text(f'#!{python}\n{text}')
            (home / 'bin' / script.name).chmod(0o755)
    return home / 'bin'


@pytest.mark.parametrize('origin', ['wheel', 'git'])
def test_the_demo_runs_once_installed(tmp_path, repository, scripts, origin):
    package = f'git+file://localhost{repository}'
    if origin == 'wheel':
        # By way of the source distribution, which must be whole too.
        run(sys.executable, '-m', 'build', '-o', tmp_path / 'dist', repository)
        (package,) = (tmp_path / 'dist').glob('*.whl')
    pip = [sys.executable, '-m', 'pip', '--python', scripts / 'python']
    run(
        *pip,
        'install',
        f'midonet-ext[sandbox] @ {package}'
        if origin == 'git'
        else f'{package}[sandbox]',
    )
    shutil.rmtree(repository)
    environment = {**support.users_environment(), 'PATH': os.defpath}

    def installed(*command):
        return run(
            scripts / command[0], *command[1:], cwd=tmp_path, env=environment
        )

    where = installed(
        'python', '-c', 'import midonet_ext as m; print(m.__file__)'
    )
    assert where.startswith(str(tmp_path))
    entry_points = installed(
        'python',
        '-c',
        'import importlib.metadata as m\n'
        'for package in m.distributions():\n'
        '    for each in package.entry_points: print(each.name, each.value)',
    ).splitlines()
    assert [line for line in entry_points if 'ext.sandbox' in line] == [
        'midonet-ext-sandbox midonet_ext.sandbox.cli:main'
    ]
    assert 'ACTIVE' in installed('midonet-ext-sandbox', 'demo')
    migrations = installed(
        'neutron-db-manage', '--subproject', 'midonet-ext', 'check_migration'
    )
    assert 'does not contain HEAD files' not in migrations
