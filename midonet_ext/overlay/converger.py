# SPDX-License-Identifier: Apache-2.0
"""The overlay worker's job that makes the cluster equal to Neutron."""

import collections
from collections.abc import Callable, Collection, Iterable
import dataclasses
import time

from oslo_log import log as logging
from oslo_utils import timeutils

from midonet_ext.cluster import documents
from midonet_ext.cluster import neutron_api
from midonet_ext.common import errors
from midonet_ext.common import http_errors
from midonet_ext.db import lease as db_lease
from midonet_ext.overlay import delivery
from midonet_ext.overlay import dependencies
from midonet_ext.overlay import inheritance
from midonet_ext.overlay import intake
from midonet_ext.overlay import ledger
from midonet_ext.overlay import marks
from midonet_ext.overlay import plan
from midonet_ext.overlay import rendering
from midonet_ext.runtime import faults
from midonet_ext.runtime import jobs
from midonet_ext.runtime import timing

LOG = logging.getLogger(__name__)

Key = documents.Key
Kind = documents.Kind
Action = plan.Action

# Seconds between two looks for new marks.
_TICK = 0.1
# This many steps share the two transactions that record them.
_BATCH_SIZE = 20
_FIRST_RETRY_DELAY = 0.5
_WATCH_INTERVAL = 5.0
_SEE_ADOPT = 'see "midonet-ext-manage overlay adopt --dry-run"'


