# SPDX-License-Identifier: Apache-2.0
"""What an extension of any kind of agent can declare."""

from collections.abc import Callable
import inspect
from typing import Any, TypeVar

from neutron_lib.agent import extension

_Method = TypeVar('_Method', bound=Callable[..., None])

_RESOURCE = '_handled_resource'
_INTERVAL = '_periodic_interval'


class AgentExtension(extension.AgentExtension):
    """Any method may be called again after it raised, and from any thread."""

    agent_api: Any
    # A few totals of its own, which the agent's reports then carry.
    counters: dict[str, float]

    def consume_api(self, agent_api: Any) -> None:
        self.agent_api = agent_api

    def initialize(self, connection: Any, driver_type: str) -> None:
        """Get ready. No other hook runs until this has succeeded."""

    def stop(self) -> None:
        """The agent is ending. What it set up on the node stays."""


def handles(resource_class: type) -> Callable[[_Method], _Method]:
    """Call ``method(context, resource, event_type)`` for each one pushed."""
    return _mark(_RESOURCE, resource_class)


def periodic(seconds: float) -> Callable[[_Method], _Method]:
    """Call ``method(context)`` at this interval, never twice at once."""
    return _mark(_INTERVAL, seconds)


def handlers(extension_class: type) -> dict[str, Any]:
    """Return the resource class of each handler, by the method's name."""
    return _marked(extension_class, _RESOURCE)


def periodic_tasks(extension_class: type) -> dict[str, float]:
    """Return the interval of each task, by the method's name."""
    return _marked(extension_class, _INTERVAL)


def _mark(label: str, value: object) -> Callable[[_Method], _Method]:
    def decorate(method: _Method) -> _Method:
        setattr(method, label, value)
        return method

    return decorate


def _marked(extension_class: type, label: str) -> dict[str, Any]:
    methods = inspect.getmembers(extension_class, inspect.isfunction)
    return {n: getattr(m, label) for n, m in methods if hasattr(m, label)}
