# SPDX-License-Identifier: Apache-2.0
"""``midonet-ext-manage`` and ``neutron-status``."""

import json
import sqlite3

import pytest

from midonet_ext.cluster import model
from midonet_ext.tests import balancers
from midonet_ext.tests import support

MANAGE = 'midonet-ext-manage'
ADDRESSES = [f'192.0.2.{n}' for n in range(101, 110)]
JOBS = {
    'drain/drain agents',
    'pool/delete orphaned ports',
    'pool/repair port bindings',
    'pool/fail over',
    'router/move routers to their extensions',
    "router/update the routers' statuses",
    'sync/audit the cluster',
    'sync/deliver memberships',
    'sync/index addresses',
    'sync/mirror hosts',
    'sync/watch hosts',
}


@pytest.fixture
def config(tmp_path, cloud):
    """Return arguments that lay some lines over the sandbox's settings."""

    def arguments(text):
        (tmp_path / 'extra.conf').write_text(text)
        base = cloud.layout.path('etc/neutron.conf')
        return f'--config-file {base} --config-file {tmp_path}/extra.conf'

    return arguments


on_sqlite = pytest.mark.parametrize('cloud', ['sqlite'], indirect=True)
on_mariadb = pytest.mark.parametrize('cloud', ['mariadb'], indirect=True)


@on_mariadb
def test_status(cloud):
    cloud.add_hosts('a', {'alive': False})
    facts = support.eventually(lambda: cloud.run_json(f'{MANAGE} status'))
    assert facts['rest_api'] == facts['topology_rpc'] == 'reachable'
    assert facts['active_worker'].endswith(
        f':{cloud.active_worker("sync").pid}'
    )
    assert (facts['hosts_alive'], facts['hosts_dead']) == (1, 1)
    assert (facts['task_backlog'], facts['problems']) == (0, [])

    cloud.midonet.set_faults({'action': 503}, rpc='down')
    support.eventually(lambda: cloud.agents()[0]['configurations']['stale'])
    table = cloud.run(f'{MANAGE} status', status=1).stdout
    for problem in 'REST API is unr', 'RPC is unr', 'mirror is stale', '503':
        assert problem in table
    assert '503' in cloud.run(f'{MANAGE} audit', status=3).stderr


@on_sqlite
def test_every_job_shows_its_last_pass(cloud):
    def all_have_passed():
        jobs = cloud.run_json(f'{MANAGE} jobs')
        assert all(job['last_pass_at'] for job in jobs), jobs
        assert {f'{job["worker"]}/{job["name"]}' for job in jobs} == JOBS
        return True

    support.eventually(all_have_passed)
    assert cloud.run_json(f'{MANAGE} status')['last_passes'].keys() == JOBS


@pytest.mark.long
@on_sqlite
def test_status_and_audit_need_no_midonet(cloud, api, tmp_path):
    def manage(command, plugins, status):
        (tmp_path / 'ml2.conf').write_text(
            f'[DEFAULT]\ncore_plugin = ml2\nservice_plugins = {plugins}\n'
            f'[database]\nconnection = {cloud.layout.database_url}\n'
        )
        line = f'{MANAGE} --config-file {tmp_path}/ml2.conf {command}'
        return cloud.run(line, status)

    agent = balancers.StandIn(cloud.engine, 'node1')
    pool = api.pool(api.network('10.0.0.0/24')[1][0], name='web\x1b[2J')
    agent.devices['haproxy']['error'] = 'the disk is full'
    agent.apply(error='haproxy: no')
    dead = balancers.StandIn(cloud.engine, 'node2', alive=False)
    report = {'extension_health': {'f': {'state': 'hung', 'last_error': 'x'}}}
    hung = support.agent_row('node3', configurations=json.dumps(report))
    disabled = support.agent_row(
        'node4', False, admin_state_up=False, configurations=json.dumps(report)
    )
    support.insert_agents(cloud.engine, [hung, disabled])

    facts = json.loads(manage('status -f json', 'router,lbaas', 1).stdout)
    assert facts['plugins'] == ['lbaas']
    assert list(facts['active_workers']) == ['pool']
    assert (facts['agents_alive'], facts['agents_dead']) == (2, 2)
    assert facts['pools'] == {'ERROR': 1}
    assert facts.keys().isdisjoint({'rest_api', 'firewall_groups', 'drains'})
    assert facts['problems'] == [
        'agents are dead',
        'extensions or drivers are failing',
        'devices are failing',
        'pools are in ERROR',
    ]
    found = json.loads(manage('audit -f json', 'lbaas', 1).stdout)
    assert [(f['kind'], f['agent_id']) for f in found] == [
        ('agent_dead', dead.id),
        ('extension_failing', hung['id']),
        ('device_failing', agent.id),
        ('pool_error', agent.id),
    ]
    assert found[-1]['detail'] == (
        f'{pool["id"]} (web\ufffd[2J): node1/haproxy: haproxy: no'
    )

    cloud.sql('DELETE FROM agents WHERE id = :id', id=hung['id'])
    assert 'midonet_router' in manage('status', 'midonet_router', 0).stdout
    assert 'core plugin midonet' in manage('adopt', 'lbaas', 2).stderr


