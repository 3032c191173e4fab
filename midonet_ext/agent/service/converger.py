# SPDX-License-Identifier: Apache-2.0
"""Bring one device in line with what the server has assigned to it."""

import collections
from collections.abc import Callable, Iterable, Mapping
import dataclasses
import functools
import math
import threading
import time
from typing import cast

from oslo_log import log as logging

from midonet_ext.agent import proxy as extension_proxy
from midonet_ext.agent.service import driver
from midonet_ext.common import service_protocol as protocol
from midonet_ext.runtime import runner
from midonet_ext.runtime import timing

LOG = logging.getLogger(__name__)

# A resource that looks well is still ensured this often, to repair any damage
# that a survey cannot see.
_RECHECK_INTERVAL = 300
_STEP_INTERVAL = 0.5

# What a survey found on the device, by the resource's id.
_Survey = Mapping[str, driver.Observation]


@dataclasses.dataclass
class _ResourceState:
    """What the agent knows of one resource, and when to work on it.

    A resource with an ``assigned_revision`` is ensured, once it has been
    fetched. One that ``is_unwanted`` is removed. Any other is left alone:
    the server has not been asked about it yet, or has said to keep it.
    """

    # From the server.
    assigned_revision: int | None = None
    is_unwanted: bool = False
    resource: protocol.Resource | None = None
    # From the driver: the result of ``ensure``, and of the latest survey.
    outcome: protocol.Outcome | None = None
    observation: driver.Observation | None = None
    # The observation's details, as the server last received them.
    sent_details: object = None
    # The driver's calls of ``ensure`` and ``remove``.
    is_in_progress: bool = False
    finished_at: float = -math.inf
    due_at: float = 0.0
    retry: timing.Backoff = dataclasses.field(
        default_factory=lambda: timing.Backoff(1)
    )

    @property
    def needs_fetching(self) -> bool:
        fetched = self.resource['revision'] if self.resource else 0
        assigned = self.assigned_revision
        return assigned is not None and fetched < assigned

    @property
    def is_due(self) -> bool:
        can_ensure = bool(self.assigned_revision and self.resource)
        return (
            (self.is_unwanted or can_ensure)
            and time.monotonic() >= self.due_at
            and not self.is_in_progress
        )

    @property
    def unsent_details(self) -> object:
        """The observed details, or None if the server needs none."""
        if not (self.assigned_revision and self.observation):
            return None
        details = self.observation.details
        return None if details == self.sent_details else details

    def observe(self, observation: driver.Observation | None) -> None:
        """Store a survey's finding, and make a damaged resource due."""
        self.observation = observation
        has_succeeded = self.outcome and not self.outcome['error']
        if has_succeeded and not (observation and observation.intact):
            self.due_at = 0


