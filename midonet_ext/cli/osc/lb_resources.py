# SPDX-License-Identifier: Apache-2.0
"""The load balancers' resources, as the ``openstack`` commands offer them.

The server checks the values, and supplies the defaults.
"""

import argparse

from midonet_ext.cli.osc import fields
from midonet_ext.common import lbaas_fields as lb

Field = fields.Field

_PERSISTENCE_FORMAT = 'type=<type>[,cookie_name=<name>]'


def _parse_persistence(text: str) -> dict[str, str]:
    pairs = (pair.partition('=') for pair in text.split(','))
    given = {key: value for key, _, value in pairs}
    if given.keys() - {'cookie_name'} != {'type'}:
        raise argparse.ArgumentTypeError(f'expected {_PERSISTENCE_FORMAT}')
    return given


_SUBNET = fields.Resource('subnet', '/subnets')

_NAME = Field('name', 'Its name', can_change=True, is_filter=True)
_DESCRIPTION = Field('description', 'Its description', can_change=True)
_STATE_COLUMNS = {'admin_state_up': 'Enabled', 'project_id': 'Project'}
_STATUS_COLUMNS = {
    'status_description': 'Status Description',
    **_STATE_COLUMNS,
}

POOL = fields.Resource(
    'pool',
    '/lb/pools',
    fields=[
        _NAME,
        _DESCRIPTION,
        Field(
            'subnet_id',
            "The members' subnet (name or ID)",
            refers_to=_SUBNET,
            required=True,
            is_filter=True,
        ),
        Field(
            'protocol',
            'The protocol of the clients and the members',
            choices=[lb.TCP, lb.HTTP, lb.HTTPS],
            required=True,
        ),
        Field(
            'lb_method',
            'How a member is chosen for a connection',
            choices=[lb.ROUND_ROBIN, lb.LEAST_CONNECTIONS, lb.SOURCE_IP],
            required=True,
            can_change=True,
        ),
        Field(
            'provider',
            'The kind of device that runs the pool, such as haproxy or f5',
            parse=str.lower,
            is_filter=True,
        ),
        Field(
            'availability_zone_hints',
            'A zone in which the pool may run (repeat for several)',
            repeats=True,
        ),
    ],
    cleared={'name': '', 'description': ''},
    columns={
        'id': 'ID',
        'name': 'Name',
        'provider': 'Provider',
        'protocol': 'Protocol',
        'vip_id': 'VIP',
        'status': 'Status',
    },
    long_columns={
        **_STATUS_COLUMNS,
        'lb_method': 'Method',
        'subnet_id': 'Subnet',
        'health_monitors': 'Monitors',
    },
)

_POOL_ID = Field(
    'pool_id',
    'Its pool (name or ID)',
    refers_to=POOL,
    required=True,
    can_change=True,
    is_filter=True,
)
_PROTOCOL_PORT = Field(
    'protocol_port',
    'The TCP port on which it listens',
    parse=int,
    required=True,
)

MEMBER = fields.Resource(
    'member',
    '/lb/members',
    has_name=False,
    fields=[
        _POOL_ID,
        Field('address', 'Its IP address', required=True, is_filter=True),
        _PROTOCOL_PORT,
        Field(
            'weight',
            'Its share of the connections, from 0 to 256',
            parse=int,
            can_change=True,
        ),
    ],
    columns={
        'id': 'ID',
        'pool_id': 'Pool',
        'address': 'Address',
        'protocol_port': 'Protocol Port',
        'weight': 'Weight',
        'status': 'Status',
    },
    long_columns=_STATUS_COLUMNS,
)

VIP = fields.Resource(
    'VIP',
    '/lb/vips',
    fields=[
        _NAME,
        _DESCRIPTION,
        _POOL_ID,
        _PROTOCOL_PORT,
        Field(
            'subnet_id',
            "The subnet of its address (name or ID; default: the pool's)",
            refers_to=_SUBNET,
        ),
        Field('address', 'Its IP address', is_filter=True),
        Field(
            'connection_limit',
            'The most connections that may be open at once',
            parse=int,
            can_change=True,
        ),
        Field(
            'session_persistence',
            f'Keep a client on one member, by the type {lb.SOURCE_IP}, '
            f'{lb.HTTP_COOKIE}, or {lb.APP_COOKIE} with a cookie_name',
            parse=_parse_persistence,
            metavar=_PERSISTENCE_FORMAT,
            can_change=True,
        ),
    ],
    cleared={
        **POOL.cleared,
        'connection_limit': -1,
        'session_persistence': None,
    },
    columns={
        'id': 'ID',
        'name': 'Name',
        'address': 'Address',
        'protocol': 'Protocol',
        'protocol_port': 'Protocol Port',
        'status': 'Status',
    },
    long_columns={**_STATUS_COLUMNS, 'pool_id': 'Pool', 'port_id': 'Port'},
)

MONITOR = fields.Resource(
    'monitor',
    '/lb/health_monitors',
    has_name=False,
    fields=[
        Field(
            'type',
            'The kind of check',
            choices=[lb.PING, lb.TCP, lb.HTTP, lb.HTTPS],
            required=True,
            is_filter=True,
        ),
        Field(
            'delay',
            'Seconds between two checks',
            parse=int,
            required=True,
            can_change=True,
        ),
        Field(
            'timeout',
            'Seconds that one check may take',
            parse=int,
            required=True,
            can_change=True,
        ),
        Field(
            'max_retries',
            'Failed checks after which a member is inactive',
            parse=int,
            required=True,
            can_change=True,
        ),
        Field('http_method', 'The method of an HTTP check', can_change=True),
        Field('url_path', 'The path of an HTTP check', can_change=True),
        Field(
            'expected_codes',
            'The HTTP statuses that pass, such as 200,202 or 200-204',
            can_change=True,
        ),
    ],
    columns={
        'id': 'ID',
        'type': 'Type',
        'delay': 'Delay',
        'timeout': 'Timeout',
        'max_retries': 'Max Retries',
    },
    long_columns={
        **_STATE_COLUMNS,
        'http_method': 'HTTP Method',
        'url_path': 'URL Path',
        'expected_codes': 'Expected Codes',
    },
)
