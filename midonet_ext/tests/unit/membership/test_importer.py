# SPDX-License-Identifier: Apache-2.0
import contextlib
import datetime
import json
import threading

from oslo_utils import timeutils
import pytest
import sqlalchemy as sa

from midonet_ext.db.models import membership as membership_models
from midonet_ext.membership import journal
from midonet_ext.membership import queue
from midonet_ext.membership import zone
from midonet_ext.sandbox.midonet import importer
from midonet_ext.tests import support

X, Y = '192.0.2.101', '192.0.2.102'
CONFIG = {'id': zone.CONVENTIONAL_ID, 'tunnel_protocol': 'vxlan'}
MEMBER = support.new_id()
ABSENT = support.new_id()


def plant(engine, kind, data_type, data, /, **columns):
    """Insert a task as another writer would."""
    row = {
        'type': kind,
        'data_type': data_type,
        'resource_id': data['id'],
        'data': json.dumps(data),
        'transaction_id': support.new_id(),
        'created_at': timeutils.utcnow() - datetime.timedelta(hours=1),
        **columns,
    }
    with engine.begin() as connection:
        result = connection.execute(
            sa.insert(membership_models.Task).values(row)
        )
        return result.inserted_primary_key[0]


def membership(host_id, address=Y):
    return 'AGENTMEMBERSHIP', {'id': host_id, 'ip_address': address}


def test_status_follows_the_importer(importing):
    rig = importing
    (host,) = rig.hosts(1)
    rig.importer_runs = False
    rig.admit(host, X)
    rig.settle()
    assert (rig.status(host), rig.entries()) == ('PENDING', {})
    description = rig.membership(host)['status_description']
    assert 'task 2' in description
    assert 'not running' in description
    rig.importer_runs = True
    rig.settle()
    assert rig.status(host) == 'ACTIVE'
    writes = [r for r in rig.midonet.report()['requests'] if 'POST /tun' in r]
    assert writes == []


@pytest.mark.parametrize(
    ('task', 'columns'),
    [
        (('CREATE', 'CONFIG', CONFIG), {}),
        (('UPDATE', 'CONFIG', CONFIG), {}),
        (('DELETE', 'CONFIG', CONFIG), {}),
        (('FLUSH', 'CONFIG', CONFIG), {}),
        (('CREATE', *membership(ABSENT)), {}),
        (('CREATE', *membership(MEMBER)), {}),
        (('UPDATE', *membership(MEMBER)), {}),
        (('CREATE', *membership(MEMBER, 'nowhere')), {}),
        (('CREATE', *membership(MEMBER)), {'data': '{'}),
        (('CREATE', *membership(MEMBER)), {'resource_id': 'x'}),
        ((None, *membership(MEMBER)), {}),
    ],
)
def test_a_blocking_task_is_named_and_can_be_cleared(importing, task, columns):
    rig = importing
    rig.midonet.add_host(id=MEMBER)
    (host,) = rig.hosts(1)
    rig.admit(MEMBER, Y)
    rig.settle()
    task_id = plant(rig.engine, *task, **columns)
    rig.admit(host, X)
    rig.settle()
    assert rig.blocked[0].startswith(f'task {task_id}:')
    assert f'task {task_id} ' in rig.membership(host)['status_description']
    assert queue.blocking_task(rig.engine, rig.cluster).task.id == task_id

    queue.clear(rig.engine, task_id)
    rig.settle()
    assert rig.status(host) == 'ACTIVE'
    assert queue.blocking_task(rig.engine, rig.cluster) is None


def test_the_culprit_is_found_past_a_lagging_cursor(importing):
    rig = importing
    applied, waiting = rig.hosts(2)
    rig.admit(applied, X)
    task_id = plant(rig.engine, 'CREATE', 'CONFIG', CONFIG)
    rig.admit(waiting, Y)
    rig.settle()
    assert rig.entries() == {applied: [X]}
    assert f'task {task_id} ' in rig.membership(waiting)['status_description']


@pytest.mark.parametrize('removing', [False, True])
def test_a_task_that_a_race_dooms_is_withdrawn(importing, removing):
    rig = importing
    doomed, other = rig.hosts(2)
    rig.admit(doomed, X)
    if removing:
        rig.settle()
        rig.remove(doomed)
    rig.admit(other, Y)
    rig.midonet.delete_host(doomed)
    rig.settle(rounds=8)
    assert rig.blocked
    assert (rig.status(other), rig.entries()) == ('ACTIVE', {other: [Y]})
    if not removing:
        assert rig.status(doomed) == 'ERROR'


def test_removing_a_host_that_left_the_zone_writes_no_task(importing):
    rig = importing
    (host,) = rig.hosts(1)
    rig.admit(host, X)
    rig.settle()
    rig.cluster.remove_member(rig.zone.id, host)
    rig.remove(host)
    rig.admit(host, Y)
    rig.settle()
    assert (rig.blocked, rig.entries()) == ([], {host: [Y]})


def test_clearing_our_own_task_loses_nothing(importing):
    rig = importing
    (host,) = rig.hosts(1)
    rig.importer_runs = False
    rig.admit(host, X)
    queue.clear(rig.engine, 2)
    rig.settle()
    assert rig.status(host) == 'ACTIVE'


def test_the_only_config_cannot_be_cleared(rig):
    rig.restart(task_delivery='importer')
    rig.importer_runs = False
    rig.settle()
    with pytest.raises(queue.CannotClear, match='only CONFIG'):
        queue.clear(rig.engine, 1)


def test_the_simulator_skips_a_task_that_commits_late(importing):
    rig = importing
    early, late = rig.hosts(2)
    plant(rig.engine, 'CREATE', *membership(early, X), id=9)
    rig.importer.poll()
    plant(rig.engine, 'CREATE', *membership(late), id=8)
    rig.importer.poll()
    assert rig.entries() == {early: [X]}


def test_the_simulator_blocks_on_the_removal_of_an_absent_member(importing):
    rig = importing
    (host,) = rig.hosts(1)
    plant(rig.engine, 'CREATE', *membership(host))
    rig.importer.poll()
    rig.cluster.remove_member(rig.zone.id, host)
    plant(rig.engine, 'DELETE', *membership(host))
    with pytest.raises(importer.Blocked):
        rig.importer.poll()


def test_a_host_that_the_importer_lists_twice_is_repaired(importing):
    rig = importing
    (host,) = rig.hosts(1)
    rig.admit(host, X)
    rig.cluster.add_member(rig.zone.id, host, X)
    rig.importer.poll()
    assert rig.entries() == {host: [X, X]}
    rig.settle()
    assert rig.entries() == {host: [X]}


def test_tasks_become_visible_in_id_order(mariadb_engine):
    def write():
        for attempt in range(30):
            with contextlib.suppress(KeyError), mariadb_engine.begin() as db:
                journal.Journal(db).record_removal(support.new_id())
                if attempt % 3 == 0:
                    raise KeyError('rolled back')

    writers = [threading.Thread(target=write) for _ in range(6)]
    for writer in writers:
        writer.start()
    seen = [0]
    while True:
        is_last = not any(writer.is_alive() for writer in writers)
        with mariadb_engine.connect() as connection:
            seen += [task.id for task in journal.backlog(connection, seen[-1])]
        if is_last:
            break
    assert seen == list(range(6 * 20 + 1))
