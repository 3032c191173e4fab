# SPDX-License-Identifier: Apache-2.0
import datetime
import importlib

from oslo_config import cfg
from oslo_utils import timeutils
import pytest
import sqlalchemy as sa

from midonet_ext.db import lease
from midonet_ext.moves import failover
from midonet_ext.scheduler import counters
from midonet_ext.scheduler import liveness
from midonet_ext.services.loadbalancer import kind
from midonet_ext.tests.balancers import StandIn

PERIOD = cfg.CONF.agent_down_time


class Watch:
    """Three agents with four pools each, and a clock that the test turns."""

    def __init__(self, pools):
        self.pools, self.now, self.woken = pools, 0, set()
        self.filters = {}
        self.agents = {h: StandIn(pools.engine, h, haproxy=6) for h in 'abc'}
        for _ in range(12):
            pools.add()
        self._job = failover.Failover(
            kind.KIND,
            pools.placer,
            lease.Lease.acquire(pools.engine, 'pool', 'tester'),
            self.woken.update,
            per_minute=6,
            clock=lambda: self.now,
            host_filters=lambda _, state: self.filters.get(
                state.resource_id, {}
            ),
        )

    def run(self, seconds):
        for _ in range(seconds // 5):
            self.now += 5
            self._job.step()
        return self.pools.hosts()

    def set(self, hosts, silent_for=-9999, **columns):
        beat = timeutils.utcnow() - datetime.timedelta(seconds=silent_for)
        self.execute(
            sa.update(liveness.Agent)
            .where(liveness.Agent.host.in_(hosts))
            .values(heartbeat_timestamp=beat, **columns)
        )

    def execute(self, statement):
        with self.pools.engine.begin() as connection:
            connection.execute(statement)


EVEN = {'a': 4, 'b': 4, 'c': 4}


@pytest.fixture
def watch(pools):
    watch = Watch(pools)
    assert watch.run(PERIOD + 5) == EVEN
    return watch


def test_a_pool_that_no_other_host_reaches_holds_up_no_other(watch):
    first, *_ = (i for i, s in watch.pools.states().items() if s.host == 'a')
    watch.filters[first] = {'not on its network': lambda host: host != 'a'}
    watch.set(['a'], silent_for=3 * PERIOD)
    assert watch.run(60)['a'] == 1
    assert watch.pools.states()[first].host == 'a'


def test_pools_leave_a_dead_agent_at_the_given_rate(watch):
    watch.set(['a'], silent_for=PERIOD + 5)
    assert watch.run(20) == EVEN
    watch.set(['a'], silent_for=3 * PERIOD)
    assert watch.run(20)['a'] == 2
    assert watch.run(20) == {'b': 6, 'c': 6}
    assert watch.woken == {'a', 'b', 'c'}
    with watch.pools.engine.connect() as connection:
        assert counters.read(connection, counters.FAILOVERS) == {'pool': 4}


def test_an_outage_of_the_bus_changes_no_binding(watch):
    before = watch.pools.states()
    watch.set(['a', 'b', 'c'], silent_for=9 * PERIOD)
    watch.run(3 * PERIOD)
    # They come back one by one.
    for host in 'abc':
        watch.set([host])
        watch.run(PERIOD // 2)
    watch.run(2 * PERIOD)
    assert watch.pools.states() == before


def test_it_waits_after_a_gap_in_its_own_watch(watch):
    watch.now += 9 * PERIOD
    watch.set(['a'], silent_for=9 * PERIOD)
    assert watch.run(PERIOD - 10) == EVEN
    assert 'a' not in watch.run(PERIOD)


def test_nothing_is_unbound_without_a_target(watch):
    watch.set(['a'], silent_for=9 * PERIOD)
    watch.set(['b'], admin_state_up=False)
    assert watch.run(PERIOD) == {'a': 2, 'b': 4, 'c': 6}


def test_a_disabled_agent_keeps_its_pools(watch):
    watch.set(['a'], silent_for=9 * PERIOD, admin_state_up=False)
    assert watch.run(PERIOD) == EVEN


def test_a_deleted_agents_pools_find_new_homes(watch):
    watch.execute(sa.delete(liveness.Agent).filter_by(host='a'))
    assert watch.run(PERIOD) == {'b': 6, 'c': 6}


def test_a_retired_devices_pools_find_new_homes(watch):
    watch.agents['a'].devices.clear()
    watch.agents['a'].sync()
    assert watch.run(PERIOD) == {'b': 6, 'c': 6}


def test_a_service_from_the_old_import_path_fails_over(monkeypatch):
    # Neutron's workers read this option of its server.
    monkeypatch.setitem(vars(cfg.CONF), 'setproctitle', 'off')
    old = importlib.import_module('midonet_ext.scheduler.service')

    class Boxes(old.Service):
        kind = kind.KIND._replace(resource='box')
        describe = observe = None

    assert [job.name for job in Boxes().worker.jobs] == ['fail over']
