# SPDX-License-Identifier: Apache-2.0
"""Routers and floating IPs take effect in the cluster, whatever the change.

``check_cluster`` compares effects, such as NAT rules, routes and ARP entries.
"""

import pytest

from midonet_ext import constants
from midonet_ext.tests import firewalls
from midonet_ext.tests import manual
from midonet_ext.tests import overlays
from midonet_ext.tests import support

UPLINK = {'provider:network_type': 'uplink'}


def effect(api, router):
    api.check_cluster()
    return api.delivered()['virtual_routers'][router]


def providers(cloud):
    query = (
        'SELECT resource_id, provider_name FROM providerresourceassociations'
    )
    return dict(cloud.sql(query))


def refusal(response):
    assert response.status_code == 400, response.text
    return response.json()['NeutronError']['message']


def test_a_router_is_built_whole_and_shows_as_in_force(api, site):
    address = api.show('/ports', site.gateway)['fixed_ips'][0]['ip_address']
    built = effect(api, site.router)
    assert built['snat_address'] == address
    assert built['default_gateway'] == '203.0.113.1'
    assert built['interfaces'] == {site.interface: ['10.0.0.1/24']}
    assert len(built['extra_routes']) == 2
    api.wait_for_status('/routers', site.router)
    api.wait_for_port(site.gateway)
    api.wait_for_port(site.interface)
    for kind in 'router', 'floating_ip':
        (shown,) = api.all(overlays.OBJECTS, kind=kind)
        assert (shown['id'], shown['status']) == (
            getattr(site, kind),
            'ACTIVE',
        )


def test_changes_of_the_router_keep_its_other_parts(api, site):
    for enable_snat in False, True:
        info = {'network_id': site.public, 'enable_snat': enable_snat}
        api.update('/routers', site.router, external_gateway_info=info)
        assert bool(effect(api, site.router)['snat_address']) == enable_snat
    api.cloud.midonet.record_history(True)
    api.update('/routers', site.router, name='red', admin_state_up=False)
    assert not effect(api, site.router)['admin_state_up']
    assert [w['method'] for w in api.cloud.midonet.history()] == ['PUT']
    api.cloud.midonet.record_history(False)
    other = {'destination': '172.16.2.0/24', 'nexthop': '10.0.0.253'}
    for routes in [overlays.ROUTES[0], other], []:
        api.update('/routers', site.router, routes=routes)
        assert len(effect(api, site.router)['extra_routes']) == len(routes)


def test_changes_that_a_put_would_botch(cloud, api, site):
    """The floating IP and the routes must come back after each."""
    cloud.midonet.record_history(True)
    for port, changes in (
        (site.gateway, {'fixed_ips': [{'ip_address': '203.0.113.77'}]}),
        (site.gateway, {'admin_state_up': False}),
        (site.interface, {'fixed_ips': [{'ip_address': '10.0.0.222'}]}),
        (site.port, {'binding:host_id': ''}),
        (site.port, {'mac_address': 'fa:16:3e:00:00:03'}),
    ):
        api.update('/ports', port, **changes)
        assert len(effect(api, site.router)['extra_routes']) == 2, changes
        assert site.floating_ip in api.delivered()['nat']
    api.update('/ports', site.gateway, name='no effect')

    assert (
        api.delivered()['routers'][site.router]['gw_port_id'] == site.gateway
    )
    puts = {w['path'] for w in cloud.midonet.history() if w['method'] == 'PUT'}
    cloud.midonet.record_history(False)
    assert f'/neutron/ports/{site.gateway}' not in puts
    assert api.all(overlays.OBJECTS, status='ERROR') == []


def test_changes_that_reach_the_cluster_together(cloud, api, site):
    """A new router has routes, and an old one gets new ports for its own."""
    other_public = api.public_network('203.0.113.0/24')
    api.delivered()
    cloud.midonet.set_faults({'action': 503})
    api.delete('/floatingips', site.floating_ip)
    api.update(
        '/routers',
        site.router,
        routes=[],
        external_gateway_info={'network_id': other_public},
    )
    assert api.change_router(
        site.router, 'remove_router_interface', subnet_id=site.subnet
    ).ok
    api.attach(site.router, site.subnet)
    api.update('/routers', site.router, routes=overlays.ROUTES)
    api.floating_ip(other_public, site.port)
    new = api.router(site.public)
    api.update('/routers', new, routes=overlays.ROUTES[:1])
    assert api.show('/routers', new)['status'] == 'BUILD'
    cloud.midonet.set_faults()

    assert len(effect(api, site.router)['extra_routes']) == 2
    assert effect(api, site.router)['gateway_port_id'] != site.gateway
    assert len(effect(api, new)['extra_routes']) == 1
    api.wait_for_status('/routers', new)


