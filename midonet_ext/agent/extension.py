# SPDX-License-Identifier: Apache-2.0
"""The base class and the decorators for an extension of any agent."""

from collections.abc import Callable
import inspect
from typing import TypeVar, cast

from neutron.objects import base as objects_base
from neutron_lib.agent import extension

_Method = TypeVar('_Method', bound=Callable[..., None])
_ResourceClass = type[objects_base.NeutronObject]

_RESOURCE = '_handled_resource'
_INTERVAL = '_periodic_interval'


class AgentExtension(extension.AgentExtension):
    """The base class of L3 agent extensions and of service drivers.

    The agent creates one instance, with no arguments, and calls
    ``consume_api`` and ``initialize``. It calls a method again if that
    raised, and from any thread, so make each safe to repeat.
    """

    # What the agent offers its extensions. Each subclass names the type.
    agent_api: object
    # Optional: a few totals, which the agent's state reports then carry.
    counters: dict[str, float]

    def consume_api(self, agent_api: object) -> None:
        self.agent_api = agent_api

    def initialize(self, connection: object, driver_type: str) -> None:
        """Set the extension up. No other hook runs until this succeeds."""

    def stop(self) -> None:
        """Called as the agent ends. Leave what runs on the node in place."""


def handles(resource_class: _ResourceClass) -> Callable[[_Method], _Method]:
    """Decorate a method to receive the versioned objects of a class.

    The agent calls ``method(context, resource, event_type)`` for each object
    that the server pushes.
    """
    return _mark(_RESOURCE, resource_class)


def periodic(seconds: float) -> Callable[[_Method], _Method]:
    """Decorate a method to be called as ``method(context)`` at an interval.

    The interval counts from the end of a call, so calls never overlap.
    """
    return _mark(_INTERVAL, seconds)


def handlers(extension_class: type) -> dict[str, _ResourceClass]:
    """Return the resource class of each handler, by the method's name."""
    return cast(dict[str, _ResourceClass], _marked(extension_class, _RESOURCE))


def periodic_tasks(extension_class: type) -> dict[str, float]:
    """Return the interval of each task, by the method's name."""
    return cast(dict[str, float], _marked(extension_class, _INTERVAL))


def _mark(label: str, value: object) -> Callable[[_Method], _Method]:
    def decorate(method: _Method) -> _Method:
        setattr(method, label, value)
        return method

    return decorate


def _marked(extension_class: type, label: str) -> dict[str, object]:
    methods = inspect.getmembers(extension_class, inspect.isfunction)
    return {n: getattr(m, label) for n, m in methods if hasattr(m, label)}
