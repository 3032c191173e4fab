# SPDX-License-Identifier: Apache-2.0
"""The API definition of ``lbaas``: load balancing, version 1."""

import contextlib
import ipaddress
import re
from typing import Any

from neutron_lib.api import converters
from neutron_lib.api import validators

from midonet_ext._i18n import _
from midonet_ext.common import lbaas_fields

MAX_MONITORS = 16
_MAX_ZONES = 16

_Attribute = dict[str, Any]


def _to_number(value: Any) -> Any:
    """Neutron's converter would take 1.5 and true, and crash on infinity."""
    is_digits = isinstance(value, str) and re.fullmatch(
        r'-?[0-9]{1,12}', value
    )
    return int(value) if is_digits else value


def _to_address(value: Any) -> Any:
    with contextlib.suppress(ValueError):
        if isinstance(value, str):
            return str(ipaddress.ip_address(value))
    return value


def _to_upper(value: Any) -> Any:
    return value.upper() if isinstance(value, str) else value


def _to_lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _to_persistence(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    given = {key: each for key, each in value.items() if each is not None}
    return {**given, 'type': _to_upper(value.get('type'))} if given else None


def _validate_optional(value: Any, field: str) -> str | None:
    return None if value is None else lbaas_fields.problem(value, field)


def _validate_list(value: Any, rule: tuple[str, int]) -> str | None:
    field, most = rule
    if not isinstance(value, list) or len(value) > most:
        return _('Expected a list of at most %d items') % most
    return next(
        filter(None, (lbaas_fields.problem(v, field) for v in value)), None
    )


def _validate_persistence(value: Any, _unused: Any = None) -> str | None:
    if value is None:
        return None
    if not isinstance(value, dict) or value.keys() - {'type', 'cookie_name'}:
        return _('Expected null, or an object with type and cookie_name')
    if ('cookie_name' in value) != (value['type'] == lbaas_fields.APP_COOKIE):
        return _('APP_COOKIE needs a cookie_name, and no other type takes one')
    return lbaas_fields.problem(
        value['type'], 'persistence'
    ) or _validate_optional(value.get('cookie_name'), 'cookie_name')


validators.add_validator('midonet_lb', lbaas_fields.problem)
validators.add_validator('midonet_lb_or_none', _validate_optional)
validators.add_validator('midonet_lb_list', _validate_list)
validators.add_validator('midonet_lb_persistence', _validate_persistence)

_NESTED: _Attribute = {
    'allow_post': False,
    'allow_put': False,
    'is_visible': True,
}
_SHOWN: _Attribute = {**_NESTED, 'is_filter': True, 'is_sort_key': True}


def _fixed(field: str, convert_to: Any = None, **more: Any) -> _Attribute:
    """An attribute that is set at creation."""
    is_optional = more.get('default', ...) is None
    validator = 'type:midonet_lb_or_none' if is_optional else 'type:midonet_lb'
    return {
        **_SHOWN,
        'allow_post': True,
        'convert_to': convert_to or (lambda value: value),
        'validate': {validator: field},
        **more,
    }


def _changeable(field: str, convert_to: Any = None, **more: Any) -> _Attribute:
    return _fixed(field, convert_to, allow_put=True, **more)


def _list(field: str, most: int, **more: Any) -> _Attribute:
    return {
        **_NESTED,
        'allow_post': True,
        'default': [],
        'convert_to': converters.convert_none_to_empty_list,
        'validate': {'type:midonet_lb_list': (field, most)},
        **more,
    }


_COMMON = {
    'id': {**_SHOWN, 'primary_key': True},
    # Neutron wants the two to be equal.
    **dict.fromkeys(
        ['project_id', 'tenant_id'], _fixed('text', required_by_policy=True)
    ),
    'admin_state_up': {
        **_SHOWN,
        'allow_post': True,
        'allow_put': True,
        'default': True,
        'convert_to': converters.convert_to_boolean,
    },
}
_STATUS = {'status': _SHOWN, 'status_description': _SHOWN}
_LABELS = {
    name: _changeable(
        'text', lambda value: '' if value is None else value, default=''
    )
    for name in ('name', 'description')
}

ALIAS = 'lbaas'
# The plugin's name in Neutron's directory of plugins.
PLUGIN_TYPE = 'LOADBALANCER'
IS_SHIM_EXTENSION = False
IS_STANDARD_ATTR_EXTENSION = False
NAME = 'LoadBalancing service'
API_PREFIX = '/lb'
DESCRIPTION = 'Balance connections over pools of members.'
UPDATED_TIMESTAMP = '2026-12-25T00:00:00-00:00'
RESOURCE_ATTRIBUTE_MAP: dict[str, dict[str, _Attribute]] = {
    'pools': {
        **_COMMON,
        **_STATUS,
        **_LABELS,
        'subnet_id': _fixed('id', _to_lower),
        'protocol': _fixed('protocol', _to_upper),
        'lb_method': _changeable('lb_method', _to_upper),
        'provider': _fixed(
            'text', _to_lower, default=None, enforce_policy=True
        ),
        'availability_zone_hints': _list('text', _MAX_ZONES),
        'health_monitors': _list('id', MAX_MONITORS, allow_put=True),
        'health_monitors_status': _NESTED,
        'members': _NESTED,
        'vip_id': _SHOWN,
    },
    'vips': {
        **_COMMON,
        **_STATUS,
        **_LABELS,
        'pool_id': _changeable('id', _to_lower),
        'subnet_id': _fixed('id', _to_lower),
        'protocol': _fixed('protocol', _to_upper),
        'protocol_port': _fixed('protocol_port', _to_number),
        'address': _fixed('address', _to_address, default=None),
        'connection_limit': _changeable(
            'connection_limit', _to_number, default=-1
        ),
        'session_persistence': {
            **_NESTED,
            'allow_post': True,
            'allow_put': True,
            'default': None,
            'convert_to': _to_persistence,
            'validate': {'type:midonet_lb_persistence': None},
        },
        'port_id': _SHOWN,
    },
    'members': {
        **_COMMON,
        **_STATUS,
        'pool_id': _changeable('id', _to_lower),
        'address': _fixed('address', _to_address),
        'protocol_port': _fixed('protocol_port', _to_number),
        'weight': _changeable('weight', _to_number, default=1),
    },
    'health_monitors': {
        **_COMMON,
        'type': _fixed('type', _to_upper),
        'delay': _changeable('delay', _to_number),
        'timeout': _changeable('timeout', _to_number),
        'max_retries': _changeable('max_retries', _to_number),
        # Only some monitors show these, so they cannot order a list.
        **{
            name: _changeable(name, convert, default=value, is_sort_key=False)
            for name, convert, value in (
                ('http_method', _to_upper, 'GET'),
                ('url_path', None, '/'),
                ('expected_codes', None, '200'),
            )
        },
        'pools': _NESTED,
    },
}
SUB_RESOURCE_ATTRIBUTE_MAP: dict[str, Any] = {}
ACTION_MAP: dict[str, Any] = {}
ACTION_STATUS: dict[str, Any] = {}
REQUIRED_EXTENSIONS: list[str] = []
OPTIONAL_EXTENSIONS: list[str] = []
