# SPDX-License-Identifier: Apache-2.0
"""The firewall's counters, log, check and trace. No agent runs."""

import json

import pytest

from midonet_ext.common import resources
from midonet_ext.tests import firewalls
from midonet_ext.tests import support
from midonet_ext.tests.firewalls import GROUPS
from midonet_ext.tests.firewalls import POLICIES
from midonet_ext.tests.firewalls import TRACE
from midonet_ext.tests.firewalls import Router

WEB = {'protocol': 'tcp', 'destination_port': 80}


def test_counters_add_up_over_the_nodes_that_host_a_router(cloud, api):
    router = Router(api)
    policy = api.policy('deny enabled=false', 'allow tcp name=web', 'reject')
    _, web, reject = api.rules_of(policy)
    group = api.group([router.port], policy)
    assert router.pull()[0].ingress_rule_ids == [web, reject]
    assert not router.report_activity('node1', group)
    for host in 'node1', 'node2':
        router.bind(host)
    for host in 'node1', 'node2', 'former':
        router.report(host, router.pull())
        # The second time, no column changes.
        for _ in range(2):
            counts = {web: [2**40, 2**50], 'default': [1, 60], 'gone': [9, 9]}
            assert router.report_activity(host, group, **counts)
        router.report(host, router.pull(), error='changes the row')

    counters = cloud.call('GET', f'{GROUPS}/{group}/counters')['counters']
    assert [
        (c['direction'], *c['rule'].values(), c['packets'], c['bytes'])
        for c in counters
    ] == [
        ('ingress', web, 'web', 2, 'allow', 2**41, 2**51),
        ('ingress', reject, '', 3, 'reject', 0, 0),
        ('ingress', None, None, None, 'deny', 2, 120),
        ('egress', None, None, None, 'deny', 0, 0),
    ]


def test_switching_the_log_is_an_edit_of_the_group(cloud, api):
    router = Router(api)
    router.bind('node1')
    group = api.group([router.port])
    path = f'{GROUPS}/{group}/log'
    off = {'enabled': False, 'rate_limit': 10, 'entries': []}
    assert cloud.call('GET', path) == {'log': off}
    for change, rate in [
        ({'rate_limit': 7}, 0),
        ({'enabled': True}, 7),
        ({'rate_limit': '100'}, 100),
        ({'enabled': 'false'}, 0),
    ]:
        router.report('node1', router.pull())
        shown = cloud.call('PUT', path, {'log': change})
        assert shown == cloud.call('GET', path)
        assert api.status(group)[0] == 'PENDING_UPDATE'
        assert router.pull()[0].log_rate == rate
    for body in [
        None,
        [],
        {'log': {'enabled': 'maybe'}},
        {'log': {'enabled': []}},
        {'log': {'entries': []}},
        *({'log': {'rate_limit': r}} for r in (0, 101, 1.5, True, 'x', [])),
    ]:
        assert cloud.request('PUT', path, body).status_code == 400, body

    api.update(GROUPS, group, ports=[])
    cloud.call('DELETE', f'{GROUPS}/{group}')
    query = 'SELECT 1 FROM midonet_firewall_logs WHERE group_id = :id'
    assert not cloud.sql(query, id=group)
    for name in group, '%F0%9F%94%A5', '%00':
        for route in f'{GROUPS}/{name}/log', f'{POLICIES}/{name}/check':
            assert cloud.request('GET', route).status_code == 404


def test_the_check_names_the_rules_that_hide_another(cloud, api):
    policy = api.policy(
        'deny enabled=false',
        'deny tcp 1:50',
        'allow tcp 51:99',
        'allow tcp 22',
        'reject tcp 40:60',
        'allow tcp 99:100',
    )
    check = cloud.call('GET', f'{POLICIES}/{policy}/check')['check']
    ids = api.rules_of(policy)
    assert check['complete']
    assert [
        (each['rule']['id'], [rule['position'] for rule in each['hidden_by']])
        for each in check['hidden_rules']
    ] == [(ids[3], [2]), (ids[4], [2, 3])]


@pytest.mark.parametrize(
    ('change', 'cause'),
    [
        ({'source': None}, 'source takes one IP address'),
        ({'source': '10.0.0.0/24'}, 'source takes one IP address'),
        ({'destination': 'fe80::1%eth0'}, 'destination takes one'),
        ({'destination': '::1'}, 'IP version'),
        ({'protocol': '*'}, 'protocol takes'),
        ({'protocol': '256'}, 'protocol takes'),
        ({'protocol': 'icmp'}, 'Only tcp and udp'),
        ({'destination_port': None}, 'destination_port takes'),
        ({'source_port': '65536'}, 'source_port takes'),
        ({'source_port': ['1', '2']}, 'once'),
        ({'router_id': '\U0001f525'}, 'not a UUID'),
        ({'port': '80'}, 'Unrecognized'),
    ],
)
def test_a_bad_trace_is_refused(sqlite_cloud, change, cause):
    query = {'source': '10.0.0.5', 'destination': '10.0.1.5', **WEB, **change}
    reply = sqlite_cloud.request('GET', TRACE, **query)
    assert reply.status_code == 400
    assert cause in reply.text


