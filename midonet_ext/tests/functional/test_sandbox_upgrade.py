# SPDX-License-Identifier: Apache-2.0
"""``up`` on a folder that an earlier release made."""

import configparser
import json
import os
import shutil
import subprocess
import sys

import pytest
import sqlalchemy as sa

from midonet_ext.sandbox import deployment
from midonet_ext.sandbox import processes
from midonet_ext.sandbox import schema
from midonet_ext.tests import balancers
from midonet_ext.tests import clouds
from midonet_ext.tests import firewalls
from midonet_ext.tests import manual
from midonet_ext.tests import schemas
from midonet_ext.tests import support

FIRST_RELEASE = '028897304fba489fe000617139c0f9e0bf81486c'


def up(cloud):
    deployment.Sandbox.up(cloud.layout.directory, cloud.layout.options)


def main_processes(cloud):
    supervisor = cloud.sandbox.supervisor
    names = supervisor.started_last_first()
    return {name: supervisor.main_process(name) for name in names}


class Resources:
    """A membership, a firewall and a pool, which an upgrade must keep."""

    def __init__(self, cloud):
        self.cloud = cloud
        self.api = api = balancers.Api(cloud)
        (self.host,) = cloud.add_hosts({'addresses': ['192.0.2.1']})
        cloud.admit(self.host, '192.0.2.1')
        cloud.wait_for(self.host)
        api.update('/agents', self.host, description='Rack 7')
        self.rule = api.rule('allow tcp 80')
        policy = api.create(firewalls.POLICIES, firewall_rules=[self.rule])
        group = api.create(
            firewalls.GROUPS, ingress_firewall_policy_id=policy['id']
        )
        network, (subnet,) = api.network('10.77.0.0/24')
        balancers.StandIn(cloud.engine, 'node1')
        pool = api.pool(subnet)
        self.ids = {
            '/agents': self.host,
            '/agent_memberships': self.host,
            '/networks': network,
            firewalls.GROUPS: group['id'],
            firewalls.POLICIES: policy['id'],
            firewalls.RULES: self.rule,
            balancers.POOLS: pool['id'],
            balancers.MEMBERS: api.member(pool, '10.77.0.9')['id'],
        }

    def show(self):
        # After a start, the agent is stale until the cluster has been read.
        support.eventually(
            lambda: not self.cloud.agent(self.host)['configurations']['stale']
        )
        return {path: self.api.show(path, i) for path, i in self.ids.items()}

    def change_and_delete(self):
        self.api.update(firewalls.RULES, self.rule, destination_port='81')
        for path in firewalls.GROUPS, firewalls.POLICIES, firewalls.RULES:
            self.cloud.call('DELETE', f'{path}/{self.ids[path]}')
        self.cloud.remove(self.host)
        support.eventually(lambda: self.cloud.entries() == [])


def assert_is_upgraded(cloud):
    assert schema.is_current(cloud.layout)
    with cloud.engine.connect() as connection:
        schemas.assert_matches_the_models(connection)


def test_a_current_folder_that_runs_is_left_alone(cloud):
    before = main_processes(cloud)
    up(cloud)
    assert main_processes(cloud) == before


# The next test upgrades SQLite.
@pytest.mark.parametrize('cloud', ['mariadb'], indirect=True)
def test_the_first_releases_database_is_upgraded(cloud, api):
    resources = Resources(cloud)
    expected = resources.show()
    # The idle API stays up, in the place of an earlier release's server.
    for name in cloud.workers('sync').values():
        cloud.sandbox.stop(name)
    before = main_processes(cloud)
    schemas.rewind(cloud.layout)
    was_outdated = not schema.is_current(cloud.layout)

    up(cloud)

    after = main_processes(cloud)
    assert (after['neutron-api'] != before['neutron-api']) == was_outdated
    assert_is_upgraded(cloud)
    assert resources.show() == expected
    resources.change_and_delete()


@pytest.fixture
def first_release(tmp_path):
    """A folder that, on PYTHONPATH, hides this release behind the first."""
    git = support.require_program('git')
    archive, folder = tmp_path / 'first.tar', tmp_path / 'first'
    command = [git, 'archive', f'--output={archive}', FIRST_RELEASE]
    if subprocess.run(command, cwd=manual.ROOT).returncode:
        support.unavailable('the git history of the first release is missing')
    shutil.unpack_archive(archive, folder)
    setup = configparser.ConfigParser()
    setup.read(folder / 'setup.cfg')
    info = folder / 'midonet_ext-0.dist-info'
    info.mkdir()
    (info / 'METADATA').write_text('Name: midonet-ext\nVersion: 0\n')
    groups = setup['entry_points'].items()
    (info / 'entry_points.txt').write_text(
        ''.join(f'[{group}]{lines}\n' for group, lines in groups)
    )
    return folder


@pytest.fixture
def old_cloud(first_release, tmp_path):
    """A running sandbox that the first release's own code has made."""
    directory = tmp_path / 'cloud'
    script = 'from midonet_ext.sandbox import cli; exit(cli.main())'
    path = os.pathsep.join([str(first_release), os.getenv('PYTHONPATH', '')])
    subprocess.run(
        [
            sys.executable,
            '-c',
            script,
            'up',
            '--hosts=0',
            f'--dir={directory}',
        ],
        cwd=first_release,
        env={**os.environ, 'PYTHONPATH': path},
        check=True,
    )
    sandbox = deployment.Sandbox.open(directory)
    try:
        yield clouds.Cloud(sandbox)
    finally:
        sandbox.down(kill=True)


def test_the_first_releases_folder_starts_with_all_its_data(old_cloud):
    cloud, directory = old_cloud, old_cloud.layout.directory
    assert not schema.is_current(cloud.layout)
    resources = Resources(cloud)
    expected, hosts = resources.show(), cloud.midonet.hosts()
    cloud.sandbox.down()
    cloud.excuse_logs()

    up(cloud)

    assert_is_upgraded(cloud)
    for path, shown in resources.show().items():
        # A later release may show more fields.
        assert {key: shown[key] for key in expected[path]} == expected[path]
    assert cloud.midonet.hosts() == hosts
    assert cloud.entries() == [(resources.host, '192.0.2.1')]

    # Its neutron.conf names the sandbox's SQLite plugin.
    script = '. ./openrc; midonet-ext-manage audit -f json'
    printed = subprocess.check_output(
        ['sh', '-euc', script],
        cwd=directory,
        env={**os.environ, 'PATH': processes.search_path()},
    )
    assert json.loads(printed) == []
    manifest = json.loads((directory / 'sandbox.json').read_text())
    engine = sa.create_engine(manifest['database_url'], poolclass=sa.NullPool)
    with engine.connect() as connection:
        query = sa.text('SELECT id FROM midonet_agent_membership')
        assert connection.scalars(query).all() == [resources.host]

    resources.change_and_delete()
    cloud.check_logs()
