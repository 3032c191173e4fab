# SPDX-License-Identifier: Apache-2.0
"""What a row of neutron-fwaas's rules means, for the API and for the nodes.

Both read a row through this module, so they cannot disagree. The rows may
come from neutron-fwaas's own plugin, or from its ``[default_fwg_rules]``,
which no API validator sees.
"""

import functools
from typing import Protocol

import netaddr
from neutron_lib import constants

from midonet_ext.services.firewall import rules

SIDES = 'source', 'destination'


class StoredRule(Protocol):
    """The columns of ``firewall_rules_v2`` that decide what a rule does."""

    action: str
    ip_version: int
    protocol: str | None
    source_ip_address: str | None
    destination_ip_address: str | None
    source_port_range_min: int | None
    source_port_range_max: int | None
    destination_port_range_min: int | None
    destination_port_range_max: int | None


def shown_ports(rule: StoredRule, side: str) -> str | None:
    """Return the API's ``source_port`` or ``destination_port``."""
    ports = _ports(rule, side)
    if ports and ports[0] == ports[1]:
        return str(ports[0])
    return _range(ports)


def to_line(rule: StoredRule) -> str:
    """Return the rule as it is sent to the nodes."""
    return rules.to_line(
        rule.action,
        rule.ip_version,
        _protocol(rule.protocol),
        _network(rule.source_ip_address),
        _network(rule.destination_ip_address),
        _range(_ports(rule, 'source')),
        _range(_ports(rule, 'destination')),
    )


def _ports(rule: StoredRule, side: str) -> tuple[int, int] | None:
    """Return the first and the last port, or None for any port."""
    first = getattr(rule, f'{side}_port_range_min')
    last = getattr(rule, f'{side}_port_range_max')
    # Terraform removes a port by sending 0.
    if not first and not last:
        return None
    # neutron-fwaas overlooks a range from 0 when the protocol is changed.
    if not first and rule.protocol not in rules.PROTOCOLS_WITH_PORTS:
        return None
    return first, last


def _range(ports: tuple[int, int] | None) -> str | None:
    return f'{ports[0]}:{ports[1]}' if ports else None


def _protocol(name: str | None) -> str | None:
    """Nodes know the API's own protocols by name, and the rest by number."""
    if name is None or name in rules.PROTOCOLS:
        return name
    number = str(constants.IP_PROTOCOL_MAP.get(name, name))
    # As in iptables, 0 stands for every protocol.
    return None if number == '0' else number


@functools.lru_cache(maxsize=2**16)
def _network(text: str | None) -> str | None:
    """Return an address or a network in CIDR notation.

    neutron-fwaas stores any form that netaddr takes, such as
    ``fd00::/ffff::``.
    """
    try:
        return text and str(netaddr.IPNetwork(text))
    except (netaddr.AddrFormatError, ValueError):
        # The node refuses it, and closes the group's ports.
        return text
