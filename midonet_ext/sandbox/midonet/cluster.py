# SPDX-License-Identifier: Apache-2.0
"""The simulated topology, changed alike over REST and by the importer."""

import ipaddress
from typing import TypedDict, Unpack
import uuid

from midonet_ext.sandbox.midonet import storage
from midonet_ext.sandbox.midonet import writes
from midonet_ext.sandbox.midonet.neutron import state

# Reserved for documentation and for benchmarks. Nothing is sent to them.
_FIRST_ADDRESSES = ipaddress.IPv4Address('192.0.2.10')
_MORE_ADDRESSES = ipaddress.IPv4Address('198.18.0.0')


class HostChanges(TypedDict, total=False):
    """What can be changed on a simulated host."""

    name: str
    addresses: list[str]
    alive: bool
    interface_count: int
    overrides: dict[str, object]


class NewHost(TypedDict, total=False):
    """The arguments of ``Cluster.register_host``."""

    name: str | None
    id: str
    addresses: list[str] | None
    alive: bool
    interface_count: int
    overrides: dict[str, object]


class Cluster:
    """The simulated hosts, tunnel zones and Neutron objects.

    Call its methods inside ``store.transaction()``.
    """

    def __init__(
        self, store: storage.Storage, wires_ports: bool = False
    ) -> None:
        self.store = store
        self.neutron = state.State(store, wires_ports)
        self.writes = writes.WriteLog()

    def register_host(
        self,
        name: str | None = None,
        id: str | None = None,
        addresses: list[str] | None = None,
        alive: bool = True,
        interface_count: int = 3,
        overrides: dict[str, object] | None = None,
    ) -> storage.StoredHost:
        """Add a host. ``overrides`` replaces keys of its REST document."""
        number = self.store.counters.get('host', {'n': 0})['n'] + 1
        if addresses is None:
            first = _FIRST_ADDRESSES if number < 245 else _MORE_ADDRESSES
            addresses = [str(first + number)]
        host: storage.StoredHost = {
            'id': str(uuid.UUID(id) if id else uuid.uuid4()),
            'name': f'compute-{number}' if name is None else name,
            'number': number,
            'addresses': [_java_style(address) for address in addresses],
            'alive': alive,
            'interface_count': interface_count,
            'overrides': overrides or {},
        }
        self.store.counters.put('host', {'n': number})
        self.store.hosts.put(host['id'], host)
        self.store.notify_watchers(host['id'])
        return host

    def update_host(
        self, host_id: str, **changes: Unpack[HostChanges]
    ) -> storage.StoredHost:
        """Change a host. As in MidoNet, the RPC does not report it."""
        if 'addresses' in changes:
            changes['addresses'] = list(map(_java_style, changes['addresses']))
        host: storage.StoredHost = {**self.store.hosts[host_id], **changes}
        self.store.hosts.put(host_id, host)
        return host

    def delete_host(self, host_id: str) -> None:
        for zone_id in self.store.zones:
            while self.remove_member(zone_id, host_id):
                pass
        bound = self.neutron.bindings_by_host.keys(host_id)
        self.neutron.bindings.discard(*bound)
        self.store.hosts.delete(host_id)
        self.store.notify_watchers(host_id)

    def put_zone(self, zone_id: str, name: str, protocol: str) -> None:
        zone: storage.StoredZone = {
            'id': zone_id,
            'name': name,
            'type': protocol,
        }
        self.store.zones.put(zone_id, zone)

    def delete_zone(self, zone_id: str) -> None:
        for member in self.members(zone_id):
            self.remove_member(zone_id, member['hostId'])
        self.store.zones.delete(zone_id)

    def members(self, zone_id: str) -> list[storage.StoredMember]:
        members = self.store.members.values()
        return [each for each in members if each['tunnelZoneId'] == zone_id]

    def member(
        self, zone_id: str, host_id: str
    ) -> storage.StoredMember | None:
        return self.store.members.get(f'{zone_id}/{host_id}/0')

    def add_member(self, zone_id: str, host_id: str, address: str) -> None:
        """Append an entry, even if the host has one."""
        key = f'{zone_id}/{host_id}/{self._copies(zone_id, host_id)}'
        entry: storage.StoredMember = {
            'tunnelZoneId': zone_id,
            'hostId': host_id,
            'ipAddress': address,
        }
        self.store.members.put(key, entry)
        self.store.notify_watchers(host_id)

    def remove_member(self, zone_id: str, host_id: str) -> bool:
        """Remove one of the host's entries, if it has any."""
        copies = self._copies(zone_id, host_id)
        if copies:
            self.store.members.delete(f'{zone_id}/{host_id}/{copies - 1}')
            self.store.notify_watchers(host_id)
        return bool(copies)

    def _copies(self, zone_id: str, host_id: str) -> int:
        count = 0
        while f'{zone_id}/{host_id}/{count}' in self.store.members:
            count += 1
        return count


def is_ipv4(address: object) -> bool:
    try:
        ipaddress.IPv4Address(address if isinstance(address, str) else '')
    except ValueError:
        return False
    return True


def canonical_id(value: object) -> str | None:
    try:
        return str(uuid.UUID(value if isinstance(value, str) else ''))
    except ValueError:
        return None


def _java_style(address: str) -> str:
    parsed = ipaddress.ip_address(address)
    if parsed.version == 4:
        return str(parsed)
    return ':'.join(f'{int(g, 16):x}' for g in parsed.exploded.split(':'))
