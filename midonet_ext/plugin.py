# SPDX-License-Identifier: Apache-2.0
"""The ``midonet`` core plugin."""

from neutron.plugins.ml2 import plugin as ml2

from midonet_ext.inventory import mixin as inventory
from midonet_ext.membership import mixin as membership
from midonet_ext.overlay import mixin as overlay
from midonet_ext.services.dhcp import mixin as dhcp


class MidonetPlugin(
    inventory.MidonetAgentMixin,
    membership.AgentMembershipMixin,
    overlay.OverlayMixin,
    dhcp.DhcpSchedulerMixin,
    ml2.Ml2Plugin,
):
    """ML2, with MidoNet's hosts as agents, and their membership."""
