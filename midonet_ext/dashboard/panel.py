# SPDX-License-Identifier: Apache-2.0
"""The panel's entry in Horizon's menu."""

from django.utils.translation import gettext_lazy as _
import horizon


class MidonetHosts(horizon.Panel):
    """The MidoNet Hosts panel, which only admins see."""

    name = _('MidoNet Hosts')
    slug = 'midonet_hosts'
    permissions = ('openstack.services.network',)
    policy_rules = (('network', 'context_is_admin'),)
