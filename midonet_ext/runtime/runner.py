# SPDX-License-Identifier: Apache-2.0
"""Run code that may raise or hang, so that it harms only itself."""

import collections
from collections.abc import Callable, Collection, Hashable
import dataclasses
import threading
import time
from typing import NamedTuple

from oslo_log import log as logging

from midonet_ext.common import errors
from midonet_ext.common import text
from midonet_ext.runtime import timing

LOG = logging.getLogger(__name__)

OK = 'ok'
FAILING = 'failing'
HUNG = 'hung'

# Only a hung call lets this many pile up behind it.
_LONGEST_LANE = 1000


# Extensions and drivers know these two by this module.
ExpectedError = errors.ExpectedError
explain = errors.explain


class Health(NamedTuple):
    state: str
    last_error: str | None


@dataclasses.dataclass(eq=False)
class Call:
    name: str
    run: Callable[[], object]
    # The names of earlier calls in its lane that this one makes needless.
    replaces: Collection[str] = ()
    # With the pauses between them, these take about two minutes.
    attempts: int = 30
    # Try on past ``attempts``, for as long as no other call waits behind it.
    persistent: bool = False
    # Set by the runner.
    succeeded: bool = False
    failures: int = 0


class _Lane:
    def __init__(self, lock: threading.RLock) -> None:
        self.calls: collections.deque[Call] = collections.deque()
        self.changed = threading.Condition(lock)
        self.running: Call | None = None
        self.started_at = 0.0


class Runner:
    """The calls of one lane run in order, and lanes run side by side.

    A lane has a thread while it has calls. A call that raises is tried again
    with back-off, and holds up its own lane only.
    """

    def __init__(
        self, name: str, deadline: float, first_pause: float = 0.5
    ) -> None:
        self._name = name
        self._deadline = deadline
        self._first_pause = first_pause
        self._lock = threading.RLock()
        self._lanes: dict[Hashable, _Lane] = {}
        # The lanes whose last try failed.
        self._failing: set[Hashable] = set()
        self._last_error: str | None = None
        self._is_closed = False
        self.errors = 0

    def submit(self, key: Hashable, call: Call) -> None:
        with self._lock:
            if self._is_closed:
                return
            lane = self._lanes.get(key)
            if lane is None:
                lane = _Lane(self._lock)
                threading.Thread(
                    target=self._drain, args=(key, lane), daemon=True
                ).start()
                self._lanes[key] = lane
            kept = [c for c in lane.calls if c.name not in call.replaces]
            lane.calls = collections.deque([*kept, call], _LONGEST_LANE)
            lane.changed.notify_all()

    def run(self, key: Hashable, call: Call) -> bool:
        """Submit a call, and return whether it succeeds by the deadline.

        The wait ends early once the call, or one ahead of it, has failed.
        """
        with self._lock:
            if self._is_closed:
                return False
            self.submit(key, call)
            lane = self._lanes[key]
            lane.changed.wait_for(
                lambda: (
                    call not in lane.calls
                    or lane.calls[0].failures
                    or self._is_overdue(lane)
                ),
                self._deadline,
            )
            return call.succeeded

    def clear(self) -> None:
        """Drop every call that has not started."""
        with self._lock:
            for lane in self._lanes.values():
                lane.calls.clear()
                lane.changed.notify_all()

    def close(self) -> None:
        """Drop every call that has not started, and every later one."""
        with self._lock:
            self._is_closed = True
            self.clear()

    def health(self) -> Health:
        with self._lock:
            for key, lane in self._lanes.items():
                if lane.running and self._is_overdue(lane):
                    self._last_error = (
                        f'{lane.running.name} ({key}): no return within '
                        f'{self._deadline:g} s'
                    )
                    return Health(HUNG, self._last_error)
            return Health(FAILING if self._failing else OK, self._last_error)

    def _is_overdue(self, lane: _Lane) -> bool:
        took = time.monotonic() - lane.started_at
        return lane.running is not None and took >= self._deadline

    def _drain(self, key: Hashable, lane: _Lane) -> None:
        pause = timing.Backoff(self._first_pause)
        while call := self._next(key, lane, pause):
            failure = None
            try:
                call.run()
            except BaseException as error:  # Some extensions call sys.exit.
                failure = error
            with self._lock:
                lane.running = None
                if failure is None:
                    self._note_success(key, call)
                else:
                    self._note_failure(key, call, failure)
                if call in lane.calls and _is_over(call, lane):
                    lane.calls.remove(call)
                    if call.attempts > 1:
                        self._failing.discard(key)
                lane.changed.notify_all()

    def _next(
        self, key: Hashable, lane: _Lane, pause: timing.Backoff
    ) -> Call | None:
        with self._lock:
            if lane.calls and (head := lane.calls[0]).failures:
                lane.changed.wait_for(
                    lambda: head not in lane.calls, pause.postpone()
                )
            if not lane.calls:
                del self._lanes[key]
                return None
            lane.running, lane.started_at = lane.calls[0], time.monotonic()
            if not lane.running.failures:
                pause.reset()
            return lane.running

    def _note_success(self, key: Hashable, call: Call) -> None:
        call.succeeded = True
        if key in self._failing:
            self._failing.remove(key)
            LOG.info('%s: %s (%s) succeeded', self._name, call.name, key)

    def _note_failure(
        self, key: Hashable, call: Call, error: BaseException
    ) -> None:
        call.failures += 1
        self.errors += 1
        expected = isinstance(error, ExpectedError)
        cause = explain(error)
        self._last_error = text.one_line(f'{call.name} ({key}): {cause}', 500)
        log = LOG.debug if key in self._failing else LOG.error
        log(
            '%s: %s',
            self._name,
            self._last_error,
            exc_info=None if expected else error,
        )
        self._failing.add(key)


def _is_over(call: Call, lane: _Lane) -> bool:
    if call.succeeded:
        return True
    may_go_on = call.persistent and len(lane.calls) == 1
    return call.failures >= call.attempts and not may_go_on
