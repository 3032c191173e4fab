# SPDX-License-Identifier: Apache-2.0
"""Bring one device in line with what the server has assigned to it."""

import collections
from collections.abc import Callable, Iterable, Mapping
import dataclasses
import functools
import math
import threading
import time
from typing import Any

from midonet_ext.agent import proxy as extension_proxy
from midonet_ext.agent.service import driver
from midonet_ext.common import service_protocol as protocol
from midonet_ext.runtime import runner
from midonet_ext.runtime import timing

# What a survey cannot see is repaired this often.
_RECHECK_INTERVAL = 300
_TICK = 0.5


@dataclasses.dataclass
class _Slot:
    """What is known of one resource."""

    # With None, it is left alone, unless it is doomed.
    wanted: int | None = None
    doomed: bool = False
    resource: protocol.Resource | None = None
    outcome: protocol.Outcome | None = None
    seen: driver.Observation | None = None
    # The details that the server has.
    sent: Any = None
    busy: bool = False
    finished_at: float = -math.inf
    due_at: float = 0.0
    retry: timing.Backoff = dataclasses.field(
        default_factory=lambda: timing.Backoff(1)
    )

    @property
    def is_outdated(self) -> bool:
        held = self.resource['revision'] if self.resource else 0
        return self.wanted is not None and held < self.wanted

    @property
    def is_due(self) -> bool:
        has_job = self.doomed or (self.wanted and self.resource)
        is_time = time.monotonic() >= self.due_at
        return bool(has_job) and is_time and not self.busy


