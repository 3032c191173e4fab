# SPDX-License-Identifier: Apache-2.0
from neutron.api import extensions
from neutron.api.v2 import base
from neutron_lib.api import extensions as api_extensions
from neutron_lib.plugins import directory

from midonet_ext.extensions import _agent_membership as definition


# Neutron derives this name from the file's.
class Agent_membership(api_extensions.APIExtensionDescriptor):
    api_definition = definition

    @classmethod
    def get_resources(cls) -> list[extensions.ResourceExtension]:
        name = definition.COLLECTION_NAME
        controller = base.create_resource(
            name,
            definition.RESOURCE_NAME,
            directory.get_plugin(),
            definition.RESOURCE_ATTRIBUTE_MAP[name],
            allow_bulk=True,
            allow_pagination=True,
            allow_sorting=True,
        )
        return [extensions.ResourceExtension(name, controller)]
