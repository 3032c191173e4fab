# SPDX-License-Identifier: Apache-2.0
"""Copy this file to Horizon's ``openstack_dashboard/local/enabled``."""

PANEL = 'midonet_hosts'
PANEL_DASHBOARD = 'admin'
PANEL_GROUP = 'network'
ADD_PANEL = 'midonet_ext.dashboard.panel.MidonetHosts'
ADD_HEADER_SECTIONS = ['midonet_ext.dashboard.staleness.HeaderView']
