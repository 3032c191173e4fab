# SPDX-License-Identifier: Apache-2.0
"""``overlay rebuild`` brings a cluster back from Neutron."""

import dataclasses
import json
import shlex
import signal
import subprocess

import pytest

from midonet_ext import constants
from midonet_ext.cluster import documents
from midonet_ext.cluster import neutron_api
from midonet_ext.db import lease
from midonet_ext.tests import manual
from midonet_ext.tests import overlays
from midonet_ext.tests import support

REBUILD = 'midonet-ext-manage overlay rebuild'


@pytest.fixture
def without_workers(cloud):
    """The worker's own audit would repair much before the command could."""
    yield lambda: cloud.sandbox.stop('periodic-workers')
    cloud.sandbox.start('periodic-workers')


def test_after_an_old_backup(cloud, api, site, other_client, without_workers):
    (group,) = api.show('/ports', site.port)['security_groups']
    revoked = api.allow(group, protocol='tcp')
    deleted, _ = api.network('10.1.0.0/24')
    deleted_port = api.port(deleted)
    api.delivered()
    backup = [
        document
        for kind in neutron_api.LISTED_KINDS
        for document in other_client.read_all(kind)
    ]
    api.delete(overlays.RULES, revoked)
    api.delete('/ports', deleted_port)
    api.delete('/networks', deleted)
    api.update('/routers', site.router, routes=overlays.ROUTES[:1])
    api.delete('/floatingips', site.floating_ip)
    new = api.floating_ip(site.public, site.port)
    api.delivered()
    without_workers()
    cloud.midonet.wipe_topology()
    theirs = documents.Network(support.new_id(), 't', 'theirs', True, False)
    for document in *backup, theirs:
        other_client.create(document)
    restored = cloud.midonet.topology()
    preview, rebuild, _ = manual.commands('operate/rebuild.rst')
    keep = f'--keep {theirs.id.upper()}'

    first, *rest = json.loads(manual.run(cloud, [f'{preview} {keep} -f json']))

    assert (first['action'], first['id']) == ('remove', revoked)
    assert 'ingress protocol 6' in first['reason']
    assert {
        ('remove', deleted_port),
        ('remove', site.floating_ip),
        ('repair', site.router),
        ('create', new),
        ('create', site.port),
        ('leave alone', theirs.id),
    } <= {(each['action'], each['id']) for each in rest}
    assert cloud.midonet.topology() == restored

    assert 'without --remove' in cloud.run(REBUILD, status=1).stderr
    topology = cloud.midonet.topology()
    assert new in topology['floating_ips']
    assert deleted_port in topology['ports']
    assert revoked in topology['security_group_rules']

    manual.run(cloud, [f'{rebuild} {keep}'])
    assert other_client.read(theirs.key) == theirs
    other_client.delete(theirs)
    api.check_cluster()


def test_it_can_be_stopped_and_run_again(cloud, api, site, without_workers):
    without_workers()
    cloud.midonet.wipe_topology()
    cloud.midonet.set_faults({'action': 500, 'match': '^POST /neutron/ports'})
    with subprocess.Popen(
        shlex.split(REBUILD),
        env=cloud.sandbox.environment(),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as command:
        try:
            support.eventually(lambda: cloud.midonet.topology()['routers'])
        finally:
            command.send_signal(signal.SIGINT)
        _, said = command.communicate()
    assert command.returncode == 3, said
    assert said.startswith('Objects left: ')
    assert said.endswith('interrupted; run it again to finish\n')
    with cloud.engine.connect() as connection:
        assert not lease.current_holder(connection, constants.OVERLAY_LEASE)
    cloud.midonet.set_faults()

    assert cloud.run(REBUILD).stderr.endswith('Done.\n')
    api.check_cluster()


@pytest.mark.long
def test_one_object_is_made_again_with_all_that_depends_on_it(
    cloud, api, site
):
    *_, recreate = manual.commands('operate/rebuild.rst')
    cloud.midonet.record_history(True)

    manual.run(cloud, [recreate], ID=site.router)

    deleted = {
        write['path'].rpartition('/')[2]
        for write in cloud.midonet.history()
        if write['method'] == 'DELETE'
    }
    cloud.midonet.record_history(False)
    parts = site.router, site.gateway, site.interface, site.floating_ip
    assert deleted == set(parts)
    api.check_cluster()
    unknown = cloud.run(f'{REBUILD} --recreate {support.new_id()}', status=2)
    assert 'the worker has put no' in unknown.stderr


@pytest.mark.long
def test_what_the_cluster_cannot_delete_is_left_alone(
    cloud, api, site, other_client
):
    """Otherwise the worker would try for ever."""
    (subnet,) = api.show('/networks', site.public)['subnets']
    router = documents.Router(support.new_id(), 't', 'theirs', True)
    gateway = dataclasses.replace(
        other_client.read(documents.Key(documents.Kind.PORT, site.gateway)),
        id=support.new_id(),
        device_id=router.id,
        mac_address='fa:16:3e:00:00:01',
        fixed_ips=frozenset({documents.FixedIp('203.0.113.7', subnet)}),
    )
    floating_ip = documents.FloatingIp(
        support.new_id(),
        't',
        site.public,
        '203.0.113.8',
        router.id,
        site.port,
        '10.0.0.8',
    )
    for document in router, gateway, floating_ip:
        other_client.create(document)
    other_client.delete(gateway)

    listed = cloud.run_json(f'{REBUILD} --remove')

    assert {each['id']: each['action'] for each in listed} == {
        router.id: 'leave alone',
        floating_ip.id: 'leave alone',
    }
    other_client.create(gateway)
    cloud.run(f'{REBUILD} --remove')
    assert list(cloud.midonet.topology()['routers']) == [site.router]
