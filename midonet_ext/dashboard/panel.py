# SPDX-License-Identifier: Apache-2.0
from django.utils.translation import gettext_lazy as _
import horizon


class MidonetHosts(horizon.Panel):
    name = _('MidoNet Hosts')
    slug = 'midonet_hosts'
    permissions = ('openstack.services.network',)
    policy_rules = (('network', 'context_is_admin'),)
