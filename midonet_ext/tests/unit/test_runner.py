# SPDX-License-Identifier: Apache-2.0
import threading

import pytest

from midonet_ext.runtime import runner
from midonet_ext.tests import support

FOREVER = 600


class Script:
    """Makes calls that note their names, and fail as often as told."""

    def __init__(self):
        self.ran = []

    def call(self, name, failures=0, **policy):
        def run():
            self.ran.append(name)
            if self.ran.count(name) <= failures:
                raise ValueError('no\nluck')

        return runner.Call(name, run, **policy)


@pytest.fixture
def script():
    return Script()


@pytest.fixture
def quick():
    made = runner.Runner('test', FOREVER, first_pause=0.001)
    yield made
    made.clear()


@pytest.fixture
def slow():
    made = runner.Runner('test', FOREVER, first_pause=FOREVER)
    yield made
    made.clear()


def test_a_failed_call_is_retried_before_the_next(quick, script):
    quick.submit('a', script.call('add', failures=3))
    quick.submit('a', script.call('update'))
    support.eventually(lambda: 'update' in script.ran)
    assert script.ran == ['add'] * 4 + ['update']
    assert quick.health() == ('ok', 'add (a): ValueError: no luck')


def test_a_failure_holds_up_neither_the_caller_nor_other_keys(slow, script):
    assert not slow.run('a', script.call('add', failures=1))
    assert not slow.run('a', script.call('update'))
    assert slow.run('b', script.call('other'))
    assert script.ran == ['add', 'other']
    assert slow.health().state == 'failing'


def test_a_replaced_call_is_not_waited_for(slow, script):
    slow.run('a', script.call('add', failures=1))
    assert slow.run('a', script.call('delete', replaces={'add'}))
    assert script.ran == ['add', 'delete']
    assert slow.health().state == 'ok'


def test_a_persistent_call_gives_way_only_to_a_later_one(quick, script):
    quick.submit('a', script.call('add', 999, attempts=2, persistent=True))
    support.eventually(lambda: len(script.ran) > 4)
    quick.submit('a', script.call('update'))
    support.eventually(lambda: script.ran[-1] == 'update')


def test_other_calls_are_given_up(quick, script):
    quick.submit('a', script.call('push', 999, attempts=3))
    support.eventually(
        lambda: len(script.ran) == 3 and quick.health().state == 'ok'
    )
    assert quick.run('a', script.call('next'))
    assert script.ran == ['push'] * 3 + ['next']


def test_a_single_attempt_stays_failing_until_one_succeeds(quick, script):
    for state in 'failing', 'failing', 'ok':
        quick.run('a', script.call('tick', failures=2, attempts=1))
        assert quick.health().state == state


def test_a_hang_is_reported_and_keeps_its_place(script):
    hasty, release = runner.Runner('test', 0.05), threading.Event()
    assert not hasty.run('a', runner.Call('add', release.wait))
    support.eventually(lambda: hasty.health().state == 'hung')
    assert hasty.health().last_error == 'add (a): no return within 0.05 s'
    assert not hasty.run('a', script.call('delete', replaces={'add'}))
    assert script.ran == []
    release.set()
    support.eventually(lambda: script.ran == ['delete'])
    support.eventually(lambda: hasty.health().state == 'ok')


def test_an_exit_is_a_failure_like_any(slow):
    assert not slow.run('a', runner.Call('add', lambda: exit('Bye')))
    assert slow.health() == ('failing', 'add (a): SystemExit: Bye')
