# SPDX-License-Identifier: Apache-2.0
"""The ``fwaas-large-policies`` extension."""

from neutron_lib.api import extensions

from midonet_ext.extensions import _fwaas_large_policies as definition


class Fwaas_large_policies(extensions.APIExtensionDescriptor):
    """Limits the size of policies and groups, and filters rules by policy."""

    api_definition = definition
