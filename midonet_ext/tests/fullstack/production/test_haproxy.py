# SPDX-License-Identifier: Apache-2.0
import pytest

from midonet_ext.tests import support
from midonet_ext.tests.balancers import MEMBERS
from midonet_ext.tests.balancers import MONITORS
from midonet_ext.tests.balancers import POOLS
from midonet_ext.tests.balancers import VIPS
from midonet_ext.tests.fullstack import networks
from midonet_ext.tests.fullstack import websites

EVEN = {'a': 6, 'b': 6}


def copies(cloud, pool):
    """Return the nodes that hold anything of the pool."""
    return [
        node
        for node in cloud.layout.options.node_names
        if pool['id']
        in networks.on_node(cloud, node, f'ls /run/netns /run/{node}/lbaas')
    ]


def haproxies(cloud, pool):
    listing = networks.on_node(cloud, 'node1', 'ps -e -ww -o pid,args')
    lines = listing.splitlines()
    return [line.split()[0] for line in lines if f'{pool["id"]}/hap' in line]


def test_the_agent_reports_as_specified(cloud):
    (agent,) = cloud.agents(agent_type='Loadbalancer agent', host='node2')
    assert agent['binary'] == 'neutron-loadbalancer-agent'
    assert agent['topic'] == 'lbaas_process_on_host_agent'
    reported = agent['configurations']
    assert reported['device_driver'].endswith('.HaproxyDriver')
    assert reported['device_drivers'] == ['haproxy']
    assert reported['interface_driver'] == 'openvswitch'
    assert (reported['devices'], reported['capacity']) == (0, 500)
    assert reported['extension_health']['haproxy']['state'] == 'ok'


def test_pools_spread_out_and_balance(cloud, api, farm, balancer):
    http, tcp = balancer(), balancer(protocol='TCP')
    six = balancer({'subnet_id': farm.subnet6})
    hosts = [api.host_of(each.pool) for each in (http, tcp, six)]
    assert sorted(hosts[:2]) == ['node1', 'node2']
    assert ':' in six.vip['address']
    for each in six, tcp, http:
        assert each.browser.tally() == EVEN
    assert farm.client.address.encode() in farm.sites[0].requests[-1]
    port = api.show('/ports', http.vip['port_id'])
    assert (port['binding:host_id'], port['admin_state_up']) == (
        hosts[0],
        True,
    )

    api.update(MEMBERS, http.members[0]['id'], weight=3)
    api.wait(http.pool)
    assert http.browser.tally() == {'a': 9, 'b': 3}
    # They count on across the reload.
    support.eventually(lambda: api.stats(http.pool)['total_connections'] == 24)
    assert api.stats(http.pool)['bytes_out'] > 24 * 30

    route = {'destination': '10.8.0.0/16', 'nexthop': '10.9.0.254'}
    for routes in [route], []:
        api.update('/subnets', farm.subnet, host_routes=routes)
        api.wait(http.pool)
        listing = f'ip -n qlbaas-{http.pool["id"]} route'
        table = networks.on_node(cloud, hosts[0], listing)
        assert 'default via 10.9.0.1' in table
        assert ('10.8.0.0/16 via 10.9.0.254' in table) == bool(routes)

    api.update(POOLS, http.pool['id'], admin_state_up=False)
    api.update(VIPS, tcp.vip['id'], admin_state_up=False)
    api.wait(http.pool), api.wait(tcp.pool)
    assert http.browser.get() == 503
    assert haproxies(cloud, tcp.pool) == []

    api.delete_balancers()
    for each in http, tcp, six:
        support.eventually(lambda each=each: not copies(cloud, each.pool))
        assert haproxies(cloud, each.pool) == []


@pytest.mark.parametrize(
    'persistence',
    [
        {'type': 'SOURCE_IP'},
        {'type': 'HTTP_COOKIE'},
        {'type': 'APP_COOKIE', 'cookie_name': 'sid'},
    ],
    ids=lambda persistence: persistence['type'],
)
def test_persistence_holds_across_a_reload(api, farm, balancer, persistence):
    made = balancer({'session_persistence': persistence})
    clients = [farm.client, farm.servers[0]]
    browsers = [websites.Browser(vm, made.vip) for vm in clients]
    homes = [browser.get('/login') for browser in browsers]
    assert sorted(homes) == ['a', 'b']

    def at_home():
        # The other way round, so that a forgotten table would show.
        tallies = [browser.tally(4) for browser in reversed(browsers)]
        return tallies[::-1] == [{home: 4} for home in homes]

    assert at_home()
    api.update(VIPS, made.vip['id'], connection_limit=100)
    api.wait(made.pool)
    assert at_home()


@pytest.mark.long
def test_a_failing_member_leaves_rotation(api, farm, balancer):
    made, site = balancer(), farm.sites[1]
    api.monitor(made.pool, type='TCP')
    monitor = api.monitor(
        made.pool, url_path='/health?a=$B&c=%20', expected_codes='200-204'
    )
    site.health = 500
    api.wait(made.members[1], 'INACTIVE', MEMBERS)
    assert any(b'GET /health?a=$B&c=%20 HTTP' in r for r in site.requests)
    assert made.browser.tally() == {'a': 12}
    api.update(VIPS, made.vip['id'], connection_limit=100)
    api.wait(made.pool)
    assert made.browser.tally() == {'a': 12}

    api.update(MONITORS, monitor['id'], expected_codes='200, 500')
    api.wait(made.members[1], 'ACTIVE', MEMBERS)
    support.eventually(lambda: made.browser.tally() == EVEN)


