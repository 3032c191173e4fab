# SPDX-License-Identifier: Apache-2.0
"""Reads request bodies, and normalises them as MidoNet does."""

from collections.abc import Callable, Mapping
import ipaddress
import re
import uuid

from midonet_ext.sandbox.midonet.documents import Document
from midonet_ext.sandbox.midonet.neutron import models
from midonet_ext.sandbox.simulation.messages import Failure

# Converts a field's value, which is None if omitted. Raises ValueError.
Reader = Callable[[object], object]
Fields = Mapping[str, Reader]

_PROTOCOLS = {
    '1': 'icmp',
    '2': 'igmp',
    '6': 'tcp',
    '8': 'egp',
    '17': 'udp',
    '33': 'dccp',
    '41': 'ipv6_encap',
    '43': 'ipv6_route',
    '44': 'ipv6_frag',
    '46': 'rsvp',
    '47': 'gre',
    '50': 'esp',
    '51': 'ah',
    '58': 'icmpv6',
    '59': 'ipv6_nonxt',
    '60': 'ipv6_opts',
    '89': 'ospf',
    '112': 'vrrp',
    '113': 'pgm',
    '132': 'sctp',
    '136': 'udplite',
}
_NETWORK_TYPES = ('FLAT', 'GRE', 'LOCAL', 'VLAN', models.UPLINK)


def read(fields: Fields, body: object) -> Document:
    """Return the known fields of a body, as the reply to a write has them."""
    if not isinstance(body, dict):
        raise Failure(400, 'A JSON object was expected.')
    document = {}
    for name, reader in fields.items():
        try:
            document[name] = reader(body.get(name))
        except ValueError as error:
            raise Failure(400, f'Bad value for {name}: {error}') from None
    return document


def stored(document: Document) -> Document:
    """Return what is stored of a document that was read."""
    if 'device_owner' not in document:
        return document
    pairs = _list(_object(_STORED_PAIR))(document['allowed_address_pairs'])
    return {
        **document,
        'device_owner': document['device_owner'] or models.VM,
        'allowed_address_pairs': pairs,
    }


def _optional(reader: Reader) -> Reader:
    return lambda value: None if value is None else reader(value)


def _object(fields: Fields) -> Reader:
    return lambda value: read(fields, value)


def _list(reader: Reader) -> Reader:
    def read_list(value: object) -> list[object]:
        if not isinstance(value, list | None):
            raise ValueError('it is not a list')
        return [reader(each) for each in value or []]

    return read_list


def _one_of(*names: str) -> Reader:
    def read_name(value: object) -> str:
        if _text(value).lower() not in names:
            raise ValueError(f'{value!r} is unknown')
        return _text(value).lower()

    return _optional(read_name)


def _text(value: object) -> str:
    if not isinstance(value, str | int | float):
        raise ValueError('it is missing, or not text')
    return str(value)


def _integer(value: object) -> int:
    return int(_text(value))


def _boolean(value: object) -> bool:
    if value not in (None, True, False, 'true', 'false'):
        raise ValueError('it is not a boolean')
    return value in (True, 'true')


def _id(value: object) -> str:
    return str(uuid.UUID(_text(value)))


def _address(value: object) -> str:
    ipaddress.ip_address(_text(value))
    return _text(value)


def _address_or_prefix(value: object) -> str:
    ipaddress.ip_interface(_text(value))
    return _text(value)


def _prefix(value: object) -> str:
    length = ipaddress.ip_interface(_text(value)).network.prefixlen
    return f'{_text(value).partition("/")[0]}/{length}'


def _mac(value: object) -> str:
    if not re.fullmatch(r'(?i)([0-9a-f]{1,2}:){5}[0-9a-f]{1,2}', _text(value)):
        raise ValueError('it is not a MAC address')
    return _text(value)


def _protocol(value: object) -> str:
    name = _text(value).lower()
    name = _PROTOCOLS.get(name, name)
    if name not in _PROTOCOLS.values():
        raise ValueError(f'{value!r} is unknown')
    return name


