# SPDX-License-Identifier: Apache-2.0
"""The ``agent-membership`` extension: ``/agent_memberships``."""

from neutron.api import extensions
from neutron.pecan_wsgi.controllers import utils as pecan_utils
from neutron_lib.api import extensions as api_extensions
from neutron_lib.plugins import directory

from midonet_ext.extensions import _agent_membership as definition
from midonet_ext.extensions import _bulk

_NAME = definition.COLLECTION_NAME
_ATTRIBUTES = definition.RESOURCE_ATTRIBUTE_MAP[_NAME]


class Agent_membership(api_extensions.APIExtensionDescriptor):
    """Adds agent memberships to the API, with a limit on bulk requests."""

    api_definition = definition

    @classmethod
    def get_resources(cls) -> list[extensions.ResourceExtension]:
        plugin, limit = directory.get_plugin(), definition.MAX_BULK_SIZE
        return [_bulk.collection(_NAME, plugin, _ATTRIBUTES, limit)]

    @classmethod
    def get_pecan_resources(cls) -> list[pecan_utils.PecanResourceExtension]:
        plugin, limit = directory.get_plugin(), definition.MAX_BULK_SIZE
        return [_bulk.pecan_collection(_NAME, plugin, _ATTRIBUTES, limit)]
