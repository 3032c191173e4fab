# SPDX-License-Identifier: Apache-2.0
"""The RPC calls that the firewall's nodes make to the server."""

from typing import TypedDict

from neutron_lib import context as n_context

from midonet_ext.common import resources
from midonet_ext.common import rpc
from midonet_ext.common import service_protocol
from midonet_ext.services.firewall import objects

TOPIC = 'midonet-firewall'
# 1.1 adds get_router_firewall, and 1.2 report_activity.
VERSION = '1.2'

Outcome = service_protocol.Outcome
# What a node enforces: by router id, then by group id.
Report = dict[str, dict[str, Outcome]]

# Stands for the closing deny where a rule's id is expected.
CLOSING_DENY = 'default'
MAX_LOG_ENTRIES = 100
# Packets and bytes, by rule id. A rule that has counted nothing is left out.
Counters = dict[str, list[int]]


class Activity(TypedDict):
    """What one group has done on one router."""

    # By direction.
    counters: dict[str, Counters]
    denied: list[resources.DeniedConnection]


# By router id, then by group id.
ActivityReport = dict[str, dict[str, Activity]]


class ServerApi:
    """A node's client of the firewall plugin. A call may raise NoAnswer."""

    def __init__(self) -> None:
        peer = "the server's firewall plugin"
        self._client = rpc.ServerClient(peer, TOPIC, VERSION)

    def groups(
        self, context: n_context.Context, router_id: str
    ) -> list[objects.RouterFirewallGroup]:
        """Fetch the firewall groups that a router must enforce."""
        kind = objects.RouterFirewall
        primitive = self._client.call(
            'get_router_firewall', router_id=router_id, version=kind.VERSION
        )
        firewall = kind.clean_obj_from_primitive(primitive)
        return list(firewall.groups)

    def report(self, routers: Report) -> list[str]:
        """Report on every router here, and return the ids of outdated ones."""
        return list(self._client.call('report', routers=routers))

    def report_activity(self, routers: ActivityReport) -> list[str]:
        """Report on some routers, and return the ids of any to send again."""
        return list(self._client.call('report_activity', routers=routers))
