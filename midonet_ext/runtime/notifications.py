# SPDX-License-Identifier: Apache-2.0
"""Emit oslo notifications, in the background: a dead broker delays nothing."""

from collections.abc import Callable, Mapping, Sequence
import functools
from typing import Final, NamedTuple

from neutron_lib import context as n_context
from neutron_lib import rpc as n_rpc

from midonet_ext.runtime import runner

AGENT_DOWN: Final = 'midonet_agent.down'
AGENT_UP: Final = 'midonet_agent.up'
MEMBERSHIP_STATUS: Final = 'agent_membership.status'


class Event(NamedTuple):
    """One notification: its event type and its payload."""

    type: str
    payload: Mapping[str, object]


Emit = Callable[[Sequence[Event]], None]


def discard(events: Sequence[Event]) -> None:
    """An ``Emit`` that sends nothing."""


class Emitter:
    """An ``Emit`` that returns at once, and sends in order with retries."""

    def __init__(self) -> None:
        self._runner = runner.Runner('Notifications', deadline=0)

    def __call__(self, events: Sequence[Event]) -> None:
        if events:
            send = functools.partial(_send, list(events))
            self._runner.submit('events', runner.Call('send', send))


def _send(events: Sequence[Event]) -> None:
    notifier = n_rpc.get_notifier('network')
    context = n_context.get_admin_context_without_session()
    for event in events:
        notifier.info(context, event.type, event.payload)
