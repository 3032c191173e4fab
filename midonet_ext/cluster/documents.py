# SPDX-License-Identifier: Apache-2.0
"""The documents of the cluster's Neutron API.

Each holds only the fields that have an effect in MidoNet. The cluster rewrites
what it stores, so ``from_json`` brings every value into one spelling. Two
documents are then equal whenever they mean the same.
"""

from collections.abc import Iterable, Mapping
import contextlib
import dataclasses
import ipaddress
from typing import Any, ClassVar, NamedTuple, Self

from midonet_ext import constants

Json = Mapping[str, Any]
Kind = constants.ObjectKind

# MidoNet builds a port by its owner. These are the two that we use.
VM_OWNER, DHCP_OWNER = 'compute:nova', 'network:dhcp'

# The only protocols that a rule can have, by the names in the answers.
PROTOCOLS = {
    'icmp': 1,
    'igmp': 2,
    'tcp': 6,
    'egp': 8,
    'udp': 17,
    'dccp': 33,
    'ipv6-encap': 41,
    'ipv6-route': 43,
    'ipv6-frag': 44,
    'rsvp': 46,
    'gre': 47,
    'esp': 50,
    'ah': 51,
    'icmpv6': 58,
    'ipv6-nonxt': 59,
    'ipv6-opts': 60,
    'ospf': 89,
    'vrrp': 112,
    'pgm': 113,
    'sctp': 132,
    'udplite': 136,
}


class Key(NamedTuple):
    """Names one object. A port and its binding have the same id."""

    kind: Kind
    id: str

    def __str__(self) -> str:
        return f'{self.kind.replace("_", " ")} {self.id}'


class HostRoute(NamedTuple):
    """A route that a subnet offers by DHCP."""

    destination: str
    nexthop: str


class FixedIp(NamedTuple):
    """An address of a port."""

    ip_address: str
    subnet_id: str


class AddressPair(NamedTuple):
    """A further prefix and MAC address that a port may send from."""

    ip_address: str
    mac_address: str


class DhcpOption(NamedTuple):
    """An option that a port is offered by DHCP."""

    opt_name: str
    opt_value: str


@dataclasses.dataclass(frozen=True, slots=True)
class _Document:
    kind: ClassVar[Kind]

    id: str

    @property
    def key(self) -> Key:
        return Key(self.kind, self.id)

    @property
    def parents(self) -> list[Key]:
        """The objects that must exist for as long as this one does."""
        return []

    def to_json(self) -> dict[str, object]:
        names = (field.name for field in dataclasses.fields(self))
        return {name: _plain(getattr(self, name)) for name in names}


@dataclasses.dataclass(frozen=True, slots=True)
class Network(_Document):
    """A bridge. For an uplink network, MidoNet builds nothing."""

    kind = Kind.NETWORK

    tenant_id: str
    name: str
    admin_state_up: bool
    is_uplink: bool

    @classmethod
    def from_json(cls, body: Json) -> Self:
        network_type = body.get('provider:network_type') or ''
        return cls(
            body['id'],
            body.get('tenant_id') or '',
            body.get('name') or '',
            bool(body.get('admin_state_up')),
            network_type.lower() == constants.TYPE_UPLINK,
        )

    def to_json(self) -> dict[str, object]:
        body = _Document.to_json(self)
        if body.pop('is_uplink'):
            body['provider:network_type'] = constants.TYPE_UPLINK
        return body


@dataclasses.dataclass(frozen=True, slots=True)
class Subnet(_Document):
    """What MidoNet's agents answer to DHCP requests on a bridge."""

    kind = Kind.SUBNET

    tenant_id: str
    network_id: str
    cidr: str
    gateway_ip: str | None
    enable_dhcp: bool
    dns_nameservers: tuple[str, ...]
    host_routes: tuple[HostRoute, ...]

    @classmethod
    def from_json(cls, body: Json) -> Self:
        routes = (
            HostRoute(_prefix(route['destination']), route['nexthop'])
            for route in _items(body, 'host_routes')
        )
        return cls(
            body['id'],
            body.get('tenant_id') or '',
            body['network_id'],
            _prefix(body['cidr']),
            body.get('gateway_ip'),
            bool(body.get('enable_dhcp')),
            tuple(_items(body, 'dns_nameservers')),
            tuple(sorted(routes)),
        )

    @property
    def parents(self) -> list[Key]:
        return [Key(Kind.NETWORK, self.network_id)]

    def to_json(self) -> dict[str, object]:
        return {**_Document.to_json(self), 'ip_version': 4}


