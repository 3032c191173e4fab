# SPDX-License-Identifier: Apache-2.0
from concurrent import futures
import contextlib
import itertools
import threading

from oslo_config import cfg
from oslo_db import options as db_options
import pymysql
import pytest
import sqlalchemy as sa

from midonet_ext.db import engine as db_engine
from midonet_ext.db import lease as db_lease
from midonet_ext.db.models import inventory as host_models


@pytest.fixture
def create_engine(mariadb_url):
    # Not oslo's fixture, which would leave later tests no defaults.
    cfg.CONF.register_opts(db_options.database_opts, 'database')
    cfg.CONF.set_override('connection', mariadb_url, 'database')
    yield db_engine.create
    cfg.CONF.clear_override('connection', 'database')


def acquire(engine, holder):
    return db_lease.Lease.acquire(engine, 'sync', holder)


def holder(engine):
    with engine.connect() as connection:
        return db_lease.current_holder(connection, 'sync')


def test_a_renewed_lease_is_kept(either_engine, clock):
    lease = acquire(either_engine, 'a')
    for _ in range(3):
        clock(db_lease.DURATION / 2)
        lease.renew()
        assert acquire(either_engine, 'b') is None
    assert holder(either_engine) == 'a'


def test_a_replaced_holder_cannot_write(either_engine, clock):
    old = acquire(either_engine, 'a')
    clock(2 * db_lease.DURATION)
    assert holder(either_engine) is None
    assert acquire(either_engine, 'b')
    with pytest.raises(db_lease.LeaseLost), old.write():
        pass
    old.release()
    assert holder(either_engine) == 'b'


def test_a_released_lease_is_free_at_once(either_engine):
    old = acquire(either_engine, 'a')
    old.release()
    with pytest.raises(db_lease.LeaseLost):
        old.renew()
    assert acquire(either_engine, 'b')


def test_a_lease_can_be_taken_early_only_while_on_offer(either_engine):
    def accept(holder):
        return db_lease.Lease.acquire(either_engine, 'sync', holder, True)

    old = acquire(either_engine, 'a')
    old.offer(True)
    old.offer(False)
    assert accept('b') is None
    old.offer(True)
    assert acquire(either_engine, 'b') is None
    assert accept('b')
    assert accept('c') is None
    with pytest.raises(db_lease.LeaseLost):
        old.renew()


def test_a_leases_transactions_do_not_overlap(lease, engine):
    """On two Galera nodes, one of them would be aborted."""
    begun = threading.Event()
    with futures.ThreadPoolExecutor() as pool:
        with lease.write():
            sa.event.listen(engine, 'begin', lambda _: begun.set())
            renewal = pool.submit(lease.renew)
            assert not begun.wait(0.2)
        renewal.result()
    assert begun.is_set()


def test_a_hung_transaction_loses_its_turn(lease, skip_time):
    with lease.write() as connection:
        # The database has let go of it, and the caller has not noticed.
        connection.connection.rollback()
        skip_time(db_lease.DURATION.total_seconds() - 5)
        with futures.ThreadPoolExecutor() as pool:
            pool.submit(lease.renew).result(timeout=5)


def test_sessions_ask_galera_for_current_data(create_engine):
    with create_engine().connect() as connection:
        assert connection.scalar(sa.text('SELECT @@wsrep_sync_wait')) == 7


def test_a_loss_of_the_first_connection_is_a_database_error(
    create_engine, monkeypatch
):
    """Cut the connection before each statement in turn."""
    query = pymysql.Connection.query
    left = 0

    def cut_and_query(connection, *args, **kwargs):
        nonlocal left
        left -= 1
        if left == 0:
            with contextlib.suppress(pymysql.Error):
                query(connection, 'KILL CONNECTION_ID()')
        return query(connection, *args, **kwargs)

    monkeypatch.setattr(pymysql.Connection, 'query', cut_and_query)
    for number in itertools.count(1):
        left = number
        with contextlib.suppress(*db_engine.ERRORS):
            create_engine().connect().close()
        if left > 0:
            break
    assert number > 5


def test_a_silent_database_is_given_up(create_engine):
    with (
        create_engine(timeout=1).connect() as connection,
        pytest.raises(db_engine.ERRORS, match='timed out'),
    ):
        connection.execute(sa.text('SELECT SLEEP(5)'))


def test_one_of_many_rivals_wins(mariadb_engine, clock):
    with futures.ThreadPoolExecutor(8) as pool:
        for _ in range(5):
            won = pool.map(acquire, [mariadb_engine] * 8, 'abcdefgh')
            assert sum(map(bool, won)) == 1
            clock(2 * db_lease.DURATION)


def test_a_holder_frozen_in_a_transaction_is_replaced(
    mariadb_engine, create_engine, clock, monkeypatch
):
    monkeypatch.setattr(db_engine, 'IDLE_TIMEOUT', 1)
    frozen = acquire(create_engine(), 'a')

    def freeze_while_writing():
        with frozen.write() as connection:
            connection.execute(
                sa.update(host_models.MirrorState).values(error='a')
            )
            clock(2 * db_lease.DURATION)
            assert acquire(mariadb_engine, 'b')

    with pytest.raises(db_engine.ERRORS):
        freeze_while_writing()
    assert holder(mariadb_engine) == 'b'
    with mariadb_engine.connect() as connection:
        assert (
            connection.scalar(sa.select(host_models.MirrorState.error)) is None
        )
