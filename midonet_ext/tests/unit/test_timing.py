# SPDX-License-Identifier: Apache-2.0
import contextlib
from unittest import mock

import pytest

from midonet_ext.runtime import loop
from midonet_ext.runtime import runner
from midonet_ext.runtime import timing

OUTAGE = 115


def run(job, skip_time, duration):
    with job.run():
        skip_time(duration)


@pytest.mark.parametrize(
    ('duration', 'is_requested', 'rest'),
    [(10, False, 90), (80, False, 80), (10, True, 10)],
)
def test_a_slow_job_rests_at_least_as_long_as_it_runs(
    skip_time, duration, is_requested, rest
):
    polls = timing.Schedule(100)
    assert polls.due
    for _ in range(2):
        run(polls, skip_time, duration)
    if is_requested:
        polls.request_run()
    skip_time(rest - 5)
    assert not polls.due
    skip_time(10)
    assert polls.due


def test_a_run_that_an_outage_held_up_earns_no_long_rest(skip_time):
    polls = timing.Schedule(2)
    run(polls, skip_time, 0.1)
    run(polls, skip_time, OUTAGE)
    skip_time(timing.MAX_RETRY_DELAY)
    assert polls.due


def test_failed_runs_are_repeated_soon_whatever_the_interval(skip_time):
    polls = timing.Schedule(3600)
    for _ in range(3):
        with contextlib.suppress(TimeoutError), polls.run():
            skip_time(OUTAGE)
            raise TimeoutError
        assert 0 < polls.due_in <= timing.MAX_RETRY_DELAY


def test_a_step_that_failed_slowly_is_repeated_soon(skip_time):
    def step():
        skip_time(OUTAGE)
        raise runner.ExpectedError('timed out')

    until = mock.Mock(**{'wait.side_effect': [False, False, True]})
    loop.run('The test', 'work', step, until)
    pauses = [call.args[0] for call in until.wait.call_args_list]
    assert 0 < max(pauses) <= timing.MAX_RETRY_DELAY


def test_backoff_doubles_up_to_its_ceiling():
    pause = timing.Backoff(100, 300)
    assert [pause.postpone() for _ in range(4)] == [100, 200, 300, 300]
    assert not pause.due
    pause.reset()
    assert pause.due


def test_backoff_by_default_leaves_time_to_resume_within_ten_seconds():
    pause = timing.Backoff(0.5)
    assert max(pause.postpone() for _ in range(100)) == 5
