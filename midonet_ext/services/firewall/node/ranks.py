# SPDX-License-Identifier: Apache-2.0
"""A rank is a rule's position in its policy and its action, in one number.

nftables has no variables, so a packet carries the best rank that it has met in
its field ``meta priority``. Hence the rules can be tried in any order.
"""

from midonet_ext.services.firewall import rules

FIELD = 'meta priority'

_ACTIONS = rules.ALLOW, rules.DENY, rules.REJECT
_ACTION_BITS = 2
_ACTION_MASK = (1 << _ACTION_BITS) - 1


def of(position: int, action: str) -> int:
    """Return a rank, which is never 0: nft would list that as a word."""
    return position << _ACTION_BITS | _ACTIONS.index(action) + 1


def position(rank: int) -> int:
    return rank >> _ACTION_BITS


def action(rank: int) -> str:
    return _ACTIONS[(rank & _ACTION_MASK) - 1]


def has_action(name: str) -> str:
    """Return nft's test for whether a packet's rank has that action."""
    return f'{FIELD} & {_ACTION_MASK} == {of(0, name)}'


def parse(text: str) -> int:
    """Read a rank as nft lists it, such as ``1:9c41``."""
    high, low = text.split(':')
    return int(high, 16) << 16 | int(low, 16)
