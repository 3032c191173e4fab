# SPDX-License-Identifier: Apache-2.0
from neutron.api import extensions
from neutron_lib.api import extensions as api_extensions
from neutron_lib.plugins import directory

from midonet_ext.extensions import _agent_membership as definition
from midonet_ext.extensions import _routes


# Neutron derives this name from the file's.
class Agent_membership(api_extensions.APIExtensionDescriptor):
    api_definition = definition

    @classmethod
    def get_resources(cls) -> list[extensions.ResourceExtension]:
        name, plugin = definition.COLLECTION_NAME, directory.get_plugin()
        attributes = definition.RESOURCE_ATTRIBUTE_MAP[name]
        return [_routes.collection(name, plugin, attributes, allow_bulk=True)]
