# SPDX-License-Identifier: Apache-2.0
"""Find MidoNet hosts and warn of them, for the commands and the dashboard."""

import ipaddress
import re

from midonet_ext import constants
from midonet_ext.cli import api
from midonet_ext.common import resources


def search_query(typed: str) -> dict[str, str]:
    """Return the filter for an id, an address, a subnet or a partial name."""
    typed = typed.strip()
    if api.is_id(typed):
        return {'id': typed}
    # The start of an IPv4 address stands for its subnet.
    if re.fullmatch(r'[0-9]+(\.[0-9]+){1,2}\.?|[0-9]+\.', typed):
        octets = typed.rstrip('.').split('.')
        subnet = '.'.join([*octets, *'000'][:4]) + f'/{8 * len(octets)}'
    else:
        subnet = typed
    try:
        ipaddress.ip_network(subnet, strict=False)
    except ValueError:
        return {'name': typed}
    return {'address': subnet}


def admission_warnings(host: resources.Host, address: str) -> list[str]:
    """Return the reasons to doubt that a host's tunnels would work."""
    warnings = []
    if host['state'] == constants.DOWN:
        warnings.append('The host is down, so its addresses may have changed.')
    if other := host['shared_addresses'].get(address):
        warnings.append(f'{other} has the address {address} too.')
    return warnings


def removal_warning(host: resources.Host) -> str | None:
    """Say what removing a host's membership would cut off."""
    # A server of an earlier release lacks the field.
    if not (count := host.get('bound_ports')):
        return None
    ports = '1 bound port' if count == 1 else f'{count} bound ports'
    name = host['host'] or host['id']
    return f'Removing {name} cuts off its {ports}.'


def staleness(cluster: resources.Cluster) -> str:
    """Say since when the hosts are stale, and why."""
    since = cluster['read_at']
    when = f'last read at {since}' if since else 'never read'
    cause = cluster['error'] or 'no sync worker is reading them'
    return f'The hosts are stale. They were {when}: {cause}'
