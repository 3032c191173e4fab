# SPDX-License-Identifier: Apache-2.0
import datetime
import threading
import time

from oslo_utils import timeutils
import pytest
import sqlalchemy as sa

from midonet_ext.db import lease as db_lease
from midonet_ext.db.models import inventory as host_models
from midonet_ext.db.models import worker as worker_models
from midonet_ext.inventory import mirror as host_mirror
from midonet_ext.inventory import poller as host_poller
from midonet_ext.inventory import view
from midonet_ext.inventory import watcher as host_watcher
from midonet_ext.runtime import jobs
from midonet_ext.tests import support


@pytest.fixture
def mirror(lease):
    return host_mirror.HostMirror(lease)


@pytest.fixture
def poller(cluster, mirror):
    return host_poller.HostPoller(cluster, mirror, interval=60)


@pytest.fixture
def agents(engine):
    def by_host():
        with engine.connect() as connection:
            return {a['host']: a for a in view.list_agents(connection, {})}

    return by_host


@pytest.fixture
def watch(simulator, cluster, mirror):
    """Return a function that starts a watcher, and gives its poll requests."""
    ended, poll_requested = threading.Event(), threading.Event()
    watcher = host_watcher.HostWatcher(
        simulator.rpc.server_address,
        cluster,
        mirror,
        poll_requested.set,
        ended,
    )

    def run():
        while not ended.wait(min(watcher.step(), 0.1)):
            pass

    thread = threading.Thread(target=run)
    yield lambda: thread.start() or poll_requested
    ended.set()
    thread.join()


def stale(agents):
    return {h for h, a in agents().items() if a['configurations']['stale']}


def test_only_changes_are_written(engine, midonet, poller):
    midonet.add_hosts([{'name': 'a'}, {'name': 'b'}, {'name': 'b'}])
    poller.poll()
    writes = []

    @sa.event.listens_for(engine, 'before_cursor_execute')
    def record(connection, cursor, statement, parameters, *_):
        if 'midonet_hosts' in statement and not statement.startswith('SELECT'):
            writes.append(statement)

    poller.poll()
    assert writes == []
    midonet.update_host('a', alive=False)
    poller.poll()
    assert writes == [
        'UPDATE midonet_hosts SET alive=? WHERE midonet_hosts.id = ?'
    ]


def test_one_poll_shows_a_death_and_keeps_the_interfaces(
    midonet, poller, agents
):
    midonet.add_host(name='a')
    poller.poll()
    before = agents()['a']
    midonet.update_host('a', alive=False)
    poller.poll()
    assert agents()['a'] == {**before, 'alive': False}


def test_polls_come_one_interval_apart(midonet, poller, skip_time):
    for elapsed, polls in (0, 1), (50, 1), (10, 2):
        skip_time(elapsed)
        poller.step()
        assert midonet.report()['requests']['GET /hosts'] == polls


def test_a_failed_poll_is_no_pass_and_is_repeated_soon(
    midonet, cluster, mirror, skip_time
):
    passes = jobs.Progress()
    poller = host_poller.HostPoller(cluster, mirror, 3600, passes)
    midonet.set_faults({'action': 503})
    poller.step()
    midonet.set_faults()
    poller.step()
    assert passes.finished_at is None
    assert '503' in passes.error
    skip_time(5)
    poller.step()
    assert passes.finished_at
    assert passes.error is None


@pytest.mark.parametrize('action', [404, 500, 'rubbish', 'truncate'])
def test_a_failed_poll_changes_only_stale_and_logs_once(
    midonet, poller, agents, caplog, action
):
    midonet.add_hosts([{'name': name} for name in 'abc'])
    poller.poll()
    midonet.set_faults({'action': action})
    for _ in range(3):
        poller.poll()
    assert stale(agents) == set('abc')
    assert all(agent['alive'] for agent in agents().values())
    assert [record.levelname for record in caplog.records] == ['WARNING']
    midonet.set_faults()
    poller.poll()
    assert stale(agents) == set()


def test_the_mirror_turns_stale_with_no_worker(
    midonet, poller, agents, monkeypatch
):
    midonet.add_host(name='a')
    poller.poll()
    later = timeutils.utcnow() + datetime.timedelta(minutes=3)
    monkeypatch.setattr(timeutils, 'utcnow', lambda: later)
    assert stale(agents) == {'a'}


