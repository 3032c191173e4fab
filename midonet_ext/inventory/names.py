# SPDX-License-Identifier: Apache-2.0
"""Give every MidoNet agent a ``host`` of its own.

Horizon keys its rows on binary and host, so with two equal names it would
show a dead agent as up.
"""

import collections
from collections.abc import Iterable
from typing import NamedTuple

from midonet_ext.cluster import model


class Claim(NamedTuple):
    """A host, and the name that it reports."""

    id: str
    hostname: str
    alive: bool
    # The name that the API shows so far; None for a new host.
    shown_as: str | None


def assign(claims: Iterable[Claim]) -> dict[str, str]:
    """Map ids to names. A live holder of a name keeps it."""
    by_name = collections.defaultdict(list)
    for claim in claims:
        # MySQL compares names without regard to case.
        by_name[claim.hostname.casefold()].append(claim)

    names = {}
    taken = set(by_name)
    for _, group in sorted(by_name.items()):
        holder, *others = sorted(group, key=_precedence)
        names[holder.id] = holder.hostname
        for claim in others:
            name = next(
                n for n in _aliases(claim) if n.casefold() not in taken
            )
            taken.add(name.casefold())
            names[claim.id] = name
    return names


def _precedence(claim: Claim) -> tuple[bool, bool, str]:
    return not claim.alive, claim.shown_as != claim.hostname, claim.id


def _aliases(claim: Claim) -> Iterable[str]:
    suffix = f'#{claim.id[:8]}'
    attempt = 0
    while True:
        yield claim.hostname[: model.MAX_NAME_LENGTH - len(suffix)] + suffix
        suffix = f'#{claim.id}' + (f'-{attempt}' if attempt else '')
        attempt += 1