def test_a_route_waits_for_the_port_that_it_leads_through(api, site):
    """Two requests at once can leave such a route in Neutron."""
    api.cloud.sql(
        'INSERT INTO routerroutes (router_id, destination, nexthop) '
        "VALUES (:id, '172.16.2.0/24', '10.1.0.254')",
        id=site.router,
    )
    api.update('/routers', site.router, name='red')
    assert len(effect(api, site.router)['extra_routes']) == 2
    api.attach(site.router, api.network('10.1.0.0/24')[1][0])
    assert len(effect(api, site.router)['extra_routes']) == 3


def test_a_port_changes_its_owner(api, site, host):
    network, (subnet,) = api.network('10.1.0.0/24')
    port = api.port(network, **{'binding:host_id': host['host']})
    api.wait_for_port(port)
    assert api.change_router(
        site.router, 'add_router_interface', port_id=port
    ).ok
    assert port in effect(api, site.router)['interfaces']

    dhcp = api.port(network, port_security_enabled=False)
    api.delivered()
    for address in '10.1.0.201', '10.1.0.202':
        changes = {'device_owner': 'network:dhcp'}
        api.update(
            '/ports', dhcp, fixed_ips=[{'ip_address': address}], **changes
        )
        assert api.delivered()['dhcp_servers'][subnet] == address


def test_a_floating_ip_follows_its_association(api, site):
    def nat():
        api.check_cluster()
        found = api.delivered()['nat'].get(site.floating_ip)
        api.wait_for_status(
            '/floatingips', site.floating_ip, 'ACTIVE' if found else 'DOWN'
        )
        return found and (found['port_id'], found['fixed_ip_address'])

    addresses = '10.0.0.201', '10.0.0.202'
    port = api.port(
        site.network, fixed_ips=[{'ip_address': a} for a in addresses]
    )
    for address in addresses:
        api.update(
            '/floatingips',
            site.floating_ip,
            port_id=port,
            fixed_ip_address=address,
        )
        assert nat() == (port, address)
    api.delete('/ports', port)
    assert nat() is None


def test_statuses_wait_for_a_read_and_tell_of_a_refusal(cloud, api, site):
    cloud.midonet.set_faults(
        {'action': 500, 'match': '^GET /neutron/floating_ips/'}
    )
    floating_ip = api.floating_ip(site.public, api.port(site.network))
    assert floating_ip in api.delivered()['nat']
    failing = (
        "SELECT 1 FROM midonet_jobs WHERE error > '' AND name LIKE '%router%'"
    )
    support.eventually(lambda: cloud.sql(failing))
    assert api.show('/floatingips', floating_ip)['status'] == 'DOWN'
    cloud.midonet.set_faults()
    api.wait_for_status('/floatingips', floating_ip)

    cloud.midonet.set_faults(
        {'action': 409, 'match': '^(PUT /neutron/routers|DELETE .*ips/)'}
    )
    api.update('/floatingips', floating_ip, port_id=None)
    interface = api.attach(site.router, api.network('10.1.0.0/24')[1][0])
    api.wait_for_status('/floatingips', floating_ip, 'ERROR')
    shown = api.wait_for_status('/routers', site.router, 'ERROR')
    assert (
        shown['status_description']
        == f'MidoNet has refused the port {interface}.'
    )
    api.wait_for_object(
        interface, status_description='409', port_status='DOWN'
    )
    cloud.midonet.set_faults()
    api.wait_for_status('/routers', site.router)
    api.wait_for_port(interface)


