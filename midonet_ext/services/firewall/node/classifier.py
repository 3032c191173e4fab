# SPDX-License-Identifier: Apache-2.0
"""Write the nftables chains that find the rule which decides. No I/O.

Rules match a packet's connection, not the packet: its real client and server,
whatever the NAT and whichever way it travels, ICMP errors included.
"""

import collections
from collections.abc import Callable, Iterable, Iterator, Sequence
import dataclasses
import hashlib
import socket
import weakref

from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.node import cuts
from midonet_ext.services.firewall.node import patterns
from midonet_ext.services.firewall.node import ranks
from midonet_ext.services.firewall.node import stages


@dataclasses.dataclass(frozen=True, eq=False)
class Classifier:
    """The chains of one policy.

    A jump to ``entry`` lowers a packet's rank to that of the first rule that
    matches, if any does.
    """

    # Equal for policies with equal rules.
    digest: str
    entry: str
    # Each chain's text, by its name. Equal names mean equal texts.
    chains: dict[str, str]
    # The rank of the closing deny.
    last_rank: int


# A policy is compiled once for as long as any router uses it.
_in_use: weakref.WeakValueDictionary[str, Classifier]
_in_use = weakref.WeakValueDictionary()


def digest(lines: Iterable[str]) -> str:
    text = '\n'.join(lines).encode(errors='backslashreplace')
    return hashlib.sha256(text).hexdigest()[:24]


def compile_policy(lines: Sequence[str]) -> Classifier:
    """Return the classifier for a policy's rules, or raise InvalidRule."""
    by_version: dict[int, patterns.Ranked] = collections.defaultdict(dict)
    for position, pattern in enumerate(map(patterns.parse, lines)):
        rule = pattern.rule
        by_version[rule.version][ranks.of(position, rule.action)] = pattern
    name = digest(lines)
    if known := _in_use.get(name):
        return known
    chains: dict[str, str] = {}
    entry = [
        line
        for version, ranked in by_version.items()
        for line in _lookups(version, ranked, chains)
    ]
    last_rank = ranks.of(len(lines), rules.DENY)
    made = _in_use[name] = Classifier(
        name, _add(chains, entry), chains, last_rank
    )
    return made


def context(version: int, protocol: int | None) -> str:
    """Match a family and a protocol. nft needs both to know a port's type."""
    family = f'meta nfproto ipv{version}'
    return family if protocol is None else f'{family} ct protocol {protocol}'


def selector(field: patterns.Field) -> str:
    """Name a field. The real destination is the source of the replies."""
    side = 'original' if field.is_source else 'reply'
    if field.is_port:
        return f'ct {side} proto-src'
    return f'ct {side} {"ip" if field.bits == 32 else "ip6"} saddr'


def _add(chains: dict[str, str], lines: list[str]) -> str:
    name = f'rules_{digest(lines)}'
    chains[name] = '\n'.join(lines)
    return name


def _lookups(
    version: int, ranked: patterns.Ranked, chains: dict[str, str]
) -> Iterator[str]:
    """Yield the entry chain's lines for one IP version."""
    staged, left = stages.split(ranked)
    for shape, entries in staged:
        key, spelled = _key(version, shape.mask, entries)
        items = ', '.join(map('{} : {}'.format, spelled, entries.values()))
        where = context(version, shape.protocol)
        yield f'{where} {ranks.FIELD} set {key} map {{ {items} }}'
    by_protocol: dict[int | None, patterns.Ranked]
    by_protocol = collections.defaultdict(dict)
    for rank, pattern in left.items():
        by_protocol[pattern.rule.protocol][rank] = pattern
    for protocol, its_rules in by_protocol.items():
        tree = cuts.build(its_rules, patterns.FIELDS[version])
        root = _add_tree(chains, tree, version, protocol)
        yield f'{context(version, protocol)} jump {root}'


def _add_tree(
    chains: dict[str, str], node: cuts.Node, version: int, protocol: int | None
) -> str:
    where, lines = context(version, protocol), []
    for mask, branches in node.cuts:
        targets = {}
        for values, child in branches:
            name = _add_tree(chains, child, version, protocol)
            targets.update(dict.fromkeys(values, name))
        key, spelled = _key(version, mask, targets)
        items = ', '.join(
            map('{} : jump {}'.format, spelled, targets.values())
        )
        lines.append(f'{where} {key} vmap {{ {items} }}')
    for rank, pattern in node.rules.items():
        outcome = f'{ranks.FIELD} > {rank} {ranks.FIELD} set {rank} return'
        lines.append(' '.join([*_matches(pattern.rule), outcome]))
    return _add(chains, lines)


def _matches(rule: rules.Rule) -> Iterator[str]:
    """Yield a rule's tests. Its family and protocol are known by then."""
    fields = patterns.FIELDS[rule.version]
    networks = rule.source, rule.destination
    for field, (address, prefix) in zip(fields[:2], networks, strict=True):
        if prefix:
            yield f'{selector(field)} {_speller(field)(address)}/{prefix}'
    ranges = rule.source_ports, rule.destination_ports
    if ranges != (rules.ALL_PORTS, rules.ALL_PORTS):
        yield context(rule.version, rule.protocol)
    for field, (first, last) in zip(fields[2:], ranges, strict=True):
        if first == last:
            yield f'{selector(field)} {first}'
        elif (first, last) != rules.ALL_PORTS:
            yield f'{selector(field)} {first}-{last}'


def _key(
    version: int, mask: int, values: Iterable[int]
) -> tuple[str, Iterable[str]]:
    """Return the key that a mask selects, and each value's text for it."""
    parts, columns = [], []
    for field in patterns.FIELDS[version]:
        if its_mask := field.extract(mask):
            spell, part = _speller(field), selector(field)
            if not its_mask & 1:
                part = f'({part} & {spell(its_mask)})'
            parts.append(part)
            columns.append(map(spell, map(field.extract, values)))
    return ' . '.join(parts), map(' . '.join, zip(*columns, strict=True))


def _speller(field: patterns.Field) -> Callable[[int], str]:
    if field.is_port:
        return str
    if field.bits == 32:
        return lambda address: socket.inet_ntoa(address.to_bytes(4))
    return lambda address: address.to_bytes(16).hex(':', 2)
