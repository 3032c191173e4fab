# SPDX-License-Identifier: Apache-2.0
"""Effects of routers and floating IPs that no recording shows."""

from midonet_ext.tests.unit.simulator.neutron_api import EXTERNAL_NET
from midonet_ext.tests.unit.simulator.neutron_api import EXTERNAL_SUBNET
from midonet_ext.tests.unit.simulator.neutron_api import FLOATING_IP
from midonet_ext.tests.unit.simulator.neutron_api import GATEWAY
from midonet_ext.tests.unit.simulator.neutron_api import INTERFACE
from midonet_ext.tests.unit.simulator.neutron_api import NET
from midonet_ext.tests.unit.simulator.neutron_api import OTHER_PORT
from midonet_ext.tests.unit.simulator.neutron_api import ROUTE
from midonet_ext.tests.unit.simulator.neutron_api import ROUTER
from midonet_ext.tests.unit.simulator.neutron_api import SUBNET
from midonet_ext.tests.unit.simulator.neutron_api import VM
from midonet_ext.tests.unit.simulator.neutron_api import fixed_ips
from midonet_ext.tests.unit.simulator.neutron_api import make_id


def router(simulator):
    return simulator.topology()['virtual_routers'][ROUTER]


def test_a_gateway_brings_a_default_route_and_snat(simulator, api):
    api.add_router()
    assert router(simulator) == {
        'admin_state_up': True,
        'gateway_port_id': GATEWAY,
        'default_gateway': '203.0.113.1',
        'snat_address': '203.0.113.2',
        'interfaces': {INTERFACE: ['192.0.2.1/24']},
        'extra_routes': [],
    }
    api.put(ROUTER, external_gateway_info={})
    assert router(simulator)['snat_address'] is None
    api.put(EXTERNAL_SUBNET, gateway_ip='203.0.113.254')
    assert router(simulator)['default_gateway'] == '203.0.113.254'


def test_a_new_gateway_address_never_reaches_the_router(simulator, api):
    api.add_router()
    before = router(simulator)
    assert api.put(GATEWAY, fixed_ips=fixed_ips('203.0.113.3')) == 200
    assert router(simulator) == before


def test_a_gateway_changes_only_once_the_old_port_is_gone(simulator, api):
    api.add_router()
    api.add_port(OTHER_PORT, '203.0.113.3', 'network:router_gateway')
    assert api.put(ROUTER, gw_port_id=OTHER_PORT) == 200
    assert router(simulator)['gateway_port_id'] == GATEWAY
    api.put(ROUTER, gw_port_id=GATEWAY)
    api.delete(GATEWAY)
    assert router(simulator)['snat_address'] is None
    assert api.put(ROUTER, gw_port_id=OTHER_PORT) == 200
    assert router(simulator)['gateway_port_id'] == OTHER_PORT
    assert router(simulator)['snat_address'] == '203.0.113.3'


def test_a_route_is_built_only_by_a_put_that_adds_it(simulator, api):
    api.add_router(routes=[ROUTE])
    api.put(ROUTER, routes=[ROUTE])
    assert router(simulator)['extra_routes'] == []
    api.put(ROUTER, routes=[])
    api.put(ROUTER, routes=[ROUTE])
    assert router(simulator)['extra_routes'] == [ROUTE]


def test_deleting_an_interface_port_drops_its_routes(simulator, api):
    api.add_router()
    api.put(ROUTER, routes=[ROUTE])
    api.delete(INTERFACE)
    assert router(simulator)['interfaces'] == {}
    assert router(simulator)['extra_routes'] == []


def test_removing_an_interface_only_strips_its_address(simulator, api):
    api.add_router()
    assert api.change_interface('remove', INTERFACE, SUBNET) == 204
    assert router(simulator)['interfaces'] == {INTERFACE: []}


def test_an_interface_turned_vm_port_leaves_its_router_port(simulator, api):
    api.add_router()
    assert api.put(INTERFACE, device_owner='compute:nova') == 200
    assert api.delete(INTERFACE) == 204
    assert list(router(simulator)['interfaces']) == [INTERFACE]


def test_an_interface_takes_one_ipv4_subnet(api):
    second = make_id(99)
    api.post('subnets', second, network_id=NET, cidr='198.51.100.0/24')
    api.post('routers', ROUTER)
    ips = [
        *fixed_ips('192.0.2.1'),
        {'ip_address': '198.51.100.1', 'subnet_id': second},
    ]
    api.add_port(
        INTERFACE, '192.0.2.1', 'network:router_interface', fixed_ips=ips
    )
    assert api.change_interface('add', INTERFACE, SUBNET, second) == 400
    assert api.change_interface('add', INTERFACE, SUBNET) == 204


def test_an_uplink_interface_stays_bound_as_it_was_added(simulator, api, host):
    network, subnet = make_id(91), make_id(92)
    api.post('networks', network, **{'provider:network_type': 'uplink'})
    api.post('subnets', subnet, network_id=network, cidr='198.51.100.0/24')
    api.post('routers', ROUTER)
    api.add_port(
        INTERFACE,
        '198.51.100.2',
        'network:router_interface',
        network_id=network,
        fixed_ips=[{'ip_address': '198.51.100.2', 'subnet_id': subnet}],
        **{
            'binding:host_id': 'compute-1',
            'binding:profile': {'interface_name': 'eth1'},
        },
    )
    api.change_interface('add', INTERFACE, subnet)
    assert api.put(INTERFACE, **{'binding:profile': None}) == 200
    (binding,) = simulator.topology()['bindings'].values()
    assert (binding['hostId'], binding['interfaceName']) == (host, 'eth1')
    api.delete(INTERFACE)
    assert simulator.topology()['bindings'] == {}


def test_a_new_fixed_address_needs_a_new_association(simulator, api):
    def target():
        return simulator.topology()['nat'][FLOATING_IP]['fixed_ip_address']

    api.add_router()
    api.add_floating_ip()
    arp = simulator.topology()['arp'][EXTERNAL_NET]
    assert arp['203.0.113.50'] == arp['203.0.113.2']
    assert api.put(FLOATING_IP, fixed_ip_address='192.0.2.77') == 200
    assert target() == '192.0.2.11'
    api.put(FLOATING_IP, port_id=None)
    assert '203.0.113.50' not in simulator.topology()['arp'][EXTERNAL_NET]
    api.put(FLOATING_IP, fixed_ip_address='192.0.2.77')
    assert target() == '192.0.2.77'


def test_disassociating_needs_the_gateway(api):
    api.add_router()
    api.add_floating_ip()
    assert api.delete(GATEWAY) == 204
    assert api.put(FLOATING_IP, port_id=None) == 409
    assert api.delete(FLOATING_IP) == 409
    assert api.delete(VM) == 500
