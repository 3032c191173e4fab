# SPDX-License-Identifier: Apache-2.0
"""Networks, subnets, ports and security groups reach the cluster."""

from midonet_ext.cluster import documents
from midonet_ext.tests import support
from midonet_ext.tests.overlays import GROUPS
from midonet_ext.tests.overlays import OBJECTS
from midonet_ext.tests.overlays import RULES


def writes(cloud, api, change):
    """Return the methods and the collections that a change leads to."""
    api.delivered()
    cloud.midonet.record_history(True)
    change()
    api.delivered()
    cloud.midonet.record_history(False)
    return [
        (write['method'], write['path'].split('/')[2])
        for write in cloud.midonet.history()
    ]


def test_a_network_and_its_subnet(api):
    network, (subnet,) = api.network('10.0.0.0/24', dhcp=True, name='bl"ue ü')
    shown = api.show('/networks', network)
    assert (shown['provider:network_type'], shown['mtu']) == ('midonet', 1450)
    api.check_cluster()

    api.update('/networks', network, name='red', admin_state_up=False)
    api.update(
        '/subnets',
        subnet,
        gateway_ip=None,
        dns_nameservers=['192.0.2.9', '192.0.2.1'],
        host_routes=[{'destination': '10.9.0.0/16', 'nexthop': '10.0.0.9'}],
    )
    api.check_cluster()

    api.delete('/networks', network)
    assert api.delivered()['subnets'] == {}


def test_each_change_of_a_port_takes_effect(api, network, host):
    port = api.port(network, host['host'])
    group = api.security_group()
    for change in (
        {
            'fixed_ips': [
                {'ip_address': '10.0.0.7'},
                {'ip_address': '10.0.0.8'},
            ]
        },
        {'security_groups': [group]},
        {'allowed_address_pairs': [{'ip_address': '10.5.0.0/16'}]},
        {'admin_state_up': False, 'allowed_address_pairs': []},
        {'port_security_enabled': False, 'security_groups': []},
        {'binding:host_id': None},
        {'mac_address': 'FA:16:3E:00:00:AB'},
    ):
        api.update('/ports', port, **change)
        api.check_cluster()


def test_two_ports_swap_their_addresses_during_an_outage(cloud, api, network):
    ports = [
        api.port(network, fixed_ips=[{'ip_address': f'10.0.0.{number}'}])
        for number in (7, 8)
    ]
    api.delivered()
    cloud.midonet.set_faults({'action': 503})
    for port, number in zip([*ports, ports[0]], (9, 7, 8), strict=True):
        fixed_ips = [{'ip_address': f'10.0.0.{number}'}]
        api.update('/ports', port, fixed_ips=fixed_ips)
    cloud.midonet.set_faults()
    api.check_cluster()


def test_dhcp_options_get_midonets_names_and_a_small_mtu(api, network):
    options = {'ntp-server': '10.0.0.1', 'bootfile-name': 'pxelinux.0'}
    port = api.port(
        network,
        extra_dhcp_opts=[
            {'opt_name': name, 'opt_value': value}
            for name, value in options.items()
        ],
    )

    def offered():
        sent = api.delivered()['ports'][port]['extra_dhcp_opts']
        return {option['opt_name']: option['opt_value'] for option in sent}

    assert offered() == {'42': '10.0.0.1', 'bootfile-name': 'pxelinux.0'}
    api.update('/networks', network, mtu=1400)
    assert offered()['26'] == '1400'


def test_a_dhcp_agents_port_becomes_the_server(api, host):
    network, (subnet,) = api.network('10.0.0.0/24', dhcp=True)
    port = api.port(network, host['host'], device_owner='network:dhcp')
    # Each new address replaces the port, which must be bound again at once.
    for address in '10.0.0.7', '10.0.0.8':
        api.update('/ports', port, fixed_ips=[{'ip_address': address}])
        topology = api.delivered()
        assert topology['dhcp_servers'] == {subnet: address}
        assert topology['bindings'][port]['hostId'] == host['id']


def test_a_group_comes_with_its_first_port_and_goes_with_its_last(
    api, network
):
    web, database, unused = (api.security_group() for _ in range(3))
    api.allow(database, protocol='tcp', port_range_min=1, port_range_max=9)
    named = api.allow(database, protocol='17', remote_group_id=web)
    api.allow(unused, protocol='icmp', remote_ip_prefix='10.1.0.0/16')
    assert api.delivered()['security_groups'] == {}

    port = api.port(network, security_groups=[database])
    assert set(api.delivered()['security_groups']) == {web, database}
    api.check_cluster()

    # Neutron deletes the rule that names this group, and tells no driver.
    api.delete(GROUPS, web)
    assert named not in api.delivered()['security_group_rules']

    api.delete('/ports', port)
    assert api.delivered()['security_groups'] == {}


def test_every_protocol_reads_back_as_it_was_sent(api, network, other_client):
    """Otherwise each audit would delete the rule and create it again."""
    group = api.security_group()
    sent = {
        api.allow(group, ethertype='IPv6', protocol=number): number
        for number in map(str, documents.PROTOCOLS.values())
        if number != '1'
    }
    port = api.port(network, security_groups=[group])
    api.delivered()
    found = other_client.read_all(documents.Kind.RULE)
    assert {r.id: r.protocol for r in found if r.protocol} == sent
    api.delete('/ports', port)


