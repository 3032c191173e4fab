# SPDX-License-Identifier: Apache-2.0
"""Variants of the Neutron plugins that require the ``router`` plugin.

The originals would load Neutron's router plugin beside ``midonet_router``.
"""

from neutron.services.conntrack_helper import plugin as conntrack_helper
from neutron.services.portforwarding import pf_plugin


class PortForwardingPlugin(pf_plugin.PortForwardingPlugin):
    """Neutron's port forwarding, for use with ``midonet_router``."""

    required_service_plugins = ['midonet_router']

    __native_pagination_support = True
    __native_sorting_support = True


class ConntrackHelperPlugin(conntrack_helper.Plugin):
    """Neutron's conntrack helpers, for use with ``midonet_router``."""

    required_service_plugins = ['midonet_router']

    __native_pagination_support = True
    __native_sorting_support = True
