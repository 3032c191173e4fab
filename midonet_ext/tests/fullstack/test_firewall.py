# SPDX-License-Identifier: Apache-2.0
"""The firewall on two nodes with Open vSwitch, with real packets.

MIDONET_EXT_KILLS sets how often an agent is killed under a probe.
"""

from concurrent import futures
import os
import random
import time

import pytest

from midonet_ext.tests import clouds
from midonet_ext.tests import support
from midonet_ext.tests.firewalls import GROUPS
from midonet_ext.tests.firewalls import POLICIES
from midonet_ext.tests.firewalls import RULES
from midonet_ext.tests.firewalls import TRACE
from midonet_ext.tests.fullstack import networks

KILLS = int(os.environ.get('MIDONET_EXT_KILLS', '2'))
# Ahead of an "allow", so that a missing table or a missing rule would show.
PROBED = (f'deny udp {networks.Probe.DENIED}', 'allow')


@pytest.fixture(scope='module')
def _cloud(tmp_path_factory):
    directory = tmp_path_factory.mktemp('firewall')
    plugins = 'midonet_router,midonet_firewall,midonet_port_forwarding'
    settings = networks.UNLIMITED | {
        'DEFAULT': {'service_plugins': plugins},
        'agent': {'extensions': 'port_forwarding'},
    }
    options = {'nodes': 2, 'agents': 'l3', 'settings': settings}
    with clouds.running(directory, production=True, **options) as cloud:
        yield cloud


def guard(api, ports, ingress=None, egress=None):
    """Take lists of rules. Return the group, once it is ACTIVE."""
    policies = [p and api.policy(*p) for p in (ingress, egress)]
    group = api.group(ports, *policies)
    api.settle(group)
    return group


def ingress_of(api, group):
    return api.show(GROUPS, group)['ingress_firewall_policy_id']


def test_each_action_and_the_default_filter_packets(api, new_site):
    site = new_site()
    client, server = site.vms
    guard(api, [site.ports[1]], ['allow tcp 80', 'reject tcp 443'])
    verdicts = [client.tries(server.address, port) for port in (80, 443, 22)]
    assert verdicts == ['allow', 'reject', 'deny']
    # It has no egress policy.
    assert server.tries(client.address, 80) == 'deny'


@pytest.mark.long
def test_ports_and_groups_do_not_disturb_each_other(api, new_site):
    site = new_site(size=4)
    a, b, c, d = site.vms
    first = guard(api, [site.ports[1]], ['allow tcp 80'])

    api.update(GROUPS, first, ports=site.ports[1:3])
    api.settle(first)
    for vm in b, c:
        assert [a.tries(vm.address, p) for p in (80, 22)] == ['allow', 'deny']

    second = guard(api, [site.ports[0]], ['deny'], ['deny tcp 443', 'allow'])
    # Its egress allows port 22, which the first group's default denies.
    assert [a.tries(b.address, p) for p in (80, 22)] == ['allow', 'deny']
    assert [a.tries(d.address, p) for p in (22, 443)] == ['allow', 'deny']

    api.update(GROUPS, second, admin_state_up=False)
    api.settle(second, 'DOWN')
    assert a.tries(d.address, 22) == 'deny'
    assert d.tries(b.address, 80) == 'allow'

    api.update(GROUPS, first, ports=[site.ports[1]])
    api.settle(first)
    assert [d.tries(vm.address, 22) for vm in (b, c)] == ['deny', 'allow']
    for group in first, second:
        api.update(GROUPS, group, ports=[])
    a.reaches(b.address, 22)
    support.eventually(lambda: 'midonet' not in site.run('nft list tables'))


def test_open_connections_obey_the_current_policy(api, new_site):
    site = new_site()
    client, server = site.vms
    older = client.connect(server, 443)
    group = guard(api, [site.ports[1]], ['allow tcp 22:80'])
    assert not networks.carries(*older, timeout=0.5)
    web, ssh = (client.connect(server, port) for port in (80, 22))

    api.insert(ingress_of(api, group), api.rule('deny tcp 22'))
    api.settle(group)
    for step in 1, -1:
        assert networks.carries(*web[::step], timeout=30)
        assert not networks.carries(*ssh[::step], timeout=0.5)


