# SPDX-License-Identifier: Apache-2.0
"""Move resources off agents, the new copy up before the old one goes.

Each move is a row, written before the step that it calls for. So any worker
can carry on where another has stopped.
"""

import collections
from collections.abc import Callable, Collection, Mapping
import datetime
import time
from typing import Any, Final, NamedTuple

from neutron.objects import agent as agent_obj
from neutron_lib import context as n_context
from neutron_lib import exceptions
from oslo_log import log as logging
from oslo_utils import timeutils
import sqlalchemy as sa

from midonet_ext.common import text
from midonet_ext.db import engine as db_engine
from midonet_ext.db import lease as db_lease
from midonet_ext.db.models import moves as move_models
from midonet_ext.moves import workload as workloads
from midonet_ext.runtime import runner
from midonet_ext.runtime import timing
from midonet_ext.scheduler import placement

LOG = logging.getLogger(__name__)

Move = move_models.MoveRecord

ARRIVING: Final = 'ARRIVING'
LEAVING: Final = 'LEAVING'
RETURNING: Final = 'RETURNING'
MOVED: Final = 'MOVED'
BLOCKED: Final = 'BLOCKED'
UNDER_WAY: Final = (ARRIVING, LEAVING, RETURNING)

# Seconds that a step may take, and that a failed move then rests.
PATIENCE = 180
# Seconds until a message is sent again, or a target is sought again.
_REPEAT = 10
# Each repeat is more work for an agent that may only be slow.
_SLOWEST_REPEAT = 40
# A gap of this many seconds between two looks at moves points to an outage.
_OUTAGE = 10
_BUSY_INTERVAL, _IDLE_INTERVAL = 0.5, 1.0


class Order(NamedTuple):
    resource_ids: Collection[str]
    max_parallel: int


class _Step(NamedTuple):
    source_id: str
    resource_id: str
    state: str
    target_id: str | None = None
    reason: str | None = None
    changed_at: datetime.datetime = datetime.datetime.min
    target_had_copy: bool | None = None


