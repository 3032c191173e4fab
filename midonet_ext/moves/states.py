# SPDX-License-Identifier: Apache-2.0
"""The states of a move, and the transitions between them.

This module reads no clock, database or agent. ``mover`` does the work that
each state calls for, and passes what came of it to ``after``.
"""

import datetime
import enum
from typing import Final, NamedTuple

# These names are stored in the database.
# The move is part of a plan, which names its target, and waits for its turn.
QUEUED: Final = 'QUEUED'
# The target sets up all that it can before anything is bound to it.
PREPARING: Final = 'PREPARING'
# The target brings up a copy, while the source still serves.
ARRIVING: Final = 'ARRIVING'
# The new copy serves, and the source takes the old one down.
LEAVING: Final = 'LEAVING'
# The new copy did not come up, and the resource goes back to the source.
RETURNING: Final = 'RETURNING'
# The resource has left the source. If it comes back, it is moved again.
MOVED: Final = 'MOVED'
# The resource waits on the source for an attempt. A new move starts here.
BLOCKED: Final = 'BLOCKED'
UNDER_WAY: Final = (PREPARING, ARRIVING, LEAVING, RETURNING)

# The seconds that a move may stay in one of the states UNDER_WAY.
STEP_TIMEOUT = 180
# The seconds until the next attempt, after one that had a target and failed.
_RETRY_AFTER_FAILURE = STEP_TIMEOUT
# The seconds until the next attempt in any other case.
_RETRY = 10


class Event(enum.Enum):
    """What came of the work that a state calls for."""

    TARGET_CHOSEN = enum.auto()
    NO_TARGET = enum.auto()
    TARGET_DELETED = enum.auto()
    BINDING_FAILED = enum.auto()
    DONE = enum.auto()
    # The work is not done yet, before and after STEP_TIMEOUT.
    WAITING = enum.auto()
    TIMED_OUT = enum.auto()
    # The work raised an error, before and after STEP_TIMEOUT.
    FAILED = enum.auto()
    FAILED_TOO_LONG = enum.auto()


_STARTING: Final = {
    Event.TARGET_CHOSEN: PREPARING,
    Event.NO_TARGET: BLOCKED,
    Event.FAILED: BLOCKED,
}
_GIVING_UP: Final = {
    Event.TIMED_OUT: RETURNING,
    Event.FAILED_TOO_LONG: RETURNING,
    Event.TARGET_DELETED: RETURNING,
    Event.BINDING_FAILED: RETURNING,
    Event.NO_TARGET: BLOCKED,
}

TRANSITIONS: Final[dict[str, dict[Event, str]]] = {
    QUEUED: _STARTING,
    BLOCKED: _STARTING,
    PREPARING: {
        Event.DONE: ARRIVING,
        Event.WAITING: PREPARING,
        Event.FAILED: PREPARING,
        **_GIVING_UP,
    },
    ARRIVING: {
        Event.DONE: LEAVING,
        Event.WAITING: ARRIVING,
        Event.FAILED: ARRIVING,
        **_GIVING_UP,
    },
    LEAVING: {
        Event.DONE: MOVED,
        Event.WAITING: LEAVING,
        Event.FAILED: LEAVING,
        Event.TIMED_OUT: MOVED,
        Event.FAILED_TOO_LONG: BLOCKED,
        Event.NO_TARGET: BLOCKED,
    },
    RETURNING: {
        Event.DONE: BLOCKED,
        Event.FAILED: RETURNING,
        Event.FAILED_TOO_LONG: BLOCKED,
        Event.NO_TARGET: BLOCKED,
    },
    MOVED: _STARTING,
}


class Progress(NamedTuple):
    """How far one move has come. Its fields are the columns of its row."""

    source_id: str
    resource_id: str
    state: str = BLOCKED
    target_id: str | None = None
    reason: str | None = None
    changed_at: datetime.datetime = datetime.datetime.min
    target_had_copy: bool | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.source_id, self.resource_id

    @property
    def is_under_way(self) -> bool:
        return self.state in UNDER_WAY


class Outcome(NamedTuple):
    """An event, with what the move must remember of it."""

    event: Event
    # Why the move does not advance, for the operator.
    reason: str | None = None
    # These two come with TARGET_CHOSEN.
    target_id: str | None = None
    target_had_copy: bool | None = None


def after(progress: Progress, outcome: Outcome) -> Progress:
    """Return the progress that follows from an outcome."""
    state = TRANSITIONS[progress.state][outcome.event]
    if outcome.event in (Event.TARGET_CHOSEN, Event.NO_TARGET):
        # Nothing of an earlier target is remembered.
        return Progress(
            *progress.key,
            state=state,
            target_id=outcome.target_id,
            reason=outcome.reason,
            target_had_copy=outcome.target_had_copy,
        )
    if outcome.event is Event.DONE and state in (ARRIVING, LEAVING):
        return progress._replace(state=state, reason=None)
    reason = progress.reason if outcome.reason is None else outcome.reason
    return progress._replace(state=state, reason=reason)


def may_retry(progress: Progress, now: datetime.datetime) -> bool:
    """Return whether a move that is not under way may start anew."""
    if progress.state == QUEUED:
        return True
    has_failed = progress.state == BLOCKED and progress.target_id
    pause = _RETRY_AFTER_FAILURE if has_failed else _RETRY
    return (now - progress.changed_at).total_seconds() >= pause