def test_a_change_costs_only_the_writes_that_it_needs(cloud, api, network):
    group = api.security_group()
    port = api.port(network, security_groups=[group])

    def update(**body):
        return writes(cloud, api, lambda: api.update('/ports', port, **body))

    assert update(name='web', description='Rack 4') == []
    assert update(admin_state_up=False) == [('PUT', 'ports')]
    assert writes(cloud, api, lambda: api.allow(group)) == [
        ('POST', 'security_group_rules')
    ]


def test_other_networks_stay_out_of_the_cluster(api):
    kind = {'provider:network_type': 'flat', 'provider:physical_network': 'p'}
    network, _ = api.network('10.0.0.0/24', 'fd00::/64', **kind)
    group = api.security_group(stateful=False)
    api.port(network, security_groups=[group])
    assert not any(api.delivered().values())
    assert api.all(OBJECTS) == []


def test_an_uplink_network_is_stored_and_builds_nothing(api):
    kind = {'provider:network_type': 'uplink'}
    network, (subnet,) = api.network('192.0.2.0/24', **kind)
    topology = api.delivered()
    assert topology['networks'][network]['provider:network_type'] == 'UPLINK'
    assert (list(topology['subnets']), topology['bridges']) == ([subnet], {})


def test_requests_do_not_wait_for_the_cluster(cloud, api, host):
    cloud.sandbox.stop('midonet', kill=True)
    try:
        network, _ = api.network('10.0.0.0/24')
        port = api.port(network, host['host'])
        api.wait_for_object(
            port, status='PENDING', status_description='cannot deliver changes'
        )
        assert api.show('/ports', port)['status'] == 'DOWN'
    finally:
        cloud.sandbox.start('midonet')
    api.wait_for_port(port)
    api.check_cluster()


def test_the_newest_change_overtakes_a_backlog(cloud, api, network):
    api.port(network)
    api.delivered()
    cloud.midonet.set_faults({'action': 'hang', 'match': 'PUT /neutron/net'})
    api.update('/networks', network, name='red')
    support.eventually(
        lambda: cloud.sql(
            'SELECT 1 FROM midonet_overlay_ledger WHERE in_doubt'
        )
    )
    # On a slow machine, the worker goes on before the fault is lifted.
    cloud.midonet.record_history(True)
    body = {'ports': [{'network_id': network}] * 8}
    ports = cloud.call('POST', '/ports', body)['ports']
    # MariaDB stores whole seconds.
    cloud.sql(
        "UPDATE midonet_overlay_marks SET created_at = '2026-01-01 00:00:00'"
    )
    cloud.midonet.set_faults()
    api.delivered()
    cloud.midonet.record_history(False)
    sent = [
        write['body']['id']
        for write in cloud.midonet.history()
        if write['method'] == 'POST'
    ]
    assert sent == [port['id'] for port in reversed(ports)]


def test_a_bad_object_holds_up_only_its_dependants(cloud, api, network, host):
    cloud.midonet.set_faults({'action': 400, 'match': 'POST.*10.6.0.0'})
    bad_network, (bad_subnet,) = api.network('10.6.0.0/24')
    waiting = api.port(bad_network, host['host'])
    api.wait_for_object(bad_subnet, status='ERROR', status_description='400')
    api.wait_for_object(
        waiting,
        status='PENDING',
        status_description=f'it waits for subnet {bad_subnet}',
    )

    api.wait_for_port(api.port(network, host['host']))
    assert [o['id'] for o in api.all(OBJECTS, status='ERROR')] == [bad_subnet]

    cloud.midonet.set_faults()
    api.wait_for_port(waiting)


def test_no_port_joins_a_group_before_its_revoked_rule_is_gone(
    cloud, api, network
):
    group = api.security_group()
    rule = api.allow(group, protocol='tcp')
    api.port(network, security_groups=[group])
    api.delivered()
    cloud.midonet.set_faults({'action': 500, 'match': f'DELETE.*{rule}'})
    api.delete(RULES, rule)
    late = api.port(network, security_groups=[group])

    api.wait_for_object(group, status='ERROR', status_description=rule)
    api.wait_for_object(
        late, status_description=f'waits for security group rule {rule}'
    )
    assert late not in cloud.midonet.topology()['ports']


def test_a_write_that_lands_late_is_undone(cloud, api, network):
    group = api.security_group()
    api.port(network, security_groups=[group])
    api.delivered()
    hang = {'action': 'hang', 'match': 'POST /neutron/security_group_rules'}
    cloud.midonet.set_faults(hang)
    rule = api.allow(group, protocol='tcp')
    api.wait_for_object(rule, status='ERROR')
    api.delete(RULES, rule)
    api.delivered()

    cloud.midonet.record_history(True)
    cloud.midonet.set_faults()
    methods = []

    def is_undone():
        methods.extend(write['method'] for write in cloud.midonet.history())
        return methods[:1] + methods[-1:] == ['POST', 'DELETE']

    support.eventually(is_undone)
    cloud.midonet.record_history(False)
    api.check_cluster()
