# SPDX-License-Identifier: Apache-2.0
"""Neutron commits some changes in steps, and can crash after any step."""

import itertools

import pytest

from midonet_ext.tests import interruptions
from midonet_ext.tests import overlays


def remove_a_gateway(api, public):
    router = api.router(public)
    return 'PUT', f'/routers/{router}', {'external_gateway_info': {}}


def add_an_interface(api, public):
    _, (subnet,) = api.network('10.0.0.0/24')
    path = f'/routers/{api.router()}/add_router_interface'
    return 'PUT', path, {'subnet_id': subnet}


def create_a_floating_ip(api, public):
    body = {'floating_network_id': public, 'port_id': routed_port(api, public)}
    return 'POST', '/floatingips', body


def create_a_router(api, public):
    return (
        'POST',
        '/routers',
        {'external_gateway_info': {'network_id': public}},
    )


def delete_a_router(api, public):
    return 'DELETE', f'/routers/{api.router(public)}', None


def move_a_gateway(api, public):
    info = {'network_id': api.public_network('198.51.100.0/24')}
    path = f'/routers/{api.router(public)}'
    return 'PUT', path, {'external_gateway_info': info}


def change_all_of_a_router(api, public):
    _, (subnet,) = api.network('10.0.0.0/24')
    info = {
        'network_id': public,
        'enable_snat': False,
        'external_fixed_ips': [{'ip_address': '203.0.113.9'}],
    }
    body = {
        'admin_state_up': False,
        'external_gateway_info': info,
        'routes': overlays.ROUTES,
    }
    return 'PUT', f'/routers/{api.router(public, subnet)}', body


def attach_a_port(api, public):
    port = api.port(api.network('10.0.0.0/24')[0])
    path = f'/routers/{api.router()}/add_router_interface'
    return 'PUT', path, {'port_id': port}


def remove_an_interface(api, public):
    _, (subnet,) = api.network('10.0.0.0/24')
    path = f'/routers/{api.router(None, subnet)}/remove_router_interface'
    return 'PUT', path, {'subnet_id': subnet}


def disassociate_a_floating_ip(api, public):
    floating_ip = api.floating_ip(public, routed_port(api, public))
    return 'PUT', f'/floatingips/{floating_ip}', {'port_id': None}


def delete_a_floating_ip(api, public):
    floating_ip = api.floating_ip(public, routed_port(api, public))
    return 'DELETE', f'/floatingips/{floating_ip}', None


def create_a_bound_port(api, public):
    body = {'network_id': public, 'binding:host_id': api.host()['host']}
    return 'POST', '/ports', body


def move_a_port(api, public):
    port = api.port(public, api.host()['host'])
    return 'PUT', f'/ports/{port}', {'binding:host_id': api.host()['host']}


def delete_a_port_with_a_floating_ip(api, public):
    port = routed_port(api, public)
    api.floating_ip(public, port)
    return 'DELETE', f'/ports/{port}', None


def create_a_subnet(api, public):
    network = api.create('/networks')['id']
    body = {'network_id': network, 'cidr': '10.0.0.0/28', 'ip_version': 4}
    return 'POST', '/subnets', body


def delete_a_network(api, public):
    network, _ = api.network('10.0.0.0/24', '10.0.1.0/24')
    api.port(network, device_owner='network:dhcp')
    return 'DELETE', f'/networks/{network}', None


def delete_a_subnet(api, public):
    network, (subnet, _) = api.network('10.0.0.0/24', '10.0.1.0/24')
    api.port(network, device_owner='network:dhcp')
    return 'DELETE', f'/subnets/{subnet}', None


def routed_port(api, public):
    network, (subnet,) = api.network('10.0.0.0/24')
    api.router(public, subnet)
    return api.port(network)


CHANGES = [
    create_a_floating_ip,
    create_a_router,
    delete_a_subnet,
    remove_a_gateway,
]
MORE_CHANGES = [
    add_an_interface,
    attach_a_port,
    change_all_of_a_router,
    create_a_bound_port,
    create_a_subnet,
    delete_a_floating_ip,
    delete_a_network,
    delete_a_port_with_a_floating_ip,
    delete_a_router,
    disassociate_a_floating_ip,
    move_a_gateway,
    move_a_port,
    remove_an_interface,
]


@pytest.mark.parametrize(
    'prepare',
    [
        *CHANGES,
        *(pytest.param(each, marks=pytest.mark.long) for each in MORE_CHANGES),
    ],
)
def test_the_cluster_follows_what_an_interrupted_request_leaves(api, prepare):
    public = api.public_network()
    for commits in itertools.count(1):
        method, path, body = prepare(api, public)
        api.delivered()

        reply = api.send(method, path, body, interruptions.after(commits))

        print(f'After {commits} commits: {reply.status_code}')
        api.cloud.excuse_logs('neutron-api')
        api.check_delivery()
        for clear in api.clear_floating_ips, api.clear_routers:
            clear()
            api.check_delivery()
        if reply.status_code != 500:
            break
    assert reply.ok, reply.text


def test_a_floating_ip_waits_for_a_gateway_that_was_half_removed(api):
    """Neutron still accepts one for that router."""
    public = api.public_network()
    port = routed_port(api, public)
    (router,) = api.all('/routers')
    path, body = f'/routers/{router["id"]}', {'external_gateway_info': {}}
    api.send('PUT', path, body, interruptions.after(2))
    api.cloud.excuse_logs('neutron-api')
    assert not api.show('/routers', router['id'])['external_gateway_info']

    floating_ip = api.floating_ip(public, port)
    api.wait_for_object(floating_ip, status_description='has no port')
    (left,) = api.router_ports(router['id'], 'gateway')
    api.update('/ports', left['id'], device_owner='')
    api.delete('/ports', left['id'])
    api.update(
        '/routers', router['id'], external_gateway_info={'network_id': public}
    )

    api.wait_for_status('/floatingips', floating_ip)
    api.check_delivery()
