# SPDX-License-Identifier: Apache-2.0
"""The cluster's objects, and their parsing from untrusted JSON."""

from collections.abc import Iterable, Iterator
import dataclasses
import json
import re
import socket
from typing import TypeVar

from midonet_ext.common import http_errors
from midonet_ext.common import resources
from midonet_ext.common import text

MAX_NAME_LENGTH = 255
MAX_INTERFACES_SIZE = 1024 * 1024

_UUID = re.compile(r'[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}', re.IGNORECASE)
_TAP_ENDPOINTS = ('TUNTAP', 'VM')


_Value = TypeVar('_Value')

# The addresses with which each host is in a tunnel zone, by the host's id.
ZoneEntries = dict[str, list[str]]


@dataclasses.dataclass(frozen=True, slots=True)
class Host:
    """A machine that runs the MidoNet agent, as the cluster reports it."""

    id: str
    name: str
    alive: bool
    # A list of Interface. Text takes a tenth of the objects' memory, and is
    # equal whenever the interfaces are.
    interfaces_json: str = '[]'

    @property
    def has_interfaces(self) -> bool:
        return self.interfaces_json != '[]'

    def has_address(self, address: str) -> bool:
        return any(
            address in interface['ip_addresses']
            for interface in json.loads(self.interfaces_json)
        )


@dataclasses.dataclass
class HostListing:
    """The cluster's hosts, and what could not be read of them."""

    hosts: dict[str, Host] = dataclasses.field(default_factory=dict)
    # Why each malformed entry was left out, by the host's id.
    unreadable: dict[str, str] = dataclasses.field(default_factory=dict)
    # False if an entry had no id: any host that seems absent might be it.
    complete: bool = True


@dataclasses.dataclass(frozen=True, slots=True)
class Zone:
    """A tunnel zone: a set of hosts that may open tunnels to each other."""

    id: str
    name: str
    protocol: str


def is_id(value: object) -> bool:
    return isinstance(value, str) and bool(_UUID.fullmatch(value))


def checked_id(object_id: str) -> str:
    """Return an id that is safe to put into a URL, or raise Malformed."""
    if not is_id(object_id):
        raise http_errors.Malformed(f'{object_id!r} is not a MidoNet id')
    return object_id


def host_name(name: object, host_id: str) -> str:
    """Return a name that can be stored and shown, or else the host's id."""
    if not isinstance(name, str):
        return host_id
    return text.one_line(name, MAX_NAME_LENGTH) or host_id


def parse_hosts(entries: Iterable[object]) -> HostListing:
    listing = HostListing()
    for entry in entries:
        try:
            host_id = _id(entry, 'id')
        except http_errors.Malformed:
            listing.complete = False
            continue
        try:
            listing.hosts[host_id] = parse_host(entry)
        except http_errors.Malformed as error:
            listing.unreadable[host_id] = str(error)
    return listing


def parse_host(entry: object) -> Host:
    host_id = _id(entry, 'id')
    alive = _field(entry, 'alive', bool)
    # Listings come in camel case, and single hosts in snake case.
    fields = _object(entry)
    reported = (
        fields.get('hostInterfaces', fields.get('host_interfaces')) or []
    )
    if not isinstance(reported, list):
        raise http_errors.Malformed('"hostInterfaces" is not a list')
    interfaces = sorted(
        _interfaces(reported), key=lambda i: (i['name'], i['ip_addresses'])
    )
    encoded = json.dumps(interfaces, separators=(',', ':'))
    if len(encoded) > MAX_INTERFACES_SIZE:
        raise http_errors.Malformed(
            f'its interfaces take more than {MAX_INTERFACES_SIZE} bytes'
        )
    return Host(
        host_id, host_name(fields.get('name'), host_id), alive, encoded
    )


def parse_zone(entry: object) -> Zone:
    return Zone(
        _id(entry, 'id'),
        text.one_line(_field(entry, 'name', str), MAX_NAME_LENGTH),
        text.one_line(_field(entry, 'type', str), 16).lower(),
    )


def parse_members(entries: Iterable[object]) -> ZoneEntries:
    """Map hosts to addresses. The importer can list a host twice."""
    members: ZoneEntries = {}
    for entry in entries:
        host_id = _id(entry, 'hostId')
        address = text.one_line(str(_object(entry).get('ipAddress')), 64)
        members.setdefault(host_id, []).append(address)
    return members


def _object(entry: object) -> dict[str, object]:
    """Treat what is not a JSON object as one that lacks every field."""
    return entry if isinstance(entry, dict) else {}


def _field(entry: object, key: str, kind: type[_Value]) -> _Value:
    value = _object(entry).get(key)
    if not isinstance(value, kind):
        raise http_errors.Malformed(
            f'an object in the answer has no valid "{key}"'
        )
    return value


def _id(entry: object, key: str) -> str:
    value = _field(entry, key, str)
    if not is_id(value):
        raise http_errors.Malformed(
            f'an object in the answer has no valid "{key}"'
        )
    return value.lower()


def _interfaces(entries: list[object]) -> Iterator[resources.Interface]:
    for entry in entries:
        if not isinstance(entry, dict):
            continue
        name = entry.get('name')
        if not isinstance(name, str):
            continue
        addresses = _addresses(entry.get('addresses'))
        # A tap with a routable address is the host's own, such as a VPN's.
        if entry.get('endpoint') in _TAP_ENDPOINTS and all(
            address.startswith('fe80:') for address in addresses
        ):
            continue
        yield {
            'name': text.one_line(name, MAX_NAME_LENGTH),
            'ip_addresses': addresses,
        }


def _addresses(values: object) -> list[str]:
    """Return the valid addresses in canonical form and order, IPv4 first."""
    found = set()
    for value in values if isinstance(values, list) else ():
        # socket is ten times faster here than ipaddress.
        try:
            family = socket.AF_INET6 if ':' in value else socket.AF_INET
            found.add((family, socket.inet_pton(family, value)))
        except (OSError, TypeError, ValueError):
            continue
    return [socket.inet_ntop(*address) for address in sorted(found)]
