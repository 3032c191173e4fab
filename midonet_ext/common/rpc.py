# SPDX-License-Identifier: Apache-2.0
"""Calls over the message bus that fail with one line."""

from collections.abc import Iterator
import contextlib
from typing import Any

from neutron_lib import context as n_context
from neutron_lib import rpc as n_rpc
from oslo_config import cfg
import oslo_messaging

from midonet_ext.common import runner


class NoAnswer(runner.ExpectedError):
    pass


@contextlib.contextmanager
def asking(peer: str) -> Iterator[None]:
    try:
        yield
    except oslo_messaging.MessagingException as error:
        cause = str(error).partition('\n')[0]
        raise NoAnswer(f'no answer from {peer}: {cause}') from error


class ServerClient:
    """A node's calls to a plugin. Each one names the node."""

    def __init__(self, peer: str, topic: str, version: str) -> None:
        self.peer = peer
        self._client = n_rpc.get_client(
            oslo_messaging.Target(topic=topic, version=version)
        )

    def call(self, method: str, **arguments: Any) -> Any:
        context = n_context.get_admin_context_without_session()
        # With a timeout of its own, Neutron's client does not back off.
        client = self._client.prepare(timeout=cfg.CONF.rpc_response_timeout)
        with asking(self.peer):
            return client.call(
                context, method, host=cfg.CONF.host, **arguments
            )


def listen(topic: str, *endpoints: object) -> Any:
    connection = n_rpc.Connection()
    connection.create_consumer(topic, list(endpoints), fanout=False)
    return connection.consume_in_threads()