def test_traffic_follows_each_edit(cloud, api, new_site):
    site = new_site()
    client, server = site.vms
    group = guard(api, [site.ports[1]], ['allow tcp 80', 'reject'])
    policy = ingress_of(api, group)
    allow, reject = api.rules_of(policy)

    def verdict():
        api.settle(group)
        return client.tries(server.address, 80)

    assert verdict() == 'allow'
    api.update(POLICIES, policy, firewall_rules=[reject, allow])
    assert verdict() == 'reject'
    api.update(RULES, reject, enabled=False)
    assert verdict() == 'allow'
    for port in range(71, 80):
        api.update(RULES, allow, destination_port=port)
    assert verdict() == 'deny'
    api.update(POLICIES, policy, firewall_rules=[])
    assert verdict() == 'deny'

    # As if the push had been lost.
    api.update(POLICIES, policy, firewall_rules=[allow])
    api.settle(group)
    change_unannounced(cloud, group, allow, 'destination_port_range_max = 80')
    assert verdict() == 'allow'

    change_unannounced(cloud, group, allow, "source_ip_address = '} accept'")
    assert 'cannot enforce the rule' in api.settle(group, 'ERROR')
    assert client.tries(server.address, 80) == 'deny'
    change_unannounced(cloud, group, allow, 'source_ip_address = NULL')
    assert verdict() == 'allow'


def change_unannounced(cloud, group, rule, assignment):
    cloud.sql(
        f'UPDATE firewall_rules_v2 SET {assignment} WHERE id = :id', id=rule
    )
    cloud.sql(
        'UPDATE standardattributes SET revision_number = revision_number + 1 '
        'WHERE id = '
        '(SELECT standard_attr_id FROM firewall_groups_v2 WHERE id = :id)',
        id=group,
    )


def test_ipv6(api, new_site):
    site = new_site(ipv6=True)
    client, server = site.vms
    rules = [
        'allow icmp ip_version=6',
        f'allow tcp 80 ip_version=6 source_ip_address={client.address6}',
        'allow tcp 1:65535',
    ]
    group = guard(api, [site.ports[1], site.ports6[1]], rules)
    site.run('ip -6 neighbour flush all')
    support.eventually(lambda: client.pings(server.address6))
    assert [client.tries(server.address6, p) for p in (80, 22)] == [
        'allow',
        'deny',
    ]
    assert client.tries(server.address, 22) == 'allow'
    policy = ingress_of(api, group)
    api.remove(policy, api.rules_of(policy)[0])
    api.settle(group)
    assert not client.pings(server.address6)


@pytest.mark.parametrize(
    'ha',
    [False, pytest.param(True, marks=pytest.mark.long)],
    ids=['legacy', 'ha'],
)
def test_rules_see_through_nat(api, new_site, ha):
    public, _ = api.network('203.0.113.0/24', **{'router:external': True})
    site = new_site(ha=ha, external_gateway_info={'network_id': public})
    plain, exposed = site.vms
    outsider = site.vm(public)
    floating = api.create(
        '/floatingips', floating_network_id=public, port_id=exposed.port['id']
    )['floating_ip_address']
    outsider.reaches(floating, 22)
    guard(
        api,
        site.ports,
        [
            f'allow tcp 80 destination_ip_address={exposed.address}',
            'reject tcp 443',
        ],
        [f'allow tcp 443 source_ip_address={plain.address}'],
    )
    verdicts = [outsider.tries(floating, port) for port in (80, 443, 22)]
    assert verdicts == ['allow', 'reject', 'deny']
    assert plain.reaches(outsider.address, 443)
    assert plain.tries(outsider.address, 80) == 'deny'
    assert exposed.tries(outsider.address, 443) == 'deny'


def counted_rules(cloud, group):
    counters = cloud.call('GET', f'{GROUPS}/{group}/counters')['counters']
    return {
        (group, each['direction'], each['rule']['id'])
        for each in counters
        if each['packets']
    }


