# SPDX-License-Identifier: Apache-2.0
"""Work out when a job should next run. Nothing here sleeps."""

from collections.abc import Callable, Iterator
import contextlib
import math
import time

# No retry waits longer, so that work resumes within 10 seconds of the end of
# an outage. The other half is for reconnecting, and for the work itself.
MAX_RETRY_DELAY = 5.0
# The longest cooldown after a run that failed, or that an outage held up.
_SHORT_COOLDOWN = 2.0


class Backoff:
    """A delay that doubles with each attempt, up to a ceiling."""

    def __init__(self, first: float, ceiling: float = MAX_RETRY_DELAY) -> None:
        self._first = first
        self._ceiling = ceiling
        self.reset()

    def reset(self) -> None:
        self._delay = self._first
        self.retry_at = 0.0

    def postpone(self) -> float:
        """Note an attempt, and return the seconds until the next."""
        delay = self._delay
        self._delay = min(2 * delay, self._ceiling)
        self.retry_at = time.monotonic() + delay
        return delay

    @property
    def due(self) -> bool:
        return time.monotonic() >= self.retry_at


class Schedule:
    """Says when a job is due: at an interval, for at most half of the time.

    Wrap each run of the job in ``with schedule.run()``. A cooldown follows
    each run, during which the job is not due. For a job that is slow each
    time, the cooldown is as long as the run. A single slow run probably
    waited for the end of an outage, so its cooldown is short. A run that
    fails is repeated after a short cooldown, however long the interval is.
    """

    def __init__(
        self, interval: float, max_cooldown: float = math.inf
    ) -> None:
        self._interval = interval
        self._max_cooldown = max_cooldown
        self._last_duration = 0.0
        self._interval_ends_at = self._cooldown_ends_at = 0.0
        self._is_requested = True
        self._has_failed = False

    def request_run(self) -> None:
        """Make the job due once its cooldown ends. Any thread may call."""
        self._is_requested = True

    def fail(self) -> None:
        """Count the present run as failed, although it raises nothing."""
        self._has_failed = True

    def period(self, duration: float) -> float:
        """The most seconds from start to start, for a run of that duration."""
        cooldown = min(duration, self._max_cooldown)
        return max(self._interval, duration + cooldown)

    @property
    def cooldown_left(self) -> float:
        """Seconds until the job may run again, even on request."""
        return max(self._cooldown_ends_at - time.monotonic(), 0)

    @property
    def due_in(self) -> float:
        """Seconds until the job is due."""
        if self._is_requested:
            return self.cooldown_left
        interval_left = self._interval_ends_at - time.monotonic()
        return max(interval_left, self.cooldown_left)

    @property
    def due(self) -> bool:
        return not self.due_in

    @contextlib.contextmanager
    def run(self) -> Iterator[None]:
        """Time one run. Runs must not overlap."""
        self._is_requested = self._has_failed = False
        started_at = time.monotonic()
        self._interval_ends_at = started_at + self._interval
        try:
            yield
        except Exception:
            self.fail()
            raise
        finally:
            self._start_cooldown(time.monotonic() - started_at)

    def _start_cooldown(self, duration: float) -> None:
        if self._has_failed:
            self.request_run()
            cooldown = min(self._interval, _SHORT_COOLDOWN)
            self._last_duration = 0
        else:
            cooldown = min(duration, max(self._last_duration, _SHORT_COOLDOWN))
            self._last_duration = duration
        cooldown = min(cooldown, self._max_cooldown)
        self._cooldown_ends_at = time.monotonic() + cooldown


def wait_for(condition: Callable[[], object], timeout: float) -> bool:
    """Poll until the condition holds. Return False if the time runs out."""
    deadline, pause = time.monotonic() + timeout, Backoff(0.01, 0.2)
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause.postpone())
    return True