class Project:
    """Makes routers and networks, and traces as their owner."""

    def __init__(self, api):
        self.api, self.id = api, support.new_id()
        self.headers = {'X-Project-Id': self.id, 'X-Roles': 'member,reader'}

    def subnet(self, cidr, **body):
        network = self.api.create('/networks', project_id=self.id)['id']
        return self.api.create(
            '/subnets',
            project_id=self.id,
            network_id=network,
            cidr=cidr,
            ip_version=4,
            enable_dhcp=False,
            **body,
        )

    def router(self, *subnets):
        router = self.api.create('/routers', project_id=self.id)['id']
        return router, [self.api.attach(router, s['id']) for s in subnets]

    def ask(self, source, destination, **query):
        query |= {'source': source, 'destination': destination, **WEB}
        return self.api.cloud.request(
            'GET', TRACE, None, self.headers, **query
        )

    def trace(self, *addresses, **query):
        found = self.ask(*addresses, **query).json()['firewall_trace']
        return found['outcome'], [hop['port_id'] for hop in found['hops']]


def test_a_trace_follows_routes_from_router_to_router(api):
    project = Project(api)
    near, link, far = (project.subnet(f'10.7.{n}.0/24') for n in range(3))
    first, ports = project.router(near, link)
    second, (exit_,) = project.router(far)
    entry = api.create(
        '/ports',
        project_id=project.id,
        network_id=link['network_id'],
        fixed_ips=[{'ip_address': '10.7.1.9'}],
    )['id']
    path = f'/routers/{second}/add_router_interface'
    api.cloud.call('PUT', path, {'port_id': entry})
    ends = '10.7.0.5', '10.7.2.5'

    def route(router, destination, nexthop):
        routes = [{'destination': destination, 'nexthop': nexthop}]
        api.update('/routers', router, routes=routes)

    assert project.trace(*ends) == ('unroutable', [])
    assert project.trace('10.7.0.5', '10.7.0.6') == ('allow', [])
    assert project.trace('10.7.0.5', '10.7.1.1') == ('allow', [])
    route(first, '10.0.0.0/8', '10.7.1.9')
    assert project.trace(*ends) == ('allow', [*ports, entry, exit_])
    route(second, '10.8.0.0/16', '10.7.1.1')
    assert 'loop' in project.ask('10.7.0.5', '10.8.0.1').text

    host_route = {'destination': far['cidr'], 'nexthop': '10.7.1.9'}
    api.update('/subnets', link['id'], host_routes=[host_route])
    assert project.trace('10.7.1.5', ends[1]) == ('allow', [entry, exit_])

    group = api.create(GROUPS, project_id=project.id, ports=[entry])['id']
    assert project.trace(*ends) == ('deny', [*ports, entry])
    api.update(GROUPS, group, ports=[])
    foreign = api.group([entry])
    assert project.trace(*ends) == ('unknown', ports)
    assert foreign not in project.ask(*ends).text
    api.update('/routers', second, admin_state_up=False)
    assert project.trace(*ends) == ('unroutable', ports)
    for router in first, second:
        api.update('/routers', router, routes=[])


def test_a_trace_sees_only_the_callers_routers(api):
    mine, other = Project(api), Project(api)
    cidrs, ends = ('10.6.0.0/24', '10.6.1.0/24'), ('10.6.0.5', '10.6.1.5')
    foreign, _ = other.router(*map(other.subnet, cidrs))
    assert mine.trace(*ends) == ('unroutable', [])
    assert mine.ask(*ends, router_id=foreign).status_code == 404
    router, ports = mine.router(*map(mine.subnet, cidrs))
    assert mine.trace(*ends) == ('allow', ports)

    mine.router(*map(mine.subnet, cidrs))
    ambiguous = mine.ask(*ends)
    assert ambiguous.status_code == 409
    assert 'fit 2 routers' in ambiguous.text
    assert mine.trace(*ends, router_id=router.upper()) == ('allow', ports)


def test_the_commands(sqlite_cloud):
    cloud = sqlite_cloud
    api = firewalls.Api(cloud)
    router, name = Router(api), support.new_id()[:8]
    router.bind('node1')
    api.attach(router.id, api.network('10.0.1.0/24')[1][0])
    policy = api.policy('deny tcp 1:99 name=low', 'allow tcp 80')
    low, web = api.rules_of(policy)
    group = api.group([router.port], policy)
    api.update(GROUPS, group, name=name)
    router.report('node1', router.pull())
    entry = dict.fromkeys(resources.DeniedConnection.__annotations__, 'x')
    entry['firewall_rule_id'] = None
    router.report_activity('node1', group, [entry], **{low: [3, 180]})
    trace = (
        f'firewall group trace --router {router.id} --source 10.0.1.5 '
        '--destination 10.0.0.5 --protocol TCP'
    )
    lines = cloud.shell(
        'openstack',
        f'firewall group counter list {name} -f value',
        f'firewall group log set {name} --enable --rate-limit 5',
        f'firewall group log show {group} -f value',
        f'firewall group log list {name} -f value -c Rule',
        f'firewall group policy check {policy} -f value',
        f'{trace} --destination-port 80 -f json',
    )
    assert lines[0] == f'ingress 1 {low} low deny 3 180'
    assert lines[4:8] == [
        'True',
        '5',
        '(closing deny)',
        f'2 {web} allow 1: low (deny)',
    ]
    last = json.loads(''.join(lines[8:]))[-1]
    assert (last['Group'], last['Policy'], last['Rule'], last['Action']) == (
        f'{name}\n{group}',
        policy,
        f'low\n{low}',
        'deny',
    )
    assert cloud.shell(
        'openstack',
        'firewall group counter list absent',
        f'firewall group log set {name}',
        trace,
        status=1,
    ) == [
        "No firewall group is called 'absent'.",
        'Give --enable, --disable or --rate-limit.',
        "destination_port takes a number from 0 to 65535, not ''.",
    ]
