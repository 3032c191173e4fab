# SPDX-License-Identifier: Apache-2.0
"""A firewall rule, as the server checks it and the node enforces it."""

import functools
import ipaddress
from typing import NamedTuple

ALLOW = 'allow'
DENY = 'deny'
REJECT = 'reject'

# Towards a port's network, and out of it.
INGRESS = 'ingress'
EGRESS = 'egress'
DIRECTIONS = INGRESS, EGRESS

ANY = '*'
ALL_PORTS = (0, 65535)
ADDRESS_BITS = {4: 32, 6: 128}

_ICMP_V6 = 58
_LAST_PROTOCOL = 255
PROTOCOLS = {
    ANY: None,
    'icmp': 1,
    'tcp': 6,
    'udp': 17,
    'dccp': 33,
    'ipv6-icmp': _ICMP_V6,
    'sctp': 132,
}
PROTOCOLS_WITH_PORTS = 'tcp', 'udp'
_PROTOCOL_NAMES = {number: name for name, number in PROTOCOLS.items()}

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
# A set of connections, as the first and the last value of each field.
Box = tuple[tuple[int, int], ...]


class InvalidRule(ValueError):
    """A rule's line cannot be parsed, so the rule cannot be enforced."""


class Network(NamedTuple):
    """An IP network: its first address as a number, and its prefix length."""

    address: int
    prefix: int


class Connection(NamedTuple):
    """What a rule looks at. The ports are 0 unless it is TCP or UDP."""

    protocol: int
    source: Address
    destination: Address
    source_port: int = 0
    destination_port: int = 0


class Rule(NamedTuple):
    """A parsed firewall rule.

    It holds only numbers and a known action, so that no user's text can reach
    nftables.
    """

    action: str
    version: int
    protocol: int | None
    source: Network
    destination: Network
    # The first port and the last.
    source_ports: tuple[int, int]
    destination_ports: tuple[int, int]

    @property
    def box(self) -> Box:
        """The connections that the rule matches."""
        bits = ADDRESS_BITS[self.version]
        addresses = (
            (address, address + (1 << bits - prefix) - 1)
            for address, prefix in (self.source, self.destination)
        )
        return (
            *addresses,
            self.source_ports,
            self.destination_ports,
            (self.protocol or 0, self.protocol or _LAST_PROTOCOL),
            (self.version, self.version),
        )

    def matches(self, connection: Connection) -> bool:
        protocol, source, destination, *ports = connection
        point = int(source), int(destination), *ports, protocol, source.version
        return all(
            first <= value <= last
            for (first, last), value in zip(self.box, point, strict=True)
        )


def to_line(*fields: object) -> str:
    """Join a rule's fields, in Rule's order and as the API spells them.

    A policy travels as such lines: a versioned object for each of 10,000
    rules would take seconds to make.
    """
    return ' '.join(ANY if f in (None, '') else str(f) for f in fields)


@functools.lru_cache(maxsize=2**16)
def parse(line: str) -> Rule:
    """Read a line that ``to_line`` wrote, or raise InvalidRule."""
    try:
        return _parse(*line.split(' '))
    except (KeyError, TypeError, ValueError):
        raise InvalidRule(f'cannot enforce the rule {line!r:.200}') from None


def _parse(
    action: str,
    version_text: str,
    protocol: str,
    source: str,
    destination: str,
    source_ports: str,
    destination_ports: str,
) -> Rule:
    version = {'4': 4, '6': 6}[version_text]
    has_ports = (source_ports, destination_ports) != (ANY, ANY)
    if action not in (ALLOW, DENY, REJECT):
        raise ValueError(action)
    if has_ports and protocol not in PROTOCOLS_WITH_PORTS:
        raise ValueError(protocol)
    return Rule(
        action,
        version,
        parse_protocol(protocol, version),
        _network(source, version),
        _network(destination, version),
        _ports(source_ports),
        _ports(destination_ports),
    )


def protocol_name(number: int) -> str:
    return _PROTOCOL_NAMES.get(number, str(number))


def parse_protocol(text: str, version: int) -> int | None:
    """Return a protocol's number, or None for any. May raise ValueError."""
    if (text, version) == ('icmp', 6):
        return _ICMP_V6
    if text in PROTOCOLS:
        return PROTOCOLS[text]
    if not 0 < int(text) <= _LAST_PROTOCOL:
        raise ValueError(text)
    return int(text)


def _network(text: str, version: int) -> Network:
    if text == ANY:
        return Network(0, 0)
    network = ipaddress.ip_network(text, strict=False)
    if network.version != version or '%' in text:
        raise ValueError(text)
    return Network(int(network.network_address), network.prefixlen)


def _ports(text: str) -> tuple[int, int]:
    if text == ANY:
        return ALL_PORTS
    low, _, high = text.partition(':')
    first, last = int(low), int(high or low)
    if not ALL_PORTS[0] <= first <= last <= ALL_PORTS[1]:
        raise ValueError(text)
    return first, last
