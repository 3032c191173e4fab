# SPDX-License-Identifier: Apache-2.0
"""The API definition of ``fwaas-status-description``."""

from neutron_lib.api.definitions import firewall_v2

ALIAS = 'fwaas-status-description'
IS_SHIM_EXTENSION = False
IS_STANDARD_ATTR_EXTENSION = False
NAME = 'Firewall group status description'
API_PREFIX = firewall_v2.API_PREFIX
DESCRIPTION = 'Give the reason for the status of a firewall group.'
UPDATED_TIMESTAMP = '2026-12-25T00:00:00-00:00'
RESOURCE_ATTRIBUTE_MAP: dict[str, dict[str, dict[str, object]]] = {
    'firewall_groups': {
        'status_description': {
            'allow_post': False,
            'allow_put': False,
            'is_visible': True,
        }
    }
}
SUB_RESOURCE_ATTRIBUTE_MAP: dict[str, object] = {}
ACTION_MAP: dict[str, object] = {}
ACTION_STATUS: dict[str, object] = {}
REQUIRED_EXTENSIONS = [firewall_v2.ALIAS]
OPTIONAL_EXTENSIONS: list[str] = []
