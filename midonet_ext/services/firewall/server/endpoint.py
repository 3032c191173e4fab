# SPDX-License-Identifier: Apache-2.0
"""The RPC calls that the nodes' firewall extension makes to the server."""

from neutron.api.rpc.callbacks.producer import registry
from neutron_lib import context as n_context
from neutron_lib.db import api as db_api
import oslo_messaging

from midonet_ext.common import rpc as common_rpc
from midonet_ext.services.firewall import objects
from midonet_ext.services.firewall import rpc
from midonet_ext.services.firewall.server import activity
from midonet_ext.services.firewall.server import status
from midonet_ext.services.firewall.server import store


class FirewallEndpoint:
    """Takes the nodes' reports, and gives them their routers' firewalls."""

    target = oslo_messaging.Target(version=rpc.VERSION)

    @db_api.retry_if_session_inactive()
    def report(
        self, context: n_context.Context, host: str, routers: rpc.Report
    ) -> list[str]:
        """Store what a node enforces, and return its outdated routers' ids."""
        with db_api.CONTEXT_WRITER.using(context) as session:
            outdated = status.record(session.connection(), host, routers)
        with db_api.CONTEXT_WRITER.using(context) as session:
            status.finish_creations(session.connection(), routers)
        return outdated

    @db_api.retry_if_session_inactive()
    def report_activity(
        self,
        context: n_context.Context,
        host: str,
        routers: rpc.ActivityReport,
    ) -> list[str]:
        """Store counters and logs, and return the routers to send again."""
        again = []
        for router_id, groups in routers.items():
            with db_api.CONTEXT_WRITER.using(context) as session:
                connection = session.connection()
                if not activity.record(connection, host, router_id, groups):
                    again.append(router_id)
        return again

    @db_api.retry_if_session_inactive()
    def get_router_firewall(
        self,
        context: n_context.Context,
        host: str,
        router_id: str,
        version: str,
    ) -> dict[str, object]:
        """Return a router's groups and rules, as a serialized object.

        Neutron's ``pull`` gives the same, but its client is slow to recover
        from an outage.
        """
        firewall = _pull(objects.RouterFirewall.obj_name(), router_id, context)
        primitive: dict[str, object] = firewall.obj_to_primitive(
            target_version=version
        )
        return primitive


def provide_firewalls() -> None:
    """Answer Neutron's ``pull``, which nodes of version 1.0 call."""
    registry.provide(_pull, objects.RouterFirewall.obj_name())


def listen() -> list[oslo_messaging.MessageHandlingServer]:
    """Start to answer the nodes' calls, and return the RPC servers."""
    return list(common_rpc.listen(rpc.TOPIC, FirewallEndpoint()))


def _pull(
    resource_type: str, router_id: str, context: n_context.Context
) -> objects.RouterFirewall:
    # A writer, as a replica could lag behind the revision just pushed.
    with db_api.CONTEXT_WRITER.using(context) as session:
        return store.router_firewall(session.connection(), router_id)
