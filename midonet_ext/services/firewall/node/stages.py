# SPDX-License-Identifier: Apache-2.0
"""Turn an ordered list of rules into a short list of hash lookups.

Rules of one shape match equal or disjoint packets, so one table holds them
all. A rule joins the last table of its shape unless a table after that one
could decide one of its packets otherwise. First-match order thus holds.
"""

from collections.abc import Iterable, Iterator
import functools
from typing import NamedTuple

from midonet_ext.services.firewall import rules

# A range of up to this many ports is listed port by port.
_NARROW_RANGE = 16
# How many tables a rule may pass. It bounds the time to compile.
_MAX_STAGES_PASSED = 64

# A range that the whole table shares, or None if each key has one port.
Ports = tuple[int, int] | None
# Source and destination address, source and destination port; 0 if unused.
Key = tuple[int, int, int, int]


class Shape(NamedTuple):
    """Which parts of a packet a rule matches, as opposed to their values."""

    version: int
    protocol: int | None
    source_prefix: int
    destination_prefix: int
    source_ports: Ports
    destination_ports: Ports


class Stage:
    """One hash lookup: the actions of rules of one shape, by their keys."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.actions: dict[Key, str] = {}
        # For each other shape: the actions by what the two shapes share.
        self._views: dict[Shape, dict[Key | None, set[str]]] = {}

    def add(self, key: Key, action: str) -> None:
        if key not in self.actions:
            self.actions[key] = action
            for other, view in self._views.items():
                shared = _shared_part(key, self.shape, other)
                view.setdefault(shared, set()).add(action)

    def contradicts(self, shape: Shape, key: Key, action: str) -> bool:
        """Whether this stage gives a packet of that rule another action."""
        if not _may_overlap(shape, self.shape):
            return False
        shared = _shared_part(key, shape, self.shape)
        if shared is None:
            return False
        return any(a != action for a in self._view(shape).get(shared, ()))

    def _view(self, other: Shape) -> dict[Key | None, set[str]]:
        if other not in self._views:
            view = self._views[other] = {}
            for key, action in self.actions.items():
                shared = _shared_part(key, self.shape, other)
                view.setdefault(shared, set()).add(action)
        return self._views[other]


def arrange(policy: Iterable[rules.Rule]) -> list[Stage]:
    """Return stages that, tried in order, decide as the rules do."""
    stages: list[Stage] = []
    last_of: dict[Shape, int] = {}
    for rule in policy:
        shape, keys = _entries(rule)
        for key in keys:
            place = last_of.get(shape)
            if place is None or not _may_join(stages, place, key, rule.action):
                place = last_of[shape] = len(stages)
                stages.append(Stage(shape))
            stages[place].add(key, rule.action)
    return stages


def _may_join(stages: list[Stage], place: int, key: Key, action: str) -> bool:
    home, passed = stages[place], len(stages) - place - 1
    # A key that is there already is shadowed, and changes nothing.
    if not passed or key in home.actions:
        return True
    return passed <= _MAX_STAGES_PASSED and not any(
        stage.contradicts(home.shape, key, action)
        for stage in stages[place + 1 :]
    )


@functools.lru_cache(maxsize=2**16)
def _entries(rule: rules.Rule) -> tuple[Shape, list[Key]]:
    destination_range, destination_ports = _split(rule.destination_ports)
    # Listing both ranges would multiply them.
    source_range, source_ports = _split(
        rule.source_ports, _NARROW_RANGE // len(destination_ports)
    )
    shape = Shape(
        rule.version,
        rule.protocol,
        rule.source.prefix,
        rule.destination.prefix,
        source_range,
        destination_range,
    )
    return shape, [
        (rule.source.address, rule.destination.address, source, destination)
        for source in source_ports
        for destination in destination_ports
    ]


def _split(
    ports: tuple[int, int], most: int = _NARROW_RANGE
) -> tuple[Ports, range]:
    listed = range(ports[0], ports[1] + 1)
    return (None, listed) if len(listed) <= most else (ports, range(1))


def _may_overlap(one: Shape, other: Shape) -> bool:
    protocols = {one.protocol, other.protocol} - {None}
    return (
        one.version == other.version
        and len(protocols) < 2
        and all(
            not (a and b) or (a[0] <= b[1] and b[0] <= a[1])
            for a, b in _port_pairs(one, other)
        )
    )


def _shared_part(key: Key, own: Shape, other: Shape) -> Key | None:
    """Two keys overlap if this is equal for both, and not None."""
    bits = rules.ADDRESS_BITS[own.version]
    source = bits - min(own.source_prefix, other.source_prefix)
    destination = bits - min(own.destination_prefix, other.destination_prefix)
    ports = []
    for port, (mine, theirs) in zip(
        key[2:], _port_pairs(own, other), strict=True
    ):
        if theirs and not mine and not theirs[0] <= port <= theirs[1]:
            return None
        ports.append(0 if theirs else port)
    return key[0] >> source, key[1] >> destination, ports[0], ports[1]


def _port_pairs(one: Shape, other: Shape) -> Iterator[tuple[Ports, Ports]]:
    yield one.source_ports, other.source_ports
    yield one.destination_ports, other.destination_ports
