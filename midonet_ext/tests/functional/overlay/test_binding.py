# SPDX-License-Identifier: Apache-2.0
"""Ports bind to admitted hosts, and their status follows the cluster."""

from midonet_ext.tests import support


def bound_to(api, port):
    return api.delivered()['bindings'].get(port, {}).get('hostId')


def as_nova(cloud, *request):
    headers = {'X-User-Id': 'nova', 'X-Project-Id': 's', 'X-Roles': 'service'}
    reply = cloud.request(*request, headers=headers)
    assert reply.ok, reply.text


def unwired_port(cloud, api, network, host):
    port = api.port(network)
    cloud.midonet.set_port_wired(port, False)
    instance = {'device_owner': 'compute:nova', 'device_id': support.new_id()}
    api.update('/ports', port, **instance, **{'binding:host_id': host})
    return port


def test_a_port_is_active_only_while_the_cluster_says_so(
    cloud, api, nova, network, host
):
    port = unwired_port(cloud, api, network, host['host'].upper())
    shown = api.show('/ports', port)
    assert shown['binding:vif_type'] == 'tap'
    assert shown['binding:vif_details']['port_filter'] is True
    api.wait_for_object(
        port, status='ACTIVE', port_status_description='has not wired tap'
    )
    assert (api.show('/ports', port)['status'], nova.count(port)) == (
        'DOWN',
        0,
    )

    cloud.midonet.set_port_wired(port, True)
    api.wait_for_port(port)
    nova.wait_for(port, 1)

    cloud.midonet.set_port_wired(port, False)
    api.wait_for_port(port, 'DOWN')
    nova.wait_for(port, 1, 'network-vif-unplugged')

    # As after an instance's restart.
    cloud.midonet.set_port_wired(port, True)
    api.wait_for_port(port)


def test_a_port_follows_its_admin_state(api, network, host):
    port = api.port(network, host['host'])
    api.wait_for_port(port)
    api.update('/ports', port, admin_state_up=False)
    api.wait_for_object(port, port_status_description='administratively down')
    api.update('/ports', port, admin_state_up=True)
    api.wait_for_port(port)


def test_a_port_binds_only_to_a_live_admitted_host(cloud, api, network, host):
    (outsider,) = cloud.add_hosts('outsider')
    cloud.midonet.update_host(host['id'], alive=False)
    support.eventually(lambda: not cloud.agent(host['id'])['alive'])
    ports = {}
    for name, cause in {
        'nowhere': 'no MidoNet host is called nowhere',
        'outsider': 'not admitted',
        host['host']: 'is not running',
    }.items():
        port = ports[name] = api.port(network, name)
        assert api.show('/ports', port)['binding:vif_type'] == 'binding_failed'
        api.wait_for_object(port, port_status_description=cause)
    assert api.delivered()['bindings'] == {}

    cloud.midonet.update_host(host['id'], alive=True)
    cloud.admit(outsider, '192.0.2.99')
    for name in 'outsider', host['host']:
        api.wait_for_port(ports[name])
    api.check_cluster()


def test_a_port_follows_its_hosts_life(cloud, api, network, host):
    port = api.port(network, host['host'])
    api.wait_for_port(port)

    cloud.midonet.update_host(host['id'], alive=False)
    api.wait_for_object(port, port_status_description='is not running')
    assert bound_to(api, port) == host['id']
    cloud.midonet.update_host(host['id'], alive=True)
    api.wait_for_port(port)

    cloud.remove(host['id'])
    api.wait_for_object(port, port_status_description='not admitted')
    support.eventually(lambda: not bound_to(api, port))

    # A reinstalled machine has the same name and another id.
    cloud.midonet.delete_host(host['id'])
    successor = api.host(host['host'])
    api.wait_for_port(port)
    assert bound_to(api, port) == successor['id']


def test_live_migration(cloud, api, nova, network, host):
    port, target = api.port(network, host['host']), api.host()
    api.wait_for_port(port)
    nova.wait_for(port, 1)
    cloud.midonet.record_history(True)

    bindings = f'/ports/{port}/bindings'
    as_nova(cloud, 'POST', bindings, {'binding': {'host': target['host']}})
    profile = {'binding:profile': {'migrating_to': target['host']}}
    as_nova(cloud, 'PUT', f'/ports/{port}', {'port': profile})
    nova.wait_for(port, 2)
    assert bound_to(api, port) == host['id']
    assert cloud.midonet.history() == []
    cloud.midonet.record_history(False)

    as_nova(cloud, 'PUT', f'{bindings}/{target["host"]}/activate')
    as_nova(cloud, 'DELETE', f'{bindings}/{host["host"]}')
    support.eventually(lambda: bound_to(api, port) == target['id'])
    api.wait_for_port(port)
    # The new host fetches the connections' state from there.
    assert api.delivered()['previous_hosts'][port] == host['id']


def test_a_moved_port_is_down_until_its_new_host_has_it(
    cloud, api, network, host
):
    port, target = api.port(network, host['host']), api.host()
    api.wait_for_port(port)
    cloud.midonet.set_faults({'action': 409, 'match': 'POST /hosts/'})
    api.update('/ports', port, **{'binding:host_id': target['host']})
    api.wait_for_object(
        port,
        status='ERROR',
        port_status='DOWN',
        port_status_description='its binding has not reached the cluster',
    )
    cloud.midonet.set_faults()
    api.wait_for_port(port)
    assert bound_to(api, port) == target['id']
