# SPDX-License-Identifier: Apache-2.0
"""The nodes' calls to the server."""

from typing import Any

from neutron.api.rpc.handlers import resources_rpc
from neutron_lib import context as n_context

from midonet_ext.common import rpc
from midonet_ext.common import service_protocol
from midonet_ext.services.firewall import objects

TOPIC = 'midonet-firewall'
VERSION = '1.0'

Outcome = service_protocol.Outcome
# By router id, then by group id.
Report = dict[str, dict[str, Outcome]]


class ServerApi:
    def __init__(self) -> None:
        peer = "the server's firewall plugin"
        self._client = rpc.ServerClient(peer, TOPIC, VERSION)

    def groups(self, context: n_context.Context, router_id: str) -> list[Any]:
        with rpc.asking(self._client.peer):
            firewall = resources_rpc.ResourcesPullRpcApi().pull(
                context, objects.RouterFirewall.obj_name(), router_id
            )
        return list(firewall.groups)

    def report(self, routers: Report) -> list[str]:
        """Tell of every router on this node; return those out of date."""
        return list(self._client.call('report', routers=routers))
