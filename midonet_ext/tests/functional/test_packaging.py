# SPDX-License-Identifier: Apache-2.0
"""Install the package outside the checkout, and use it from there."""

import os
import pathlib
import shutil
import site
import subprocess
import sys
import sysconfig

import pytest

import midonet_ext
from midonet_ext.tests import manual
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


def copy_repository(tmp_path):
    """Commit the working tree to a repository of its own."""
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


def make_environment(tmp_path):
    """Borrow every package of this one but ours. Return the scripts' path."""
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


@pytest.fixture(
    scope='module',
    params=['wheel', pytest.param('git', marks=pytest.mark.long)],
)
def scripts(request, tmp_path_factory):
    """The scripts' folder of an environment with the package installed."""
    origin, tmp_path = request.param, tmp_path_factory.mktemp('installed')
    repository, scripts = copy_repository(tmp_path), make_environment(tmp_path)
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
    return scripts


def test_the_samples_units_and_alert_rules_are_installed(scripts):
    def contents(folder):
        return {
            path.relative_to(folder): path.read_text()
            for path in folder.rglob('*.*')
            if not path.name.endswith('-generator.conf')
        }

    installed = contents(scripts.parent / 'share/midonet-ext')
    assert installed == contents(ROOT / 'etc')


def test_the_manual_sets_up_the_agents_units(scripts):
    support.require_root()
    support.require_program('systemctl')
    # What the page writes stays in a mount namespace, away from this host.
    private = """
        mount -t tmpfs tmpfs /run
        for folder in /etc /usr/local/bin; do
            mkdir -p /run/upper$folder /run/work$folder
            mount -t overlay overlay $folder -o \\
                lowerdir=$folder,upperdir=/run/upper$folder,workdir=/run/work$folder
        done
        groupadd --force neutron
        mkdir -p /etc/neutron
    """
    units = (
        'neutron-loadbalancer-agent.service neutron-l3-agent-midonet.service'
    )
    script = [
        private,
        *manual.commands('install/nodes.rst'),
        'cd /',
        f'systemd-analyze verify {units}',
        f'systemctl is-enabled {units}',
        'stat -c "%a %G" /etc/neutron/service-agent.conf',
        'readlink /usr/local/bin/neutron-loadbalancer-agent',
    ]
    output = run(
        *('unshare', '--mount', 'bash', '-euc', '\n'.join(script)),
        env={'PATH': f'{scripts}:/usr/sbin:/usr/bin', 'SYSTEMD_OFFLINE': '1'},
    )
    assert output.splitlines() == [
        'enabled',
        'enabled',
        '640 neutron',
        f'{scripts}/neutron-loadbalancer-agent',
    ]


def test_the_demo_runs_once_installed(tmp_path, scripts):
    environment = {**support.users_environment(), 'PATH': os.defpath}

    def installed(*command):
        return run(
            scripts / command[0], *command[1:], cwd=tmp_path, env=environment
        )

    where = installed(
        'python', '-c', 'import midonet_ext as m; print(m.__file__)'
    )
    assert where.startswith(str(scripts.parent))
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
