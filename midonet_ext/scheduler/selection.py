# SPDX-License-Identifier: Apache-2.0
"""The engine that filters and ranks targets for routers, networks and pools.

A caller describes a ``Search``, and ``find_best`` runs it. The same filters
both choose a target and explain why there is none, so the two cannot disagree.

A filter that applies to every kind of resource belongs in ``agent_filters``.
The engine changes nothing, so it also serves to plan moves.
"""

import collections
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
import dataclasses
import functools
import itertools
from typing import Any, NamedTuple

import sqlalchemy as sa

from midonet_ext.scheduler import draining
from midonet_ext.scheduler import drivers
from midonet_ext.scheduler import liveness

Agent = liveness.Agent


class Target(NamedTuple):
    """An agent, or one device of a service agent, that may host a resource."""

    agent_id: str
    host: str
    device_id: str | None = None
    device_name: str | None = None

    @property
    def name(self) -> str:
        return '/'.join(filter(None, [self.host, self.device_name]))


# A filter is true for the targets that it rules out. Its key is the reason,
# as the operator reads it.
SqlFilters = Mapping[str, sa.ColumnElement[bool]]
PythonFilters = Mapping[str, Callable[[Target], bool]]
Query = sa.Select[*tuple[Any, ...]]


@dataclasses.dataclass(frozen=True)
class Search:
    """Which targets to consider, what rules one out, and which is best."""

    # It selects the fields of Target, in the order in which to explain them.
    targets: Query
    filters: SqlFilters
    # ORDER BY terms, the most important first.
    ranking: drivers.Order
    # For what SQL cannot tell. These see only what passed the SQL filters.
    python_filters: PythonFilters = dataclasses.field(default_factory=dict)


class NothingFits(Exception):
    """Every target was ruled out. The message says why."""

    def __init__(self, ruled_out: Mapping[str, Sequence[str]]) -> None:
        """``ruled_out`` maps each reason to the names of its targets."""
        self._ruled_out = ruled_out
        super().__init__(self.explain(with_names=True))

    def explain(self, with_names: bool | None) -> str:
        """List the reasons, with their targets' names or only with counts."""
        reasons = [
            f'{reason}: {", ".join(names) if with_names else len(names)}'
            for reason, names in self._ruled_out.items()
        ]
        return '; '.join(reasons) or 'there is none'


def agent_filters(
    zones: Collection[str], exact_zones: bool = False
) -> SqlFilters:
    """Return the filters that come first for every kind of resource.

    An empty ``zones`` allows any availability zone. The database's collation
    compares their names, unless ``exact_zones`` is set.
    """
    zone: sa.ColumnElement[str] = Agent.availability_zone
    is_elsewhere: sa.ColumnElement[bool] = sa.false()
    if zones and exact_zones:
        names = [name.encode() for name in zones]
        is_elsewhere = zone.is_(None) | as_bytes(zone).not_in(names)
    elif zones:
        is_elsewhere = sa.func.coalesce(zone, '').not_in(zones)
    return {
        'dead': liveness.is_silent(),
        'disabled': ~Agent.admin_state_up,
        'draining': draining.includes(Agent.id),
        'in another availability zone': is_elsewhere,
    }


def as_bytes(text: sa.ColumnElement[str]) -> sa.ColumnElement[bytes]:
    """Make a column compare and sort as in Python, whatever its collation."""
    return sa.cast(text, sa.LargeBinary)


def find_best(
    execute: Callable[[Query], Iterable[Sequence[Any]]],
    search: Search,
    limit: int = 1,
) -> list[Target]:
    """Return up to ``limit`` targets, the best first, or raise NothingFits.

    Finding takes one statement, however many targets there are. Explaining a
    failure takes a second one.
    """

    @functools.cache
    def python_reason(target: Target) -> str | None:
        filters = search.python_filters.items()
        return next((why for why, applies in filters if applies(target)), None)

    query = (
        search.targets.where(*(~each for each in search.filters.values()))
        .order_by(None)
        .order_by(*search.ranking)
        .limit(None if search.python_filters else limit)
    )
    ranked = [Target(*row) for row in execute(query)]
    fitting = itertools.filterfalse(python_reason, ranked)
    if best := list(itertools.islice(fitting, limit)):
        return best

    first_reason = sa.case(
        *((applies, why) for why, applies in search.filters.items())
    )
    ruled_out = collections.defaultdict(list)
    for *fields, why in list(
        execute(search.targets.add_columns(first_reason))
    ):
        target = Target(*fields)
        # A target has no reason if it became fit between the two statements.
        if reason := why or python_reason(target):
            ruled_out[reason].append(target.name)
    raise NothingFits(ruled_out)
