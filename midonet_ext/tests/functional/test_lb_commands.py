# SPDX-License-Identifier: Apache-2.0
"""``openstack network lb``, through the real client."""

import json
import re

import pytest

from midonet_ext.tests import balancers
from midonet_ext.tests import manual
from midonet_ext.tests import support
from midonet_ext.tests.balancers import MEMBERS
from midonet_ext.tests.balancers import MONITORS
from midonet_ext.tests.balancers import POOLS
from midonet_ext.tests.balancers import VIPS

pytestmark = pytest.mark.parametrize('cloud', ['sqlite'], indirect=True)


@pytest.fixture
def subnet(cloud, api):
    balancers.StandIn(cloud.engine, 'node1', zone='west')
    return api.network('10.0.0.0/24')[1][0]


def lb(cloud, *commands):
    return cloud.shell('openstack', *(f'network lb {c}' for c in commands))


def lb_json(cloud, *commands):
    lines = lb(cloud, *(f'{each} -f json --noindent' for each in commands))
    return list(map(json.loads, lines))


def assert_has(resource, **fields):
    assert {key: resource[key] for key in fields} == fields


def test_create_sends_every_option_and_show_agrees(cloud, api, subnet):
    name = support.new_id()
    front = api.network('10.1.0.0/24')[1][0]
    api.update('/subnets', front, name=name)
    created = lb_json(
        cloud,
        f'pool create "a&b=c" --subnet {subnet} --protocol http --disable '
        '--lb-method source_ip --description d --provider HAProxy '
        '--availability-zone-hint west --availability-zone-hint east',
        'member create --pool "a&b=c" --address 10.0.0.9 --protocol-port 81 '
        '--weight 0',
        f'vip create v --pool "a&b=c" --protocol-port 80 --subnet {name} '
        '--address 10.1.0.7 --connection-limit 5 --description e '
        '--session-persistence type=APP_COOKIE,cookie_name=id',
        'monitor create --type http --delay 5 --timeout 0 --max-retries 2 '
        '--http-method HEAD --url-path /up --expected-codes 200,204',
    )
    pool, member, vip, monitor = created
    assert_has(
        pool,
        name='a&b=c',
        description='d',
        subnet_id=subnet,
        protocol='HTTP',
        lb_method='SOURCE_IP',
        provider='haproxy',
        availability_zone_hints=['east', 'west'],
        admin_state_up=False,
    )
    assert_has(
        member,
        pool_id=pool['id'],
        address='10.0.0.9',
        protocol_port=81,
        weight=0,
    )
    assert_has(
        vip,
        name='v',
        description='e',
        pool_id=pool['id'],
        subnet_id=front,
        address='10.1.0.7',
        protocol='HTTP',
        protocol_port=80,
        connection_limit=5,
        session_persistence={'type': 'APP_COOKIE', 'cookie_name': 'id'},
        admin_state_up=True,
    )
    assert_has(
        monitor,
        type='HTTP',
        delay=5,
        timeout=0,
        max_retries=2,
        http_method='HEAD',
        url_path='/up',
        expected_codes='200,204',
    )
    assert lb_json(
        cloud,
        f'pool show {pool["id"].upper()}',
        f'member show {member["id"]}',
        'vip show v',
        f'monitor show {monitor["id"]}',
    ) == [
        pool | {'members': [member['id']], 'vip_id': vip['id']},
        *created[1:],
    ]


def test_set_and_unset_change_only_what_is_named(cloud, api, subnet):
    pool = api.pool(subnet, name='old', description='d')
    other = api.pool(subnet, name='other', description='d')
    member, monitor = api.member(pool, '10.0.0.9'), api.monitor()
    spare = api.monitor(pool)
    lb(
        cloud,
        'vip create v --pool old --protocol-port 80 --connection-limit 5 '
        '--address 10.0.0.5',
        'pool set old --name new --lb-method least_connections --disable',
        'pool set new',
        'pool unset other --description',
        f'pool add monitor new {monitor["id"]}',
        f'pool remove monitor new {spare["id"]}',
        f'member set {member["id"]} --pool other --weight 0',
        f'monitor set {monitor["id"]} --delay 9 --url-path /up',
        'vip set v --session-persistence type=source_ip',
    )
    shown = api.show(POOLS, pool['id'])
    assert_has(
        shown,
        name='new',
        description='d',
        lb_method='LEAST_CONNECTIONS',
        admin_state_up=False,
        health_monitors=[monitor['id']],
    )
    assert_has(api.show(POOLS, other['id']), name='other', description='')
    assert_has(api.show(MEMBERS, member['id']), pool_id=other['id'], weight=0)
    assert_has(
        api.show(MONITORS, monitor['id']), delay=9, timeout=1, url_path='/up'
    )
    vip = api.show(VIPS, shown['vip_id'])
    assert_has(
        vip,
        subnet_id=subnet,
        connection_limit=5,
        session_persistence={'type': 'SOURCE_IP'},
    )

    lb(
        cloud,
        'vip unset v --name --connection-limit --session-persistence',
        'pool set new --enable',
    )
    assert_has(
        api.show(VIPS, vip['id']),
        name='',
        connection_limit=-1,
        session_persistence=None,
    )
    assert api.show(POOLS, pool['id'])['admin_state_up']


