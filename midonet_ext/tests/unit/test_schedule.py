# SPDX-License-Identifier: Apache-2.0
import pytest

from midonet_ext.common import backoff
from midonet_ext.common import schedule


@pytest.mark.parametrize(
    ('duration', 'hurried', 'rest'),
    [(10, False, 90), (80, False, 80), (10, True, 10)],
)
def test_a_job_rests_at_least_as_long_as_it_ran(
    skip_time, duration, hurried, rest
):
    polls = schedule.Schedule(100)
    assert polls.due
    with polls.run():
        skip_time(duration)
    if hurried:
        polls.hurry()
    skip_time(rest - 5)
    assert not polls.due
    skip_time(10)
    assert polls.due


def test_backoff_doubles_up_to_its_ceiling():
    pause = backoff.Backoff(100, 300)
    assert [pause.postpone() for _ in range(4)] == [100, 200, 300, 300]
    assert not pause.due
    pause.reset()
    assert pause.due
