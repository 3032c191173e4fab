# SPDX-License-Identifier: Apache-2.0
"""What a cleanup has found, and how it is shown and carried out.

A cleanup stores nothing. Each run finds what is left, so one that was
interrupted goes on when it is run again.
"""

from collections.abc import Callable, Iterator, Sequence
import contextlib
import dataclasses
import sys
from typing import NamedTuple

from midonet_ext.common import errors
from midonet_ext.common import output
from midonet_ext.common import text

_NOTHING_LEFT = 'Nothing of midonet-ext is left here.'


class Refused(errors.ExpectedError):
    """It is not safe to remove anything yet. Each argument is a reason."""


class Failed(errors.ExpectedError):
    """Something could not be read or removed."""


class Leftover(NamedTuple):
    """One thing to remove, and the function that removes it."""

    kind: str
    name: str
    remove: Callable[[], object]
    detail: str = ''

    def __str__(self) -> str:
        return f'{self.kind} {self.name}'


@dataclasses.dataclass
class Plan:
    """All that a cleanup would do, and what stands in its way."""

    # In the order of their removal. Each can still be found after those
    # before it have gone.
    leftovers: list[Leftover] = dataclasses.field(default_factory=list)
    # The reasons why nothing may be removed yet.
    obstacles: list[str] = dataclasses.field(default_factory=list)
    # What the operator should know before the removal.
    notes: list[str] = dataclasses.field(default_factory=list)
    # These end every removal, because no search can tell if they are due.
    last_steps: list[Callable[[], object]] = dataclasses.field(
        default_factory=list
    )


@contextlib.contextmanager
def attempting(action: str) -> Iterator[None]:
    """Turn any error into one line that says which action has failed."""
    try:
        yield
    except Failed:
        raise
    # Interface drivers and privsep raise errors of every type.
    except Exception as error:
        cause = text.one_line(errors.explain(error), 300)
        raise Failed(f'cannot {action}: {cause}') from None


def show(plan: Plan, style: str) -> None:
    """Print the plan, and change nothing."""
    _print_leftovers(plan.leftovers, 'would remove', style)
    if plan.leftovers:
        _tell(plan.notes)
        _tell([f'Before --remove: {reason}.' for reason in plan.obstacles])


def carry_out(find: Callable[[], Plan], style: str) -> None:
    """Remove all that ``find`` returns, and check that it has gone."""
    plan = find()
    if plan.obstacles:
        raise Refused(*plan.obstacles)
    if plan.leftovers:
        _tell(plan.notes)
    removed = []
    try:
        for leftover in plan.leftovers:
            with attempting(f'remove the {leftover}'):
                leftover.remove()
            removed.append(leftover)
        for step in plan.last_steps:
            step()
    finally:
        if removed or not plan.leftovers:
            _print_leftovers(removed, 'removed', style)
    if removed and (rest := find().leftovers):
        raise Failed(f'the {rest[0]} is still there')


def _tell(lines: Sequence[str]) -> None:
    for line in lines:
        print(line, file=sys.stderr, flush=True)


def _print_leftovers(
    leftovers: Sequence[Leftover], result: str, style: str
) -> None:
    rows = [
        {
            'kind': leftover.kind,
            'name': leftover.name,
            'detail': leftover.detail,
            'result': result,
        }
        for leftover in leftovers
    ]
    output.print_rows(rows, style, _NOTHING_LEFT)
    sys.stdout.flush()
