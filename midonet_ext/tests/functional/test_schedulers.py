# SPDX-License-Identifier: Apache-2.0
"""The scheduler routes. The agents are only rows."""

import json

import pytest

from midonet_ext.tests import balancers
from midonet_ext.tests import clouds
from midonet_ext.tests import support

# In order, as some change a binding. Each gives a member 403.
ROUTES = [
    ('GET /agents/{dhcp}/dhcp-networks', None, 200, {'networks': []}),
    ('GET /networks/{network}/dhcp-agents', None, 200, {'agents': []}),
    ('POST /agents/{dhcp}/dhcp-networks.json', '{network}', 201, None),
    ('POST /agents/{dhcp}/dhcp-networks', '{network}', 409, ...),
    ('GET /agents/{dhcp}/dhcp-networks', None, 200, {'networks': ['network']}),
    ('GET /networks/{network}/dhcp-agents', None, 200, {'agents': ['dhcp']}),
    ('POST /agents/{l3}/dhcp-networks', '{network}', 404, ...),
    ('POST /agents/{midonet}/dhcp-networks', '{network}', 404, ...),
    ('POST /agents/{unknown}/dhcp-networks', '{network}', 404, ...),
    ('POST /agents/{dhcp}/dhcp-networks', '{unknown}', 404, ...),
    ('GET /agents/{midonet}/dhcp-networks', None, 200, {'networks': []}),
    ('GET /agents/{unknown}/dhcp-networks', None, 404, ...),
    ('DELETE /agents/{unknown}/dhcp-networks/{network}', None, 404, ...),
    ('DELETE /agents/{dhcp}/dhcp-networks/{network}.json', None, 204, ...),
    ('DELETE /agents/{dhcp}/dhcp-networks/{network}', None, 409, ...),
    ('GET /agents/{l3}/l3-routers.json', None, 200, {'routers': []}),
    ('GET /routers/{router}/l3-agents.json', None, 200, {'agents': []}),
    ('POST /agents/{l3}/l3-routers.json', '{router}', 201, None),
    ('POST /agents/{l3}/l3-routers', '{router}', 409, ...),
    ('POST /agents/{other}/l3-routers', '{router}', 409, ...),
    ('GET /agents/{l3}/l3-routers', None, 200, {'routers': ['router']}),
    ('GET /routers/{router}/l3-agents', None, 200, {'agents': ['l3']}),
    ('POST /agents/{dhcp}/l3-routers', '{router}', 404, ...),
    ('POST /agents/{midonet}/l3-routers', '{router}', 404, ...),
    ('POST /agents/{unknown}/l3-routers', '{router}', 404, ...),
    ('POST /agents/{l3}/l3-routers', '{unknown}', 404, ...),
    ('GET /agents/{midonet}/l3-routers', None, 200, {'routers': []}),
    ('GET /agents/{unknown}/l3-routers', None, 404, ...),
    ('DELETE /agents/{other}/l3-routers/{router}', None, 409, ...),
    ('DELETE /agents/{l3}/l3-routers/{router}.json', None, 204, ...),
    ('DELETE /agents/{l3}/l3-routers/{router}', None, 409, ...),
    ('DELETE /agents/{l3}/l3-routers/nonsense', None, 409, ...),
    (
        'GET /agents/{lb}/loadbalancer-pools.json',
        None,
        200,
        {'pools': ['pool']},
    ),
    ('GET /agents/{midonet}/loadbalancer-pools', None, 200, {'pools': []}),
    ('GET /agents/{unknown}/loadbalancer-pools', None, 200, {'pools': []}),
    (
        'GET /lb/pools/{pool}/loadbalancer-agent.json',
        None,
        200,
        {'agent': 'lb'},
    ),
    ('GET /lb/pools/{unknown}/loadbalancer-agent', None, 404, ...),
    ('GET /agents/{midonet}/devices', None, 200, {'devices': []}),
    ('GET /agents/{unknown}/devices', None, 404, ...),
    ('GET /agents/{lb}/devices/nonsense', None, 404, ...),
]


def add_agent(cloud, host, agent_type='L3 agent', extensions=(), **columns):
    report = {'agent_mode': 'legacy', 'extensions': extensions}
    configurations = json.dumps(report)
    row = support.agent_row(
        host, agent_type=agent_type, configurations=configurations, **columns
    )
    support.insert_agents(cloud.engine, [row])
    return row['id']


def hosts_of(cloud, router):
    agents = cloud.call('GET', f'/routers/{router}/l3-agents')['agents']
    return sorted(agent['host'] for agent in agents)


