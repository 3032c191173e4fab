# SPDX-License-Identifier: Apache-2.0
"""Copy this file to Horizon's ``openstack_dashboard/local/enabled``."""

PANEL = 'network_nodes'
PANEL_DASHBOARD = 'admin'
PANEL_GROUP = 'network'
ADD_PANEL = 'midonet_ext.dashboard.nodes.panel.NetworkNodes'