@on_sqlite
@pytest.mark.long
def test_a_stopped_job_needs_attention_until_it_is_forgotten(cloud):
    # While its lease is held, the other workers leave its jobs alone.
    cloud.sql(
        'INSERT INTO midonet_leases (name, holder, token, expires_at, '
        "renewals) VALUES ('old', 'x', 'x', '2999-01-01 00:00:00', 0)"
    )
    cloud.sql(
        'INSERT INTO midonet_jobs (worker, name, created_at, longest_silence) '
        "VALUES ('old', 'hang', '2000-01-01 00:00:00', 80)"
    )
    try:
        facts = cloud.run_json(f'{MANAGE} status', status=1)
        assert facts['stopped_jobs'] == ['old/hang']
        assert 'jobs have stopped' in facts['problems']
        assert 'hang' in cloud.run(f'{MANAGE} jobs', status=1).stdout
        assert 'hang' not in cloud.run(f'{MANAGE} jobs --forget old').stdout
    finally:
        cloud.sql("DELETE FROM midonet_leases WHERE name = 'old'")
    assert 'old' in cloud.run(f'{MANAGE} jobs --forget old', status=2).stderr


@on_sqlite
def test_audit(cloud, config):
    assert cloud.run(f'{MANAGE} audit').stdout == 'No findings.\n'
    hosts = cloud.add_hosts(*({'addresses': [a]} for a in ADDRESSES[:6]))
    good, dead, gone, moved, unknown, idle = hosts
    cloud.admit_all(zip(hosts[:4], ADDRESSES, strict=False))
    support.eventually(lambda: len(cloud.entries()) == 4)
    cloud.midonet.update_host(dead, alive=False)
    cloud.midonet.delete_host(gone)
    cloud.midonet.update_host(moved, addresses=['192.0.2.200'])
    cloud.cluster.add_member(cloud.zone()['id'], unknown, ADDRESSES[4])
    other = model.Zone(support.new_id(), 'other', 'gre')
    cloud.cluster.create_zone(other)
    cloud.cluster.add_member(other.id, good, ADDRESSES[0])

    changed = config('[midonet]\ntunnel_protocol = gre')
    found = cloud.run_json(f'{MANAGE} {changed} audit', status=1)
    assert {(each['kind'], each['agent_id']) for each in found} == {
        ('not_admitted', idle),
        ('not_admitted', unknown),
        ('member_dead', dead),
        ('member_gone', gone),
        ('address_missing', moved),
        ('unknown_member', unknown),
        ('other_zone', good),
        ('protocol_mismatch', None),
    }