def test_changes_and_an_agent_restart_drop_nothing(cloud, api, balancer):
    made = balancer()
    agent = f'service-agent@{api.host_of(made.pool)}'
    with websites.Load(made.browser) as load:
        for step in range(6):
            api.update(MEMBERS, made.members[0]['id'], admin_state_up=step % 2)
            api.wait(made.pool)
        load.wait_for_traffic()
        running = support.eventually(
            lambda: len(found := haproxies(cloud, made.pool)) == 1 and found
        )
        cloud.sandbox.stop(agent, kill=True)
        api.update(POOLS, made.pool['id'], name='no reload')
        cloud.sandbox.start(agent)
        api.wait(made.pool)
        load.wait_for_traffic()
    assert haproxies(cloud, made.pool) == running


def test_a_planted_row_breaks_nothing_else(cloud, api, balancer):
    made, other = balancer(), balancer()
    monitor = api.monitor(made.pool)
    api.wait(made.pool)
    evil = "/'\n    server evil 10.9.0.99:80"
    cloud.sql('UPDATE midonet_lb_monitors SET url_path = :evil', evil=evil)
    api.update(MONITORS, monitor['id'], delay=2)
    assert 'url_path' in api.wait(made.pool, 'ERROR')['status_description']
    assert made.browser.tally() == EVEN
    api.update(MEMBERS, other.members[0]['id'], admin_state_up=False)
    api.wait(other.pool)
    assert other.browser.tally() == {'b': 12}

    api.update(MONITORS, monitor['id'], url_path='/')
    api.wait(made.pool)


def test_a_lost_port_is_plugged_again_beside_other_devices(
    cloud, api, balancer
):
    made = balancer()
    host, ip = api.host_of(made.pool), f'ip -n qlbaas-{made.pool["id"]} link'
    # They stand for the devices that tunnel modules put in every namespace.
    others = 'tunl0', 'ip_vti0'
    for name in others:
        networks.on_node(cloud, host, f'{ip} add {name} type bridge')
    device = f'ns-{made.vip["port_id"]}'[:14]
    networks.on_node(cloud, host, f'{ip} delete {device}')
    support.eventually(lambda: device in networks.on_node(cloud, host, ip))
    made.browser.wait()
    assert all(name in networks.on_node(cloud, host, ip) for name in others)


def test_a_node_that_cannot_write_takes_no_pool(cloud, api, farm, balancer):
    made = balancer()
    host = api.host_of(made.pool)
    (agent,) = cloud.agents(agent_type='Loadbalancer agent', host=host)
    folder = f'/run/{host}/lbaas'

    def device():
        path = f'/agents/{agent["id"]}/devices/haproxy'
        return cloud.call('GET', path)['device']

    networks.on_node(cloud, host, f'mount --bind -o ro {folder} {folder}')
    try:
        support.eventually(lambda: device()['status'] == 'ERROR')
        assert device()['status_description'] == (
            f'cannot write to {folder}: Read-only file system'
        )
        pools = [api.pool(farm.subnet) for _ in range(4)]
        assert host not in map(api.host_of, pools)

        # What it has goes on serving and counting, and can be taken down.
        assert made.browser.tally() == EVEN
        support.eventually(lambda: api.stats(made.pool)['total_connections'])
        api.delete_balancers()
        support.eventually(
            lambda: (
                made.pool['id']
                not in networks.on_node(cloud, host, 'ls /run/netns')
            )
        )
        assert haproxies(cloud, made.pool) == []
    finally:
        networks.on_node(cloud, host, f'umount {folder}')
    support.eventually(lambda: device()['status'] == 'ACTIVE')
    support.eventually(lambda: not copies(cloud, made.pool))


def test_a_dead_agents_pool_serves_from_another_node(cloud, api, balancer):
    made = balancer()
    old = api.host_of(made.pool)
    cloud.sandbox.stop(f'service-agent@{old}', kill=True)
    try:
        # As if it had been silent for long.
        cloud.sql(
            "UPDATE agents SET heartbeat_timestamp = '2000-01-01' "
            "WHERE host = :old AND agent_type = 'Loadbalancer agent'",
            old=old,
        )
        support.eventually(lambda: api.host_of(made.pool) != old, 180)
        new = api.host_of(made.pool)
        api.wait(made.pool)
        assert made.browser.tally() == EVEN
        assert (
            api.show('/ports', made.vip['port_id'])['binding:host_id'] == new
        )
        assert copies(cloud, made.pool) == sorted([old, new])
    finally:
        cloud.sandbox.start(f'service-agent@{old}')
    support.eventually(lambda: copies(cloud, made.pool) == [new])

    (pid,) = haproxies(cloud, made.pool)
    networks.on_node(cloud, new, f'kill -9 {pid}')
    support.eventually(lambda: haproxies(cloud, made.pool) not in ([], [pid]))
    made.browser.wait()
