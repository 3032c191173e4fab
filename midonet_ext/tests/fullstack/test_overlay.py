# SPDX-License-Identifier: Apache-2.0
"""Neutron's agents and tempest, on MidoNet networks.

A Linux bridge stands in for MidoNet's agent, so no packet meets a filter.
"""

import re

import pytest

from midonet_ext.tests import clouds
from midonet_ext.tests import overlays
from midonet_ext.tests import support
from midonet_ext.tests.fullstack import networks
from midonet_ext.tests.fullstack import tempests
from midonet_ext.tests.fullstack import websites

TEMPEST = [
    f'tempest.api.network.{module}'
    for module in (
        'admin.test_external_network_extension',
        'admin.test_floating_ips_admin_actions',
        'admin.test_ports',
        'admin.test_routers',
        'admin.test_routers_negative',
        'test_allowed_address_pair',
        'test_extra_dhcp_options',
        'test_floating_ips',
        'test_floating_ips_negative',
        'test_networks',
        'test_networks_negative',
        'test_ports',
        'test_routers',
        'test_routers_negative',
        'test_security_groups',
        'test_security_groups_negative',
    )
]


@pytest.fixture(scope='module')
def _cloud(tmp_path_factory):
    support.require_program('haproxy')
    directory = tmp_path_factory.mktemp('overlay')
    options = {'nodes': 1, 'identity': True, 'overlay': True}
    with clouds.running(directory, **options) as cloud:
        yield cloud


@pytest.fixture
def api(cloud):
    return overlays.Api(cloud)


def test_the_agents_plug_into_midonet_networks(cloud, api, new_site):
    site = new_site(flavor_id=api.flavor(overlays.AGENT_PROVIDER))
    client, server = site.vms
    api.update('/subnets', site.subnets[0], enable_dhcp=True)
    pool = api.pool(site.subnets[1])
    api.member(pool, websites.Website(server, 'a').address)
    vip = api.vip(pool)
    websites.Browser(client, vip).wait()
    (dhcp,) = support.eventually(
        lambda: api.all('/ports', device_owner='network:dhcp', status='ACTIVE')
    )
    dhcp_address = dhcp['fixed_ips'][0]['ip_address']
    support.eventually(lambda: client.resolves(dhcp_address))

    def links():
        return networks.on_node(cloud, 'node1', 'ip -o link')

    topology = api.delivered()
    assert topology['dhcp_servers'][site.subnets[0]] == dhcp_address
    for port in dhcp['id'], vip['port_id'], *site.ports:
        api.wait_for_port(port)
        name = api.delivered()['bindings'][port]['interfaceName']
        assert re.search(rf' {name}@.* mtu 1450 .* state UP ', links())

    api.update('/networks', dhcp['network_id'], mtu=1400)
    taps = [f'tap{port[:11]}' for port in (dhcp['id'], site.ports[0])]
    support.eventually(
        lambda: all(re.search(rf'{t}@.* mtu 1400 ', links()) for t in taps)
    )

    api.delete_balancers()
    site.delete()
    gone = [f'tap{port[:11]}' for port in (vip['port_id'], *site.ports)]
    support.eventually(lambda: not any(tap in links() for tap in gone))


@pytest.mark.long
def test_tempest(cloud, api):
    # MidoNet needs no DHCP agent, and this one would race tempest's deletes.
    cloud.sandbox.stop('dhcp-agent@node1')
    public, _ = api.network('203.0.113.0/24', **{'router:external': True})
    report = tempests.run(cloud, TEMPEST, ipv6=False, public_network=public)
    cloud.excuse_logs('rpc-server')
    # Thirteen classes need IPv6, and three tests need Nova.
    summary = r'^Ran 120 tests .*\n\nOK \(skipped=16\)$'
    assert re.search(summary, report, re.MULTILINE), report
    assert api.all(overlays.OBJECTS, status='ERROR') == []
    ports = {port['id'] for port in api.all('/ports')}
    assert set(api.delivered()['ports']) == ports
