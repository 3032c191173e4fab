# SPDX-License-Identifier: Apache-2.0
"""Write a router's firewall as one nftables transaction. No I/O.

Rules match a packet's connection, not the packet: its real client and server,
whatever the NAT and whichever way it travels. So every packet meets the
current policy, replies and ICMP errors included, and no connection has to be
flushed after a change.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
import functools
import ipaddress
import re
from typing import NamedTuple, TypeVar

from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.node import stages

TABLE = 'inet midonet_firewall'
# Adding it first makes this work whether or not it exists.
REMOVAL = f'add table {TABLE}\ndelete table {TABLE}\n'

Policy = tuple[rules.Rule, ...]
_T = TypeVar('_T')

_DEVICE_NAME = re.compile(r'[\w.-]{1,15}', re.ASCII)
_VERDICTS = {
    rules.ALLOW: 'return',
    rules.DENY: 'drop',
    rules.REJECT: 'goto refuse',
}
# While a transaction commits, a packet that is halfway through the old rules
# finds the old maps empty, and might slip past a denial. It then misses this
# map too, and is dropped.
_IF_CURRENT = 'meta nfproto vmap {{ ipv4 : {0}, ipv6 : {0} }}'


class PortPolicies(NamedTuple):
    """The rules that guard one router port. An empty policy denies all."""

    # Towards the port's network, and out of it.
    ingress: Policy = ()
    egress: Policy = ()


def compile_router(ports: Mapping[str, PortPolicies]) -> str:
    """Return the nft script for these ports, given by their devices' names."""
    if not ports:
        return REMOVAL
    for device in ports:
        if not _DEVICE_NAME.fullmatch(device):
            raise ValueError(f'{device!r} is not the name of a device')
    names: dict[Policy, str] = {}

    def jumps(policy_of: Callable[[PortPolicies], Policy]) -> str:
        return ', '.join(
            f'"{device}" : jump '
            + names.setdefault(policy_of(port), f'policy{len(names)}')
            for device, port in ports.items()
        )

    egress, ingress = jumps(lambda p: p.egress), jumps(lambda p: p.ingress)
    devices = ', '.join(f'"{device}"' for device in ports)
    chains = {
        'reject_now': ['meta l4proto tcp reject with tcp reset', 'reject'],
        'refuse': [_IF_CURRENT.format('goto reject_now'), 'drop'],
        **{name: _policy(policy) for policy, name in names.items()},
        'forward': [
            'type filter hook forward priority filter - 10; policy accept',
            f'ct state invalid,untracked iifname {{ {devices} }} drop',
            f'ct state invalid,untracked oifname {{ {devices} }} drop',
            f'ct direction original iifname vmap {{ {egress} }}',
            f'ct direction original oifname vmap {{ {ingress} }}',
            f'ct direction reply oifname vmap {{ {egress} }}',
            f'ct direction reply iifname vmap {{ {ingress} }}',
            _IF_CURRENT.format('accept'),
            'drop',
        ],
    }
    # Flushed, not replaced: between an old hook and a new one, a packet could
    # find both empty.
    lines = [f'add table {TABLE}', f'flush table {TABLE}', f'table {TABLE} {{']
    for name, body in chains.items():
        lines += [f'chain {name} {{', *body, '}']
    return '\n'.join([*lines, '}\n'])


@functools.lru_cache(maxsize=32)
def _policy(policy: Policy) -> Sequence[str]:
    return [*map(_lookup, stages.arrange(policy)), 'drop']


def _lookup(stage: stages.Stage) -> str:
    shape = stage.shape
    fields = list(_key_fields(shape))
    words = list(_conditions(shape))
    if len(stage.actions) == 1:
        ((key, action),) = stage.actions.items()
        words += [f'{match} == {show(key[n])}' for n, match, show in fields]
        return ' '.join([*words, _VERDICTS[action]])
    columns = [
        [show(key[n]) for key in stage.actions] for n, _, show in fields
    ]
    entries = ', '.join(
        f'{" . ".join(values)} : {_VERDICTS[action]}'
        for values, action in zip(
            zip(*columns, strict=True), stage.actions.values(), strict=True
        )
    )
    words.append(' . '.join(match for _, match, _ in fields))
    return ' '.join([*words, f'vmap {{ {entries} }}'])


def _conditions(shape: stages.Shape) -> Iterator[str]:
    # nft knows a port's type only after both the family and the protocol.
    yield f'meta nfproto ipv{shape.version}'
    if shape.protocol is not None:
        yield f'ct protocol {shape.protocol}'
    for side, ports in _sides(shape.source_ports, shape.destination_ports):
        if ports and ports != rules.ALL_PORTS:
            yield f'ct {side} proto-src {ports[0]}-{ports[1]}'


def _key_fields(
    shape: stages.Shape,
) -> Iterator[tuple[int, str, Callable[[int], str]]]:
    """Yield each used part of a key: its place, match and spelling."""
    bits = rules.ADDRESS_BITS[shape.version]
    family, show = ('ip', _ipv4) if shape.version == 4 else ('ip6', _ipv6)
    prefixes = _sides(shape.source_prefix, shape.destination_prefix)
    for place, (side, prefix) in enumerate(prefixes):
        if prefix:
            mask = f' & {show(2**bits - 2 ** (bits - prefix))}'
            match = f'ct {side} {family} saddr{mask if prefix < bits else ""}'
            yield place, match, show
    ranges = _sides(shape.source_ports, shape.destination_ports)
    for place, (side, ports) in enumerate(ranges, start=2):
        if ports is None:
            yield place, f'ct {side} proto-src', str


def _sides(source: _T, destination: _T) -> list[tuple[str, _T]]:
    """The real destination is the source of the replies."""
    return [('original', source), ('reply', destination)]


def _ipv4(address: int) -> str:
    return str(ipaddress.IPv4Address(address))


def _ipv6(address: int) -> str:
    return ipaddress.IPv6Address(address).exploded
