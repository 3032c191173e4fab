# SPDX-License-Identifier: Apache-2.0
"""Note denied connections in nftables sets, for the agent to read.

nftables' own ``log`` is silent inside a namespace, unless it is switched on
for the whole node. And a set notes a connection once, however often it tries.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from midonet_ext.privileged import nftables
from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.node import classifier
from midonet_ext.services.firewall.node import patterns
from midonet_ext.services.firewall.node import ranks

# The seconds for which a connection stays in a set.
_TIMEOUT = 10

# A key has room for five fields. So TCP and UDP get sets of their own, which
# hold the ports, and the set for all other protocols holds the protocol.
_KINDS = {
    f'v{version}_{name}': (version, rules.PROTOCOLS.get(name))
    for version in rules.ADDRESS_BITS
    for name in (*rules.PROTOCOLS_WITH_PORTS, 'other')
}


class Denial(NamedTuple):
    """A denied connection, and the rank of the rule that denied it."""

    rank: int
    protocol: int
    source: str
    destination: str
    source_port: int | None = None
    destination_port: int | None = None


def sets(guard: str) -> dict[str, str]:
    """Return the text of a guard's sets, by their names."""
    found = {}
    for kind, (version, protocol) in _KINDS.items():
        addresses = [f'ipv{version}_addr'] * 2
        rest = ['inet_service'] * 2 if protocol else ['inet_proto']
        found[f'{guard}_{kind}'] = (
            f'type {" . ".join(["classid", *addresses, *rest])}; '
            f'flags dynamic, timeout; timeout {_TIMEOUT}s'
        )
    return found


def chains(guard: str, rate: int) -> dict[str, list[str]]:
    """Return the chain ``{guard}_log``, which fills the sets."""
    known, note = [], []
    for kind, (version, protocol) in _KINDS.items():
        fields = list(map(classifier.selector, patterns.FIELDS[version]))
        if not protocol:
            fields[2:] = ['ct protocol']
        key = ' . '.join([ranks.FIELD, *fields])
        where = classifier.context(version, protocol)
        known.append(f'{where} {key} @{guard}_{kind} return')
        note.append(f'{where} add @{guard}_{kind} {{ {key} }} return')
    limit = f'limit rate over {rate}/second burst {rate} packets return'
    return {f'{guard}_log': [*known, limit, *note]}


def read(
    guard: str, elements: Mapping[str, Sequence[nftables.Element]]
) -> Iterator[Denial]:
    """Yield what a guard's sets hold, given all sets' elements by name."""
    for kind, (_, protocol) in _KINDS.items():
        for element in elements.get(f'{guard}_{kind}', ()):
            rank, source, destination, *rest = element['val']['concat']
            if protocol:
                rest.insert(0, protocol)
            yield Denial(
                ranks.parse(rank), rest[0], source, destination, *rest[1:]
            )
