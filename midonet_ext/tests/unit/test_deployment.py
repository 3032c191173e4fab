# SPDX-License-Identifier: Apache-2.0
"""The files that operators install beside the package."""

import configparser
import re
import subprocess
import sysconfig

from oslo_privsep import capabilities
from oslo_rootwrap import wrapper
import pytest

from midonet_ext import privileged
from midonet_ext.tests import support
from midonet_ext.tests.manual import ROOT


def check(program, *arguments):
    command = [support.require_program(program), *arguments]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    output = result.stdout + result.stderr
    assert result.returncode == 0, output
    return output


def test_the_units_are_valid(tmp_path):
    for unit in (ROOT / 'etc/systemd').iterdir():
        located = f'ExecStart={sysconfig.get_path("scripts")}/'
        text = unit.read_text().replace('ExecStart=', located)
        (tmp_path / unit.name).write_text(text)
    units = list(tmp_path.iterdir())
    assert len(units) == 4
    # It only warns of an unknown key.
    assert str(tmp_path) not in check('systemd-analyze', 'verify', *units)


def test_units_that_conflict_never_run_together():
    def pairs(key):
        return {
            frozenset([unit.name, other])
            for unit in (ROOT / 'etc/systemd').iterdir()
            for line in re.findall(f'^{key}=(.*)', unit.read_text(), re.M)
            for other in line.split()
        }

    # Without an order, systemd starts one while the other is still stopping.
    assert pairs('Conflicts')
    assert pairs('Conflicts') <= pairs('After')


@pytest.mark.parametrize(
    'agent', ['l3-agent-midonet', 'l3-agent-vpn', 'loadbalancer-agent']
)
def test_an_agents_unit_has_nothing_that_would_break_sudo(agent):
    unit = configparser.ConfigParser(strict=False)
    unit.read(ROOT / f'etc/systemd/neutron-{agent}.service')
    service = dict(unit['Service'])
    assert service.pop('user') == 'neutron'
    assert service.pop('killmode') == 'process'
    # Most sandboxing options imply NoNewPrivileges or a mount namespace.
    assert service.keys() == {'execstart', 'restart', 'restartsec'}


@pytest.mark.parametrize('sample', ['l3_agent.ini', 'service-agent.conf'])
def test_an_agents_sample_shows_how_it_plugs_ports_as_root(sample):
    text = (ROOT / f'etc/{sample}.sample').read_text()
    options = configparser.ConfigParser()
    options.read_string(re.sub(r'^#(?=\w+ =)', '', text, flags=re.M))
    assert options['DEFAULT']['interface_driver'] == 'openvswitch'
    assert 'root_helper' in options['agent']
    assert 'datapath_type' in options['ovs']


def test_the_shell_scripts_pass_shellcheck():
    scripts = [*ROOT.glob('tools/*.sh'), *ROOT.glob('devstack/*'), '.ci/run']
    check('shellcheck', '--external-sources', *scripts)


def test_tox_has_the_environments_that_the_manual_names(tmp_path):
    pages = [ROOT / 'README.rst', *ROOT.glob('doc/source/**/*.rst')]
    text = ' '.join(page.read_text() for page in pages)
    named = set(re.findall(r'tox -e (\w+)', text))
    listed = check('tox', 'list', '--no-desc', '--workdir', tmp_path).split()
    assert {'bench'} <= named <= set(listed)


def test_rootwrap_starts_the_privsep_daemons_with_no_filter():
    command = privileged.processes.helper_command('/tmp/socket')
    command = command[command.index('privsep-helper') :]
    assert any(each.match(command) for each in wrapper.load_filters([]))


@pytest.mark.parametrize('context', [privileged.default, privileged.processes])
def test_the_privsep_sample_shows_the_defaults(context):
    sample = configparser.ConfigParser()
    sample.read(ROOT / 'etc/privsep.conf.sample')
    names = sample[context.cfg_section]['capabilities'].split(',')
    shown = [capabilities.CAPS_BYNAME[name] for name in names]
    assert shown == context.conf.capabilities


@pytest.mark.parametrize(
    ('line', 'cause'),
    [
        ('extension_drivers = haproxi', 'the known ones are f5, haproxy'),
        ('interface_driver = nonsense', '[DEFAULT] interface_driver: '),
        ('[haproxy]\nuser = no-such-user', '[haproxy] user: '),
    ],
)
def test_a_wrong_option_stops_the_service_agent(tmp_path, line, cause):
    (tmp_path / 'agent.conf').write_text(
        f'[DEFAULT]\ntransport_url = fake:/\nlog_dir = {tmp_path}\n{line}\n'
    )
    agent = support.require_program('neutron-loadbalancer-agent')
    result = subprocess.run(
        [agent, f'--config-file={tmp_path}/agent.conf'],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode == 1
    assert cause in result.stderr.splitlines()[-1]
    assert 'Traceback' not in result.stderr