def test_adopt(cloud):
    good, twin1, twin2, local = cloud.add_hosts(*'abcd')
    entries = [
        (good, ADDRESSES[0]),
        (twin1, ADDRESSES[1]),
        (twin2, ADDRESSES[1]),
        (local, '127.0.0.1'),
    ]
    for entry in entries:
        cloud.cluster.add_member(cloud.zone()['id'], *entry)

    def adopt(flags=''):
        rows = cloud.run_json(f'{MANAGE} adopt {flags}', status=1)
        return {row['agent_id']: row['result'] for row in rows}

    skipped = dict.fromkeys([twin1, twin2, local], 'skipped')
    assert adopt('--dry-run') == {good: 'would adopt', **skipped}
    assert cloud.memberships() == []
    assert adopt() == {good: 'adopted', **skipped}
    cloud.wait_for(good)
    assert adopt() == skipped
    assert cloud.entries() == sorted(entries)


@on_sqlite
@pytest.mark.long
def test_changing_the_tunnel_protocol(cloud, config):
    (host,) = cloud.add_hosts('a')
    cloud.admit(host, ADDRESSES[0])
    cloud.wait_for(host)
    before = cloud.zone()
    to_gre = config('[midonet]\ntunnel_protocol = gre')
    command = f'{MANAGE} {to_gre} apply-tunnel-protocol'
    assert cloud.run_json(f'{command} --dry-run')['result'] == 'would change'
    assert cloud.zone() == before

    cloud.midonet.set_faults({'action': 503, 'match': 'PUT.*"DEFAULT"'})
    cloud.run(command, status=3)
    cloud.midonet.set_faults()
    assert cloud.run_json(command)['result'] == 'changed'
    assert cloud.zone() == {**before, 'type': 'gre'}

    cloud.run(f'{MANAGE} apply-tunnel-protocol')
    assert cloud.zone() == before


@on_sqlite
def test_bad_set_ups_get_one_line(cloud, config, tmp_path):
    for lines, status, cause in [
        ('[midonet]\npoll_interval = soon', 2, 'poll_interval'),
        ('[midonet', 2, 'extra.conf'),
        ('[database]\nconnection = u:hunter2@x', 2, 'connection'),
        (f'[database]\nconnection = sqlite:///{tmp_path}/new', 2, 'upgrade'),
        (f'[database]\nconnection = sqlite:///{tmp_path}/a/b', 3, 'database'),
        ('[midonet]\npassword = hunter2', 3, 'password'),
    ]:
        result = cloud.run(f'{MANAGE} {config(lines)} audit', status)
        (line,) = result.stderr.splitlines()
        assert cause in line
        assert 'hunter2' not in line


@on_sqlite
def test_a_wrong_option_stops_the_servers(cloud, config):
    arguments = config('[MIDONET]\ntunnel_protocol = geneve')
    result = cloud.run(f'neutron-periodic-workers {arguments}', status=1)
    assert result.stderr.splitlines()[-1].startswith(
        'ERROR: [midonet] tunnel_protocol: '
    )


@on_mariadb
def test_upgrade_checks(cloud, config):
    def check(lines, status):
        command = f'neutron-status {config(lines)} upgrade --json check'
        rows = json.loads(cloud.run(command, status).stdout)['checks']
        return [row['result'] for row in rows if 'MidoNet' in row['check']]

    support.eventually(lambda: cloud.run(f'{MANAGE} status'))
    assert check('', status=1) == [0, 0]
    (host,) = cloud.add_hosts('a')
    cloud.midonet.set_faults({'action': 503})
    cloud.admit(host, ADDRESSES[0])
    assert check('[midonet]\npassword =', status=2) == [2, 1]


@on_sqlite
def test_the_upgrade_check_follows_the_plugins(cloud, config, tmp_path):
    """The section ``[midonet]`` is still there, and has a wrong option."""
    arguments = config(
        '[DEFAULT]\ncore_plugin = ml2\n[midonet]\npassword =\n'
        f'[database]\nconnection = sqlite:///{tmp_path}/old'
    )
    with sqlite3.connect(tmp_path / 'old') as old:
        source = sqlite3.connect(cloud.engine.url.database)
        source.backup(old)
        old.execute('DROP TABLE midonet_drains')
    command = f'neutron-status {arguments} upgrade --json check'
    rows = json.loads(cloud.run(command, status=1).stdout)['checks']
    results = {row['check']: row['result'] for row in rows}
    assert results['MidoNet options'] == 0
    assert results['Tables of midonet-ext'] == 1
