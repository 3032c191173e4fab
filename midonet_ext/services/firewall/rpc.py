# SPDX-License-Identifier: Apache-2.0
"""The nodes' calls to the server."""

from typing import Any, TypedDict

from neutron.api.rpc.handlers import resources_rpc
from neutron_lib import context as n_context
from neutron_lib import rpc as n_rpc
from oslo_config import cfg
import oslo_messaging

from midonet_ext.common import runner
from midonet_ext.services.firewall import objects

TOPIC = 'midonet-firewall'
VERSION = '1.0'


class Outcome(TypedDict):
    revision: int
    error: str | None


# By router id, then by group id.
Report = dict[str, dict[str, Outcome]]


class ServerUnavailable(runner.ExpectedError):
    def __init__(self, cause: Exception) -> None:
        first_line = str(cause).partition('\n')[0]
        super().__init__(
            f"no answer from the server's firewall plugin: {first_line}"
        )


class ServerApi:
    def __init__(self) -> None:
        target = oslo_messaging.Target(topic=TOPIC, version=VERSION)
        self._client = n_rpc.get_client(target)

    def groups(self, context: n_context.Context, router_id: str) -> list[Any]:
        try:
            firewall = resources_rpc.ResourcesPullRpcApi().pull(
                context, objects.RouterFirewall.obj_name(), router_id
            )
        except oslo_messaging.MessagingException as error:
            raise ServerUnavailable(error) from error
        return list(firewall.groups)

    def report(self, context: n_context.Context, routers: Report) -> list[str]:
        """Tell of every router on this node; return those out of date."""
        # With a timeout of its own, Neutron's client does not back off.
        call = self._client.prepare(timeout=cfg.CONF.rpc_response_timeout).call
        try:
            return list(
                call(context, 'report', host=cfg.CONF.host, routers=routers)
            )
        except oslo_messaging.MessagingException as error:
            raise ServerUnavailable(error) from error