@pytest.mark.long
def test_a_trace_names_the_rules_that_count_the_packets(cloud, api, new_site):
    public, _ = api.network('198.51.100.0/24', **{'router:external': True})
    gateway = {'external_gateway_info': {'network_id': public}}
    near, far = new_site(**gateway), new_site(**gateway)
    (client, neighbour), (exposed, forwarded) = near.vms, far.vms
    floating, shared = (
        api.create('/floatingips', floating_network_id=public, port_id=port)
        for port in (exposed.port['id'], None)
    )
    forwarding = {
        'protocol': 'tcp',
        'external_port': 8080,
        'internal_port': 80,
        'internal_port_id': forwarded.port['id'],
        'internal_ip_address': forwarded.address,
    }
    path = f'/floatingips/{shared["id"]}/port_forwardings'
    cloud.call('POST', path, {'port_forwarding': forwarding})
    targets = [
        (address, port)
        for address in (neighbour.address, floating['floating_ip_address'])
        for port in networks.LISTENING
    ] + [(shared['floating_ip_address'], 8080)]
    for target in targets:
        client.reaches(*target)
    shown = api.show('/routers', near.router)['external_gateway_info']
    snat = shown['external_fixed_ips'][0]['ip_address']
    groups = [
        guard(
            api,
            near.ports,
            ['allow tcp 80', 'reject tcp 22:80'],
            ['deny tcp 22 destination_ip_address=198.51.100.0/24', 'allow'],
        ),
        guard(
            api,
            far.ports,
            [
                f'deny source_ip_address={client.address}',
                f'allow tcp 80 destination_ip_address={forwarded.address}',
                f'allow tcp 443 source_ip_address={snat}',
                'reject tcp 80',
            ],
        ),
    ]

    outcomes, named = [], set()
    for address, port in targets:
        trace = cloud.call(
            'GET',
            TRACE,
            router_id=near.router,
            source=client.address,
            destination=address,
            protocol='tcp',
            destination_port=port,
        )['firewall_trace']
        outcomes.append(trace['outcome'])
        support.eventually(
            lambda to=(address, port): client.tries(*to) == outcomes[-1]
        )
        named |= {
            (hop['group']['id'], hop['direction'], hop['rule']['id'])
            for hop in trace['hops']
            if hop['group']
        }
    assert ' '.join(outcomes) == 'reject allow deny deny reject allow allow'

    def the_same_have_counted():
        assert set().union(*(counted_rules(cloud, g) for g in groups)) == named
        return True

    support.eventually(the_same_have_counted)


def test_the_log_names_the_group_and_the_rule(cloud, api, new_site):
    site = new_site()
    client, server = site.vms
    group = guard(api, [site.ports[1]], ['deny tcp 22', 'allow'])
    rule, _ = api.rules_of(ingress_of(api, group))
    path = f'{GROUPS}/{group}/log'
    cloud.call('PUT', path, {'log': {'enabled': True}})
    api.settle(group)
    client.reaches(server.address, 80)

    def entries():
        assert client.tries(server.address, 22) == 'deny'
        return cloud.call('GET', path)['log']['entries']

    fields = 'firewall_rule_id', 'source', 'destination_port'
    logged = {tuple(map(e.get, fields)) for e in support.eventually(entries)}
    assert logged == {(rule, client.address, 22)}
    line = f'firewall_group_id={group} firewall_rule_id={rule} '
    assert line in cloud.log(f'l3-agent@{site.node}')


def test_an_open_connection_skips_the_rules_after_a_restart(
    cloud, api, new_site
):
    site = new_site()
    client, server = site.vms
    guard(api, [site.ports[1]], ['allow tcp 80'])
    ends = client.connect(server, 80)

    def is_remembered():
        assert networks.carries(*ends, timeout=30)
        found = site.run('conntrack --dump --proto tcp --dport 80')
        return int(found.partition('mark=')[2].split()[0]) & 0xFFFF

    support.eventually(is_remembered)
    agent = f'l3-agent@{site.node}'
    cloud.sandbox.stop(agent, kill=True)
    site.run('conntrack -U -f ipv4 -p tcp --mark 0x4242/0xffff')
    cloud.sandbox.start(agent)
    support.eventually(lambda: is_remembered() not in (0, 0x4242), 180)


def test_an_ha_failover_opens_nothing(api, new_site):
    site = new_site(ha=True)
    guard(api, [site.ports[1]], PROBED)
    with networks.Probe(*site.vms) as probe:
        site.fail_over()
        probe.wait_for_traffic()


