# SPDX-License-Identifier: Apache-2.0
"""The API definition of ``router-status-description``."""

from neutron_lib.api.definitions import l3

ALIAS = 'router-status-description'
IS_SHIM_EXTENSION = False
IS_STANDARD_ATTR_EXTENSION = False
NAME = 'Router status description'
DESCRIPTION = 'Give the reason for the status of a router.'
UPDATED_TIMESTAMP = '2026-12-26T00:00:00-00:00'
RESOURCE_ATTRIBUTE_MAP: dict[str, dict[str, dict[str, object]]] = {
    'routers': {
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
REQUIRED_EXTENSIONS = [l3.ALIAS]
OPTIONAL_EXTENSIONS: list[str] = []