def test_lists_and_statistics(cloud, api, subnet):
    on = api.pool(subnet, name='on')
    off = api.pool(subnet, name='off', admin_state_up=False)
    api.member(on, '10.0.0.8'), api.member(off, '10.0.0.9')
    vip = api.vip(on, address='10.0.0.5')
    monitor = api.monitor(on, type='TCP')
    api.monitor()
    cloud.sql(
        'UPDATE midonet_lb_pool_stats SET bytes_in = 7 WHERE pool_id = :id',
        id=on['id'],
    )
    *tables, stats = lb_json(
        cloud,
        'pool list --disable',
        'pool list --name on --long',
        'member list --pool off --long',
        'vip list --long',
        'monitor list --type tcp --long',
        'pool stats show on',
    )
    (disabled,), (named,), (member,), (listed_vip,), (tcp,) = tables
    assert disabled['ID'] == off['id']
    assert 'Monitors' not in disabled
    assert_has(named, VIP=vip['id'], Monitors=[monitor['id']], Enabled=True)
    assert_has(member, Address='10.0.0.9', Project='admin')
    assert_has(listed_vip, Address=vip['address'], Port=vip['port_id'])
    assert (tcp['ID'], tcp['URL Path']) == (monitor['id'], None)
    assert stats == api.stats(on)
    assert stats['bytes_in'] == 7

    table = '\n'.join(lb(cloud, 'pool show on'))
    assert f"monitor_id='{monitor['id']}'" in table


def test_delete_takes_several_and_goes_on_after_a_failure(cloud, api, subnet):
    a, b, _ = (api.pool(subnet, name=name) for name in 'abc')
    members = [api.member(a, f'10.0.0.{n}')['id'] for n in (8, 9)]
    api.vip(a, name='v', address='10.0.0.5'), api.vip(b)
    lb(
        cloud,
        f'member delete {" ".join(members)}',
        f'monitor delete {api.monitor()["id"]}',
        'vip delete v',
    )
    for path in MEMBERS, MONITORS:
        assert list(cloud.call('GET', path).values()) == [[]]

    failed = cloud.run('openstack network lb pool delete a x b c', status=1)
    (line,) = failed.stderr.splitlines()
    assert line.startswith("No pool is called 'x'.")
    assert b['id'] in line
    assert [p['name'] for p in cloud.call('GET', POOLS)['pools']] == ['b']


def test_errors_name_their_cause_in_one_line(cloud, api, subnet):
    api.pool(subnet, name='twin')
    pool = api.pool(subnet, name='twin')['id']
    member = api.member({'id': pool}, '10.0.0.9')['id']
    causes = {
        'pool show twin': "Several pools are called 'twin'.",
        'pool delete ""': "No pool is called ''.",
        'member list --pool ""': "No pool is called ''.",
        'member delete ../pools': "No member has the ID '../pools'.",
        f'member set {member} --weight 257': 'from 0 to 256',
        f'vip create v --pool {pool} --protocol-port 80 --subnet none': (
            "No subnet is called 'none'."
        ),
        f'pool remove monitor {pool} {api.monitor()["id"]}': pool,
    }
    commands = (f'network lb {command}' for command in causes)
    errors = cloud.shell('openstack', *commands, status=1)
    for cause, error in zip(causes.values(), errors, strict=True):
        assert cause in error

    bad = 'openstack network lb vip set v --session-persistence SOURCE_IP'
    assert 'expected type=<type>' in cloud.run(bad, status=2).stderr


def test_every_command_has_help(cloud):
    setup = (manual.ROOT / 'setup.cfg').read_text()
    names = re.findall(r'network_lb_(\w+) =', setup)
    commands = [f'help network lb {n.replace("_", " ")}' for n in names]
    lines = cloud.shell('openstack', *commands)
    assert sum(line.startswith('usage:') for line in lines) == len(names) > 20
    assert 'Create a load balancer VIP' in lines
