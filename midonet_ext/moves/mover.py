# SPDX-License-Identifier: Apache-2.0
"""Move resources off agents, with the new copy up before the old one goes.

``states`` holds the state machine, and this module runs it. A move's state is
stored before the work that the state calls for, so any worker can carry on
where another has stopped.
"""

import collections
from collections.abc import Callable, Collection, Mapping
import time
from typing import NamedTuple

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
from midonet_ext.moves import ports
from midonet_ext.moves import states
from midonet_ext.moves import workload as workloads
from midonet_ext.runtime import runner
from midonet_ext.runtime import timing
from midonet_ext.scheduler import selection

LOG = logging.getLogger(__name__)

Context = n_context.Context
Event = states.Event
Outcome = states.Outcome
Progress = states.Progress
MoveRecord = move_models.MoveRecord

# The seconds until a message to an agent is sent again. The pause grows,
# because each repeat is more work for an agent that may only be slow.
_FIRST_RESEND, _SLOWEST_RESEND = 10, 40
# A gap of this many seconds between two looks at moves points to an outage.
_OUTAGE = 10
_BUSY_INTERVAL, _IDLE_INTERVAL = 0.5, 1.0


class MoveRequest(NamedTuple):
    """The resources to move off one agent, and how many to move at a time."""

    resource_ids: Collection[str]
    max_parallel: int


