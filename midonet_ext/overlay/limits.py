# SPDX-License-Identifier: Apache-2.0
"""What MidoNet's networks and routers cannot do.

Each check returns words that complete "MidoNet networks do not support ...",
or the same of routers, or None. The API refuses with them. The worker asks
again about rules, because two requests can each pass the check and only
together break the limit.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from neutron_lib import constants as n_const
from neutron_lib.api import validators
from neutron_lib.api.definitions import portbindings

from midonet_ext import constants
from midonet_ext import exceptions
from midonet_ext.cluster import dhcp_options
from midonet_ext.cluster import documents

# A resource as Neutron's API shows it.
Resource = Mapping[str, Any]

FIREWALLS = 'firewall groups'
IPV6_SUBNETS = 'IPv6 subnets'
OTHER_NETWORKS = 'ports on networks of other types than midonet and uplink'
QOS = 'QoS policies'
TRUNKS = 'trunks'

_NETWORK_FEATURES = {
    'qos_policy_id': QOS,
    'vlan_transparent': 'VLAN transparency',
    'qinq': 'QinQ',
}
_ROUTER_FEATURES = {
    'ha': 'the attribute ha',
    'distributed': 'the attribute distributed',
    'availability_zone_hints': 'availability zones',
}
_ROUTER_OWNERS = {
    n_const.DEVICE_OWNER_DVR_INTERFACE: 'distributed routers',
    n_const.DEVICE_OWNER_ROUTER_SNAT: 'distributed routers',
    n_const.DEVICE_OWNER_AGENT_GW: 'distributed routers',
    n_const.DEVICE_OWNER_ROUTER_HA_INTF: 'HA routers',
    n_const.DEVICE_OWNER_HA_REPLICATED_INT: 'HA routers',
}


def refuse(what: str | None) -> None:
    if what:
        raise exceptions.UnsupportedByMidonet(what=what)


def refuse_router(what: str | None) -> None:
    if what:
        raise exceptions.UnsupportedByMidonetRouter(what=what)


def of_network(
    network: Resource, original: Resource, segments: Sequence[Resource]
) -> str | None:
    """Check what a request changes. A new network's ``original`` is empty."""
    if len(segments) != 1:
        return 'more or fewer segments than one'
    for field, feature in _NETWORK_FEATURES.items():
        if network.get(field) and network[field] != original.get(field):
            return feature
    return None


def of_port(
    port: Resource, original: Resource, network_type: str
) -> str | None:
    """Check what a request changes. A new port's ``original`` is empty."""
    new = _changes(port, original)
    owner = new.get('device_owner') or ''
    vnic_type = new.get(portbindings.VNIC_TYPE, portbindings.VNIC_NORMAL)
    if owner in _ROUTER_OWNERS:
        return _ROUTER_OWNERS[owner]
    if network_type == constants.TYPE_UPLINK and owner.startswith(
        n_const.DEVICE_OWNER_COMPUTE_PREFIX
    ):
        return 'instances on a network of the type uplink'
    if vnic_type != portbindings.VNIC_NORMAL:
        return f'the VNIC type {vnic_type}'
    if new.get('qos_policy_id'):
        return QOS
    for option in new.get('extra_dhcp_opts') or ():
        if option not in original.get('extra_dhcp_opts', ()) and (
            what := of_dhcp_option(option)
        ):
            return what
    return None


def of_dhcp_option(option: Resource) -> str | None:
    if int(option.get('ip_version') or 4) != n_const.IP_VERSION_4:
        return 'DHCPv6 options'
    if not dhcp_options.name_in_midonet(option['opt_name']):
        return (
            f'the DHCP option {option["opt_name"]!a}; give its number, from 1 '
            'to 127'
        )
    return None


def of_rule(rule: Resource, is_stateful: bool = True) -> str | None:
    """MidoNet would refuse such a rule, or allow more than it says."""
    protocol = protocol_number(rule)
    if not is_stateful:
        return 'stateless security groups'
    if rule.get('remote_address_group_id'):
        return 'rules with a remote address group'
    if protocol not in (None, *documents.PROTOCOLS.values()):
        return f'rules for the protocol {rule["protocol"]}'
    # MidoNet reads the type and the code as a range of codes.
    has_type = rule.get('port_range_min') is not None
    if protocol == n_const.PROTO_NUM_IPV6_ICMP and has_type:
        return 'rules for one type of ICMPv6'
    return None


def of_router(request: Resource) -> str | None:
    """Check the body of a request that creates or changes a router."""
    given = {k: v for k, v in request.items() if validators.is_attr_set(v)}
    for field, feature in _ROUTER_FEATURES.items():
        if given.get(field):
            return feature
    if (given.get('external_gateway_info') or {}).get('qos_policy_id'):
        return QOS
    return next(filter(None, map(of_route, given.get('routes', ()))), None)


def of_route(route: Resource) -> str | None:
    return (
        'IPv6 routes'
        if ':' in route['destination'] + route['nexthop']
        else None
    )


def of_router_port(
    port: Resource, original: Resource, network_type: str | None
) -> str | None:
    """Check what a request changes. Another backend's network has no type."""
    is_new_owner = any(
        port.get(field) != original.get(field)
        for field in ('device_owner', 'device_id')
    )
    new = port if is_new_owner else _changes(port, original)
    if not network_type:
        return OTHER_NETWORKS
    # An inherited network can have IPv6 subnets, which are not routed.
    ipv4 = [i for i in port['fixed_ips'] if ':' not in i.get('ip_address', '')]
    if 'fixed_ips' in new and len(ipv4) != 1:
        return 'ports with more or fewer IPv4 addresses than one'
    if network_type != constants.TYPE_UPLINK:
        return None
    if port['device_owner'] == n_const.DEVICE_OWNER_ROUTER_GW:
        return 'a gateway on an uplink network; add an interface there'
    if new.get('admin_state_up') is False:
        return 'disabling a port on an uplink network; remove it'
    profile, host = (
        port.get(portbindings.PROFILE),
        port.get(portbindings.HOST_ID),
    )
    name = profile.get('interface_name') if isinstance(profile, dict) else None
    if not all(each and isinstance(each, str) for each in (host, name)):
        return (
            'ports on an uplink network without a host, or without an '
            'interface_name in their binding profile'
        )
    return None


def protocol_number(rule: Resource) -> int | None:
    """Return the number of a rule's protocol, or None if it allows all."""
    name = str(rule.get('protocol') or 'any').lower()
    if name == 'any':
        return None
    name = n_const.IP_PROTOCOL_NAME_ALIASES.get(name, name)
    number = (
        int(name) if name.isdecimal() else n_const.IP_PROTOCOL_MAP.get(name)
    )
    if (number, rule['ethertype']) == (n_const.PROTO_NUM_ICMP, n_const.IPv6):
        number = n_const.PROTO_NUM_IPV6_ICMP
    # No rule of MidoNet's has the protocol 0.
    return number or 0


def _changes(resource: Resource, original: Resource) -> Resource:
    return {k: v for k, v in resource.items() if v != original.get(k)}
