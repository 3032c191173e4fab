# SPDX-License-Identifier: Apache-2.0
from concurrent import futures

from oslo_db import exception as db_exc
import pytest
import sqlalchemy as sa

from midonet_ext.db.models import moves as move_models
from midonet_ext.scheduler import bindings
from midonet_ext.scheduler import devices
from midonet_ext.scheduler import drivers
from midonet_ext.scheduler import liveness
from midonet_ext.scheduler import placement
from midonet_ext.tests import support
from midonet_ext.tests.balancers import StandIn
from midonet_ext.tests.unit.scheduler import conftest


@pytest.mark.parametrize(
    ('driver', 'count', 'expected'),
    [
        (drivers.CapacityAware, 8, {'small': 2, 'large': 6}),
        (drivers.LeastLoaded, 8, {'small': 4, 'large': 4}),
        (drivers.Chance, 20, {'small': 5, 'large': 15}),
    ],
)
def test_each_driver_fills_its_own_way(pools, driver, count, expected):
    StandIn(pools.engine, 'small', haproxy=5)
    StandIn(pools.engine, 'large', haproxy=15)
    pools.placer = placement.Placer(driver())
    for _ in range(count):
        pools.add()
    assert pools.hosts() == expected


def test_placing_takes_three_statements(pools):
    for n in range(8):
        StandIn(pools.engine, f'node{n}')
    statements = []
    sa.event.listen(
        pools.engine,
        'before_cursor_execute',
        lambda *event: statements.append(event[2].split()[0]),
    )
    pools.add()
    assert [each for each in statements if each != 'BEGIN'] == [
        'SELECT',
        'UPDATE',
        'INSERT',
    ]


def test_load_breaks_a_tie(pools):
    for host, load in ('a', 9), ('b', 1), ('c', 5):
        agent = StandIn(pools.engine, host)
        agent.devices['haproxy']['load'] = load
        agent.sync()
    pools.add()
    assert pools.hosts() == {'b': 1}


@pytest.mark.parametrize(
    'driver', [drivers.CapacityAware, drivers.LeastLoaded, drivers.Chance]
)
def test_each_driver_minds_zones(pools, driver):
    for host in 'east', 'west', None:
        StandIn(pools.engine, f'in-{host}', zone=host, haproxy=4)
    pools.placer = placement.Placer(driver())
    for _ in range(4):
        pools.add(zones=['east', 'north'])
        pools.add(preferred_zones=['west'])
    assert pools.hosts() == {'in-east': 4, 'in-west': 4}
    pools.add(preferred_zones=['west'])
    with pytest.raises(placement.NothingFits):
        pools.add(zones=['west'])


def test_the_answer_says_why_each_agent_was_ruled_out(pools):
    def new(host, zone='east', **options):
        return StandIn(pools.engine, host, zone=zone, **options)

    new('a', alive=False), new('b', alive=False)
    disabled, draining = new('c'), new('d')
    new('e', zone=None), new('f', bigip=5)
    switched_off, failed = new('g'), new('h')
    new('i', haproxy=0)
    failed.devices['haproxy']['error'] = 'on fire'
    failed.sync()
    with pools.engine.begin() as connection:
        connection.execute(
            sa.update(liveness.Agent)
            .filter_by(id=disabled.id)
            .values(admin_state_up=False)
        )
        drain = {'agent_id': draining.id, 'max_parallel': 1}
        connection.execute(sa.insert(move_models.Drain).values(drain))
        devices.set_enabled(connection, switched_off.id, 'haproxy', False)
    with pytest.raises(placement.NothingFits) as caught:
        pools.add(zones=['east'])
    assert str(caught.value).split('; ') == [
        'dead: a/haproxy, b/haproxy',
        'disabled: c/haproxy',
        'draining: d/haproxy',
        'in another availability zone: e/haproxy',
        'without the driver haproxy: f',
        'device disabled: g/haproxy',
        'device failed: h/haproxy',
        'full: i/haproxy',
    ]
    assert caught.value.explain(with_names=False).startswith('dead: 2; ')


def test_racing_workers_never_exceed_a_capacity(mariadb_engine):
    pools = conftest.Pools(mariadb_engine)
    for n in range(7):
        StandIn(mariadb_engine, f'node{n}', haproxy=2)
    with futures.ThreadPoolExecutor(8) as pool:
        tries = [pool.submit(pools.add) for _ in range(30)]
    failures = {type(each.exception()) for each in tries}
    assert failures == {type(None), placement.NothingFits}
    assert list(pools.hosts().values()) == [2] * 7


def test_racing_workers_bind_a_resource_once(mariadb_engine):
    pools, pool_id = conftest.Pools(mariadb_engine), support.new_id()
    agent = StandIn(mariadb_engine, 'node', bigip1=9, bigip2=9)
    with futures.ThreadPoolExecutor(4) as pool:
        tries = [pool.submit(pools.add, 'f5', pool_id) for _ in range(4)]
    losers = [
        isinstance(t.exception(), db_exc.DBDuplicateEntry) for t in tries
    ]
    assert sorted(losers) == [False, True, True, True]
    with mariadb_engine.connect() as connection:
        found = devices.of_agent(connection, agent.id)
    assert sorted(device['used'] for device in found) == [0, 1]


def test_an_old_copy_stays_until_the_new_one_is_up(pools):
    old = StandIn(pools.engine, 'old')
    pool_id = pools.add()
    old.apply()
    new = StandIn(pools.engine, 'new')
    with pools.engine.begin() as connection:
        state = bindings.advance(connection, pool_id)
        choice = pools.placer.claim(connection, state.request())
        bindings.move(connection, state, choice.device_id)

    assert old.sync().assignments == {'haproxy': {pool_id: None}}
    assert pools.states()[pool_id].status(1, 1).name == 'PENDING_UPDATE'
    assert not new.apply(error='no').hosts_to_wake
    assert old.sync().assignments == {'haproxy': {pool_id: None}}
    assert new.apply().hosts_to_wake == {'old'}
    assert old.sync().assignments == {'haproxy': {}}
    assert pools.states()[pool_id].status(1, 1).name == 'ACTIVE'


def test_a_late_report_changes_nothing(pools):
    agent = StandIn(pools.engine, 'node')
    pool_id = pools.add()
    with pools.engine.begin() as connection:
        bindings.advance(connection, pool_id)
    agent.apply()
    agent.devices['haproxy']['resources'][pool_id] = {
        'revision': 1,
        'error': 'x',
    }
    agent.sync()
    assert pools.states()[pool_id].status(1, 2).name == 'ACTIVE'
