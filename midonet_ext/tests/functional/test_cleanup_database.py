# SPDX-License-Identifier: Apache-2.0
"""``cleanup-database``, on a sandbox of its own, which it takes apart."""

import datetime

import pytest
import sqlalchemy as sa

from midonet_ext.tests import balancers
from midonet_ext.tests import clouds
from midonet_ext.tests import manual
from midonet_ext.tests import removal

LIST, REMOVE = manual.commands('install/remove.rst')[-2:]


@pytest.fixture
def cloud(tmp_path):
    with clouds.running(tmp_path) as cloud:
        yield cloud
        cloud.check_logs()


def tables(cloud):
    return set(sa.inspect(cloud.engine).get_table_names())


@pytest.mark.long
def test_the_database_is_cleaned_only_when_nothing_uses_it(cloud):
    api = balancers.Api(cloud)
    agent = balancers.StandIn(cloud.engine, 'node1')
    network, (subnet,) = api.network('10.0.0.0/24')
    vip = api.vip(api.pool(subnet))
    octavias = api.create(
        '/ports', network_id=network, device_owner='neutron:LOADBALANCER'
    )
    group = api.group([])
    cloud.call('PUT', '/quotas/p', {'quota': {'pool': 3, 'port': 4}})
    (host,) = cloud.add_hosts('a')
    cloud.admit(host, '192.0.2.1')
    cloud.wait_for(host)
    cloud.sql('CREATE TABLE midonet_tasks_networking_midonet (id INT)')
    before = tables(cloud)

    listed = {(r['kind'], r['name']) for r in cloud.run_json(LIST)}
    ours = {name for kind, name in listed if kind == 'table'}
    assert listed - {('table', name) for name in ours} == {
        ('VIP port', vip['port_id']),
        ('agent', agent.id),
        ('quota', 'pool'),
    }
    api.create('/routers')
    cloud.sql(
        "UPDATE providerresourceassociations SET provider_name='midonet'"
    )
    cloud.sql("UPDATE networksegments SET network_type = 'midonet'")
    refusal = cloud.run(REMOVE, status=2).stderr
    cloud.sql('DELETE FROM providerresourceassociations')
    cloud.sql("UPDATE networksegments SET network_type = 'vxlan'")
    for reason in (
        "delete MidoNet's routers (1 left)",
        "delete MidoNet's networks (1 left)",
        'core_plugin = midonet',
        'service_plugins = lbaas',
        'network_scheduler_driver',
        'runs the pool worker',
        'Loadbalancer agent on node1',
        'still offers agent-drain, agent-membership',
    ):
        assert reason in refusal

    # The options alone are not enough: the API still runs the plugins.
    removal.switch_options_to_stock(cloud)
    cloud.sandbox.stop('periodic-workers')
    long_ago = datetime.datetime(2020, 1, 1)
    cloud.sql('UPDATE agents SET heartbeat_timestamp = :t', t=long_ago)
    cloud.sql('UPDATE midonet_leases SET expires_at = :t', t=long_ago)
    _, reason = cloud.run(REMOVE, 2).stderr.splitlines()
    assert 'still offers' in reason
    anonymous = f'env -u OS_AUTH_TYPE -u OS_ENDPOINT {REMOVE}'
    assert 'OS_* variables' in cloud.run(anonymous, status=2).stderr
    assert tables(cloud) == before

    # A run that fails after the tables have gone is finished by the next.
    cloud.sandbox.stop('neutron-api')
    cloud.sandbox.start('neutron-api')
    cloud.sql(
        'CREATE TRIGGER fault BEFORE DELETE ON agents '
        "BEGIN SELECT RAISE(ABORT, 'the disk is full'); END"
    )
    failure = cloud.run(REMOVE, status=3).stderr
    assert f'cannot remove the agent {agent.id}' in failure.splitlines()[-1]
    cloud.sql('DROP TRIGGER fault')
    rest = cloud.run_json(REMOVE)
    assert [row['kind'] for row in rest] == ['agent', 'quota']
    assert cloud.run_json(REMOVE) == []

    assert tables(cloud) == before - ours
    assert [name for name in tables(cloud) if 'midonet' in name] == [
        'midonet_tasks_networking_midonet'
    ]
    assert cloud.agents() == []
    assert cloud.sql('SELECT resource FROM quotas') == [('port',)]
    assert (group,) in cloud.sql('SELECT id FROM firewall_groups_v2')
    assert cloud.entries() == [(host, '192.0.2.1')]
    assert cloud.call('GET', '/ports', fields='id')['ports'] == [
        {'id': octavias['id']}
    ]
    cloud.call('DELETE', f'/ports/{octavias["id"]}')
    cloud.call('DELETE', f'/subnets/{subnet}')
