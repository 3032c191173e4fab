# SPDX-License-Identifier: Apache-2.0
"""The numbers by which conntrack remembers that a policy has allowed it.

Each policy on a router has a token. When the policy allows a connection, the
token goes into the connection's mark, and later packets that carry it skip the
rules. A changed policy has another token, so each connection meets the rules
once more.

A token must never be in a mark with an earlier meaning. So it is given out
only once after each sweep, which clears the marks of all connections.
"""

from collections.abc import Collection

# Each direction has a byte of the mark, in which 0 is no token.
_ALL = frozenset(range(1, 256))
# A sweep is due before the tokens run out, so that no change waits for one.
_RESERVE = 32


class Tokens:
    """One router's tokens. At first, any of them may be in a mark."""

    def __init__(self) -> None:
        self._assigned: dict[str, int] = {}
        self._free: set[int] = set()

    def assign(self, policies: Collection[str]) -> dict[str, int]:
        """Return the tokens of these policies, and retire all others.

        A policy gets none while none is free.
        """
        kept = {p: t for p, t in self._assigned.items() if p in policies}
        for policy in policies:
            if policy not in kept and self._free:
                kept[policy] = self._free.pop()
        self._assigned = kept
        return kept

    def to_sweep(self) -> frozenset[int]:
        """Return the tokens that a sweep would free, if one is due."""
        if len(self._free) >= _RESERVE:
            return frozenset()
        return _ALL.difference(self._free, self._assigned.values())

    def free(self, swept: Collection[int]) -> None:
        """Take back what ``to_sweep`` returned before a sweep began."""
        self._free.update(swept)