class Converger:
    """Takes in the marks, plans, and sends the steps to the cluster.

    It keeps the pending entries in memory. ``on_change`` is told of the
    objects whose status may have to change.
    """

    def __init__(
        self,
        cluster: neutron_api.NeutronClient,
        lease: db_lease.Lease,
        options: rendering.Options,
        progress: jobs.Progress,
        on_change: Callable[[Collection[Key]], None],
    ) -> None:
        self._cluster = cluster
        self._lease = lease
        self._options = options
        self._progress = progress
        self._on_change = on_change
        self._is_loaded = False
        self._entries: dict[Key, ledger.Entry] = {}
        self._retries: dict[Key, timing.Backoff] = {}
        self._steps: collections.deque[plan.Step] = collections.deque()
        # The conditions that this plan will not bring about, each with the
        # object at fault. None stands for one that has only just been read.
        self._unmet: dict[plan.Condition, Key | None] = {}
        self._plan_at = self._planning_time = self._watch_at = 0.0
        # Whether a step is due must not change in the middle of its batch.
        self._batch_time = 0.0
        self._outage: timing.Backoff | None = None
        self._outage_log = faults.FaultLog(
            'Cannot send changes to MidoNet', 'MidoNet takes changes again'
        )

    def step(self) -> float:
        try:
            self._take_in()
            if self._is_cluster_up():
                self._watch()
                if time.monotonic() >= self._plan_at:
                    self._plan()
                self._deliver()
        except BaseException:
            # The ledger may now differ from what is in memory.
            self._is_loaded = False
            raise
        if self._outage:
            return _TICK
        self._progress.finish_pass()
        return 0 if self._steps or not self._plan_at else _TICK

    def _take_in(self) -> None:
        if not self._is_loaded:
            self._load()
        entries, taken = intake.take(
            self._lease, self._options, not self._is_loaded
        )
        self._is_loaded = True
        if entries:
            self._remember(entries)
            self._plan_at = 0
        for mark in taken:
            if mark.reason is marks.Reason.CHANGED:
                self._retries.pop(mark.key, None)
        self._on_change([mark.key for mark in taken])

    def _load(self) -> None:
        with self._lease.read() as connection:
            entries = list(ledger.unfinished(connection))
            is_new = not inheritance.is_adopted(connection)
        if is_new:
            self._refuse_takeover()
        # The last holder of the lease may have left writes on their way.
        until = timeutils.utcnow() + delivery.WATCH_TIME
        doubted = [
            dataclasses.replace(e, watch_until=until)
            for e in entries
            if e.in_doubt
        ]
        if doubted:
            with self._lease.write() as connection:
                ledger.save(connection, doubted)
        self._entries = {entry.key: entry for entry in (*entries, *doubted)}
        self._steps.clear()
        self._plan_at = 0

    def _refuse_takeover(self) -> None:
        """Keep away from a cloud that another driver has built."""
        with self._lease.read() as connection:
            ours = rendering.Renderer(connection, self._options).all_keys()
            # Its cluster may be empty, or not the one that we are to use.
            is_inherited = ours and inheritance.exists(connection)
        if is_inherited:
            raise errors.ExpectedError(
                f'networking-midonet has made this cloud; {_SEE_ADOPT}'
            )
        try:
            networks = self._cluster.read_all(Kind.NETWORK) if ours else ()
            built = next((n.key for n in networks if n.key in ours), None)
        except http_errors.RemoteError as error:
            raise errors.ExpectedError(str(error)) from None
        if built:
            raise errors.ExpectedError(
                f'another driver has put {built} into the cluster; '
                f'{_SEE_ADOPT}'
            )

    def _is_cluster_up(self) -> bool:
        if self._outage and self._outage.due:
            self._ping()
        return not self._outage

    def _ping(self) -> None:
        try:
            self._cluster.ping()
        except http_errors.RemoteError as error:
            self._outage = self._outage or timing.Backoff(_TICK, 1)
            self._outage.postpone()
            self._outage_log.report(error)
            self._progress.fail_pass(error)
        else:
            self._outage = None
            self._outage_log.clear()

    def _watch(self) -> None:
        """Read back the objects on which a late write may have landed."""
        if time.monotonic() < self._watch_at:
            return
        self._watch_at = time.monotonic() + _WATCH_INTERVAL
        for key, entry in self._entries.items():
            if entry.watch_until:
                self._entries[key] = dataclasses.replace(entry, in_doubt=True)
                self._plan_at = 0

    def _plan(self) -> None:
        started_at = time.monotonic()
        self._withdraw_dependants()
        entries = self._entries.values()
        links: plan.Links = {}
        if groups := plan.narrowed_groups(entries):
            with self._lease.read() as connection:
                links = ledger.linked_groups(connection, groups)
        self._steps = collections.deque(plan.plan(entries, links))
        self._unmet, self._plan_at = {}, float('inf')
        self._planning_time = time.monotonic() - started_at

    def _withdraw_dependants(self) -> None:
        """Have routes and floating IPs built again along with their ports."""
        if not (ports := plan.leaving_ports(self._entries.values())):
            return
        is_routed = ledger.Row.kind.in_(dependencies.ROUTED_KINDS)
        with self._lease.read() as connection:
            stored = ledger.dependants(connection, ports, is_routed)
        current = (self._entries.get(key, stored[key]) for key in stored)
        now = timeutils.utcnow()
        if damaged := [
            e.changed(now, damaged=True)
            for e in plan.withdrawn(current, ports)
        ]:
            with self._lease.write() as connection:
                ledger.save(connection, damaged)
            self._remember(damaged)

    def _deliver(self) -> None:
        """Work for long enough that planning takes the lesser part."""
        deadline = time.monotonic() + max(_TICK, 2 * self._planning_time)
        while self._steps and not self._outage and time.monotonic() < deadline:
            self._deliver_batch(self._next_batch(), deadline)

    def _next_batch(self) -> list[plan.Step]:
        """Take steps that can be left in doubt together.

        A container or a gateway goes alone. If it is then found missing, any
        child that the ledger has as applied has really lost its parent.
        """
        first = self._steps.popleft()
        batch, is_alone = {first.key: first}, self._goes_alone(first)
        while self._steps and not is_alone and len(batch) < _BATCH_SIZE:
            key = self._steps[0].key
            if key in batch or self._goes_alone(self._steps[0]):
                break
            batch[key] = self._steps.popleft()
        return list(batch.values())

    def _goes_alone(self, step: plan.Step) -> bool:
        return plan.is_restorable(
            step.document or self._entries[step.key].applied
        )

    def _deliver_batch(self, batch: list[plan.Step], deadline: float) -> None:
        self._batch_time = time.monotonic()
        before = {step.key: self._entries[step.key] for step in batch}
        intents = [
            delivery.intent(before[step.key], step)
            for step in batch
            if step.document and self._is_ready(step)
        ]
        if intents:
            with self._lease.write() as connection:
                ledger.save(connection, intents)
        outcomes = []
        for number, step in enumerate(batch):
            if self._outage or (number and time.monotonic() > deadline):
                self._steps.extendleft(reversed(batch[number:]))
                break
            outcomes.append(self._take(step))
        after = before | {each.entry.key: each.entry for each in outcomes}
        rewritten = {entry.key for entry in intents}
        changed = [
            e for k, e in after.items() if k in rewritten or e != before[k]
        ]
        if changed:
            self._record(changed, outcomes)

    def _is_ready(self, step: plan.Step) -> bool:
        retry = self._retries.get(step.key)
        is_due = not retry or retry.retry_at <= self._batch_time
        return is_due and self._unmet.keys().isdisjoint(step.needs)

    def _take(self, step: plan.Step) -> delivery.Outcome:
        entry = self._entries[step.key]
        if not self._is_ready(step):
            return delivery.Outcome(self._skip(entry, step))
        started_at = time.monotonic()
        outcome = delivery.take(self._cluster, entry, step)
        if outcome.error:
            return self._fail(step, outcome, time.monotonic() - started_at)
        if step.action is Action.READ:
            self._hold_up(step, None)
            self._plan_at = 0
        return outcome

    def _skip(self, entry: ledger.Entry, step: plan.Step) -> ledger.Entry:
        """Pass over a step that waits for another, or for its own retry."""
        culprit = plan.culprit(step, self._unmet)
        if self._unmet.keys().isdisjoint(step.needs):
            self._plan_at = min(
                self._plan_at, self._retries[step.key].retry_at
            )
        self._hold_up(step, culprit)
        if culprit in (None, step.key):
            return entry
        cause = f'it waits for {culprit}'
        return dataclasses.replace(entry, cause=cause, has_failed=False)

    def _fail(
        self, step: plan.Step, outcome: delivery.Outcome, duration: float
    ) -> delivery.Outcome:
        self._hold_up(step, step.key)
        if outcome.may_be_outage:
            self._ping()
        if self._outage:
            self._plan_at = 0
            entry = dataclasses.replace(
                outcome.entry, cause=None, has_failed=False
            )
            return outcome._replace(entry=entry)
        if step.key not in self._retries:
            LOG.warning(
                'MidoNet does not take %s: %s', step.key, outcome.error
            )
        retry = self._retries.setdefault(
            step.key, timing.Backoff(_FIRST_RETRY_DELAY)
        )
        retry.postpone()
        # An object whose requests hang must leave the others time to pass.
        retry.retry_at += 4 * duration
        self._plan_at = min(self._plan_at, retry.retry_at)
        return outcome

    def _hold_up(self, step: plan.Step, culprit: Key | None) -> None:
        for condition in step.provides:
            self._unmet[condition] = self._unmet.get(condition) or culprit

    def _record(
        self,
        changed: Collection[ledger.Entry],
        outcomes: list[delivery.Outcome],
    ) -> None:
        entries = {entry.key: entry for entry in changed}
        # These are now to be rendered as if we had made them.
        no_longer_inherited = [
            k
            for k, e in entries.items()
            if self._entries[k].inherited != e.inherited
        ]
        with self._lease.write() as connection:
            ledger.save(connection, changed)
            marks.add(connection, no_longer_inherited)
            suspects = {key for each in outcomes for key in each.suspects}
            if routers := {each.suspect_router for each in outcomes} - {None}:
                is_port = ledger.Row.other_parent_id.in_(routers)
                suspects |= ledger.keys(connection, is_port)
            marks.add(connection, suspects, marks.Reason.IN_DOUBT)
            lost = [each.lost for each in outcomes if each.lost]
            dependants = ledger.dependants(connection, lost)
            marks.add(connection, dependants, marks.Reason.DAMAGED)
            if dependants and plan.is_restorable(parent := lost[0]):
                entries[parent.key] = outcomes[0].entry.changed(
                    timeutils.utcnow(), applied=parent, damaged=True
                )
                ledger.save(connection, [entries[parent.key]])
        self._remember(entries.values())
        self._on_change(entries.keys())

    def _remember(self, entries: Iterable[ledger.Entry]) -> None:
        for entry in entries:
            self._entries[entry.key] = entry
            if not entry.is_pending:
                self._retries.pop(entry.key, None)
                if not entry.watch_until:
                    del self._entries[entry.key]
