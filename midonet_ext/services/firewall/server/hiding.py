# SPDX-License-Identifier: Apache-2.0
"""Find the rules of a policy that earlier rules hide. No I/O.

The connections that a rule matches form a box, with a range for each field. A
rule is hidden if the boxes before it cover its own.
"""

import bisect
from collections.abc import Iterator, Sequence
import itertools
import operator
from typing import NamedTuple

from midonet_ext.services.firewall import rules

# The rules are indexed in blocks, as an index grows with the square of that.
_BLOCK_SIZE = 2048
# Proving that several rules cover one can take exponential time. A policy gets
# this many lookups for it, besides the two that every rule needs.
_SPARE_LOOKUPS = 50_000
_LOOKUPS_FOR_ONE_RULE = 2_000


class Result(NamedTuple):
    """The outcome of a check. A rule is named by its index in the policy."""

    # For each hidden rule, the first rule that hides it alone, or else rules
    # that hide it together.
    hidden_by: dict[int, list[int]]
    # False if the check gave up on a rule that only several could hide.
    is_complete: bool


def check(policy: Sequence[rules.Rule]) -> Result:
    """Return the rules that can never match."""
    boxes = [rule.box for rule in policy]
    index = _Index(boxes)
    hidden_by, is_complete, spare = {}, True, _SPARE_LOOKUPS
    for place in range(len(boxes)):
        limit = 1 + min(spare // 2, _LOOKUPS_FOR_ONE_RULE // 2)
        covering = list(itertools.islice(_cover(place, index), limit + 1))
        spare = max(spare - 2 * (len(covering) - 1), 0)
        if place in covering:
            continue
        if len(covering) > limit:
            is_complete = False
        else:
            hidden_by[place] = sorted(set(covering))
    return Result(hidden_by, is_complete)


def _cover(place: int, index: '_Index') -> Iterator[int]:
    """Yield earlier rules until a rule's box is covered.

    End with the rule itself if a connection gets through to it.
    """
    uncovered = [index.boxes[place]]
    while uncovered:
        box = uncovered.pop()
        first = index.first_containing(box)
        if first == place:
            corner = tuple((low, low) for low, _ in box)
            first = index.first_containing(corner)
        yield first
        if first == place:
            return
        uncovered += _subtract(box, index.boxes[first])


def _subtract(box: rules.Box, other: rules.Box) -> Iterator[rules.Box]:
    """Yield what is left of a box, without another that holds its corner."""
    left = list(box)
    for field, ((low, high), (_, end)) in enumerate(
        zip(box, other, strict=True)
    ):
        if end < high:
            yield (*left[:field], (end + 1, high), *left[field + 1 :])
            left[field] = low, end


class _Bounds:
    """Tells which of some numbers are at most a given one, as a bit mask."""

    def __init__(self, numbers: Sequence[int]) -> None:
        masks = dict.fromkeys(sorted(numbers), 0)
        for place, number in enumerate(numbers):
            masks[number] |= 1 << place
        self._numbers = list(masks)
        self._masks = [0, *itertools.accumulate(masks.values(), operator.or_)]

    def at_most(self, number: int) -> int:
        return self._masks[bisect.bisect_right(self._numbers, number)]


class _Index:
    """Finds the first of some boxes that contains a given one."""

    def __init__(self, boxes: Sequence[rules.Box]) -> None:
        self.boxes = boxes
        self._blocks = {}
        for start in range(0, len(boxes), _BLOCK_SIZE):
            rows = map(_edges, boxes[start : start + _BLOCK_SIZE])
            self._blocks[start] = list(map(_Bounds, zip(*rows, strict=True)))

    def first_containing(self, box: rules.Box) -> int:
        """Return the box's index. There must be such a box."""
        edges = _edges(box)
        for start, block in self._blocks.items():
            mask = -1
            for bounds, edge in zip(block, edges, strict=True):
                mask &= bounds.at_most(edge)
                if not mask:
                    break
            else:
                return start + (mask & -mask).bit_length() - 1
        raise LookupError(box)


def _edges(box: rules.Box) -> list[int]:
    """Return numbers that are all at most those of any box inside this one."""
    return [edge for low, high in box for edge in (low, -high)]
