# SPDX-License-Identifier: Apache-2.0
"""Read rule sets in the format of Taylor and Turner's ClassBench."""

import ipaddress
import itertools
import os
import pathlib

from midonet_ext.services.firewall import rules

FOLDER_VARIABLE = 'MIDONET_EXT_CLASSBENCH'

# The protocols that the API has.
_PROTOCOLS = {
    '0x00/0x00': rules.ANY,
    '0x01/0xFF': 'icmp',
    '0x06/0xFF': 'tcp',
    '0x11/0xFF': 'udp',
}


def files():
    folder = os.environ.get(FOLDER_VARIABLE)
    return sorted(pathlib.Path(folder).iterdir()) if folder else []


def read(path):
    """Return the rules as lines, which allow and deny in turn."""
    actions, lines = itertools.cycle([rules.ALLOW, rules.DENY]), []
    for text in path.read_text().splitlines():
        *fields, protocol = text.removeprefix('@').split('\t')[:5]
        if protocol in _PROTOCOLS:
            networks = (None if n.endswith('/0') else n for n in fields[:2])
            ports = map(_ports, fields[2:])
            name = _PROTOCOLS[protocol]
            lines.append(
                rules.to_line(next(actions), 4, name, *networks, *ports)
            )
    return lines


def _ports(text):
    first, last = map(int, text.split(':'))
    if (first, last) == rules.ALL_PORTS:
        return None
    return first if first == last else f'{first}:{last}'


def renumber(lines, line, packet):
    """Return the lines with other addresses, so that one fits a packet.

    The same bits are flipped in every rule, which keeps all overlaps.
    """
    rule = rules.parse(line)
    flips = [
        network.address ^ int(ipaddress.ip_address(address))
        for network, address in zip(
            (rule.source, rule.destination), packet[1:3], strict=True
        )
    ]

    def flip(text, bits):
        if text == rules.ANY:
            return text
        network = ipaddress.ip_network(text, strict=False)
        address = int(network.network_address) ^ bits
        return str(ipaddress.ip_network((address, network.prefixlen), False))

    return [
        ' '.join([*words[:3], *map(flip, words[3:5], flips), *words[5:]])
        for words in map(str.split, lines)
    ]