def test_agent_kills_open_nothing(cloud, api, new_site):
    site = new_site(size=3)
    group = guard(api, site.ports[1:], PROBED)
    node = site.node
    agent = f'l3-agent@{node}'
    chance = random.Random(1)
    with networks.Probe(*site.vms) as probe:
        for _ in range(KILLS):
            cloud.sandbox.stop(agent, kill=True)
            assert f'{node}/l3_agent.ini' not in networks.on_node(
                cloud, node, 'ps axww'
            )
            cloud.sandbox.start(agent)
            # Not a wait: it picks the moment of the next kill.
            time.sleep(chance.uniform(0, 6))
        api.insert(ingress_of(api, group), api.rule('deny tcp 22'))
        api.settle(group)
        probe.wait_for_traffic()
    assert site.vms[0].tries(site.vms[2].address, 22) == 'deny'
    print(f'{KILLS} kills; {probe.sent} denied packets, of which 0 passed')


def test_a_move_opens_nothing(api, new_site):
    site = new_site()
    group = guard(api, [site.ports[1]], PROBED)
    old = site.node
    with networks.Probe(*site.vms) as probe:
        site.move()
        api.settle(group)
        support.eventually(lambda: not site.is_on(old))
        probe.wait_for_traffic()


def test_a_rebuilt_namespace_waits_for_the_server(cloud, api, new_site):
    site = new_site(size=3)
    group = guard(api, site.ports[1:], PROBED)
    node = site.node
    agent = f'l3-agent@{node}'
    table = 'midonet_firewall_revisions'
    with (
        networks.Probe(*site.vms) as probe,
        futures.ThreadPoolExecutor() as pool,
    ):
        for service in 'rpc-server', agent:
            cloud.sandbox.stop(service, kill=True)
        # The kernel drops a deleted namespace's rules before its links.
        site.run('ip link set group default down', node)
        networks.on_node(cloud, node, f'ip netns delete {site.namespace}')
        # Once back, the server serves routers before it serves firewalls.
        cloud.sql(f'RENAME TABLE {table} TO away')
        try:
            starting = pool.submit(cloud.sandbox.start, agent)
            cloud.sandbox.start('rpc-server')
            starting.result()
            waiting = f'Router {site.router} waits for extension firewall'
            support.eventually(lambda: waiting in cloud.log(agent), 120)
            assert 'qr-' not in site.run('ip link', node)
        finally:
            cloud.sql(f'RENAME TABLE away TO {table}')
        probe.wait_for_traffic()
        api.settle(group)
    support.eventually(
        lambda: networks.health(cloud, node)['firewall']['state'] == 'ok'
    )
    cloud.excuse_logs()


def test_a_table_changed_by_hand_is_restored(cloud, api, new_site):
    site = new_site()
    client, server = site.vms
    guard(api, [site.ports[1]], ['allow tcp 80'])
    node, table = site.node, 'table inet midonet_firewall'
    cloud.sandbox.stop('rpc-server', kill=True)
    try:
        for damage in [
            f'delete {table}',
            f'flush {table}',
            f'add {table} {{ flags dormant; }}',
        ]:
            site.run(f"nft '{damage}'", node)
            support.eventually(
                lambda: client.tries(server.address, 22) == 'deny'
            )
            client.reaches(server.address, 80)
            assert client.tries(server.address, 22) == 'deny'
    finally:
        cloud.sandbox.start('rpc-server')


def test_a_failed_apply_closes_the_ports_and_says_why(cloud, api, new_site):
    site = new_site(size=3)
    client, server, unguarded = site.vms
    group = guard(api, [site.ports[1]], ['allow'])
    node, nft = site.node, support.require_program('nft')
    networks.on_node(cloud, node, f'mount --bind /bin/false {nft}')
    try:
        api.insert(ingress_of(api, group), api.rule('deny tcp 22'))
        reason = api.settle(group, 'ERROR')
        assert node in reason
        assert 'nft failed: exit status 1' in reason
        assert client.tries(server.address, 22) == 'deny'
        assert client.tries(unguarded.address, 22) == 'allow'
        support.eventually(
            lambda: (
                networks.health(cloud, node)['firewall']['state'] == 'failing'
            )
        )
    finally:
        networks.on_node(cloud, node, f'umount --lazy {nft}')
    api.settle(group)
    assert [client.tries(server.address, p) for p in (80, 22)] == [
        'allow',
        'deny',
    ]
