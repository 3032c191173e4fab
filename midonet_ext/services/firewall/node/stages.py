# SPDX-License-Identifier: Apache-2.0
"""Pick out the rules of a policy that a few hash lookups can decide.

Rules of one shape match equal or disjoint connections, so one map holds them
all. Such a map is a stage. nft loads a map's entry ten times as fast as a
rule, but cannot compare the entry's rank with the best so far. Each stage
therefore overwrites what the stages before it have found.
"""

import collections
from typing import NamedTuple

from midonet_ext.services.firewall.node import patterns

# Every new connection pays for each stage, so only common shapes get one.
_MAX_STAGES = 12
_MIN_RULES = 12


class Stage(NamedTuple):
    """One hash lookup."""

    shape: patterns.Shape
    # The ranks of its rules, in rising order, by the rules' values.
    ranks: dict[int, int]


def split(ranked: patterns.Ranked) -> tuple[list[Stage], patterns.Ranked]:
    """Return stages in the order to try them, and the rules that are left.

    The rules must be of one IP version. Of the staged rules that match a
    connection, the best is in the last stage that matches.
    """
    by_shape: dict[patterns.Shape, dict[int, int]]
    by_shape = collections.defaultdict(dict)
    left = []
    for rank, (_, shape, value, _) in ranked.items():
        if shape.is_exact:
            # A rule that repeats an earlier one never decides.
            by_shape[shape].setdefault(value, rank)
        else:
            left.append(rank)
    stages: list[Stage] = []
    for stage in sorted(map(Stage._make, by_shape.items()), key=_size)[::-1]:
        if len(stages) < _MAX_STAGES and _size(stage) >= _MIN_RULES:
            stages.append(stage)
        else:
            left += stage.ranks.values()
    # With the late rules first, few are overwritten by a worse one.
    stages.sort(key=lambda stage: -sum(stage.ranks.values()) / _size(stage))
    for place in reversed(range(len(stages))):
        for later in stages[place + 1 :]:
            overwritten = _overwritten(stages[place], later)
            left += map(stages[place].ranks.pop, overwritten)
    return (
        list(filter(_size, stages)),
        {rank: ranked[rank] for rank in sorted(left)},
    )


def _size(stage: Stage) -> int:
    return len(stage.ranks)


def _overwritten(stage: Stage, later: Stage) -> list[int]:
    """Return the values of the rules that overlap a worse one in ``later``."""
    if len({stage.shape.protocol, later.shape.protocol} - {None}) > 1:
        return []
    shared = stage.shape.mask & later.shape.mask
    worst = {value & shared: rank for value, rank in later.ranks.items()}
    return [
        value
        for value, rank in stage.ranks.items()
        if worst.get(value & shared, rank) > rank
    ]
