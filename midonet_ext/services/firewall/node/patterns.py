# SPDX-License-Identifier: Apache-2.0
"""A rule as a value and a mask over the fields of a connection.

The fields lie side by side in one integer, so that one ``&`` compares two
rules. A range of ports is widened to the prefix that its ends share.
"""

import functools
from typing import NamedTuple

from midonet_ext.services.firewall import rules

_PORT_BITS = 16


class Field(NamedTuple):
    """The place of an address or a port in a pattern."""

    is_source: bool
    shift: int
    bits: int

    @property
    def is_port(self) -> bool:
        return self.bits == _PORT_BITS

    def mask(self, prefix: int) -> int:
        """Return the mask that selects the field's first bits."""
        return (1 << prefix) - 1 << self.shift + self.bits - prefix

    def extract(self, packed: int) -> int:
        return packed >> self.shift & (1 << self.bits) - 1


# By IP version, in the order of a rule's fields.
FIELDS = {
    version: (
        Field(True, 2 * _PORT_BITS + bits, bits),
        Field(False, 2 * _PORT_BITS, bits),
        Field(True, _PORT_BITS, _PORT_BITS),
        Field(False, 0, _PORT_BITS),
    )
    for version, bits in rules.ADDRESS_BITS.items()
}


class Shape(NamedTuple):
    """Which bits of which connections a rule looks at."""

    version: int
    protocol: int | None
    mask: int
    # False if a range was widened, so that the pattern matches too much.
    is_exact: bool


class Pattern(NamedTuple):
    """A rule, with the bits that all its connections have in common."""

    rule: rules.Rule
    shape: Shape
    value: int
    # The prefix length of each field.
    prefixes: tuple[int, ...]


# Rules by their ranks, in rising order. Of the rules that match a connection,
# the one with the lowest rank decides.
Ranked = dict[int, Pattern]


@functools.lru_cache(maxsize=2**16)
def parse(line: str) -> Pattern:
    """Read a line that ``rules.to_line`` wrote, or raise InvalidRule."""
    rule = rules.parse(line)
    ranges = rule.source_ports, rule.destination_ports
    spare = [(first ^ last).bit_length() for first, last in ranges]
    is_exact = all(
        last - first + 1 == 1 << bits
        for (first, last), bits in zip(ranges, spare, strict=True)
    )
    starts, prefixes = zip(
        rule.source,
        rule.destination,
        (rule.source_ports[0], _PORT_BITS - spare[0]),
        (rule.destination_ports[0], _PORT_BITS - spare[1]),
        strict=True,
    )
    value = mask = 0
    for field, start, prefix in zip(
        FIELDS[rule.version], starts, prefixes, strict=True
    ):
        value |= start << field.shift
        mask |= field.mask(prefix)
    shape = Shape(rule.version, rule.protocol, mask, is_exact)
    return Pattern(rule, shape, value & mask, prefixes)