class DeviceConverger:
    """It needs the server to learn of changes, but not to repair."""

    def __init__(
        self,
        proxy: extension_proxy.ExtensionProxy,
        device: driver.Device,
        survey_interval: float,
        on_news: Callable[[], None],
    ) -> None:
        self._proxy = proxy
        self._device = device
        self._surveys = timing.Schedule(survey_interval)
        self._on_news = on_news
        self._lock = threading.RLock()
        self._slots: dict[str, _Slot] = collections.defaultdict(_Slot)
        self._queue: collections.deque[str] = collections.deque()
        self._running = 0
        self._error: str | None = 'not checked yet'
        # Nothing is changed on a device that the last survey could not read.
        self._is_readable = False

    def step(self) -> float:
        if self._surveys.due:
            with self._surveys.run():
                call = runner.Call('survey', self._survey, attempts=1)
                call.replaces = {call.name}
                self._proxy.runner.run(f'device {self._device.name}', call)
        self._pump()
        return _TICK

    def report(self) -> protocol.DeviceReport:
        with self._lock:
            slots = self._slots
            return protocol.DeviceReport(
                driver=self._proxy.name,
                capacity=self._device.capacity,
                load=sum(s.seen.load for s in slots.values() if s.seen),
                error=self._error,
                resources={i: slot.outcome for i, slot in slots.items()},
            )

    def assign(
        self, reported: Iterable[str], assignment: protocol.Assignment
    ) -> list[str]:
        """Take the answer to a report. Return the resources to fetch."""
        with self._lock:
            # Only what the server was asked about, and has disowned, goes.
            for resource_id in set(reported) - assignment.keys():
                slot = self._slots.get(resource_id)
                if slot and not slot.doomed:
                    slot.wanted = slot.resource = None
                    slot.doomed, slot.due_at = True, 0
            for resource_id, revision in assignment.items():
                slot = self._slots[resource_id]
                slot.wanted, slot.doomed = revision, False
                if revision is None:
                    slot.resource = slot.outcome = None
            outdated = [i for i, s in self._slots.items() if s.is_outdated]
        self._pump()
        return outdated

    def accept(self, resources: Iterable[protocol.Resource]) -> None:
        with self._lock:
            for resource in resources:
                slot = self._slots[resource['id']]
                slot.resource, slot.due_at = resource, 0
                slot.retry.reset()
        self._pump()

    def unsent_details(self) -> dict[str, Any]:
        with self._lock:
            return {
                resource_id: slot.seen.details
                for resource_id, slot in self._slots.items()
                if slot.wanted and slot.seen
                if slot.seen.details not in (None, slot.sent)
            }

    def mark_sent(self, details: Mapping[str, Any]) -> None:
        with self._lock:
            for resource_id in details.keys() & self._slots.keys():
                self._slots[resource_id].sent = details[resource_id]

    def _survey(self) -> None:
        started_at = time.monotonic()
        try:
            found = self._proxy.invoke('survey', self._device.name)
        except driver.DeviceDegraded as error:
            self._record_survey(error.found, started_at, str(error))
            raise
        except Exception as error:
            self._is_readable = False
            self._set_error(runner.explain(error))
            raise
        self._record_survey(found, started_at, None)

    def _record_survey(
        self,
        found: Mapping[str, driver.Observation],
        started_at: float,
        error: str | None,
    ) -> None:
        with self._lock:
            is_news = not found.keys() <= self._slots.keys()
            for resource_id in found.keys() | self._slots.keys():
                slot = self._slots[resource_id]
                if not slot.busy and slot.finished_at < started_at:
                    is_news |= _note(slot, found.get(resource_id))
            self._is_readable = True
            self._set_error(error)
        if is_news:
            self._on_news()

    def _set_error(self, error: str | None) -> None:
        before, self._error = self._error, error
        if error != before:
            self._on_news()

    def _pump(self) -> None:
        with self._lock:
            due = [i for i, slot in self._slots.items() if slot.is_due]
            # Changes, which are due at 0, go before routine checks.
            due.sort(key=lambda resource_id: self._slots[resource_id].due_at)
            self._queue = collections.deque(due)
            self._dispatch()

    def _dispatch(self) -> None:
        limit = self._device.parallelism if self._is_readable else 0
        while self._queue and self._running < limit:
            resource_id = self._queue.popleft()
            slot = self._slots.get(resource_id)
            if slot is None or not slot.is_due:
                continue
            slot.busy, slot.due_at = True, math.inf
            self._running += 1
            resource = None if slot.doomed else slot.resource
            run = functools.partial(self._work, resource_id, resource)
            name = 'ensure' if resource else 'remove'
            call = runner.Call(name, run, attempts=1)
            self._proxy.runner.submit(resource_id, call)

    def _work(
        self, resource_id: str, resource: protocol.Resource | None
    ) -> None:
        """Ensure the resource, or without one, remove what has that id."""
        failure = None
        try:
            if resource:
                self._proxy.invoke('ensure', self._device.name, resource)
            else:
                self._proxy.invoke('remove', self._device.name, resource_id)
        except BaseException as error:
            failure = runner.explain(error)
            raise
        finally:
            self._finish(resource_id, resource, failure)

    def _finish(
        self,
        resource_id: str,
        resource: protocol.Resource | None,
        failure: str | None,
    ) -> None:
        with self._lock:
            slot = self._slots[resource_id]
            before, now = slot.outcome, time.monotonic()
            slot.busy, slot.finished_at = False, now
            slot.outcome = slot.seen = slot.sent = None
            if resource:
                revision = resource['revision']
                slot.outcome = {'revision': revision, 'error': failure}
            elif slot.doomed and not failure:
                del self._slots[resource_id]
            if not failure:
                slot.retry.reset()
            pause = slot.retry.postpone() if failure else _RECHECK_INTERVAL
            # A change that came meanwhile has made it due at once.
            slot.due_at = min(slot.due_at, now + pause)
            self._queue.append(resource_id)
            self._running -= 1
            self._dispatch()
        if slot.outcome != before:
            self._on_news()


def _note(slot: _Slot, seen: driver.Observation | None) -> bool:
    """Return whether the server has yet to hear of it."""
    slot.seen = seen
    has_succeeded = slot.outcome and not slot.outcome['error']
    if has_succeeded and not (seen and seen.intact):
        slot.due_at = 0
    return bool(slot.wanted and seen and seen.details not in (None, slot.sent))
