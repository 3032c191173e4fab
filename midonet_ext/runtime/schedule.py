# SPDX-License-Identifier: Apache-2.0
"""Pace a repeated job."""

from collections.abc import Iterator
import contextlib
import math
import time

# The longest rest after a run that failed, or that an outage held up.
_SHORT_REST = 2.0


class Schedule:
    """Says when a job is due: at an interval, for at most half of the time.

    A job that is slow each time rests for as long as it runs. A single slow
    run probably waited for the end of an outage, so only a short rest
    follows it. A run that fails is repeated after a short rest too, however
    long the interval is.
    """

    def __init__(
        self, interval: float, longest_rest: float = math.inf
    ) -> None:
        self._interval = interval
        self._longest_rest = longest_rest
        self._last_duration = 0.0
        self._interval_ends_at = self._rest_ends_at = 0.0
        self._hurried = True
        self._has_failed = False

    def hurry(self) -> None:
        """Run again as soon as the job has rested. Any thread may call."""
        self._hurried = True

    def fail(self) -> None:
        """Count the present run as failed, although it raises nothing."""
        self._has_failed = True

    def period(self, duration: float) -> float:
        """The most seconds from start to start, for a run of that duration."""
        rest = min(duration, self._longest_rest)
        return max(self._interval, duration + rest)

    @property
    def rest_left(self) -> float:
        """Seconds until the job may run again, if it is hurried."""
        return max(self._rest_ends_at - time.monotonic(), 0)

    @property
    def due_in(self) -> float:
        """Seconds until the job is due."""
        if self._hurried:
            return self.rest_left
        return max(self._interval_ends_at - time.monotonic(), self.rest_left)

    @property
    def due(self) -> bool:
        return not self.due_in

    @contextlib.contextmanager
    def run(self) -> Iterator[None]:
        """Time one run."""
        self._hurried = self._has_failed = False
        started_at = time.monotonic()
        self._interval_ends_at = started_at + self._interval
        try:
            yield
        except Exception:
            self.fail()
            raise
        finally:
            self._start_rest(time.monotonic() - started_at)

    def _start_rest(self, duration: float) -> None:
        if self._has_failed:
            self.hurry()
            rest, self._last_duration = min(self._interval, _SHORT_REST), 0
        else:
            rest = min(duration, max(self._last_duration, _SHORT_REST))
            self._last_duration = duration
        self._rest_ends_at = time.monotonic() + min(rest, self._longest_rest)
