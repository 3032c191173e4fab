# SPDX-License-Identifier: Apache-2.0
"""Switch a router's traffic and open connections from one node to another.

Without its connections, the new copy would not know how to undo their NAT, and
a firewall would take a server's next packet for the start of a new one.
"""

from collections.abc import Iterable

from oslo_log import log as logging

from midonet_ext.common import rpc
from midonet_ext.moves import l3_agents
from midonet_ext.moves import workload

LOG = logging.getLogger(__name__)

Context = workload.Context


def switch(context: Context, move: workload.Move) -> None:
    """Let a legacy router's prepared copy serve, and mute the old one."""
    known = copy_connections(context, move, [move.target])
    activate(context, move)
    if l3_agents.prepares_moves(move.source):
        _try(context, move.source, 'mute_router', move.resource_id)
        # The old copy's last frames may have drawn the traffic back.
        activate(context, move)
        copy_connections(context, move, [move.target], known)


def activate(context: Context, move: workload.Move) -> None:
    host, router_id = move.target.host, move.resource_id
    l3_agents.call(context, host, 'activate_router', router_id=router_id)


def copy_connections(
    context: Context,
    move: workload.Move,
    agents: Iterable[workload.Agent],
    known: frozenset[str] = frozenset(),
) -> frozenset[str]:
    """Give agents the source's connections, but for those ``known`` to them.

    Return what to pass as ``known`` the next time.
    """
    router_id = move.resource_id
    if not l3_agents.prepares_moves(move.source):
        return known
    entries = _try(context, move.source, 'get_connections', router_id)
    # What comes before the addresses holds a timer, and so changes.
    found = {entry.partition('src=')[2]: entry for entry in entries or ()}
    if new := [found[key] for key in found.keys() - known]:
        for agent in filter(l3_agents.prepares_moves, agents):
            _try(context, agent, 'add_connections', router_id, connections=new)
    return frozenset(found)


def _try(
    context: Context,
    agent: workload.Agent,
    method: str,
    router_id: str,
    **arguments: object,
) -> list[str] | None:
    """Make a call without which the move still works, only less smoothly."""
    try:
        answer: list[str] | None = l3_agents.call(
            context, agent.host, method, router_id=router_id, **arguments
        )
    except (rpc.NoAnswer, OSError) as error:
        cause = str(error).partition('\n')[0]
        LOG.warning('%s failed for router %s: %s', method, router_id, cause)
        return None
    return answer
