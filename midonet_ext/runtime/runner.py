# SPDX-License-Identifier: Apache-2.0
"""The error boundary: run calls that may raise or hang, and retry them.

Each extension and each driver has a ``Runner`` of its own, so that its faults
reach neither its caller nor the others.
"""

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

# The states in a runner's Health.
OK = 'ok'
FAILING = 'failing'
HUNG = 'hung'

# With the delays between them, these take about two minutes.
DEFAULT_ATTEMPTS = 30
# Beyond this the oldest calls are dropped. Only a hung call lets so many pile
# up behind it.
_MAX_QUEUE_LENGTH = 1000

# Extensions and drivers import these two from here.
ExpectedError = errors.ExpectedError
explain = errors.explain


class Health(NamedTuple):
    """How a runner's calls are going, for an agent's state report."""

    # OK, FAILING or HUNG.
    state: str
    # The latest error, which stays after a recovery.
    last_error: str | None


@dataclasses.dataclass(eq=False)
class Call:
    """A function for a runner to call, and how to retry it. Submit it once."""

    # Shown in the log, and matched by ``replaces``.
    name: str
    run: Callable[[], object]
    # The names of the calls that this one makes needless. Any that are queued
    # under the same key are dropped.
    replaces: Collection[str] = ()
    attempts: int = DEFAULT_ATTEMPTS
    # Retry beyond ``attempts``, for as long as no other call waits behind it.
    persistent: bool = False
    # The runner sets these two.
    succeeded: bool = False
    failures: int = 0


class _CallQueue:
    """The calls of one key. A call stays at the head until it is finished."""

    def __init__(self, lock: threading.RLock) -> None:
        self.calls: collections.deque[Call] = collections.deque()
        self.changed = threading.Condition(lock)
        self.running: Call | None = None
        self.started_at = 0.0


class Runner:
    """Runs calls in background threads, and retries those that raise.

    Each call is submitted under a key, such as a router's id. Calls with the
    same key run one at a time, in order. Each key has a thread of its own, so
    a call that fails or hangs delays only those behind it.

    ``deadline`` is the number of seconds for which ``run`` waits, and after
    which a call counts as hung. No call is ever interrupted. ``first_pause``
    is the delay before the first retry, which then doubles.

    Any thread may call any method.
    """

    def __init__(
        self, name: str, deadline: float, first_pause: float = 0.5
    ) -> None:
        self._name = name
        self._deadline = deadline
        self._first_pause = first_pause
        self._lock = threading.RLock()
        self._queues: dict[Hashable, _CallQueue] = {}
        # The keys whose latest attempt failed.
        self._failing: set[Hashable] = set()
        self._last_error: str | None = None
        self._is_closed = False
        # How many attempts have failed in all.
        self.errors = 0

    def submit(self, key: Hashable, call: Call) -> None:
        """Queue a call, and return at once."""
        with self._lock:
            if self._is_closed:
                return
            queue = self._queues.get(key)
            if queue is None:
                queue = _CallQueue(self._lock)
                threading.Thread(
                    target=self._run_queue, args=(key, queue), daemon=True
                ).start()
                self._queues[key] = queue
            kept = [c for c in queue.calls if c.name not in call.replaces]
            queue.calls = collections.deque([*kept, call], _MAX_QUEUE_LENGTH)
            queue.changed.notify_all()

    def run(self, key: Hashable, call: Call) -> bool:
        """Submit a call, and return whether it succeeds by the deadline.

        The wait ends early once the call, or one ahead of it, has failed.
        The call stays queued either way, and is retried as usual.
        """
        with self._lock:
            if self._is_closed:
                return False
            self.submit(key, call)
            queue = self._queues[key]
            queue.changed.wait_for(
                lambda: (
                    call not in queue.calls
                    or queue.calls[0].failures
                    or self._is_overdue(queue)
                ),
                self._deadline,
            )
            return call.succeeded

    def clear(self) -> None:
        """Drop every call that has not started."""
        with self._lock:
            for queue in self._queues.values():
                queue.calls.clear()
                queue.changed.notify_all()

    def close(self) -> None:
        """Drop every call that has not started, and every later one."""
        with self._lock:
            self._is_closed = True
            self.clear()

    def health(self) -> Health:
        with self._lock:
            for key, queue in self._queues.items():
                if queue.running and self._is_overdue(queue):
                    self._last_error = (
                        f'{queue.running.name} ({key}): no return within '
                        f'{self._deadline:g} s'
                    )
                    return Health(HUNG, self._last_error)
            return Health(FAILING if self._failing else OK, self._last_error)

    def _is_overdue(self, queue: _CallQueue) -> bool:
        took = time.monotonic() - queue.started_at
        return queue.running is not None and took >= self._deadline

    def _run_queue(self, key: Hashable, queue: _CallQueue) -> None:
        """Run one key's calls until none is left. This is its thread."""
        backoff = timing.Backoff(self._first_pause)
        while call := self._next_call(key, queue, backoff):
            failure = None
            try:
                call.run()
            except BaseException as error:  # Some extensions call sys.exit.
                failure = error
            with self._lock:
                queue.running = None
                if failure is None:
                    self._record_success(key, call)
                else:
                    self._record_failure(key, call, failure)
                if call in queue.calls and _is_finished(call, queue):
                    queue.calls.remove(call)
                    # A call with one attempt is repeated by its caller, so
                    # its key counts as failing until a later one succeeds.
                    if call.attempts > 1:
                        self._failing.discard(key)
                queue.changed.notify_all()

    def _next_call(
        self, key: Hashable, queue: _CallQueue, backoff: timing.Backoff
    ) -> Call | None:
        """Wait for any retry to be due. With no call left, drop the queue."""
        with self._lock:
            if queue.calls and (head := queue.calls[0]).failures:
                queue.changed.wait_for(
                    lambda: head not in queue.calls, backoff.postpone()
                )
            if not queue.calls:
                del self._queues[key]
                return None
            queue.running, queue.started_at = queue.calls[0], time.monotonic()
            if not queue.running.failures:
                backoff.reset()
            return queue.running

    def _record_success(self, key: Hashable, call: Call) -> None:
        call.succeeded = True
        if key in self._failing:
            self._failing.remove(key)
            LOG.info('%s: %s (%s) succeeded', self._name, call.name, key)

    def _record_failure(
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


def _is_finished(call: Call, queue: _CallQueue) -> bool:
    if call.succeeded:
        return True
    may_retry = call.persistent and len(queue.calls) == 1
    return call.failures >= call.attempts and not may_retry