@pytest.mark.parametrize(
    'overrides', [{'alive': 'yes'}, {'hostInterfaces': 7}, {'id': None}]
)
def test_a_malformed_host_stays_and_hides_no_other(
    midonet, poller, agents, caplog, overrides
):
    midonet.add_host(name='a')
    poller.poll()
    midonet.update_host('a', overrides=overrides)
    midonet.add_host(name='b')
    poller.poll()
    poller.poll()
    assert agents()['a']['alive']
    assert agents().keys() == {'a', 'b'}
    assert stale(agents) == {'a'}
    assert caplog.text.count('malformed') == 1


def test_any_name_can_be_stored(mariadb_engine, cluster, midonet):
    names = ['\U0001f600', 'a\nb\x00', '\ud800', 'x' * 300, '', "';--"]
    midonet.add_hosts([{'name': name} for name in names])
    lease = db_lease.Lease.acquire(mariadb_engine, 'sync', 'tester')
    mirror = host_mirror.HostMirror(lease)
    host_poller.HostPoller(cluster, mirror, 2).poll()
    assert len(mirror.host_ids()) == len(names)


def test_a_replaced_worker_cannot_change_the_mirror(
    engine, midonet, poller, agents
):
    midonet.add_host()
    with engine.begin() as connection:
        connection.execute(
            sa.update(worker_models.Lease).values(token='successor')
        )
    with pytest.raises(db_lease.LeaseLost):
        poller.poll()
    assert agents() == {}


def test_a_slow_poll_does_not_undo_a_newer_change(
    cluster, midonet, mirror, poller
):
    old = midonet.add_host()['id']
    poller.poll()
    read_at, listing = time.monotonic(), cluster.hosts()
    new = midonet.add_host()['id']
    mirror.patch({new: cluster.host(new)}, [old], {})
    mirror.replace(listing, read_at, 60)
    assert mirror.host_ids() == {new}
    poller.poll()
    assert mirror.host_ids() == {old, new}


def test_a_change_reads_no_row_and_a_poll_mends_a_lost_one(
    engine, cluster, midonet, mirror, poller, agents
):
    old = midonet.add_host(name='a', alive=False)['id']
    poller.poll()
    statements = []
    sa.event.listen(
        engine, 'before_cursor_execute', lambda *e: statements.append(e[2])
    )
    new = midonet.add_host(name='a')['id']
    mirror.patch({new: cluster.host(new)}, [], {})
    assert [each for each in statements if 'FROM midonet_hosts' in each] == []
    assert agents().keys() == {'a', f'a#{old[:8]}'}
    with engine.begin() as connection:
        connection.execute(sa.delete(host_models.MirroredHost))
    poller.poll()
    assert agents()['a']['id'] == new
    assert agents()['a']['configurations']['interfaces']


def test_the_watcher_follows_hosts_with_no_poll(midonet, watch, agents):
    watch()
    midonet.add_host(name='a')
    assert support.eventually(agents)['a']['alive']
    midonet.delete_host('a')
    support.eventually(lambda: not agents())
    assert 'GET /hosts' not in midonet.report()['requests']


def test_the_watcher_catches_up_after_an_outage(
    midonet, poller, watch, agents, caplog
):
    midonet.add_host(name='old')
    poller.poll()
    midonet.set_faults(rpc='down')
    watch()
    support.eventually(lambda: 'topology RPC' in caplog.text)
    midonet.delete_host('old')
    midonet.add_host(name='new')
    midonet.set_faults()
    support.eventually(lambda: agents().keys() == {'new'})
    assert caplog.text.count('Cannot follow') == 1


def test_with_rest_down_a_new_host_shows_by_name(
    midonet, poller, watch, agents
):
    poller.poll()
    midonet.set_faults({'action': 503})
    poll_requested = watch()
    midonet.add_host(name='a')
    assert support.eventually(lambda: stale(agents)) == {'a'}
    assert poll_requested.wait(60)


def test_a_flood_of_hosts_is_left_to_one_poll(midonet, watch):
    midonet.add_hosts([{}] * 200)
    assert watch().wait(60)
    assert 'GET /hosts/*' not in midonet.report()['requests']
