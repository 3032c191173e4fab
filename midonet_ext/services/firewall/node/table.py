# SPDX-License-Identifier: Apache-2.0
"""Write the transaction that changes one nftables table into another."""

from collections.abc import Mapping
from typing import NamedTuple

NAME = 'midonet_firewall'
# The chain by which packets enter the table.
HOOK = 'forward'

_TABLE = f'inet {NAME}'
# Adding it first makes this work whether or not it exists.
REMOVAL = f'add table {_TABLE}\ndelete table {_TABLE}\n'


class Table(NamedTuple):
    """The text of each chain and each set, by name. None if not known."""

    chains: Mapping[str, str | None]
    sets: Mapping[str, str | None]


def transaction(old: Table, new: Table) -> str:
    """Return the nft script. The sets that stay keep their elements."""
    if not new.chains:
        return REMOVAL
    # The hook is always refilled, so that a packet which is under way notices.
    # It is never replaced: a packet could find both the old and the new empty.
    kept = {
        name
        for name, text in new.chains.items()
        if old.chains.get(name) == text and name != HOOK
    }
    lines = [f'add table {_TABLE}']
    lines += [f'flush chain {_TABLE} {n}' for n in old.chains if n not in kept]
    for kind, before, after in zip(('chain', 'set'), old, new, strict=True):
        lines += [
            f'delete {kind} {_TABLE} {n}' for n in before if n not in after
        ]
    lines.append(f'table {_TABLE} {{')
    lines += [f'set {name} {{ {text}; }}' for name, text in new.sets.items()]
    lines += [
        f'chain {name} {{\n{text}\n}}'
        for name, text in new.chains.items()
        if name not in kept
    ]
    return '\n'.join([*lines, '}\n'])
