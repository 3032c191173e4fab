# SPDX-License-Identifier: Apache-2.0
"""Pace a repeated job."""

from collections.abc import Iterator
import contextlib
import math
import time


class Schedule:
    """A job is due at an interval, but takes at most half of the time."""

    def __init__(
        self, interval: float, longest_rest: float = math.inf
    ) -> None:
        self._interval = interval
        self._longest_rest = longest_rest
        self._started_at = self._finished_at = 0.0
        self._hurried = True

    def hurry(self) -> None:
        """Run again as soon as the job has rested. Any thread may call."""
        self._hurried = True

    def period(self, duration: float) -> float:
        """Seconds from start to start, for a run of that duration."""
        return max(self._interval, self._with_rest(duration))

    def _with_rest(self, duration: float) -> float:
        return duration + min(duration, self._longest_rest)

    @property
    def due(self) -> bool:
        duration = self._finished_at - self._started_at
        period = self._with_rest if self._hurried else self.period
        return time.monotonic() >= self._started_at + period(duration)

    @contextlib.contextmanager
    def run(self) -> Iterator[None]:
        """Time one run. A run that raises is repeated after its rest."""
        self._hurried = False
        self._started_at = time.monotonic()
        try:
            yield
        except Exception:
            self.hurry()
            raise
        finally:
            self._finished_at = time.monotonic()
