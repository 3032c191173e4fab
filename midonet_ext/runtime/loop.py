# SPDX-License-Identifier: Apache-2.0
"""Do a job again and again, whatever goes wrong."""

from collections.abc import Callable
import threading

from midonet_ext.runtime import faults
from midonet_ext.runtime import runner

RETRY_DELAY = 1.0

# Does one round of work, and returns the seconds to wait before the next.
Step = Callable[[], float]


def run(who: str, job: str, step: Step, until: threading.Event) -> None:
    """Repeat a step until the event is set. Log a lasting failure once."""
    failure = faults.FaultLog(f'{who} cannot {job}', f'{who} can {job} again')
    delay = 0.0
    while not until.wait(delay):
        try:
            delay = step()
        except (Exception, SystemExit) as error:
            if isinstance(error, runner.ExpectedError):
                failure.report(error)
            else:
                failure.report(type(error).__name__, traceback=True)
            delay = RETRY_DELAY
        else:
            failure.clear()


def start(who: str, job: str, step: Step, until: threading.Event) -> None:
    """Do as ``run`` does, in a new thread."""
    threading.Thread(
        target=run, args=(who, job, step, until), name=job, daemon=True
    ).start()
