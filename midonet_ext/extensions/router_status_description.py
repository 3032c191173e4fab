# SPDX-License-Identifier: Apache-2.0
"""The ``router-status-description`` extension."""

from neutron_lib.api import extensions

from midonet_ext.extensions import _router_status_description as definition


class Router_status_description(extensions.APIExtensionDescriptor):
    """Adds ``status_description`` to routers."""

    api_definition = definition
