# SPDX-License-Identifier: Apache-2.0
import pytest

from midonet_ext.sandbox import processes
from midonet_ext.tests import support

X, Y = '192.0.2.101', '192.0.2.102'


def is_stale(cloud, host):
    return cloud.agent(host)['configurations']['stale']


@pytest.mark.parametrize('fault', ['down', 'hang', 500, 'rubbish'])
def test_a_failing_cluster_costs_nothing(sqlite_cloud, fault):
    cloud = sqlite_cloud
    leaving, joining = cloud.add_hosts(*'ab')
    support.insert_agents(cloud.engine, [support.agent_row('c')])
    cloud.admit(leaving, X)
    cloud.wait_for(leaving)
    logged = len(cloud.log('periodic-workers'))

    if fault == 'down':
        cloud.sandbox.stop('midonet', kill=True)
    else:
        cloud.midonet.set_faults({'action': fault})
    try:
        support.eventually(lambda: is_stale(cloud, leaving))
        assert [agent['alive'] for agent in cloud.agents()] == [True] * 3
        assert cloud.membership(leaving)['status'] == 'ACTIVE'
        assert cloud.remove(leaving).status_code == 204
        assert cloud.admit(joining, X).status_code == 201
        assert cloud.admit(support.new_id(), Y).status_code == 503
        support.eventually(
            lambda: (
                'try again' in cloud.membership(joining)['status_description']
            )
        )
    finally:
        cloud.sandbox.start('midonet')
        cloud.midonet.set_faults()

    cloud.wait_for(joining)
    assert cloud.entries() == [(joining, X)]
    support.eventually(lambda: not is_stale(cloud, leaving))
    log = cloud.log('periodic-workers')[logged:]
    assert log.count('Cannot list the MidoNet hosts') == 1
    assert log.count('Cannot deliver memberships') == 1


@pytest.mark.parametrize('mode', ['down', 'silent'])
def test_rest_carries_on_without_rpc(sqlite_cloud, mode):
    sqlite_cloud.midonet.set_faults(rpc=mode)
    (host,) = sqlite_cloud.add_hosts('a')
    assert not is_stale(sqlite_cloud, host)


def test_another_worker_takes_over_from_a_dead_one(mariadb_cloud):
    cloud = mariadb_cloud
    (host,) = cloud.add_hosts('a')
    service = cloud.workers('sync')[cloud.active_worker('sync')]
    cloud.sandbox.stop(service, kill=True)
    try:
        cloud.admit(host, X)
        cloud.wait_for(host, timeout=30)
    finally:
        cloud.sandbox.start(service)


def test_a_frozen_worker_is_replaced_and_steps_down(mariadb_cloud):
    cloud = mariadb_cloud
    (host,) = cloud.add_hosts('a')
    frozen = cloud.active_worker('sync')
    service = cloud.workers('sync')[frozen]
    frozen.suspend()
    try:
        cloud.midonet.update_host(host, alive=False)
        support.eventually(lambda: not cloud.agent(host)['alive'], timeout=30)
    finally:
        frozen.resume()
    support.eventually(lambda: 'has taken over' in cloud.log(service))
    assert cloud.active_worker('sync') != frozen
    assert not cloud.agent(host)['alive']


def test_a_restart_loses_nothing_and_writes_no_second_config(sqlite_cloud):
    cloud = sqlite_cloud
    (host,) = cloud.add_hosts('a')
    cloud.call('PUT', f'/agents/{host}', {'agent': {'description': 'rack 7'}})
    cloud.sandbox.down()
    cloud.sandbox.up(cloud.layout.directory, cloud.layout.options)
    cloud.admit(host, X)
    cloud.wait_for(host)
    assert cloud.agent(host)['description'] == 'rack 7'
    configs = cloud.sql(
        "SELECT id FROM midonet_tasks WHERE data_type = 'CONFIG'"
    )
    assert configs == [(1,)]


def test_a_server_that_is_cut_off_hands_the_sync_over(sqlite_cloud, tmp_path):
    cloud = sqlite_cloud
    (host,) = cloud.add_hosts('a')
    # No service of this sandbox has that port.
    nowhere = f'http://127.0.0.1:{cloud.layout.ports["horizon"]}/midonet-api'
    (tmp_path / 'cut.conf').write_text(f'[midonet]\nmidonet_uri = {nowhere}')
    command = [
        support.require_program('neutron-periodic-workers'),
        f'--config-file={cloud.layout.path("etc/neutron.conf")}',
        f'--config-file={tmp_path}/cut.conf',
    ]
    cut_off = processes.Service('cut-off-workers', command)
    cloud.sandbox.stop('periodic-workers')
    try:
        cloud.sandbox.supervisor.start(cut_off)()
        support.eventually(
            lambda: 'offers its lease' in cloud.log(cut_off.name)
        )
        assert is_stale(cloud, host)
        cloud.sandbox.start('periodic-workers')
        support.eventually(lambda: not is_stale(cloud, host))
        support.eventually(lambda: 'taken over' in cloud.log(cut_off.name))
        assert cloud.log(cut_off.name).count('taken over') == 1
    finally:
        cloud.sandbox.supervisor.stop(cut_off.name)
        cloud.sandbox.start('periodic-workers')
