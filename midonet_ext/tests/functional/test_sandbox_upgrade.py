# SPDX-License-Identifier: Apache-2.0
"""``up`` on a folder that an earlier release made."""

from midonet_ext.sandbox import deployment
from midonet_ext.sandbox import schema
from midonet_ext.tests import balancers
from midonet_ext.tests import firewalls
from midonet_ext.tests import schemas
from midonet_ext.tests import support


def up(cloud):
    deployment.Sandbox.up(cloud.layout.directory, cloud.layout.options)


def main_processes(cloud):
    supervisor = cloud.sandbox.supervisor
    names = supervisor.started_last_first()
    return {name: supervisor.main_process(name) for name in names}


def test_a_current_folder_that_runs_is_left_alone(cloud):
    before = main_processes(cloud)
    up(cloud)
    assert main_processes(cloud) == before


def test_the_first_releases_database_is_upgraded(cloud, api):
    (host,) = cloud.add_hosts({'addresses': ['192.0.2.1']})
    cloud.admit(host, '192.0.2.1')
    cloud.wait_for(host)
    rule = api.create(firewalls.RULES, **firewalls.rule_body('allow tcp 80'))
    policy = api.create(firewalls.POLICIES, firewall_rules=[rule['id']])
    group = api.create(
        firewalls.GROUPS, ingress_firewall_policy_id=policy['id']
    )
    _, (subnet,) = api.network('10.77.0.0/24')
    balancers.StandIn(cloud.engine, 'node1')
    pool = api.pool(subnet)
    member = api.member(pool, '10.77.0.9')

    def shown():
        return [
            cloud.membership(host),
            api.show(firewalls.POLICIES, policy['id']),
            api.show(firewalls.GROUPS, group['id']),
            api.show(balancers.POOLS, pool['id']),
            api.show(balancers.MEMBERS, member['id']),
        ]

    expected = shown()
    # The idle API stays up, in the place of an earlier release's server.
    for name in cloud.sync_workers().values():
        cloud.sandbox.stop(name)
    before = main_processes(cloud)
    schemas.rewind(cloud.layout)
    was_outdated = not schema.is_current(cloud.layout)

    up(cloud)

    after = main_processes(cloud)
    assert (after['neutron-api'] != before['neutron-api']) == was_outdated
    assert schema.is_current(cloud.layout)
    with cloud.engine.connect() as connection:
        schemas.assert_matches_the_models(connection)
    assert shown() == expected
    api.update(firewalls.RULES, rule['id'], destination_port='81')
    cloud.call('DELETE', f'{firewalls.GROUPS}/{group["id"]}')
    cloud.call('DELETE', f'{firewalls.POLICIES}/{policy["id"]}')
    cloud.call('DELETE', f'{firewalls.RULES}/{rule["id"]}')
    cloud.remove(host)
    support.eventually(lambda: cloud.entries() == [])