def test_an_edge_router_is_bound_to_an_interface_of_a_host(cloud, api, host):
    uplink, (subnet,) = api.network('192.0.2.0/24', **UPLINK)
    router = api.router()
    assert 'without a host' in refusal(
        api.change_router(router, 'add_router_interface', subnet_id=subnet)
    )

    port = api.edge_port(uplink, host['host'], 'eth1')
    assert api.change_router(router, 'add_router_interface', port_id=port).ok
    default = {'destination': '0.0.0.0/0', 'nexthop': '192.0.2.254'}
    api.update('/routers', router, routes=[default])
    for name in 'eth1', 'eth2':
        body = overlays.edge_binding(host['host'], name)
        path = f'/ports/{port}'
        assert api.request('PUT', path, body, headers=overlays.SERVICE).ok
        assert effect(api, router)['extra_routes'] == [default]
        (bound,) = api.delivered()['bindings'].values()
        assert (bound['hostId'], bound['interfaceName']) == (host['id'], name)
        api.wait_for_port(port)
    assert 'disabling' in refusal(
        api.request('PUT', f'/ports/{port}', {'admin_state_up': False})
    )

    cloud.midonet.update_host(host['id'], alive=False)
    api.wait_for_object(port, port_status_description='has not wired eth2')
    api.update('/ports', port, **{'binding:host_id': 'nowhere'})
    api.wait_for_object(port, status='ERROR', status_description='404')


def test_what_a_router_cannot_do_is_refused_and_changes_nothing(api, site):
    vxlan = {'provider:network_type': 'vxlan', 'router:external': True}
    foreign, (foreign_subnet,) = api.network('10.9.0.0/24', **vxlan)
    uplink, _ = api.network(
        '192.0.2.0/24', **UPLINK, **{'router:external': True}
    )
    bare, _ = api.network(**{'router:external': True})
    policy = api.cloud.call(
        'POST', '/qos/policies', {'policy': {'name': 'q'}}
    )['policy']['id']
    two = [{'ip_address': f'203.0.113.{n}'} for n in (201, 202)]
    gateways = {
        'other types': {'network_id': foreign},
        'a gateway on an uplink': {'network_id': uplink},
        'fewer IPv4 addresses': {'network_id': bare},
        'more or fewer': {
            'network_id': site.public,
            'external_fixed_ips': two,
        },
        'QoS': {'network_id': site.public, 'qos_policy_id': policy},
    }
    changes = {
        **{k: {'external_gateway_info': v} for k, v in gateways.items()},
        'attribute ha': {'ha': True, 'admin_state_up': False},
        'attribute distributed': {
            'distributed': True,
            'admin_state_up': False,
        },
        'IPv6 routes': {
            'routes': [{'destination': '::/0', 'nexthop': '10.0.0.9'}]
        },
    }
    before = api.show('/routers', site.router)
    for reason, body in changes.items():
        assert reason in refusal(
            api.request('PUT', f'/routers/{site.router}', body)
        )
    flavor = api.flavor(constants.ROUTER_PROVIDER_CLASS)
    for reason, body in (
        ('other types', changes['other types']),
        ('attribute ha', {'ha': True, 'flavor_id': flavor}),
        ('availability zones', {'availability_zone_hints': ['nova']}),
    ):
        assert reason in refusal(api.request('POST', '/routers', body))
    assert 'other types' in refusal(
        api.change_router(
            site.router, 'add_router_interface', subnet_id=foreign_subnet
        )
    )
    assert 'more or fewer' in refusal(
        api.request('PUT', f'/ports/{site.gateway}', {'fixed_ips': two})
    )
    limited = api.floating_ip(site.public, qos_policy_id=policy)
    for floating_ip, body in (
        (site.floating_ip, {'qos_policy_id': policy}),
        (limited, {'port_id': api.port(site.network)}),
    ):
        assert 'QoS' in refusal(
            api.request('PUT', f'/floatingips/{floating_ip}', body)
        )

    assert api.all('/routers') == [before]
    assert api.all('/ports', network_id=foreign) == []
    body = {
        'floating_network_id': site.public,
        'port_id': api.port(foreign),
        'router_id': site.router,
    }
    assert 'other types' in refusal(api.request('POST', '/floatingips', body))
    for nothing in [], '', False:
        body = {'external_gateway_info': nothing}
        assert api.request('POST', '/routers', body).status_code < 500
    api.check_cluster()


