# SPDX-License-Identifier: Apache-2.0
"""The sandbox's command line, with the importer and with rare polls."""

import json
import os
import subprocess

import psutil
import pytest

from midonet_ext.sandbox import deployment
from midonet_ext.tests import clouds
from midonet_ext.tests import manual
from midonet_ext.tests import support


def sandbox(*arguments, status=0, **kwargs):
    result = subprocess.run(
        [support.require_program('midonet-ext-sandbox'), *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=300,
        **kwargs,
    )
    assert result.returncode == status, result.stderr
    assert 'Traceback' not in result.stderr
    return result


def processes_in(directory):
    return [
        process
        for process in psutil.process_iter(['cwd'])
        if (process.info['cwd'] or '').startswith(str(directory))
    ]


@pytest.fixture(scope='module')
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp('cli') / 'my sandbox'
    sandbox(
        *('up', '--dir', directory, '--hosts', 2),
        *('--set', 'midonet.task_delivery=importer'),
        *('--set', 'midonet.poll_interval=3600'),
    )
    assert processes_in(directory)
    yield directory
    sandbox('down', '--dir', directory)
    assert processes_in(directory) == []


@pytest.fixture
def cloud(directory):
    cloud = clouds.Cloud(deployment.Sandbox.open(directory))
    yield cloud
    cloud.check_logs()


def test_it_is_ready_when_up_returns(cloud, directory):
    assert {'compute-1', 'compute-2'} <= {a['host'] for a in cloud.agents()}
    manifest = json.loads((directory / 'sandbox.json').read_text())
    assert manifest.keys() >= {
        *('neutron_url', 'midonet_uri', 'midonet_username'),
        *('midonet_password', 'cluster_ip', 'cluster_port'),
    }
    shell = f'. "{directory}/openrc"; echo $OS_ENDPOINT'
    printed = subprocess.check_output(['sh', '-c', shell], text=True)
    assert printed.strip() == manifest['neutron_url']


def test_exec_passes_everything_on(directory):
    result = sandbox(
        *('exec', '--dir', directory, '--', 'sh', '-c'),
        'cat; echo "$OS_AUTH_TYPE$OS_CLOUD"; exit 7',
        input='in\n',
        env={**os.environ, 'OS_CLOUD': 'production'},
        status=7,
    )
    assert result.stdout == 'in\nnone\n'
    sandbox('exec', '--dir', directory, '--', 'no-such-program', status=127)


def test_hosts_come_and_go_over_rpc_with_no_poll(cloud, directory):
    def host(action, *arguments):
        return sandbox('host', action, '--dir', directory, *arguments).stdout

    def is_alive():
        hosts = json.loads(host('list', '-f', 'json'))
        return next(each['alive'] for each in hosts if each['name'] == 'extra')

    host_id = host('add', 'extra', '--address', '192.0.2.99').strip()
    (agent,) = support.eventually(lambda: cloud.agents(id=host_id))
    assert agent['alive']
    assert '192.0.2.99' in str(agent['configurations'])
    host('kill', 'extra')
    assert not is_alive()
    host('revive', host_id)
    assert is_alive()
    host('delete', 'extra')
    support.eventually(lambda: not cloud.agents(id=host_id))


@pytest.mark.long
def test_the_importer_blocks_and_is_cleared(cloud):
    manage = 'midonet-ext-manage blocking-task'
    assert cloud.run_json(manage) == []
    cloud.sql(
        'INSERT INTO midonet_tasks (id, type, transaction_id, created_at) '
        "VALUES (50, 'FLUSH', 'other', '2020-01-01 00:00:00')"
    )
    (host,) = cloud.add_hosts({'addresses': ['192.0.2.50']})
    cloud.admit(host, '192.0.2.50')
    (task,) = cloud.run_json(manage, status=1)
    assert (task['id'], task['type']) == (50, 'FLUSH')
    facts = cloud.run_json('midonet-ext-manage status', status=1)
    assert facts['task_backlog'] == 2
    assert 'task 50' in facts['blocking_task']

    assert 'not in the queue' in cloud.run(f'{manage} --clear 1', 2).stderr
    cloud.run(f'{manage} --clear 50')
    cloud.wait_for(host)


def test_a_service_stops_and_starts(cloud, directory):
    hosts = cloud.midonet.hosts()
    sandbox('stop', '--dir', directory, 'midonet')
    down = sandbox('host', 'list', '--dir', directory, status=1)
    assert 'does not answer' in down.stderr
    sandbox('start', '--dir', directory, 'midonet')
    assert cloud.midonet.hosts() == hosts


def test_mistakes_get_one_line(directory, tmp_path):
    (tmp_path / 'etc').mkdir()
    for arguments, cause in [
        (('down', '--dir', tmp_path), 'holds no sandbox'),
        (('up', '--dir', tmp_path), 'use a new folder'),
        (('up', '--dir', tmp_path / 'a$b'), 'must not contain'),
        (('up', '--dir', directory, '--hosts', 9), 'other options'),
        (('stop', '--dir', directory, 'nova'), 'choose from'),
        (('host', 'kill', '--dir', directory, 'a/b'), "called 'a/b'"),
    ]:
        (line,) = sandbox(*arguments, status=1).stderr.splitlines()
        assert cause in line


def test_a_failed_start_names_the_option_and_leaves_nothing(tmp_path):
    result = sandbox(
        'up', '--dir', tmp_path, '--set', 'midonet.username=', status=1
    )
    assert '[midonet] username: a value is required' in result.stderr
    assert processes_in(tmp_path) == []


@pytest.mark.long
def test_the_manuals_tour(cloud, tmp_path):
    *tour, down = manual.commands('contribute/sandbox.rst')
    # A failure must not leave it running.
    lines = [f'cd {tmp_path}', f"trap '{down}' EXIT", *tour]
    assert 'compute-5' in manual.run(cloud, lines)