@dataclasses.dataclass(frozen=True, slots=True)
class SecurityGroup(_Document):
    """A group without its rules, which are documents of their own."""

    kind = Kind.SECURITY_GROUP

    tenant_id: str
    name: str

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(
            body['id'], body.get('tenant_id') or '', body.get('name') or ''
        )


@dataclasses.dataclass(frozen=True, slots=True)
class Rule(_Document):
    """A rule of a security group. It can only be created and deleted."""

    kind = Kind.RULE

    tenant_id: str
    security_group_id: str
    direction: str
    ethertype: str
    # A number, as text.
    protocol: str | None
    port_range_min: int | None
    port_range_max: int | None
    remote_ip_prefix: str | None
    remote_group_id: str | None

    @classmethod
    def from_json(cls, body: Json) -> Self:
        protocol, prefix = body.get('protocol'), body.get('remote_ip_prefix')
        return cls(
            body['id'],
            body.get('tenant_id') or '',
            body['security_group_id'],
            (body.get('direction') or '').lower(),
            (body.get('ethertype') or '').lower().replace('ip', 'IP'),
            protocol and str(PROTOCOLS.get(protocol, protocol)),
            body.get('port_range_min'),
            body.get('port_range_max'),
            _prefix(prefix) if prefix else None,
            body.get('remote_group_id'),
        )

    @property
    def groups(self) -> list[str]:
        """The rule's own group, and its remote group if it has one."""
        ids = self.security_group_id, self.remote_group_id
        return [group_id for group_id in ids if group_id]

    @property
    def parents(self) -> list[Key]:
        return [Key(Kind.SECURITY_GROUP, each) for each in self.groups]


@dataclasses.dataclass(frozen=True, slots=True)
class Port(_Document):
    """A port of a bridge, with its filters and its DHCP entry."""

    kind = Kind.PORT

    tenant_id: str
    network_id: str
    mac_address: str
    device_owner: str
    device_id: str
    admin_state_up: bool
    port_security_enabled: bool
    fixed_ips: frozenset[FixedIp]
    security_groups: frozenset[str]
    allowed_address_pairs: frozenset[AddressPair]
    extra_dhcp_opts: frozenset[DhcpOption]

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(
            body['id'],
            body.get('tenant_id') or '',
            body['network_id'],
            body['mac_address'].lower(),
            body.get('device_owner') or VM_OWNER,
            body.get('device_id') or '',
            bool(body.get('admin_state_up')),
            body.get('port_security_enabled') is not False,
            frozenset(
                FixedIp(each['ip_address'], each['subnet_id'])
                for each in _items(body, 'fixed_ips')
            ),
            frozenset(_items(body, 'security_groups')),
            frozenset(
                AddressPair(
                    _prefix(each['ip_address']),
                    (each.get('mac_address') or body['mac_address']).lower(),
                )
                for each in _items(body, 'allowed_address_pairs')
            ),
            frozenset(
                DhcpOption(each['opt_name'], each['opt_value'])
                for each in _items(body, 'extra_dhcp_opts')
            ),
        )

    @property
    def parents(self) -> list[Key]:
        return [
            Key(Kind.NETWORK, self.network_id),
            *(Key(Kind.SUBNET, each.subnet_id) for each in self.fixed_ips),
            *(Key(Kind.SECURITY_GROUP, each) for each in self.security_groups),
        ]


@dataclasses.dataclass(frozen=True, slots=True)
class Binding(_Document):
    """Ties the port with this id to an interface of a host."""

    kind = Kind.BINDING

    host_id: str
    interface_name: str

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(body['id'], body['host_id'], body['interface_name'])

    @property
    def parents(self) -> list[Key]:
        return [Key(Kind.PORT, self.id)]


Document = Network | Subnet | SecurityGroup | Rule | Port | Binding

TYPES: dict[Kind, type[Document]] = {
    each.kind: each
    for each in (Network, Subnet, SecurityGroup, Rule, Port, Binding)
}


def _items(body: Json, name: str) -> Iterable[Any]:
    return body.get(name) or ()


def _prefix(value: str) -> str:
    # The cluster stores any text that another client gives it.
    with contextlib.suppress(ValueError):
        return str(ipaddress.ip_network(value, strict=False))
    return value


def _plain(value: object) -> object:
    if isinstance(value, HostRoute | FixedIp | AddressPair | DhcpOption):
        return value._asdict()
    if isinstance(value, frozenset):
        return [_plain(each) for each in sorted(value)]
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    return value
