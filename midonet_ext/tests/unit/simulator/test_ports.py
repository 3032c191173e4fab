# SPDX-License-Identifier: Apache-2.0
"""Effects of networks, ports and groups that no recording shows."""

import pytest

from midonet_ext.tests.unit.simulator.neutron_api import GROUP
from midonet_ext.tests.unit.simulator.neutron_api import NET
from midonet_ext.tests.unit.simulator.neutron_api import OTHER_PORT
from midonet_ext.tests.unit.simulator.neutron_api import RULE
from midonet_ext.tests.unit.simulator.neutron_api import SUBNET
from midonet_ext.tests.unit.simulator.neutron_api import VM
from midonet_ext.tests.unit.simulator.neutron_api import fixed_ips
from midonet_ext.tests.unit.simulator.neutron_api import make_id

VM_MAC = '00:00:00:00:00:0b'


@pytest.mark.parametrize(
    ('owner', 'built'),
    [
        ('', 'port filter dhcp arp'),
        ('network:dhcp', 'port'),
        ('network:router_gateway', 'port arp'),
        ('network:floatingip', ''),
        ('neutron:LOADBALANCERV2', 'port filter'),
        ('network:remote_site', 'arp'),
    ],
)
def test_the_owner_decides_what_is_built(simulator, api, owner, built):
    before = simulator.topology()
    api.add_port(OTHER_PORT, '192.0.2.12', owner)
    topology = simulator.topology()
    found = {
        'port': OTHER_PORT in topology['bridge_ports'],
        'filter': OTHER_PORT in topology['filters'],
        'dhcp': '192.0.2.12' in topology['dhcp_hosts'][SUBNET],
        'arp': '192.0.2.12' in topology['arp'][NET],
    }
    assert [key for key in found if found[key]] == built.split()
    assert api.delete(OTHER_PORT) == 204
    assert simulator.topology() == before


def test_a_put_changes_a_vm_port_and_keeps_its_binding(simulator, api, host):
    api.post('security_groups', GROUP)
    api.bind(host, VM)
    status = api.put(
        VM,
        fixed_ips=fixed_ips('192.0.2.77'),
        security_groups=[GROUP],
        allowed_address_pairs=[{'ip_address': '192.0.2.99'}],
        admin_state_up=False,
    )
    assert status == 200
    topology = simulator.topology()
    assert topology['arp'][NET] == {'192.0.2.77': VM_MAC}
    assert topology['dhcp_hosts'][SUBNET] == {'192.0.2.77': VM_MAC}
    chains = topology['filters'][VM]
    assert chains['security_groups'] == [GROUP]
    assert chains['member_ips'] == ['192.0.2.77']
    sources = [each['ip_address'] for each in chains['allowed_sources']]
    assert sources == ['192.0.2.77/32', '192.0.2.99/32']
    assert not topology['bridge_ports'][VM]['admin_state_up']
    assert topology['bindings'][VM]['hostId'] == host


def test_the_arp_entry_of_an_old_mac_outlives_the_port(simulator, api):
    assert api.put(VM, mac_address='00:00:00:00:00:99') == 200
    assert api.delete(VM) == 204
    assert simulator.topology()['arp'][NET] == {'192.0.2.11': VM_MAC}


def test_a_change_to_interface_unbinds(simulator, api, host):
    api.bind(host, VM)
    assert api.put(VM, device_owner='network:router_interface') == 200
    topology = simulator.topology()
    assert topology['bindings'] == topology['filters'] == {}


def test_a_dhcp_port_keeps_serving_from_its_first_address(simulator, api):
    api.add_port(OTHER_PORT, '192.0.2.2', 'network:dhcp')
    assert api.put(OTHER_PORT, fixed_ips=fixed_ips('192.0.2.3')) == 200
    assert api.put(SUBNET, name='renamed') == 200
    assert simulator.topology()['dhcp_servers'][SUBNET] == '192.0.2.2'
    api.delete(OTHER_PORT)
    assert simulator.topology()['dhcp_servers'][SUBNET] == '192.0.2.1'


def test_an_omitted_qos_policy_is_removed(simulator, api):
    api.put(VM, qos_policy_id=make_id(99))
    assert simulator.topology()['bridge_ports'][VM]['qos_policy_id']
    api.put(VM)
    assert simulator.topology()['bridge_ports'][VM]['qos_policy_id'] is None


def test_binding_fields_bind_only_at_post(simulator, midonet, api):
    outsider = midonet.add_host(name='outsider')['id']
    fields = {
        'binding:host_id': 'outsider',
        'binding:profile': {'interface_name': 'tap1'},
    }
    assert api.put(VM, **fields) == 200
    api.add_port(OTHER_PORT, '192.0.2.12', **fields)
    assert simulator.topology()['bindings'] == {
        OTHER_PORT: {
            'hostId': outsider,
            'interfaceName': 'tap1',
            'active': False,
        }
    }


def test_a_second_unbind_forgets_the_previous_host(simulator, api, host):
    api.bind(host, VM)
    api.unbind(host, VM)
    assert simulator.topology()['previous_hosts'] == {VM: host}
    api.unbind(host, VM)
    assert simulator.topology()['previous_hosts'] == {}


def test_a_deleted_network_takes_its_bindings(simulator, api, host):
    api.bind(host, VM)
    assert api.delete(NET) == 204
    topology = simulator.topology()
    assert VM in topology['ports']
    assert topology['bindings'] == topology['bridge_ports'] == {}


def test_a_group_in_use_is_deleted_with_its_own_rules(simulator, api):
    other_group, other_rule = make_id(91), make_id(92)
    rule = {'id': RULE, 'security_group_id': GROUP}
    api.post('security_groups', GROUP, security_group_rules=[rule])
    api.post('security_groups', other_group)
    api.post(
        'security_group_rules',
        other_rule,
        security_group_id=other_group,
        remote_group_id=GROUP,
    )
    api.put(VM, security_groups=[GROUP, other_group])
    assert set(simulator.topology()['security_group_rules']) == {
        RULE,
        other_rule,
    }
    assert api.delete(GROUP) == 204
    topology = simulator.topology()
    assert list(topology['security_group_rules']) == [other_rule]
    assert topology['filters'][VM]['security_groups'] == [other_group]


@pytest.mark.parametrize('value', [[], {}, [None], [[]], 'x', 1.5, True])
def test_a_value_of_the_wrong_type_is_answered(simulator, api, value):
    for field in simulator.topology()['ports'][VM]:
        assert api.put(VM, **{field: value}) in (200, 400), field
