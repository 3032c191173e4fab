# SPDX-License-Identifier: Apache-2.0
"""Read the query of a trace, or raise an error that the API answers with."""

from collections.abc import Mapping
import contextlib
import ipaddress
from typing import NoReturn

from midonet_ext import exceptions
from midonet_ext._i18n import _
from midonet_ext.services.firewall import rules

# The first port that IANA sets aside for clients.
_DEFAULT_SOURCE_PORT = '49152'
_PORTS = 'source_port', 'destination_port'
_PARAMETERS = {'source', 'destination', 'protocol', 'router_id', *_PORTS}


def parse(query: Mapping[str, str]) -> rules.Connection:
    if unknown := query.keys() - _PARAMETERS:
        _refuse(_('Unrecognized parameter %.64a.') % min(unknown))
    source, destination = (
        _address(query, side) for side in ('source', 'destination')
    )
    if source.version != destination.version:
        _refuse(_('source and destination differ in their IP version.'))
    protocol = _protocol(query, source.version)
    if rules.protocol_name(protocol) in rules.PROTOCOLS_WITH_PORTS:
        given = {'source_port': _DEFAULT_SOURCE_PORT, **query}
        ports = (_port(given, name) for name in _PORTS)
        return rules.Connection(protocol, source, destination, *ports)
    if query.keys() & _PORTS:
        _refuse(_('Only tcp and udp take ports.'))
    return rules.Connection(protocol, source, destination)


def first_router_id(query: Mapping[str, str]) -> str | None:
    if 'router_id' not in query:
        return None
    router_id = query['router_id'].strip().lower()
    exceptions.check_id('router_id', router_id)
    return router_id


def _refuse(reason: str) -> NoReturn:
    raise exceptions.InvalidRequest(reason=reason)


def _address(query: Mapping[str, str], name: str) -> rules.Address:
    text = query.get(name, '').strip()
    with contextlib.suppress(ValueError):
        if '%' not in text:
            return ipaddress.ip_address(text)
    reason = _('%(name)s takes one IP address, not %(text).64a.')
    _refuse(reason % {'name': name, 'text': text})


def _protocol(query: Mapping[str, str], version: int) -> int:
    text = query.get('protocol', '').strip().lower()
    with contextlib.suppress(ValueError):
        if number := rules.parse_protocol(text, version):
            return number
    reason = _('protocol takes tcp, udp, icmp or a number, not %.64a.')
    _refuse(reason % text)


def _port(query: Mapping[str, str], name: str) -> int:
    text = query.get(name, '').strip()
    with contextlib.suppress(ValueError):
        if 0 <= int(text) <= rules.ALL_PORTS[1]:
            return int(text)
    reason = _('%(name)s takes a number from 0 to 65535, not %(text).64a.')
    _refuse(reason % {'name': name, 'text': text})