class Mover:
    """The job that starts the requested moves and sees each to its end.

    :param cause: Marks this mover's rows, such as ``drain``. Only the holder
        of ``lease`` may run a mover with this cause.
    :param by_agent_type: The workload that each type of agent hosts.
    :param get_requests: Called in each pass. It returns the request for each
        agent that has one, by the agent's id.
    """

    def __init__(
        self,
        cause: str,
        lease: db_lease.Lease,
        by_agent_type: Mapping[str, workloads.Workload],
        get_requests: Callable[[Context], Mapping[str, MoveRequest]],
    ) -> None:
        self._cause = cause
        self._lease = lease
        self._workloads = by_agent_type
        self._get_requests = get_requests
        self._started_at = timeutils.utcnow()
        self._looked_at = time.monotonic()
        # When to send each move's present message again, by the move's key.
        self._resends: dict[tuple[str, str], timing.Backoff] = {}

    def step(self) -> float:
        """Make one pass, and return the seconds until the next."""
        context = n_context.get_admin_context()
        moves = self._load()
        requests = self._get_requests(context)
        is_busy = False
        for agent_id in sorted(moves.keys() | requests.keys()):
            source = agent_obj.Agent.get_object(context, id=agent_id)
            if source and source.agent_type in self._workloads:
                is_busy |= self._move_off(
                    context, source, moves[agent_id], requests.get(agent_id)
                )
        return _BUSY_INTERVAL if is_busy else _IDLE_INTERVAL

    def _move_off(
        self,
        context: Context,
        source: workloads.Agent,
        moves: Mapping[str, Progress],
        request: MoveRequest | None,
    ) -> bool:
        """Advance one agent's moves. Return whether any is under way."""
        wanted = dict.fromkeys(request.resource_ids if request else ())
        active = 0
        for resource_id, progress in moves.items():
            if progress.is_under_way:
                wanted.pop(resource_id, None)
                active += self._advance(context, source, progress)
            elif not request or (
                progress.state == states.BLOCKED and resource_id not in wanted
            ):
                self._close(context, source, progress)
        for resource_id in wanted:
            if not request or active >= request.max_parallel:
                break
            last = moves.get(resource_id)
            if last is None or states.may_retry(last, timeutils.utcnow()):
                progress = last or Progress(source.id, resource_id)
                if not self._is_moving(resource_id):
                    active += self._advance(context, source, progress)
        return bool(active)

    def _close(
        self, context: Context, source: workloads.Agent, progress: Progress
    ) -> None:
        """Deal with a move that has ended, and is no longer asked for."""
        self._forget(progress)

    def _advance(
        self, context: Context, source: workloads.Agent, progress: Progress
    ) -> bool:
        """Take a move as far as it goes. Return whether it is under way."""
        try:
            while True:
                outcome = self._work(context, source, progress)
                following = states.after(progress, outcome)
                if following == progress:
                    break
                progress = self._store(progress, following)
                if not progress.is_under_way:
                    break
        except exceptions.NotFound:
            self._forget(progress)
            return False
        except (db_lease.LeaseLost, *db_engine.ERRORS):
            raise
        except Exception as error:
            # One resource's trouble must not hold up the others.
            outcome = self._outcome_of_error(progress, error)
            progress = self._store(progress, states.after(progress, outcome))
        return progress.is_under_way

    def _work(
        self, context: Context, source: workloads.Agent, progress: Progress
    ) -> Outcome:
        """Do what the move's state calls for."""
        workload = self._workloads[source.agent_type]
        if not progress.is_under_way:
            return _choose(context, workload, progress, source)
        target = agent_obj.Agent.get_object(context, id=progress.target_id)
        if target is None:
            if progress.state in (states.PREPARING, states.ARRIVING):
                reason = 'The target agent was deleted.'
                return Outcome(Event.TARGET_DELETED, reason)
            # The other states go on. An empty host marks the agent as deleted.
            target = agent_obj.Agent(id=progress.target_id, host='')
        work = {
            states.PREPARING: self._bring_up,
            states.ARRIVING: self._bring_up,
            states.LEAVING: self._leave,
            states.RETURNING: _return,
        }[progress.state]
        move = workloads.Move(progress.resource_id, source, target)
        return work(context, workload, move, progress)

    def _bring_up(
        self,
        context: Context,
        workload: workloads.Workload,
        move: workloads.Move,
        progress: Progress,
    ) -> Outcome:
        send, check = workload.arrive, workload.why_not_ready
        if progress.state == states.PREPARING:
            send, check = workload.prepare, workload.why_not_prepared
        if self._is_time_to_send(progress):
            send(context, move)
        try:
            why = check(context, move)
        except ports.BindingFailed as error:
            reason = f'On {move.target.host}: {error}.'
            return Outcome(Event.BINDING_FAILED, reason)
        if why is None:
            return Outcome(Event.DONE)
        return self._not_done(progress, f'On {move.target.host}: {why}.')

    def _leave(
        self,
        context: Context,
        workload: workloads.Workload,
        move: workloads.Move,
        progress: Progress,
    ) -> Outcome:
        if self._is_time_to_send(progress):
            workload.leave(context, move)
        if not move.target.host or workload.finish(context, move):
            return Outcome(Event.DONE)
        return self._not_done(progress)

    def _not_done(
        self, progress: Progress, reason: str | None = None
    ) -> Outcome:
        is_late = self._is_overdue(progress)
        return Outcome(Event.TIMED_OUT if is_late else Event.WAITING, reason)

    def _outcome_of_error(
        self, progress: Progress, error: Exception
    ) -> Outcome:
        if isinstance(error, selection.NothingFits):
            return Outcome(Event.NO_TARGET, explain_no_target(error))
        reason = text.one_line(runner.explain(error), 255)
        if reason != progress.reason:
            LOG.error('Cannot move %s', progress.resource_id, exc_info=error)
        if progress.is_under_way and self._is_overdue(progress):
            return Outcome(Event.FAILED_TOO_LONG, reason)
        return Outcome(Event.FAILED, reason)

    def _notice_outage(self) -> None:
        """After an outage, resend each message soon, and restart timeouts."""
        before, self._looked_at = self._looked_at, time.monotonic()
        if self._looked_at - before > _OUTAGE:
            self._started_at = timeutils.utcnow()
            # The first message may reach the broker before the agent does.
            self._resends = {
                key: timing.Backoff(timing.MAX_RETRY_DELAY, _SLOWEST_RESEND)
                for key in self._resends
            }

    def _is_overdue(self, progress: Progress) -> bool:
        self._notice_outage()
        # Time in which no worker ran does not count.
        age = timeutils.utcnow() - max(progress.changed_at, self._started_at)
        return bool(age.total_seconds() >= states.STEP_TIMEOUT)

    def _is_time_to_send(self, progress: Progress) -> bool:
        """If so, confirm the lease and count the message as sent."""
        self._notice_outage()
        resend = self._resends.setdefault(
            progress.key, timing.Backoff(_FIRST_RESEND, _SLOWEST_RESEND)
        )
        if not resend.due:
            return False
        self._lease.renew()
        resend.postpone()
        return True

    def _load(self) -> collections.defaultdict[str, dict[str, Progress]]:
        """Return the stored moves, by source agent and then by resource."""
        moves = collections.defaultdict[str, dict[str, Progress]](dict)
        columns = (getattr(MoveRecord, name) for name in Progress._fields)
        with self._lease.read() as connection:
            query = sa.select(*columns).filter_by(cause=self._cause)
            for row in connection.execute(query):
                moves[row.source_id][row.resource_id] = Progress(*row)
        return moves

    def _is_moving(self, resource_id: str) -> bool:
        """Whether a move off another agent, or for another cause, has it."""
        query = sa.select(MoveRecord.state).where(
            MoveRecord.state.in_(states.UNDER_WAY),
            MoveRecord.resource_id == resource_id,
        )
        with self._lease.read() as connection:
            return connection.scalar(query.limit(1)) is not None

    def _store(self, old: Progress, new: Progress) -> Progress:
        if new.state != old.state or not new.is_under_way:
            new = new._replace(changed_at=timeutils.utcnow())
            self._resends.pop(new.key, None)
        if (new.state, new.reason) != (old.state, old.reason):
            LOG.info(
                'Move of %s: %s %s',
                new.resource_id,
                new.state,
                new.reason or '',
            )
        values = {**new._asdict(), 'cause': self._cause}
        values['reason'] = new.reason and text.one_line(new.reason, 4000)
        with self._lease.write() as connection:
            connection.execute(self._delete(new))
            connection.execute(sa.insert(MoveRecord).values(values))
        return new

    def _forget(self, progress: Progress) -> None:
        self._resends.pop(progress.key, None)
        with self._lease.write() as connection:
            connection.execute(self._delete(progress))

    def _delete(self, progress: Progress) -> sa.Delete:
        return sa.delete(MoveRecord).filter_by(
            cause=self._cause,
            source_id=progress.source_id,
            resource_id=progress.resource_id,
        )


