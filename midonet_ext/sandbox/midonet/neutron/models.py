# SPDX-License-Identifier: Apache-2.0
"""Neutron's objects as MidoNet stores them, and as a GET returns them."""

from typing import TypedDict

VM = 'compute:nova'
DHCP = 'network:dhcp'
INTERFACE = 'network:router_interface'
GATEWAY = 'network:router_gateway'
FLOATING_IP = 'network:floatingip'
REMOTE_SITE = 'network:remote_site'
LOAD_BALANCERS = ('neutron:LOADBALANCER', 'neutron:LOADBALANCERV2')
OWNERS = (
    VM,
    DHCP,
    INTERFACE,
    GATEWAY,
    FLOATING_IP,
    REMOTE_SITE,
    *LOAD_BALANCERS,
)

UPLINK = 'UPLINK'


class Resource(TypedDict):
    """What all kinds have."""

    id: str
    tenant_id: str | None


class Route(TypedDict):
    """A router's extra route, or a subnet's host route."""

    destination: str
    nexthop: str


_NetworkExtensions = TypedDict(
    '_NetworkExtensions',
    {'provider:network_type': str | None, 'router:external': bool},
)


class Network(Resource, _NetworkExtensions):
    """A network."""

    name: str | None
    status: str | None
    shared: bool
    admin_state_up: bool
    qos_policy_id: str | None


class Subnet(Resource):
    """A subnet."""

    name: str | None
    network_id: str
    cidr: str
    ip_version: int | None
    gateway_ip: str | None
    enable_dhcp: bool
    shared: bool
    allocation_pools: list[dict[str, str | None]]
    dns_nameservers: list[str]
    host_routes: list[Route]


class FixedIp(TypedDict):
    """An address of a port."""

    ip_address: str
    subnet_id: str


class AddressPair(TypedDict):
    """A prefix, and the MAC address with which a port may send from it."""

    ip_address: str
    mac_address: str | None


class DhcpOption(TypedDict):
    """An extra DHCP option of a port."""

    opt_name: str
    opt_value: str


_PortExtensions = TypedDict(
    '_PortExtensions',
    {
        'binding:host_id': str | None,
        'binding:profile': dict[str, str | None] | None,
    },
)


class Port(Resource, _PortExtensions):
    """A port."""

    name: str | None
    status: str | None
    network_id: str
    admin_state_up: bool
    mac_address: str
    fixed_ips: list[FixedIp]
    device_id: str | None
    # One of OWNERS.
    device_owner: str
    security_groups: list[str]
    port_security_enabled: bool
    allowed_address_pairs: list[AddressPair]
    extra_dhcp_opts: list[DhcpOption]
    qos_policy_id: str | None


class SecurityGroupRule(Resource):
    """A rule of a security group."""

    security_group_id: str
    direction: str | None
    ethertype: str | None
    protocol: str | None
    port_range_min: int | None
    port_range_max: int | None
    remote_ip_prefix: str | None
    remote_group_id: str | None


class SecurityGroup(Resource):
    """A security group. Its rules are stored apart, and added on reading."""

    name: str | None
    description: str | None
    security_group_rules: list[SecurityGroupRule]


class GatewayInfo(TypedDict):
    """A router's ``external_gateway_info``."""

    network_id: str | None
    enable_snat: bool


class Router(Resource):
    """A router."""

    name: str | None
    status: str | None
    admin_state_up: bool
    gw_port_id: str | None
    external_gateway_info: GatewayInfo | None
    routes: list[Route]


class RouterInterface(TypedDict):
    """A request to add or remove an interface. It is never stored."""

    # The router's id.
    id: str
    port_id: str
    subnet_ids: list[str]


class FloatingIp(Resource):
    """A floating IP."""

    floating_ip_address: str
    floating_network_id: str | None
    router_id: str | None
    port_id: str | None
    fixed_ip_address: str | None
