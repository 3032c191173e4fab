# SPDX-License-Identifier: Apache-2.0
"""The server's calls to this package's L3 agent, during a move."""

from typing import Any

from neutron.objects import agent as agent_obj
from neutron_lib import context as n_context
from neutron_lib import rpc as n_rpc
from neutron_lib.agent import topics
import oslo_messaging

from midonet_ext.common import rpc

Context = n_context.Context

_QUESTION_TIMEOUT, _WORK_TIMEOUT = 5, 30


def answers_is_wired(agent: agent_obj.Agent) -> bool:
    """Neutron's own L3 agent does not."""
    return 'extension_health' in agent.configurations


def prepares_moves(agent: agent_obj.Agent | None) -> bool:
    """Return whether an agent is alive and has ``agent.l3.moves``."""
    return bool(
        agent
        and agent.host
        and agent.configurations.get('prepares_moves')
        and agent.is_active
    )


def ask_is_wired(context: Context, host: str, router_id: str) -> bool | None:
    """Return whether an agent has wired a router, or None without a copy."""
    client = _client(host).prepare(timeout=_QUESTION_TIMEOUT)
    try:
        answer: bool | None = client.call(
            context, 'is_wired', router_id=router_id
        )
    except oslo_messaging.MessagingException:
        return False
    return answer


def call(context: Context, host: str, method: str, **arguments: object) -> Any:
    """Call a method and return its result, or raise ``rpc.NoAnswer``."""
    client = _client(host).prepare(timeout=_WORK_TIMEOUT)
    with rpc.asking(f'the L3 agent on {host}'):
        return client.call(context, method, **arguments)


def cast(
    context: Context, host: str, method: str, **arguments: object
) -> None:
    with rpc.asking('the message bus'):
        _client(host).cast(context, method, **arguments)


def _client(host: str) -> oslo_messaging.RPCClient:
    target = oslo_messaging.Target(topic=topics.L3_AGENT, server=host)
    return n_rpc.get_client(target)
