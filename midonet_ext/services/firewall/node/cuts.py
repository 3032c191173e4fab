# SPDX-License-Identifier: Apache-2.0
"""Arrange rules in a tree, so that a connection meets only a few of them.

A cut looks up the first bits of one field, and leads to the rules that have
those bits. A rule with a shorter prefix there is not copied into the branches,
which is what makes a plain decision tree explode. It is left to the node's
next cut instead. So the tree holds each rule once.
"""

import collections
from collections.abc import Iterator, Sequence
import itertools
from typing import NamedTuple

from midonet_ext.services.firewall.node import patterns

# So many rules are cheaper to try one by one than to cut again.
_LEAF_SIZE = 10
# The kernel allows 16 nested jumps, and the tree does not get them all.
_MAX_DEPTH = 8
# A cut is chosen by its effect on about this many of the rules.
_SAMPLE_SIZE = 100


class Branch(NamedTuple):
    """The node to which some values of a cut's bits lead."""

    values: list[int]
    node: 'Node'


class Cut(NamedTuple):
    """One hash lookup of a field's first bits."""

    mask: int
    branches: list[Branch]


class Node(NamedTuple):
    """A connection takes each cut in turn, and then tries the rules."""

    cuts: list[Cut]
    rules: patterns.Ranked


def build(
    ranked: patterns.Ranked, fields: Sequence[patterns.Field], depth: int = 0
) -> Node:
    """Return a tree of rules that have one IP version and one protocol."""
    cuts = []
    while len(ranked) > _LEAF_SIZE and depth < _MAX_DEPTH:
        mask = _best_mask(ranked, fields)
        if not mask:
            break
        buckets: dict[int, patterns.Ranked] = collections.defaultdict(dict)
        left = {}
        for rank, pattern in ranked.items():
            if pattern.shape.mask & mask == mask:
                buckets[pattern.value & mask][rank] = pattern
            else:
                left[rank] = pattern
        branches = [
            Branch(values, build(rules, fields, depth + 1))
            for values, rules in _pack(buckets)
        ]
        cuts.append(Cut(mask, branches))
        ranked = left
    return Node(cuts, ranked)


def _best_mask(
    ranked: patterns.Ranked, fields: Sequence[patterns.Field]
) -> int:
    """Return the cut after which the fewest rules remain to try, or 0."""
    step = max(len(ranked) // _SAMPLE_SIZE, 1)
    sample = list(itertools.islice(ranked.values(), 0, None, step))
    best, fewest = 0, len(sample)
    for place, field in enumerate(fields):
        for prefix in sorted({each.prefixes[place] for each in sample} - {0}):
            mask = field.mask(prefix)
            values = [
                each.value & mask
                for each in sample
                if each.prefixes[place] >= prefix
            ]
            left = len(sample) - len(values)
            if left >= fewest:
                break
            remaining = left + max(collections.Counter(values).values())
            if remaining < fewest:
                best, fewest = mask, remaining
    return best


def _pack(
    buckets: dict[int, patterns.Ranked],
) -> Iterator[tuple[list[int], patterns.Ranked]]:
    """Let small buckets share a leaf, as each chain is slow to load."""
    values: list[int] = []
    shared: patterns.Ranked = {}
    for value, bucket in buckets.items():
        if len(bucket) >= _LEAF_SIZE:
            yield [value], bucket
            continue
        if len(shared) + len(bucket) > _LEAF_SIZE:
            yield values, dict(sorted(shared.items()))
            values, shared = [], {}
        values.append(value)
        shared |= bucket
    if values:
        yield values, dict(sorted(shared.items()))
