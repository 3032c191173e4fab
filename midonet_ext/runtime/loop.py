# SPDX-License-Identifier: Apache-2.0
"""The loop: repeat a function until told to stop, whatever it raises.

oslo.service's looping calls and futurist's periodics do not fit. They log a
traceback for every failure of an outage, SystemExit escapes their handlers,
and a call that hangs in their threads keeps the process from exiting.
"""

from collections.abc import Callable
import threading

from midonet_ext.common import errors
from midonet_ext.runtime import faults

# Seconds until a step that raised is called again.
RETRY_DELAY = 1.0

# Does one round of work, and returns the seconds to wait before the next.
Step = Callable[[], float]


def run(
    who: str,
    job: str,
    step: Step,
    until: threading.Event,
    initial_delay: float = 0.0,
) -> None:
    """Repeat a step in this thread, until the event is set.

    A lasting failure is logged once, as "<who> cannot <job>". It comes with
    a traceback unless the error is an ``ExpectedError``.
    """
    failure = faults.FaultLog(f'{who} cannot {job}', f'{who} can {job} again')
    delay = initial_delay
    while not until.wait(delay):
        try:
            delay = step()
        except (Exception, SystemExit) as error:
            if isinstance(error, errors.ExpectedError):
                failure.report(error)
            else:
                failure.report(type(error).__name__, traceback=True)
            delay = RETRY_DELAY
        else:
            failure.clear()


def start(
    who: str,
    job: str,
    step: Step,
    until: threading.Event,
    initial_delay: float = 0.0,
) -> None:
    """Do as ``run`` does, in a new daemon thread."""
    threading.Thread(
        target=run,
        args=(who, job, step, until, initial_delay),
        name=job,
        daemon=True,
    ).start()
