# SPDX-License-Identifier: Apache-2.0
from neutron_lib.api import extensions

from midonet_ext.extensions import _fwaas_large_policies as definition


# Neutron derives this name from the file's.
class Fwaas_large_policies(extensions.APIExtensionDescriptor):
    api_definition = definition
