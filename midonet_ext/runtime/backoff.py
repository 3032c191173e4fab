# SPDX-License-Identifier: Apache-2.0
"""When to try again."""

import time

# No retry waits longer, so that work resumes within 10 seconds of the end of
# an outage. The other half is for reconnecting, and for the work itself.
LONGEST_PAUSE = 5.0


class Backoff:
    """A delay that doubles with each attempt, up to a ceiling."""

    def __init__(self, first: float, ceiling: float = LONGEST_PAUSE) -> None:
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
