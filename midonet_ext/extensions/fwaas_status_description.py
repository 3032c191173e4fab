# SPDX-License-Identifier: Apache-2.0
"""The ``fwaas-status-description`` extension."""

from neutron_lib.api import extensions

from midonet_ext.extensions import _fwaas_status_description as definition


class Fwaas_status_description(extensions.APIExtensionDescriptor):
    """Adds ``status_description`` to firewall groups."""

    api_definition = definition
