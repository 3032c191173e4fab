# SPDX-License-Identifier: Apache-2.0
"""The panel's entry in Horizon's menu."""

from django.utils.translation import gettext_lazy as _
import horizon


class NetworkNodes(horizon.Panel):
    """The Network Nodes panel, which only admins see."""

    name = _('Network Nodes')
    slug = 'network_nodes'
    permissions = ('openstack.services.network',)
    policy_rules = (('network', 'context_is_admin'),)
