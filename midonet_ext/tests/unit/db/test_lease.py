# SPDX-License-Identifier: Apache-2.0
from concurrent import futures

from oslo_config import cfg
from oslo_db import options as db_options
from oslo_utils import timeutils
import pytest
import sqlalchemy as sa

from midonet_ext.db import engine as db_engine
from midonet_ext.db import lease as db_lease
from midonet_ext.db import models


@pytest.fixture
def clock(monkeypatch):
    """Return a function that moves the wall clock forward."""
    start, steps = timeutils.utcnow(), []
    monkeypatch.setattr(timeutils, 'utcnow', lambda: sum(steps, start))
    return steps.append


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


def test_one_of_many_rivals_wins(mariadb_engine, clock):
    with futures.ThreadPoolExecutor(8) as pool:
        for _ in range(5):
            won = pool.map(acquire, [mariadb_engine] * 8, 'abcdefgh')
            assert sum(map(bool, won)) == 1
            clock(2 * db_lease.DURATION)


def test_a_holder_frozen_in_a_transaction_is_replaced(
    mariadb_engine, mariadb_url, clock, monkeypatch
):
    monkeypatch.setattr(db_engine, 'IDLE_TIMEOUT', 1)
    # Not oslo's fixture, which would leave later tests no defaults.
    cfg.CONF.register_opts(db_options.database_opts, 'database')
    cfg.CONF.set_override('connection', mariadb_url, 'database')
    try:
        frozen = acquire(db_engine.create(), 'a')
    finally:
        cfg.CONF.clear_override('connection', 'database')

    def freeze_while_writing():
        with frozen.write() as connection:
            connection.execute(sa.update(models.MirrorState).values(error='a'))
            clock(2 * db_lease.DURATION)
            assert acquire(mariadb_engine, 'b')

    with pytest.raises(db_engine.ERRORS):
        freeze_while_writing()
    assert holder(mariadb_engine) == 'b'
    with mariadb_engine.connect() as connection:
        assert connection.scalar(sa.select(models.MirrorState.error)) is None
