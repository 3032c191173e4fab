# SPDX-License-Identifier: Apache-2.0
"""The API definition of ``agent-membership``."""

import ipaddress
import re

from neutron_lib import constants
from neutron_lib.api import validators
from neutron_lib.api.definitions import agent

from midonet_ext._i18n import _

_THIS_NETWORK = ipaddress.IPv4Network('0.0.0.0/8')


def validate_tunnel_address(
    data: object, _unused: object = None
) -> str | None:
    try:
        # ipaddress would also take a number.
        address = ipaddress.IPv4Address(data if isinstance(data, str) else '')
    except ValueError:
        return _('%.64r is not one IPv4 address') % (data,)
    if (
        address.is_loopback
        or address.is_multicast
        or address.is_reserved
        or address in _THIS_NETWORK
    ):
        return _('%s is not a unicast address that hosts can reach') % data
    return None


def validate_agent_id(data: object, _unused: object = None) -> str | None:
    # Neutron's own check lets other spellings of one UUID pass.
    if isinstance(data, str) and re.fullmatch(constants.UUID_PATTERN, data):
        return None
    return _('%.64r is not a UUID') % (data,)


def _lower_case(data: object) -> object:
    return data.lower() if isinstance(data, str) else data


validators.add_validator('midonet_agent_id', validate_agent_id)
validators.add_validator('midonet_tunnel_address', validate_tunnel_address)

ALIAS = 'agent-membership'
IS_SHIM_EXTENSION = False
IS_STANDARD_ATTR_EXTENSION = False
NAME = 'MidoNet agent membership'
API_PREFIX = ''
DESCRIPTION = 'Admit MidoNet agents to the overlay network.'
UPDATED_TIMESTAMP = '2026-12-25T00:00:00-00:00'
RESOURCE_NAME = 'agent_membership'
COLLECTION_NAME = 'agent_memberships'
MAX_BULK_SIZE = 10_000
RESOURCE_ATTRIBUTE_MAP: dict[str, dict[str, dict[str, object]]] = {
    COLLECTION_NAME: {
        'id': {
            'allow_post': True,
            'allow_put': False,
            'convert_to': _lower_case,
            'validate': {'type:midonet_agent_id': None},
            'primary_key': True,
            'is_filter': True,
            'is_sort_key': True,
            'is_visible': True,
        },
        'ip_address': {
            'allow_post': True,
            'allow_put': False,
            'validate': {'type:midonet_tunnel_address': None},
            'is_filter': True,
            'is_sort_key': True,
            'is_visible': True,
        },
        'status': {
            'allow_post': False,
            'allow_put': False,
            'is_filter': True,
            'is_sort_key': True,
            'is_visible': True,
        },
        'status_description': {
            'allow_post': False,
            'allow_put': False,
            'is_visible': True,
        },
    }
}
SUB_RESOURCE_ATTRIBUTE_MAP: dict[str, object] = {}
ACTION_MAP: dict[str, object] = {}
ACTION_STATUS: dict[str, object] = {}
REQUIRED_EXTENSIONS = [agent.ALIAS]
OPTIONAL_EXTENSIONS: list[str] = []
