# SPDX-License-Identifier: Apache-2.0
import contextlib
import types
import uuid

import pytest

from midonet_ext.runtime import timing
from midonet_ext.tests import support
from midonet_ext.tests.fullstack import networks

CONNECTIONS = '/vpn/ipsec-site-connections'


def new_office(api, stack, number, outside):
    """Its router starts on the node that lacks vpnaas."""
    cloud = api.cloud
    router = api.create('/routers')['id']
    (agent,) = networks.l3_agents(cloud, host='node3')
    manual = f'/agents/{agent["id"]}/l3-routers'
    cloud.call('POST', manual, {'router_id': router})
    gateway = api.update(
        '/routers',
        router,
        external_gateway_info={'network_id': outside, 'enable_snat': False},
    )['external_gateway_info']
    cidr = f'10.20.{number}.0/24'
    network, (subnet,) = api.network(cidr)
    api.attach(router, subnet)
    service = api.create(
        '/vpn/vpnservices', router_id=router, subnet_id=subnet
    )

    def hosts():
        agents = cloud.call('GET', f'/routers/{router}/l3-agents')['agents']
        return [each['host'] for each in agents]

    support.eventually(lambda: hosts() in (['node1'], ['node2']))
    refusal = cloud.request('POST', manual, {'router_id': router})
    assert refusal.status_code == 409
    assert 'needs the extension vpnaas' in refusal.text
    return types.SimpleNamespace(
        router=router,
        host=hosts()[0],
        service=service['id'],
        cidr=cidr,
        address=gateway['external_fixed_ips'][0]['ip_address'],
        vm=networks.Vm(api, network, stack),
    )


@pytest.mark.long
def test_two_routers_ping_through_a_tunnel(cloud, api):
    outside, _ = api.network('198.51.100.0/24', **{'router:external': True})
    # neutron-vpnaas's tables refuse its API's default, sha1.
    ciphers = {'auth_algorithm': 'sha256', 'pfs': 'group14'}
    ike = api.create('/vpn/ikepolicies', ike_version='v2', **ciphers)
    ipsec = api.create('/vpn/ipsecpolicies', **ciphers)
    with contextlib.ExitStack() as stack:
        east, west = (new_office(api, stack, n, outside) for n in (1, 2))
        assert not east.vm.pings(west.vm.address)
        for near, far in (east, west), (west, east):
            connection = {
                'vpnservice_id': near.service,
                'ikepolicy_id': ike['id'],
                'ipsecpolicy_id': ipsec['id'],
                'peer_address': far.address,
                'peer_id': far.address,
                'peer_cidrs': [far.cidr],
                'psk': 'a shared secret',
            }
            body = {'ipsec_site_connection': connection}
            (made,) = cloud.call('POST', CONNECTIONS, body).values()
            path = f'{CONNECTIONS}/{made["id"]}'
            wait_until_settled(api, path, near.router)
            stack.callback(cloud.call, 'DELETE', path)

        def is_up():
            if any(east.vm.pings(west.vm.address) for _ in range(10)):
                return True
            # If both ends call at once, each may drop the other's session.
            # The kernel's IPsec would call again; this one, in user space,
            # has to be told.
            pid = f'$(cat /run/*/ipsec/{west.router}/var/run/charon.pid)'
            call = f'nsenter -t {pid} -m -n ipsec stroke up-nb {made["id"]}'
            networks.on_node(cloud, west.host, f"sh -c '{call}'")
            return False

        support.eventually(is_up, 120)
        support.eventually(lambda: west.vm.pings(east.vm.address))
    left = networks.on_node(cloud, 'node3', 'ls /run/netns')
    assert east.router not in left
    assert west.router not in left


def wait_until_settled(api, path, router):
    """neutron-vpnaas changes nothing that is pending.

    It asks strongSwan once, just after starting it. If that is too soon, the
    connection stays pending until the router next changes.
    """
    changes = timing.Schedule(20, max_cooldown=0)

    def is_settled():
        if changes.due:
            with changes.run():
                api.update('/routers', router, name=uuid.uuid4().hex)
        return 'PENDING' not in api.cloud.request('GET', path).text

    support.eventually(is_settled, 180)