class Mover:
    def __init__(
        self,
        cause: str,
        lease: db_lease.Lease,
        by_agent_type: Mapping[str, workloads.Workload],
        orders: Callable[[n_context.Context], Mapping[str, Order]],
    ) -> None:
        """``orders`` returns what must leave each agent, by the agent's id."""
        self._cause = cause
        self._lease = lease
        self._workloads = by_agent_type
        self._orders = orders
        self._started_at = timeutils.utcnow()
        self._looked_at = time.monotonic()
        # When to repeat the present step of each move.
        self._repeats: dict[tuple[str, str], timing.Backoff] = {}

    def step(self) -> float:
        context = n_context.get_admin_context()
        steps: dict[str, dict[str, _Step]] = collections.defaultdict(dict)
        columns = (getattr(Move, name) for name in _Step._fields)
        with self._lease.read() as connection:
            query = sa.select(*columns).filter_by(cause=self._cause)
            for row in connection.execute(query):
                steps[row.source_id][row.resource_id] = _Step(*row)
        orders = self._orders(context)
        is_busy = False
        for agent_id in sorted(steps.keys() | orders.keys()):
            source = agent_obj.Agent.get_object(context, id=agent_id)
            if source and source.agent_type in self._workloads:
                order = orders.get(agent_id)
                is_busy |= self._serve(context, source, steps[agent_id], order)
        return _BUSY_INTERVAL if is_busy else _IDLE_INTERVAL

    def _serve(
        self,
        context: n_context.Context,
        source: workloads.Agent,
        steps: dict[str, _Step],
        order: Order | None,
    ) -> bool:
        """Return whether any move is under way."""
        wanted = dict.fromkeys(order.resource_ids if order else ())
        active = 0
        for step in steps.values():
            if step.state in UNDER_WAY:
                wanted.pop(step.resource_id, None)
                active += self._advance(context, source, step)
            elif not order or (
                step.state == BLOCKED and step.resource_id not in wanted
            ):
                self._forget(step)
        for resource_id in wanted:
            if not order or active >= order.max_parallel:
                break
            last = steps.get(resource_id)
            if last is None or self._may_retry(last):
                first = last or _Step(source.id, resource_id, BLOCKED)
                active += self._advance(context, source, first)
        return bool(active)

    def _may_retry(self, step: _Step) -> bool:
        has_failed = step.state == BLOCKED and step.target_id
        return _age(step.changed_at) >= (PATIENCE if has_failed else _REPEAT)

    def _advance(
        self, context: n_context.Context, source: workloads.Agent, step: _Step
    ) -> bool:
        """Take every step that can be taken. Return whether more follow."""
        try:
            while (after := self._next(context, source, step)) != step:
                step = self._store(step, after)
                if step.state not in UNDER_WAY:
                    break
        except exceptions.NotFound:
            self._forget(step)
            return False
        except (db_lease.LeaseLost, *db_engine.ERRORS):
            raise
        except Exception as error:
            # One resource's trouble must not hold up the others.
            step = self._store(step, self._after_error(step, error))
        return step.state in UNDER_WAY

    def _next(
        self, context: n_context.Context, source: workloads.Agent, step: _Step
    ) -> _Step:
        workload = self._workloads[source.agent_type]
        if step.state not in UNDER_WAY:
            plan: workloads.Planned = collections.Counter()
            target_id = workload.choose(
                context, step.resource_id, source, plan
            )
            had_copy = workload.has_copy(context, step.resource_id, target_id)
            first = _Step(source.id, step.resource_id, ARRIVING, target_id)
            return first._replace(target_had_copy=had_copy)
        target = agent_obj.Agent.get_object(context, id=step.target_id)
        if target is None:
            # Its bindings went with it, so there is none to move back.
            target = agent_obj.Agent(id=step.target_id, host='')
            if step.state == ARRIVING:
                reason = 'The target agent was deleted.'
                return step._replace(state=RETURNING, reason=reason)
        trip = workloads.Trip(step.resource_id, source, target)
        if step.state == RETURNING:
            trip = workloads.Trip(step.resource_id, target, source)
            workload.arrive(context, trip)
            if target.host and not _keeps_copy(context, workload, step, trip):
                workload.leave(context, trip)
            return step._replace(state=BLOCKED)
        if step.state == LEAVING:
            if self._is_time_to_act(step):
                workload.leave(context, trip)
            is_over = not target.host or workload.finish(context, trip)
            is_over = is_over or self._is_overdue(step)
            return step._replace(state=MOVED) if is_over else step
        if self._is_time_to_act(step):
            workload.arrive(context, trip)
        awaited = workload.awaits(context, trip)
        if awaited is None:
            return step._replace(state=LEAVING, reason=None)
        state = RETURNING if self._is_overdue(step) else ARRIVING
        return step._replace(
            state=state, reason=f'On {target.host}: {awaited}.'
        )

    def _after_error(self, step: _Step, error: Exception) -> _Step:
        if isinstance(error, placement.NothingFits):
            reason = explain_no_target(error)
            return _Step(
                step.source_id, step.resource_id, BLOCKED, None, reason
            )
        reason = text.one_line(runner.explain(error), 255)
        if reason != step.reason:
            LOG.error('Cannot move %s', step.resource_id, exc_info=error)
        if step.state not in UNDER_WAY or (
            step.state != ARRIVING and self._is_overdue(step)
        ):
            return step._replace(state=BLOCKED, reason=reason)
        state = RETURNING if self._is_overdue(step) else step.state
        return step._replace(state=state, reason=reason)

    def _notice_outage(self) -> None:
        """After an outage, repeat each message soon, and wait anew."""
        before, self._looked_at = self._looked_at, time.monotonic()
        if self._looked_at - before > _OUTAGE:
            self._started_at = timeutils.utcnow()
            # The first repeat may reach the broker before the agent does.
            self._repeats = {
                key: timing.Backoff(timing.MAX_RETRY_DELAY, _SLOWEST_REPEAT)
                for key in self._repeats
            }

    def _is_overdue(self, step: _Step) -> bool:
        self._notice_outage()
        # Time in which no worker ran does not count.
        return _age(max(step.changed_at, self._started_at)) >= PATIENCE

    def _is_time_to_act(self, step: _Step) -> bool:
        self._notice_outage()
        repeat = self._repeats.setdefault(
            step[:2], timing.Backoff(_REPEAT, _SLOWEST_REPEAT)
        )
        if not repeat.due:
            return False
        self._lease.renew()
        repeat.postpone()
        return True

    def _store(self, before: _Step, step: _Step) -> _Step:
        if step.state != before.state or step.state not in UNDER_WAY:
            step = step._replace(changed_at=timeutils.utcnow())
            self._repeats.pop(step[:2], None)
        if (step.state, step.reason) != (before.state, before.reason):
            LOG.info(
                'Move of %s: %s %s', step[1], step.state, step.reason or ''
            )
        values: dict[str, Any] = {**step._asdict(), 'cause': self._cause}
        values['reason'] = step.reason and text.one_line(step.reason, 4000)
        with self._lease.write() as connection:
            connection.execute(self._delete(step))
            connection.execute(sa.insert(Move).values(values))
        return step

    def _forget(self, step: _Step) -> None:
        self._repeats.pop(step[:2], None)
        with self._lease.write() as connection:
            connection.execute(self._delete(step))

    def _delete(self, step: _Step) -> sa.Delete:
        return sa.delete(Move).filter_by(
            cause=self._cause,
            source_id=step.source_id,
            resource_id=step.resource_id,
        )


def explain_no_target(error: placement.NothingFits) -> str:
    return f'No other agent can take it ({error}).'


def _keeps_copy(
    context: n_context.Context,
    workload: workloads.Workload,
    step: _Step,
    way_back: workloads.Trip,
) -> bool:
    """Return whether the target's copy stays when the move is taken back.

    Only a copy that the move is known to have made is removed.
    """
    return step.target_had_copy is not False and workload.has_copy(
        context, step.resource_id, way_back.source.id
    )


def _age(moment: datetime.datetime) -> float:
    return float((timeutils.utcnow() - moment).total_seconds())
