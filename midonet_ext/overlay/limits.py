# SPDX-License-Identifier: Apache-2.0
"""What MidoNet networks cannot do.

Each function returns words that complete "MidoNet networks do not support
...", or None. The API refuses with them, and the worker asks again, because
two requests can each pass the check and only together break the limit.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from neutron_lib import constants as n_const
from neutron_lib.api.definitions import portbindings

from midonet_ext import constants
from midonet_ext import exceptions
from midonet_ext.cluster import documents
from midonet_ext.overlay import dhcp_options

# A resource as Neutron's API shows it.
Resource = Mapping[str, Any]

IPV6_SUBNETS = 'IPv6 subnets'
TRUNKS = 'trunks'

_NETWORK_FEATURES = {
    'qos_policy_id': 'QoS policies',
    'vlan_transparent': 'VLAN transparency',
    'qinq': 'QinQ',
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
    new = {
        key: value for key, value in port.items() if value != original.get(key)
    }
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
        return _NETWORK_FEATURES['qos_policy_id']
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