class DeviceConverger:
    """Has a driver ensure and remove the resources of one device.

    Two loops use it. The device's own calls ``step``, which surveys the
    device and repairs it, also while the server is away. The agent's sync
    loop does, in this order:

    1. Send ``report()`` to the server, and pass its answer to ``assign``.
    2. Fetch the resources that ``assign`` returned, for ``accept``.
    3. Send ``unsent_details()``, and then call ``mark_sent``.

    ``request_sync`` is called when the server has something to learn. It may
    be called from any thread, and must not block.
    """

    def __init__(
        self,
        proxy: extension_proxy.ExtensionProxy,
        device: driver.Device,
        survey_interval: float,
        request_sync: Callable[[], None],
    ) -> None:
        self._proxy = proxy
        self._device = device
        self._surveys = timing.Schedule(survey_interval)
        self._request_sync = request_sync
        self._lock = threading.RLock()
        self._states: dict[str, _ResourceState] = collections.defaultdict(
            _ResourceState
        )
        # The ids of the resources to work on next, if they are still due.
        self._queue: collections.deque[str] = collections.deque()
        self._calls_in_progress = 0
        self._error: str | None = 'not checked yet'
        # Nothing is changed on a device that the last survey could not read.
        self._is_readable = False

    def step(self) -> float:
        """Survey the device if that is due, and start any work that is."""
        if self._surveys.due:
            with self._surveys.run():
                call = runner.Call(
                    'survey', self._survey, replaces={'survey'}, attempts=1
                )
                self._proxy.runner.run(f'device {self._device.name}', call)
        self._queue_due_work()
        return _STEP_INTERVAL

    def report(self) -> protocol.DeviceReport:
        with self._lock:
            observations = (s.observation for s in self._states.values())
            return protocol.DeviceReport(
                driver=self._proxy.name,
                capacity=self._device.capacity,
                load=sum(each.load for each in observations if each),
                error=self._error,
                resources={i: s.outcome for i, s in self._states.items()},
            )

    def assign(
        self, reported: Iterable[str], assignment: protocol.Assignment
    ) -> list[str]:
        """Take the server's answer to a report, and return the ids to fetch.

        ``reported`` holds the ids that were in that report. Only those may
        be removed, because the server has not been asked about any others.
        """
        with self._lock:
            for resource_id in set(reported) - assignment.keys():
                state = self._states.get(resource_id)
                if state and not state.is_unwanted:
                    state.assigned_revision = state.resource = None
                    state.is_unwanted, state.due_at = True, 0
            for resource_id, revision in assignment.items():
                state = self._states[resource_id]
                state.assigned_revision, state.is_unwanted = revision, False
                if revision is None:
                    state.resource = state.outcome = None
            outdated = [i for i, s in self._states.items() if s.needs_fetching]
        self._queue_due_work()
        return outdated

    def accept(self, resources: Iterable[protocol.Resource]) -> None:
        """Take resources that the server has sent, and ensure them soon."""
        with self._lock:
            for resource in resources:
                state = self._states[resource['id']]
                state.resource, state.due_at = resource, 0
                state.retry.reset()
        self._queue_due_work()

    def unsent_details(self) -> dict[str, object]:
        """Return the observed details that the server lacks, by id."""
        with self._lock:
            return {
                resource_id: details
                for resource_id, state in self._states.items()
                if (details := state.unsent_details) is not None
            }

    def mark_sent(self, details: Mapping[str, object]) -> None:
        with self._lock:
            for resource_id in details.keys() & self._states.keys():
                self._states[resource_id].sent_details = details[resource_id]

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
        self._record_survey(cast(_Survey, found), started_at, None)

    def _record_survey(
        self, found: _Survey, started_at: float, error: str | None
    ) -> None:
        with self._lock:
            needs_sync = not found.keys() <= self._states.keys()
            for resource_id in found.keys() | self._states.keys():
                state = self._states[resource_id]
                # A survey that overlapped a change may show either state.
                if not state.is_in_progress and state.finished_at < started_at:
                    state.observe(found.get(resource_id))
                    needs_sync |= state.unsent_details is not None
            self._is_readable = True
            self._set_error(error)
        if needs_sync:
            self._request_sync()

    def _set_error(self, error: str | None) -> None:
        before, self._error = self._error, error
        if error != before:
            self._request_sync()

    def _queue_due_work(self) -> None:
        with self._lock:
            due = [i for i, state in self._states.items() if state.is_due]
            # Changes, which are due at 0, go before routine checks.
            due.sort(key=lambda resource_id: self._states[resource_id].due_at)
            self._queue = collections.deque(due)
            self._start_queued_work()

    def _start_queued_work(self) -> None:
        """Start as many calls as the device takes. Hold the lock."""
        limit = self._device.parallelism if self._is_readable else 0
        while self._queue and self._calls_in_progress < limit:
            resource_id = self._queue.popleft()
            state = self._states.get(resource_id)
            if state is None or not state.is_due:
                continue
            state.is_in_progress, state.due_at = True, math.inf
            self._calls_in_progress += 1
            resource = None if state.is_unwanted else state.resource
            run = functools.partial(self._apply, resource_id, resource)
            name = 'ensure' if resource else 'remove'
            call = runner.Call(name, run, attempts=1)
            self._proxy.runner.submit(resource_id, call)

    def _apply(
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
            self._record_outcome(resource_id, resource, failure)

    def _record_outcome(
        self,
        resource_id: str,
        resource: protocol.Resource | None,
        failure: str | None,
    ) -> None:
        with self._lock:
            state = self._states[resource_id]
            before, now = state.outcome, time.monotonic()
            state.is_in_progress, state.finished_at = False, now
            state.outcome = state.observation = state.sent_details = None
            if resource:
                revision = resource['revision']
                state.outcome = {'revision': revision, 'error': failure}
            elif state.is_unwanted and not failure:
                del self._states[resource_id]
            if not failure:
                state.retry.reset()
            delay = state.retry.postpone() if failure else _RECHECK_INTERVAL
            # A change that came meanwhile has made it due at once.
            state.due_at = min(state.due_at, now + delay)
            self._queue.append(resource_id)
            self._calls_in_progress -= 1
            self._start_queued_work()
        device = self._device.name
        if not (resource or failure):
            LOG.info('Removed %s from %s', resource_id, device)
        if state.outcome != before:
            if resource and not failure:
                LOG.info(
                    'Applied revision %s of %s on %s',
                    resource['revision'],
                    resource_id,
                    device,
                )
            self._request_sync()
