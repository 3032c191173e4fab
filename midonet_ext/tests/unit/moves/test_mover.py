# SPDX-License-Identifier: Apache-2.0
import datetime
import itertools
import time
import types

from neutron_lib import exceptions
from oslo_utils import timeutils
import pytest
import sqlalchemy as sa

from midonet_ext.moves import mover
from midonet_ext.moves import workload
from midonet_ext.runtime import timing
from midonet_ext.scheduler import placement
from midonet_ext.tests import support


class Boxes(workload.Workload):
    """Boxes on hosts. A new copy is up once the test says so."""

    resource, agent_type = 'box', 'L3 agent'

    def __init__(self, agents):
        self.agents = agents
        self.copies = {box: {'old'} for box in 'xyz'}
        self.up, self.broken, self.has_target = set(), set(), True

    def hosted(self, context, agent_id):
        return [box for box, hosts in self.copies.items() if 'old' in hosts]

    def choose(self, context, resource_id, source, plan):
        if not self.has_target:
            raise placement.NothingFits({'full': ['new']})
        return self.agents['new'].id

    def has_copy(self, context, resource_id, agent_id):
        hosts = {agent.id: host for host, agent in self.agents.items()}
        return hosts[agent_id] in self.copies[resource_id]

    def arrive(self, context, move):
        if move.resource_id in self.broken and move.target.host == 'new':
            raise RuntimeError('a bug')
        self.copies[move.resource_id].add(move.target.host)

    def why_not_ready(self, context, move):
        if move.resource_id not in self.copies:
            raise exceptions.NotFound()
        return None if move.resource_id in self.up else 'it is slow'

    def leave(self, context, move):
        self.copies[move.resource_id].discard(move.source.host)


@pytest.fixture
def boxes(engine, monkeypatch):
    rows = [support.agent_row(host) for host in ('old', 'new')]
    support.insert_agents(engine, rows)
    agents = {row['host']: types.SimpleNamespace(**row) for row in rows}

    def get_object(context, id):
        return next((a for a in agents.values() if a.id == id), None)

    monkeypatch.setattr(mover.agent_obj.Agent, 'get_object', get_object)
    monkeypatch.setattr(mover.n_context, 'get_admin_context', lambda: None)
    return Boxes(agents)


@pytest.fixture
def step(engine, lease, boxes):
    """Each pass is a new worker's, as after a crash."""

    def requests(context):
        source = boxes.agents['old'].id
        return {source: mover.MoveRequest(boxes.hosted(context, source), 2)}

    def step():
        mover.Mover('test', lease, {boxes.agent_type: boxes}, requests).step()
        with engine.connect() as connection:
            rows = connection.execute(sa.select(mover.MoveRecord))
            return {r.resource_id: (r.state, r.reason) for r in rows}

    return step


def test_a_few_move_at_a_time_and_the_new_copy_comes_first(boxes, step):
    waiting = 'ARRIVING', 'On new: it is slow.'
    assert step() == step() == {'x': waiting, 'y': waiting}
    assert boxes.copies == {
        'x': {'old', 'new'},
        'y': {'old', 'new'},
        'z': {'old'},
    }
    boxes.up = {'y'}
    assert step() == {'x': waiting, 'y': ('MOVED', None), 'z': waiting}
    assert boxes.copies['y'] == {'new'}


def test_a_slow_target_is_reminded_ever_less_often(boxes, lease, monkeypatch):
    clock, reminders = types.SimpleNamespace(monotonic=lambda: now), []
    monkeypatch.setattr(timing, 'time', clock)
    boxes.arrive = lambda context, move: reminders.append(now)
    requests = {boxes.agents['old'].id: mover.MoveRequest(['x'], 1)}
    job = mover.Mover(
        'test', lease, {boxes.agent_type: boxes}, lambda context: requests
    )
    now = 0
    while now < 120:
        job.step()
        now += 5
    assert reminders == [0, 10, 30, 70, 110]


def test_a_move_goes_on_soon_after_an_outage(boxes, lease, monkeypatch):
    now, reminders = 0, []
    start = timeutils.utcnow()
    monkeypatch.setattr(time, 'monotonic', lambda: now)
    monkeypatch.setattr(
        timeutils, 'utcnow', lambda: start + datetime.timedelta(0, now)
    )
    boxes.arrive = lambda context, move: reminders.append((now, move.target))
    requests = {boxes.agents['old'].id: mover.MoveRequest(['x'], 1)}
    job = mover.Mover(
        'test', lease, {boxes.agent_type: boxes}, lambda context: requests
    )
    for moment in *range(0, 80, 5), 600, 605:
        now = moment
        job.step()
    target = boxes.agents['new']
    assert reminders[-2:] == [(600, target), (605, target)]


def test_without_a_target_nothing_is_unbound(boxes, step):
    boxes.has_target = False
    blocked = 'BLOCKED', 'No other agent can take it (full: new).'
    assert step() == dict.fromkeys('xyz', blocked)
    assert boxes.copies == {box: {'old'} for box in 'xyz'}


def test_a_copy_that_never_comes_up_is_taken_back(boxes, step, monkeypatch):
    boxes.broken, boxes.up = {'y'}, {'z'}
    step()
    monkeypatch.setattr(mover.Mover, '_is_overdue', lambda *args: True)
    step()
    assert step() == {
        'x': ('BLOCKED', 'On new: it is slow.'),
        'y': ('BLOCKED', 'RuntimeError: a bug'),
        'z': ('MOVED', None),
    }
    assert boxes.copies == {'x': {'old'}, 'y': {'old'}, 'z': {'new'}}


def test_a_move_is_undone_if_its_target_is_deleted(boxes, step):
    step()
    del boxes.agents['new']
    boxes.has_target = False
    assert step()['x'] == ('BLOCKED', 'The target agent was deleted.')
    assert 'old' in boxes.copies['x']


def test_a_copy_that_the_target_had_before_stays(boxes, step, monkeypatch):
    boxes.copies['x'].add('new')
    step()
    monkeypatch.setattr(mover.Mover, '_is_overdue', lambda *args: True)
    assert {state for state, _ in step().values()} == {'BLOCKED'}
    assert boxes.copies == {'x': {'old', 'new'}, 'y': {'old'}, 'z': {'old'}}


def test_a_move_of_the_earlier_release_removes_no_copy(
    engine, boxes, step, monkeypatch
):
    step()
    with engine.begin() as connection:
        connection.execute(
            sa.update(mover.MoveRecord).values(target_had_copy=None)
        )
    monkeypatch.setattr(mover.Mover, '_is_overdue', lambda *args: True)
    assert step()['x'] == ('BLOCKED', 'On new: it is slow.')
    assert boxes.copies['x'] == {'old', 'new'}


class Crash(BaseException):
    pass


@pytest.mark.parametrize('survived_writes', range(6))
def test_a_crash_before_any_write_leaves_the_copies_as_they_were(
    boxes, step, monkeypatch, survived_writes
):
    boxes.copies = {'x': {'old', 'new'}, 'y': {'old'}}
    store, writes = mover.Mover._store, itertools.count()

    def crashing_store(*args):
        if next(writes) == survived_writes:
            raise Crash()
        return store(*args)

    monkeypatch.setattr(mover.Mover, '_store', crashing_store)
    monkeypatch.setattr(mover.Mover, '_is_overdue', lambda *args: True)
    with pytest.raises(Crash):
        step()
    assert {state for state, _ in step().values()} == {'BLOCKED'}
    assert boxes.copies == {'x': {'old', 'new'}, 'y': {'old'}}