def explain_no_target(error: selection.NothingFits) -> str:
    return f'No other agent can take it ({error}).'


def _choose(
    context: Context,
    workload: workloads.Workload,
    progress: Progress,
    source: workloads.Agent,
) -> Outcome:
    resource_id, target_id = progress.resource_id, progress.target_id
    if progress.state == states.QUEUED and target_id:
        if resource_id not in workload.hosted(context, source.id):
            raise exceptions.NotFound()
        workload.check_target(context, resource_id, source, target_id)
    else:
        plan = workloads.Planned()
        target_id = workload.choose(context, resource_id, source, plan)
    had_copy = workload.has_copy(context, resource_id, target_id)
    return Outcome(Event.TARGET_CHOSEN, None, target_id, had_copy)


def _return(
    context: Context,
    workload: workloads.Workload,
    move: workloads.Move,
    progress: Progress,
) -> Outcome:
    """Undo a move. Remove only a copy that the move is known to have made."""
    back = move._replace(source=move.target, target=move.source)
    workload.arrive(context, back)
    # A deleted agent's bindings went with it.
    if move.target.host and (
        progress.target_had_copy is False
        or not workload.has_copy(context, move.resource_id, move.target.id)
    ):
        workload.leave(context, back)
    return Outcome(Event.DONE)
