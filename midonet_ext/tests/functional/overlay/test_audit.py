# SPDX-License-Identifier: Apache-2.0
"""The audit reports and repairs what others have done to the cluster."""

import dataclasses

import pytest

from midonet_ext.cluster import documents
from midonet_ext.tests import support

Key, Kind = documents.Key, documents.Kind


@pytest.fixture
def port(api, network, host):
    group = api.security_group()
    api.allow(group, protocol='tcp', remote_group_id=group)
    port = api.port(network, host['host'], security_groups=[group])
    api.wait_for_port(port)
    return port


def findings(api):
    return {
        (each['kind'], each['detail'])
        for each in api.all('/agent_findings')
        if each['kind'].startswith('object_')
    }


def test_a_cluster_that_lost_everything_is_filled_again(cloud, api, site):
    cloud.midonet.wipe_topology()
    api.check_cluster()
    for port in site.port, site.gateway, site.interface:
        api.wait_for_port(port)
    api.wait_for_status('/floatingips', site.floating_ip)


@pytest.mark.long
def test_each_lost_object_is_restored_with_its_effect(api, site, other_client):
    (group,) = api.show('/ports', site.port)['security_groups']
    ids = {
        Kind.NETWORK: [site.network, site.public],
        Kind.SUBNET: [site.subnet],
        Kind.SECURITY_GROUP: [group],
        Kind.RULE: [api.allow(group)],
        Kind.ROUTER: [site.router],
        Kind.PORT: [site.port, site.gateway, site.interface],
        Kind.ROUTES: [site.router],
        Kind.FLOATING_IP: [site.floating_ip],
        Kind.BINDING: [site.port],
    }
    api.delivered()
    for kind in Kind:
        for object_id in ids[kind]:
            other_client.delete(other_client.read(Key(kind, object_id)))
            api.check_cluster()
    api.wait_for_port(site.port)


def test_a_floating_ip_goes_even_after_its_gateway_was_lost(
    api, site, other_client
):
    api.cloud.midonet.set_faults(
        {'action': 500, 'match': '^POST /neutron/ports'}
    )
    other_client.delete(other_client.read(Key(Kind.PORT, site.gateway)))
    api.delete('/floatingips', site.floating_ip)
    api.update('/routers', site.router, routes=[])
    api.update('/routers', site.router, external_gateway_info={})
    api.wait_for_object(site.gateway, status='ERROR')
    api.cloud.midonet.set_faults()
    api.check_cluster()


def test_differences_are_reported_and_repaired(cloud, api, port, other_client):
    document = other_client.read(Key(Kind.PORT, port))
    (rule, *_) = other_client.read_all(Kind.RULE)
    foreign = dataclasses.replace(rule, id=support.new_id(), protocol='17')
    other_client.update(
        dataclasses.replace(document, port_security_enabled=False)
    )
    other_client.create(foreign)

    api.check_cluster()
    support.eventually(lambda: not findings(api))
    log = cloud.log('periodic-workers')
    assert f'port {port} differs in port_security_enabled' in log
    assert f"rule {foreign.id} is in a security group of Neutron's" in log


def test_unknown_objects_are_reported_and_kept(cloud, api, port, other_client):
    network = documents.Network(support.new_id(), 't', 'theirs', True, False)
    group = documents.SecurityGroup(support.new_id(), 't', 'theirs')
    (rule, *_) = other_client.read_all(Kind.RULE)
    rule = dataclasses.replace(
        rule, id=support.new_id(), security_group_id=group.id
    )
    theirs = network, group, rule
    for document in theirs:
        other_client.create(document)
    expected = {
        ('object_unknown', f'{document.key} is only in the cluster')
        for document in theirs
    }

    support.eventually(lambda: findings(api) == expected)
    listed = cloud.run_json('midonet-ext-manage audit', status=1)
    assert {(each['kind'], each['detail']) for each in listed} == expected
    api.delivered()
    for document in reversed(theirs):
        assert other_client.read(document.key) == document
        other_client.delete(document)


def test_a_change_that_left_no_mark_is_delivered(cloud, api, network):
    api.delivered()
    cloud.sql("UPDATE networks SET name = 'red' WHERE id = :id", id=network)
    api.check_cluster()


def test_a_cloud_that_another_driver_built_is_left_alone(
    cloud, api, other_client
):
    cloud.sandbox.stop('periodic-workers')
    try:
        cloud.sql('DELETE FROM midonet_overlay_ledger')
        network, _ = api.network('10.0.0.0/24')
        theirs = documents.Network(network, 't', 'theirs', True, False)
        other_client.create(theirs)
    finally:
        cloud.sandbox.start('periodic-workers')

    api.wait_for_object(network, status_description='another driver has put')
    assert list(other_client.read_all(Kind.NETWORK)) == [theirs]
    assert list(other_client.read_all(Kind.SUBNET)) == []
    other_client.delete(theirs)
    api.check_cluster()
