# SPDX-License-Identifier: Apache-2.0
"""Neutron's plugins that would load its own router plugin beside ours."""

from neutron.services.conntrack_helper import plugin as conntrack_helper
from neutron.services.portforwarding import pf_plugin


class PortForwardingPlugin(pf_plugin.PortForwardingPlugin):
    required_service_plugins = ['midonet_router']

    __native_pagination_support = True
    __native_sorting_support = True


class ConntrackHelperPlugin(conntrack_helper.Plugin):
    required_service_plugins = ['midonet_router']

    __native_pagination_support = True
    __native_sorting_support = True
