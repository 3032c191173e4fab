# SPDX-License-Identifier: Apache-2.0
"""What MidoNet cannot do is refused with the reason."""

from midonet_ext.tests import support
from midonet_ext.tests.overlays import GROUPS
from midonet_ext.tests.overlays import OBJECTS
from midonet_ext.tests.overlays import RULES


def refusal(api, path, method='POST', status=400, **body):
    reply = api.request(method, path, body)
    assert reply.status_code == status, reply.text
    return reply.json()['NeutronError']['message']


def qos_policy(cloud):
    reply = cloud.call('POST', '/qos/policies', {'policy': {'name': 'slow'}})
    return reply['policy']['id']


def unsupported_rules(cloud):
    body = {'address_group': {'addresses': ['192.0.2.0/24']}}
    addresses = cloud.call('POST', '/address-groups', body)['address_group']
    return {
        'remote address group': {'remote_address_group_id': addresses['id']},
        'the protocol 4': {'protocol': '4'},
        'the protocol 0': {'protocol': '0'},
        'one type of ICMPv6': {
            'ethertype': 'IPv6',
            'protocol': 'ipv6-icmp',
            'port_range_min': 128,
        },
    }


def test_networks_and_subnets(cloud, api, network):
    flat = {'provider:network_type': 'flat', 'provider:physical_network': 'p'}
    midonet = {'provider:network_type': 'midonet'}
    policy = qos_policy(cloud)
    for reason, body in {
        'QoS': {'qos_policy_id': policy},
        'segments': {'segments': [midonet, flat]},
        'no segmentation_id': {**midonet, 'provider:segmentation_id': 5},
        'no physical_network': {**midonet, 'provider:physical_network': 'p'},
        'MTU': {'mtu': 1451},
    }.items():
        assert reason in refusal(api, '/networks', **body)
    path = f'/networks/{network}'
    assert 'QoS' in refusal(api, path, 'PUT', qos_policy_id=policy)
    assert 'IPv6 subnets' in refusal(
        api, '/subnets', network_id=network, cidr='fd00::/64', ip_version=6
    )
    assert 'segments' in refusal(
        api,
        '/segments',
        network_id=network,
        network_type='flat',
        physical_network='p',
    )
    assert [each['id'] for each in api.all('/networks')] == [network]
    api.check_cluster()


def test_ports(cloud, api, network):
    def option(name, **more):
        return {
            'extra_dhcp_opts': [{'opt_name': name, 'opt_value': '1', **more}]
        }

    port = api.port(network)
    for reason, body in {
        'VNIC type direct': {'binding:vnic_type': 'direct'},
        'QoS': {'qos_policy_id': qos_policy(cloud)},
        "option 'colour'": option('colour'),
        "option '200'": option('200'),
        'DHCPv6': option('dns-server', ip_version=6),
        'HA routers': {'device_owner': 'network:router_ha_interface'},
    }.items():
        assert reason in refusal(api, '/ports', network_id=network, **body)
        assert reason in refusal(api, f'/ports/{port}', 'PUT', **body)
    assert 'trunks' in refusal(api, '/trunks', port_id=port)
    uplink, _ = api.network(**{'provider:network_type': 'uplink'})
    assert 'uplink' in refusal(
        api, '/ports', network_id=uplink, device_owner='compute:nova'
    )
    assert [each['id'] for each in api.all('/ports')] == [port]
    assert api.all('/trunks') == []


def test_a_rule_is_refused_from_either_side(cloud, api, network):
    used = api.security_group()
    port = api.port(network, security_groups=[used])
    for reason, rule in unsupported_rules(cloud).items():
        assert reason in refusal(
            api, RULES, security_group_id=used, direction='ingress', **rule
        )
        other = api.security_group()
        api.allow(other, **rule)
        joining = {'security_groups': [other]}
        assert reason in refusal(api, f'/ports/{port}', 'PUT', **joining)
        assert other in refusal(api, '/ports', network_id=network, **joining)
    api.check_cluster()


def test_a_stateless_group_is_refused_from_either_side(api, network):
    stateless = api.security_group(stateful=False)
    assert 'stateless' in refusal(
        api, '/ports', network_id=network, security_groups=[stateless]
    )
    used = api.security_group()
    api.port(network, security_groups=[used])
    path = f'{GROUPS}/{used}'
    assert 'in use' in refusal(api, path, 'PUT', 409, stateful=False)


def test_a_rule_that_slips_through_is_left_out(cloud, api, network):
    group = api.security_group()
    rule = api.allow(group, protocol='tcp')
    api.port(network, security_groups=[group])
    api.delivered()
    cloud.sql(
        "UPDATE securitygrouprules SET protocol = '4' WHERE id = :id", id=rule
    )

    for object_id in rule, group:
        api.wait_for_object(
            object_id, status='ERROR', status_description='the protocol 4'
        )
    assert rule not in api.delivered()['security_group_rules']

    api.delete(RULES, rule)
    support.eventually(lambda: not api.all(OBJECTS, status='ERROR'))
