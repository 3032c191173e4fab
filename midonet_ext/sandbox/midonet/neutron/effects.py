# SPDX-License-Identifier: Apache-2.0
"""What MidoNet builds from Neutron's objects, and what agents act on."""

import ipaddress
from typing import TypedDict
import uuid

from midonet_ext.sandbox.midonet.neutron import models

# MidoNet derives the ids of related objects from a port's, by XOR with these.
INTERFACE_PEER = uuid.UUID('9c30300e-c91f-0f19-0844-9d37e61b60f0')
GATEWAY_PEER = uuid.UUID('d3a45084-502f-0366-1fd7-d26cc7566972')
INBOUND_CHAIN = uuid.UUID('c84db1f7-3554-042b-0e7b-38f2c703ee6a')
OUTBOUND_CHAIN = uuid.UUID('020940fb-2cac-001e-1ffa-f9c05d04b524')


class Bridge(TypedDict):
    """The effect of a network. It has the network's id."""

    id: str
    tenant_id: str | None
    name: str | None
    admin_state_up: bool
    qos_policy_id: str | None


class Dhcp(TypedDict):
    """The effect of a subnet."""

    network_id: str
    cidr: str
    enabled: bool
    gateway: str | None
    # A DHCP port's address, or else the gateway.
    server: str | None
    dns_servers: list[str]
    host_routes: list[models.Route]
    # The addresses of DHCP ports, each a next hop to the metadata address.
    metadata_hops: list[str]


class DhcpHost(TypedDict):
    """An address that DHCP offers to a VM port."""

    subnet_id: str
    port_id: str
    ip: str
    mac: str
    options: list[models.DhcpOption]


class ArpEntry(TypedDict):
    """The static ARP entries of an address. The last MAC address counts."""

    network_id: str
    ip: str
    macs: list[str]


class MacEntry(TypedDict):
    """A static entry in a bridge's MAC table."""

    network_id: str
    port_id: str
    mac: str


class Filter(TypedDict):
    """The chains of a VM's or a load balancer's port."""

    # If false, all traffic passes.
    enabled: bool
    security_groups: list[str]
    # The addresses that rules match, if their remote group is one of those.
    member_ips: list[str]
    allowed_sources: list[models.AddressPair]


class BridgePort(TypedDict):
    """The effect of a port. It has the Neutron port's id."""

    id: str
    network_id: str
    admin_state_up: bool
    tunnel_key: int
    qos_policy_id: str | None


class Binding(TypedDict):
    """The interface that a port is bound to."""

    hostId: str
    interfaceName: str


class ExtraRoute(models.Route):
    """An extra route that was built."""

    # The router port through which it leaves.
    port_id: str


class VirtualRouter(TypedDict):
    """The effect of a router."""

    admin_state_up: bool
    # The source address of traffic that leaves by the gateway, with SNAT.
    snat_address: str | None
    extra_routes: list[ExtraRoute]


class RouterPort(TypedDict):
    """The router's end of an interface or a gateway."""

    id: str
    router_id: str
    is_gateway: bool
    # The bridge port that it is linked to.
    peer_id: str | None
    mac: str
    tunnel_key: int
    # The port's addresses, each with its prefix length, by subnet id.
    addresses: dict[str, str]


class StaticNat(TypedDict):
    """The effect of an associated floating IP."""

    router_id: str
    port_id: str
    floating_ip_address: str
    fixed_ip_address: str


def derived_id(port_id: str, mask: uuid.UUID) -> str:
    return str(uuid.UUID(int=uuid.UUID(port_id).int ^ mask.int))


def is_ipv4(address_or_prefix: str) -> bool:
    return ':' not in address_or_prefix


def contains(prefix: str, address: str) -> bool:
    network = ipaddress.ip_network(prefix, strict=False)
    return ipaddress.ip_address(address) in network


def with_length(address: str, cidr: str) -> str:
    return f'{address}/{cidr.partition("/")[2]}'
