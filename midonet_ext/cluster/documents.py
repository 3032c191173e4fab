# SPDX-License-Identifier: Apache-2.0
"""The documents of the cluster's Neutron API.

Each holds only the fields that have an effect in MidoNet. The cluster rewrites
what it stores, so ``from_json`` brings every value into one spelling. Two
documents are then equal whenever they mean the same.
"""

from collections.abc import Iterable, Iterator, Mapping
import contextlib
import dataclasses
import ipaddress
import json
from typing import Any, ClassVar, NamedTuple, Self, TypeGuard, get_args

from midonet_ext import constants
from midonet_ext.cluster import dhcp_options
from midonet_ext.cluster import model

Json = Mapping[str, Any]
Kind = constants.ObjectKind

# MidoNet builds a port by its owner. It takes an unknown one for an instance.
VM_OWNER, DHCP_OWNER = 'compute:nova', 'network:dhcp'
INTERFACE_OWNER, GATEWAY_OWNER = ROUTER_OWNERS = (
    'network:router_interface',
    'network:router_gateway',
)
FLOATING_IP_OWNER = 'network:floatingip'
_BALANCER_OWNERS = 'neutron:LOADBALANCER', 'neutron:LOADBALANCERV2'
# Only networking-midonet has sent ports with these owners.
INHERITED_OWNERS = FLOATING_IP_OWNER, 'network:remote_site', *_BALANCER_OWNERS

# The only protocols that a rule can have, by the names in the answers.
PROTOCOLS = {
    'icmp': 1,
    'igmp': 2,
    'tcp': 6,
    'egp': 8,
    'udp': 17,
    'dccp': 33,
    'ipv6_encap': 41,
    'ipv6_route': 43,
    'ipv6_frag': 44,
    'rsvp': 46,
    'gre': 47,
    'esp': 50,
    'ah': 51,
    'icmpv6': 58,
    'ipv6_nonxt': 59,
    'ipv6_opts': 60,
    'ospf': 89,
    'vrrp': 112,
    'pgm': 113,
    'sctp': 132,
    'udplite': 136,
}
_KIND_NAMES = {Kind.ROUTES: 'route table', Kind.FLOATING_IP: 'floating IP'}


class Key(NamedTuple):
    """Names one object. A binding has its port's id, routes their router's."""

    kind: Kind
    id: str

    def __str__(self) -> str:
        name = _KIND_NAMES.get(self.kind, self.kind.replace('_', ' '))
        return f'{name} {self.id}'


class Route(NamedTuple):
    """A router's extra route, or one that a subnet offers by DHCP."""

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


