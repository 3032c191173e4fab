# SPDX-License-Identifier: Apache-2.0
"""Do a job again and again, whatever goes wrong."""

from collections.abc import Callable
import threading
import time

from midonet_ext.common import alarm
from midonet_ext.common import runner

_RETRY_DELAY = 1.0

# Does one round of work, and returns the seconds to wait before the next.
Step = Callable[[], float]


def run(who: str, job: str, step: Step, until: threading.Event) -> None:
    failure = alarm.Alarm(f'{who} cannot {job}', f'{who} can {job} again')
    delay = 0.0
    while not until.wait(delay):
        started_at = time.monotonic()
        try:
            delay = step()
        except Exception as error:
            if isinstance(error, runner.ExpectedError):
                failure.trip(error)
            else:
                failure.trip(type(error).__name__, traceback=True)
            # Rest past the step's own pause, so that the next call works.
            delay = _RETRY_DELAY + time.monotonic() - started_at
        else:
            failure.clear()


def start(who: str, job: str, step: Step, until: threading.Event) -> None:
    threading.Thread(
        target=run, args=(who, job, step, until), name=job, daemon=True
    ).start()