def _network_type(value: object) -> str | None:
    name = _text(value).upper()
    return name if name in _NETWORK_TYPES else None


def _owner(value: object) -> str | None:
    if _text(value).startswith('compute:'):
        return models.VM
    return _text(value) if value in models.OWNERS else None


_TEXT = _optional(_text)
_INTEGER = _optional(_integer)
_ID = _optional(_id)
_ADDRESS = _optional(_address)
_ROUTES = _list(_object({'destination': _prefix, 'nexthop': _address}))
_PAIR = {'ip_address': _address_or_prefix, 'mac_address': _optional(_mac)}
_STORED_PAIR = {**_PAIR, 'ip_address': _prefix}
_RESOURCE = {'id': _ID, 'tenant_id': _TEXT}

NETWORK: Fields = {
    **_RESOURCE,
    'name': _TEXT,
    'status': _TEXT,
    'shared': _boolean,
    'admin_state_up': _boolean,
    'router:external': _boolean,
    'provider:network_type': _optional(_network_type),
    'qos_policy_id': _ID,
}
SUBNET: Fields = {
    **_RESOURCE,
    'name': _TEXT,
    'network_id': _id,
    'cidr': _prefix,
    'ip_version': _INTEGER,
    'gateway_ip': _ADDRESS,
    'enable_dhcp': _boolean,
    'shared': _boolean,
    'allocation_pools': _list(_object({'start': _ADDRESS, 'end': _ADDRESS})),
    'dns_nameservers': _list(_address),
    'host_routes': _ROUTES,
}
PORT: Fields = {
    **_RESOURCE,
    'name': _TEXT,
    'status': _TEXT,
    'network_id': _id,
    'admin_state_up': _boolean,
    'mac_address': _mac,
    'fixed_ips': _list(_object({'ip_address': _address, 'subnet_id': _id})),
    'device_id': _TEXT,
    'device_owner': _optional(_owner),
    'security_groups': _list(_id),
    'binding:host_id': _TEXT,
    'binding:profile': _optional(_object({'interface_name': _TEXT})),
    'port_security_enabled': lambda value: value is None or _boolean(value),
    'allowed_address_pairs': _optional(_list(_object(_PAIR))),
    'extra_dhcp_opts': _list(_object({'opt_name': _text, 'opt_value': _text})),
    'qos_policy_id': _ID,
}
SECURITY_GROUP_RULE: Fields = {
    **_RESOURCE,
    'security_group_id': _id,
    'direction': _one_of('ingress', 'egress'),
    'ethertype': _one_of('ipv4', 'ipv6', 'arp'),
    'protocol': _optional(_protocol),
    'port_range_min': _INTEGER,
    'port_range_max': _INTEGER,
    'remote_ip_prefix': _optional(_address_or_prefix),
    'remote_group_id': _ID,
}
SECURITY_GROUP: Fields = {
    **_RESOURCE,
    'name': _TEXT,
    'description': _TEXT,
    'security_group_rules': _list(_object(SECURITY_GROUP_RULE)),
}
ROUTER: Fields = {
    **_RESOURCE,
    'name': _TEXT,
    'status': _TEXT,
    'admin_state_up': _boolean,
    'gw_port_id': _ID,
    'external_gateway_info': _optional(
        _object({'network_id': _ID, 'enable_snat': _boolean})
    ),
    'routes': _ROUTES,
}
ROUTER_INTERFACE: Fields = {
    'id': _id,
    'port_id': _id,
    'subnet_ids': _list(_id),
}
FLOATING_IP: Fields = {
    **_RESOURCE,
    'floating_ip_address': _address,
    'floating_network_id': _ID,
    'router_id': _ID,
    'port_id': _ID,
    'fixed_ip_address': _ADDRESS,
}
BINDING: Fields = {'portId': _id, 'interfaceName': _text}
