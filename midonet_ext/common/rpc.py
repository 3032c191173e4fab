# SPDX-License-Identifier: Apache-2.0
"""Calls over the message bus that fail with one line."""

from collections.abc import Iterator
import contextlib
from typing import Any

from neutron_lib import context as n_context
from neutron_lib import rpc as n_rpc
from oslo_config import cfg
import oslo_messaging

from midonet_ext.common import errors

# Seconds without a sign of life from the server, after which a call counts
# as lost. While the server works on a call, it sends such signs.
_CALL_MONITOR_TIMEOUT = 5


class NoAnswer(errors.ExpectedError):
    """A call or a cast did not get through."""


def reconnect_promptly() -> None:
    """Shorten the pause between two tries to reach RabbitMQ.

    A sender blocks for as long as the broker is away, and oslo.messaging's
    default lets the pause grow to 30 seconds. An operator's value still wins.
    """
    # With another driver the option does not exist.
    with contextlib.suppress(cfg.NoSuchGroupError, cfg.NoSuchOptError):
        cfg.CONF.set_default('rabbit_interval_max', 1, 'oslo_messaging_rabbit')


@contextlib.contextmanager
def asking(peer: str) -> Iterator[None]:
    """Turn the message bus's errors into a NoAnswer that names the peer."""
    try:
        yield
    except oslo_messaging.MessagingException as error:
        cause = str(error).partition('\n')[0]
        raise NoAnswer(f'no answer from {peer}: {cause}') from error


class ServerClient:
    """Makes a node's RPC calls to a plugin, which ``peer`` names in errors."""

    def __init__(self, peer: str, topic: str, version: str) -> None:
        self.peer = peer
        self._client = n_rpc.get_client(
            oslo_messaging.Target(topic=topic, version=version)
        )

    def call(self, method: str, **arguments: object) -> Any:
        """Call a method, with the node's name as its argument ``host``.

        Raise NoAnswer if the call does not get through.
        """
        context = n_context.get_admin_context_without_session()
        # With a timeout of its own, Neutron's client does not back off. The
        # monitor finds a call that a restarting broker has dropped.
        client = self._client.prepare(
            timeout=cfg.CONF.rpc_response_timeout,
            call_monitor_timeout=_CALL_MONITOR_TIMEOUT,
        )
        with asking(self.peer):
            return client.call(
                context, method, host=cfg.CONF.host, **arguments
            )


def listen(
    topic: str, *endpoints: object
) -> list[oslo_messaging.MessageHandlingServer]:
    """Serve a topic, and return what ``start_rpc_listeners`` must return."""
    connection = n_rpc.Connection()
    connection.create_consumer(topic, list(endpoints), fanout=False)
    return list(connection.consume_in_threads())