@pytest.fixture
def ids(cloud, api):
    network, (subnet,) = api.network('10.0.0.0/24')
    balancer = balancers.StandIn(cloud.engine, 'a')
    return {
        'dhcp': add_agent(cloud, 'a', 'DHCP agent'),
        'l3': add_agent(cloud, 'a'),
        'other': add_agent(cloud, 'b'),
        'lb': balancer.id,
        'midonet': cloud.add_hosts('m')[0],
        'unknown': support.new_id(),
        'network': network,
        'router': api.create('/routers')['id'],
        'pool': api.pool(subnet)['id'],
    }


def test_every_route_and_status(cloud, ids):
    names = {value: name for name, value in ids.items()}

    def shorten(body):
        return body and {
            key: [names[each['id']] for each in value]
            if isinstance(value, list)
            else names[value['id']]
            for key, value in body.items()
        }

    for route, resource, status, expected in ROUTES:
        method, path = route.format_map(ids).split()
        key = 'network_id' if 'dhcp-' in path else 'router_id'
        body = resource and {key: resource.format_map(ids)}
        as_member = cloud.request(method, path, body, clouds.MEMBER)
        assert (route, as_member.status_code) == (route, 403)
        response = cloud.request(method, path, body)
        assert (route, response.status_code) == (route, status), response.text
        if expected is not ...:
            assert (route, shorten(response.json())) == (route, expected)


def test_a_malformed_id_gets_400(cloud, ids):
    for value in None, '', 'nonsense', 7, [], {'a': 1}, '\N{PILE OF POO}':
        for route, key in (
            ('{dhcp}/dhcp-networks', 'network_id'),
            ('{l3}/l3-routers', 'router_id'),
        ):
            path = f'/agents/{route.format_map(ids)}'
            assert cloud.request('POST', path, {key: value}).status_code == 400


def test_a_guarded_router_goes_where_the_firewall_runs(cloud, api):
    plain = add_agent(cloud, 'plain')
    router = api.create('/routers')['id']
    port = api.attach(router, api.network('10.0.0.0/24')[1][0])
    assert hosts_of(cloud, router) == ['plain']

    group = api.group([port])
    assert 'lacks the firewall extension' in api.settle(group, 'ERROR')
    assert hosts_of(cloud, router) == ['plain']
    capable = add_agent(cloud, 'capable', extensions=['firewall'])
    support.eventually(lambda: hosts_of(cloud, router) == ['capable'])

    cloud.call('DELETE', f'/agents/{capable}/l3-routers/{router}')
    path = f'/agents/{plain}/l3-routers'
    refusal = cloud.request('POST', path, {'router_id': router})
    assert refusal.status_code == 409
    assert 'needs the extension firewall' in refusal.text
    # The other has more routers, and still gets this one.
    spare = {'router_id': api.create('/routers')['id']}
    cloud.call('POST', f'/agents/{capable}/l3-routers', spare)
    api.update('/routers', router, name='scheduled by any change')
    assert hosts_of(cloud, router) == ['capable']


@pytest.mark.parametrize('cloud', ['sqlite'], indirect=True)
def test_the_commands(cloud, api, ids):
    script = (
        'dhcp-agent-network-add {dhcp} {network}',
        'dhcp-agent-list-hosting-net {network} -f value -c id',
        'net-list-on-dhcp-agent {dhcp} -f value -c id',
        'dhcp-agent-network-remove {dhcp} {network}',
        'l3-agent-router-add {l3} {router}',
        'l3-agent-list-hosting-router {router} -f value -c id',
        'router-list-on-l3-agent {l3} -f value -c id',
        'l3-agent-router-remove {l3} {router}',
        'lb-pool-list-on-agent {lb} -f value -c id',
        'lb-agent-hosting-pool {pool} -f value -c id',
    )
    lines = cloud.shell('neutron', *(s.format_map(ids) for s in script))
    listed = [
        ids[n] for n in ('dhcp', 'network', 'l3', 'router', 'pool', 'lb')
    ]
    assert [line for line in lines if line in ids.values()] == listed

    assert cloud.shell(
        'openstack',
        'network agent pool list a -f value -c ID',
        f'network pool agent show {ids["pool"]} -f value -c host',
        'network agent device set a HAProxy --disable',
        'network agent device list a -f value -c Enabled -c Used -c Status',
    ) == [ids['pool'], 'a', 'False 1 ACTIVE']
    failure = cloud.run('openstack network agent pool list b', status=1)
    assert failure.stderr == "Host 'b' has no Loadbalancer agent.\n"