def test_no_service_of_an_agent_is_accepted(cloud, api, site):
    forwarding = {
        'internal_port_id': (
            port := api.create('/ports', network_id=site.network)
        )['id'],
        'internal_ip_address': port['fixed_ips'][0]['ip_address'],
        'internal_port': 22,
        'external_port': 22,
        'protocol': 'tcp',
    }
    spare = api.floating_ip(site.public)
    helper = {'helper': 'tftp', 'port': 69, 'protocol': 'udp'}
    for reason, path, body in (
        (
            'firewall groups',
            firewalls.GROUPS,
            {'firewall_group': {'ports': [site.interface]}},
        ),
        (
            'port forwarding',
            f'/floatingips/{spare}/port_forwardings',
            {'port_forwarding': forwarding},
        ),
        (
            'conntrack helpers',
            f'/routers/{site.router}/conntrack_helpers',
            {'conntrack_helper': helper},
        ),
    ):
        message = refusal(cloud.request('POST', path, body))
        assert message == f'MidoNet routers do not support {reason}.'
    group = api.group([])
    changes = {'ports': [site.interface]}
    assert 'firewall' in refusal(
        api.request('PUT', f'{firewalls.GROUPS}/{group}', changes)
    )
    assert api.show('/floatingips', spare)['router_id'] is None

    cloud.sql(
        'INSERT INTO firewall_group_port_associations_v2 VALUES (:g, :p)',
        g=group,
        p=site.interface,
    )
    assert api.status(group) == (
        'ERROR',
        f'Not enforced: MidoNet runs router {site.router}.',
    )
    api.update(firewalls.GROUPS, group, ports=[])

    # neutron-fwaas's own plugin takes ports that are on no router yet.
    loose = api.port(api.network('10.1.0.0/24')[0])
    cloud.sql(
        'INSERT INTO firewall_group_port_associations_v2 VALUES (:g, :p)',
        g=group,
        p=loose,
    )
    assert 'firewall' in refusal(
        api.change_router(site.router, 'add_router_interface', port_id=loose)
    )
    api.update(firewalls.GROUPS, group, ports=[])


@pytest.fixture
def l3_agent(cloud):
    row = support.agent_row('node1', True, agent_type='L3 agent')
    support.insert_agents(cloud.engine, [row])
    yield row['id']
    cloud.sql('DELETE FROM routerl3agentbindings')
    cloud.sql('DELETE FROM agents')


def test_the_routers_of_agents_live_beside_and_are_never_captured(
    cloud, api, site, l3_agent
):
    network, (subnet,) = api.network('10.1.0.0/24')
    theirs = api.router(
        site.public, subnet, flavor_id=api.flavor(overlays.AGENT_PROVIDER)
    )
    floating_ip = api.floating_ip(site.public, api.port(network))
    # One is older than providers, and one stops being distributed.
    old = api.router(flavor_id=api.flavor(overlays.AGENT_PROVIDER))
    cloud.sql(
        'DELETE FROM providerresourceassociations WHERE resource_id = :id',
        id=old,
    )
    path = f'/agents/{l3_agent}/l3-routers'
    cloud.call('POST', path, {'router_id': old})
    changed = api.router(distributed=True, admin_state_up=False)
    api.update('/routers', changed, distributed=False)

    assert providers(cloud) == {
        site.router: 'midonet',
        **dict.fromkeys([theirs, old, changed], 'single_node'),
    }
    topology = api.delivered()
    assert list(topology['routers']) == [site.router]
    assert floating_ip not in topology['floating_ips']
    assert (
        cloud.request('POST', path, {'router_id': site.router}).status_code
        == 409
    )
    hosted = {router['id'] for router in cloud.call('GET', path)['routers']}
    assert old in hosted
    assert site.router not in hosted


@pytest.mark.long
def test_the_manuals_example(cloud, api):
    host = api.host('compute-1')
    network = manual.commands('operate/networks.rst')[:3]
    manual.run(cloud, network + manual.commands('operate/midonet-routers.rst'))

    api.check_cluster()
    for router in api.all('/routers'):
        api.wait_for_status('/routers', router['id'])
    api.wait_for_status('/floatingips', api.all('/floatingips')[0]['id'])
    bindings = api.delivered()['bindings'].values()
    assert (host['id'], 'eth1') in {
        (each['hostId'], each['interfaceName']) for each in bindings
    }
