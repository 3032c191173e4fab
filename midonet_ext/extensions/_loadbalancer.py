# SPDX-License-Identifier: Apache-2.0
"""The API definition of ``lbaas``: load balancing, version 1."""

from collections.abc import Callable
import contextlib
import ipaddress
import re

from neutron_lib.api import converters
from neutron_lib.api import validators

from midonet_ext._i18n import _
from midonet_ext.common import lbaas_fields

MAX_MONITORS = 16
_MAX_ZONES = 16

_Attribute = dict[str, object]
_Converter = Callable[[object], object]


def _to_number(value: object) -> object:
    """Convert a string of digits, and leave the rest to the validator.

    Neutron's converter would take 1.5 and true, and crash on infinity.
    """
    if isinstance(value, str) and re.fullmatch(r'-?[0-9]{1,12}', value):
        return int(value)
    return value


def _to_address(value: object) -> object:
    with contextlib.suppress(ValueError):
        if isinstance(value, str):
            return str(ipaddress.ip_address(value))
    return value


def _to_upper(value: object) -> object:
    return value.upper() if isinstance(value, str) else value


def _to_lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _to_persistence(value: object) -> object:
    if not isinstance(value, dict):
        return value
    given = {key: each for key, each in value.items() if each is not None}
    return {**given, 'type': _to_upper(value.get('type'))} if given else None


def _validate_optional(value: object, field: str) -> str | None:
    return None if value is None else lbaas_fields.problem(value, field)


def _validate_list(value: object, rule: tuple[str, int]) -> str | None:
    field, most = rule
    if not isinstance(value, list) or len(value) > most:
        return _('Expected a list of at most %d items') % most
    return next(
        filter(None, (lbaas_fields.problem(v, field) for v in value)), None
    )


def _validate_persistence(value: object, _unused: object = None) -> str | None:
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

# A list or an object, by which one can neither filter nor sort.
_READ_ONLY_NESTED: _Attribute = {
    'allow_post': False,
    'allow_put': False,
    'is_visible': True,
}
_READ_ONLY: _Attribute = {
    **_READ_ONLY_NESTED,
    'is_filter': True,
    'is_sort_key': True,
}


def _create_only(
    field: str, convert_to: _Converter | None = None, **properties: object
) -> _Attribute:
    """Define an attribute that only a POST can set.

    ``field`` names the rule in ``lbaas_fields`` that validates it.
    """
    is_optional = properties.get('default', ...) is None
    validator = 'type:midonet_lb_or_none' if is_optional else 'type:midonet_lb'
    return {
        **_READ_ONLY,
        'allow_post': True,
        'convert_to': convert_to or (lambda value: value),
        'validate': {validator: field},
        **properties,
    }


def _updatable(
    field: str, convert_to: _Converter | None = None, **properties: object
) -> _Attribute:
    """Define an attribute that a PUT can also set."""
    return _create_only(field, convert_to, allow_put=True, **properties)


def _list(field: str, most: int, **properties: object) -> _Attribute:
    """Define an attribute that lists at most that many values of a field."""
    return {
        **_READ_ONLY_NESTED,
        'allow_post': True,
        'default': [],
        'convert_to': converters.convert_none_to_empty_list,
        'validate': {'type:midonet_lb_list': (field, most)},
        **properties,
    }


_COMMON: dict[str, _Attribute] = {
    'id': {**_READ_ONLY, 'primary_key': True},
    # Neutron wants the two to be equal.
    **dict.fromkeys(
        ['project_id', 'tenant_id'],
        _create_only('text', required_by_policy=True),
    ),
    'admin_state_up': {
        **_READ_ONLY,
        'allow_post': True,
        'allow_put': True,
        'default': True,
        'convert_to': converters.convert_to_boolean,
    },
}
_STATUS = {'status': _READ_ONLY, 'status_description': _READ_ONLY}
_NAME_AND_DESCRIPTION = {
    name: _updatable(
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
        **_NAME_AND_DESCRIPTION,
        'subnet_id': _create_only('id', _to_lower),
        'protocol': _create_only('protocol', _to_upper),
        'lb_method': _updatable('lb_method', _to_upper),
        'provider': _create_only(
            'text', _to_lower, default=None, enforce_policy=True
        ),
        'availability_zone_hints': _list('text', _MAX_ZONES),
        'health_monitors': _list('id', MAX_MONITORS, allow_put=True),
        'health_monitors_status': _READ_ONLY_NESTED,
        'members': _READ_ONLY_NESTED,
        'vip_id': _READ_ONLY,
    },
    'vips': {
        **_COMMON,
        **_STATUS,
        **_NAME_AND_DESCRIPTION,
        'pool_id': _updatable('id', _to_lower),
        'subnet_id': _create_only('id', _to_lower),
        'protocol': _create_only('protocol', _to_upper),
        'protocol_port': _create_only('protocol_port', _to_number),
        'address': _create_only('address', _to_address, default=None),
        'connection_limit': _updatable(
            'connection_limit', _to_number, default=-1
        ),
        'session_persistence': {
            **_READ_ONLY_NESTED,
            'allow_post': True,
            'allow_put': True,
            'default': None,
            'convert_to': _to_persistence,
            'validate': {'type:midonet_lb_persistence': None},
        },
        'port_id': _READ_ONLY,
    },
    'members': {
        **_COMMON,
        **_STATUS,
        'pool_id': _updatable('id', _to_lower),
        'address': _create_only('address', _to_address),
        'protocol_port': _create_only('protocol_port', _to_number),
        'weight': _updatable('weight', _to_number, default=1),
    },
    'health_monitors': {
        **_COMMON,
        'type': _create_only('type', _to_upper),
        'delay': _updatable('delay', _to_number),
        'timeout': _updatable('timeout', _to_number),
        'max_retries': _updatable('max_retries', _to_number),
        # Only some monitors show these, so they cannot order a list.
        **{
            name: _updatable(name, convert, default=value, is_sort_key=False)
            for name, convert, value in (
                ('http_method', _to_upper, 'GET'),
                ('url_path', None, '/'),
                ('expected_codes', None, '200'),
            )
        },
        'pools': _READ_ONLY_NESTED,
    },
}
SUB_RESOURCE_ATTRIBUTE_MAP: dict[str, object] = {}
ACTION_MAP: dict[str, object] = {}
ACTION_STATUS: dict[str, object] = {}
REQUIRED_EXTENSIONS: list[str] = []
OPTIONAL_EXTENSIONS: list[str] = []