class Link(NamedTuple):
    """The router's own end of an interface or of a gateway."""

    # Its IPv4 address, with the length of the subnet's prefix.
    address: str | None
    # Whether a gateway translates the source addresses.
    enable_snat: bool = False
    # Where an interface on an uplink network is bound.
    host: str | None = None
    interface_name: str | None = None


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
    qos_policy_id: str | None = None

    @classmethod
    def from_json(cls, body: Json) -> Self:
        network_type = body.get('provider:network_type') or ''
        return cls(
            body['id'],
            body.get('tenant_id') or '',
            body.get('name') or '',
            bool(body.get('admin_state_up')),
            network_type.lower() == constants.TYPE_UPLINK,
            body.get('qos_policy_id'),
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
    host_routes: tuple[Route, ...]

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(
            body['id'],
            body.get('tenant_id') or '',
            body['network_id'],
            _prefix(body['cidr']),
            body.get('gateway_ip'),
            bool(body.get('enable_dhcp')),
            tuple(_items(body, 'dns_nameservers')),
            tuple(sorted(_routes(body, 'host_routes'))),
        )

    @property
    def parents(self) -> list[Key]:
        return [Key(Kind.NETWORK, self.network_id)]

    def to_json(self) -> dict[str, object]:
        version = 6 if ':' in self.cidr else 4
        return {**_Document.to_json(self), 'ip_version': version}


@dataclasses.dataclass(frozen=True, slots=True)
class SecurityGroup(_Document):
    """A group without its rules, which are documents of their own."""

    kind = Kind.SECURITY_GROUP

    tenant_id: str
    # It is only a label in MidoNet, so a new name is not worth a write.
    name: str = dataclasses.field(compare=False)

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
class Router(_Document):
    """A router without its gateway and its routes.

    The cluster stores all three in one document. They depend on different
    objects, so here the gateway is a Port, and the routes are Routes.
    """

    kind = Kind.ROUTER

    tenant_id: str
    name: str
    admin_state_up: bool

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(
            body['id'],
            body.get('tenant_id') or '',
            body.get('name') or '',
            bool(body.get('admin_state_up')),
        )


@dataclasses.dataclass(frozen=True, slots=True)
class Port(_Document):
    """A port of a bridge, with its filters and DHCP entry, or its link."""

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
    qos_policy_id: str | None = None
    link: Link | None = None

    @classmethod
    def from_json(cls, body: Json) -> Self:
        owner = body.get('device_owner') or VM_OWNER
        is_vm = owner == VM_OWNER
        is_filtered = body.get('port_security_enabled') is not False and (
            is_vm or owner in _BALANCER_OWNERS
        )
        filters = body if is_filtered else {}
        has_device = is_vm or owner in ROUTER_OWNERS
        return cls(
            body['id'],
            body.get('tenant_id') or '',
            body['network_id'],
            body['mac_address'].lower(),
            owner,
            (has_device and body.get('device_id')) or '',
            bool(body.get('admin_state_up')),
            is_filtered,
            frozenset(
                FixedIp(each['ip_address'], each['subnet_id'])
                for each in _items(body, 'fixed_ips')
            ),
            frozenset(_items(filters, 'security_groups')),
            frozenset(
                AddressPair(
                    _prefix(each['ip_address']),
                    (each.get('mac_address') or body['mac_address']).lower(),
                )
                for each in _items(filters, 'allowed_address_pairs')
            ),
            frozenset(
                DhcpOption(name, each['opt_value'])
                for each in _items(body if is_vm else {}, 'extra_dhcp_opts')
                if (name := dhcp_options.name_in_midonet(each['opt_name']))
            ),
            body.get('qos_policy_id'),
            Link(**body['link']) if body.get('link') else None,
        )

    @property
    def router_id(self) -> str | None:
        is_routers = self.device_owner in ROUTER_OWNERS
        return (
            self.device_id
            if is_routers and model.is_id(self.device_id)
            else None
        )

    @property
    def parents(self) -> list[Key]:
        routers = filter(None, [self.router_id])
        return [
            Key(Kind.NETWORK, self.network_id),
            *(Key(Kind.SUBNET, each.subnet_id) for each in self.fixed_ips),
            *(Key(Kind.SECURITY_GROUP, each) for each in self.security_groups),
            *(Key(Kind.ROUTER, each) for each in routers),
        ]

    def to_json(self) -> dict[str, object]:
        # MidoNet makes an ARP entry for the first address, if it is IPv4.
        in_order = sorted(self.fixed_ips, key=lambda f: (':' in f[0], f))
        return {
            **_Document.to_json(self),
            'fixed_ips': _plain(tuple(in_order)),
        }


@dataclasses.dataclass(frozen=True, slots=True)
class Routes(_Document):
    """The extra routes of the router with this id, if it has any."""

    kind = Kind.ROUTES

    routes: frozenset[Route]

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(body['id'], frozenset(_routes(body, 'routes')))

    @property
    def parents(self) -> list[Key]:
        return [Key(Kind.ROUTER, self.id)]


@dataclasses.dataclass(frozen=True, slots=True)
class FloatingIp(_Document):
    """Static NAT on a router. Without a port, the cluster only stores it."""

    kind = Kind.FLOATING_IP

    tenant_id: str
    floating_network_id: str
    floating_ip_address: str
    router_id: str | None
    port_id: str | None
    fixed_ip_address: str | None

    @classmethod
    def from_json(cls, body: Json) -> Self:
        association = body if body.get('port_id') else {}
        return cls(
            body['id'],
            body.get('tenant_id') or '',
            body.get('floating_network_id') or '',
            body['floating_ip_address'],
            association.get('router_id'),
            association.get('port_id'),
            association.get('fixed_ip_address'),
        )

    @property
    def parents(self) -> list[Key]:
        if not (self.router_id and self.port_id):
            return []
        return [
            Key(Kind.ROUTER, self.router_id),
            Key(Kind.PORT, self.port_id),
            Key(Kind.NETWORK, self.floating_network_id),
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


Document = (
    Network
    | Subnet
    | SecurityGroup
    | Rule
    | Router
    | Port
    | Routes
    | FloatingIp
    | Binding
)

TYPES: dict[Kind, type[Document]] = {
    each.kind: each for each in get_args(Document)
}


def dumps(document: Document | None) -> str | None:
    return json.dumps(document.to_json()) if document else None


def loads(kind: Kind, stored: str | None) -> Document | None:
    return TYPES[kind].from_json(json.loads(stored)) if stored else None


def is_gateway(document: Document | None) -> TypeGuard[Port]:
    return (
        isinstance(document, Port) and document.device_owner == GATEWAY_OWNER
    )


def is_unlinked(document: Document | None) -> bool:
    """Return whether this is a router's port that does not reach it."""
    return (
        isinstance(document, Port)
        and bool(document.router_id)
        and not document.link
    )


def contains(prefix: str, address: str) -> bool:
    network = ipaddress.ip_network(prefix, strict=False)
    return ipaddress.ip_address(address) in network


def differing_fields(one: Document, other: Document) -> list[str]:
    old, new = one.to_json(), other.to_json()
    return sorted(f for f in old | new if old.get(f) != new.get(f))


def _routes(body: Json, name: str) -> Iterator[Route]:
    for route in _items(body, name):
        yield Route(_prefix(route['destination']), route['nexthop'])


def _items(body: Json, name: str) -> Iterable[Any]:
    return body.get(name) or ()


def _prefix(value: str) -> str:
    # The cluster stores any text that another client gives it.
    with contextlib.suppress(ValueError):
        return str(ipaddress.ip_network(value, strict=False))
    return value


def _plain(value: object) -> object:
    if isinstance(value, Route | FixedIp | AddressPair | DhcpOption | Link):
        return value._asdict()
    if isinstance(value, frozenset):
        return [_plain(each) for each in sorted(value)]
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    return value
