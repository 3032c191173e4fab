# SPDX-License-Identifier: Apache-2.0
"""The interface of a service agent's driver."""

import abc
from collections.abc import Mapping
from typing import Any, NamedTuple

from oslo_config import cfg

from midonet_ext.agent import extension
from midonet_ext.common import rpc
from midonet_ext.common import service_protocol as protocol
from midonet_ext.runtime import runner


class Device(NamedTuple):
    # Unique among the agent's devices.
    name: str
    capacity: int
    # How many of its resources may be changed at once.
    parallelism: int = 1


class Observation(NamedTuple):
    # False to have the resource ensured again at once.
    intact: bool = True
    # Its share of the device's load, such as its open connections.
    load: int = 0
    # For the service's plugin, as JSON.
    details: Any = None


class DeviceDegraded(runner.ExpectedError):
    """Raised by a survey that has read a device which can take nothing new.

    The device is reported as failed, but the agent goes on watching, changing
    and removing what is on it.
    """

    def __init__(self, reason: str, found: Mapping[str, Observation]) -> None:
        super().__init__(reason)
        self.found = found


class ServiceDriver(extension.AgentExtension):
    """Calls for one resource never overlap. Each must be safe to repeat."""

    agent_api: rpc.ServerClient

    @classmethod
    @abc.abstractmethod
    def devices(cls, conf: cfg.ConfigOpts) -> list[Device]:
        """Check the options. Raise InvalidOption to stop start-up."""

    @abc.abstractmethod
    def survey(self, device: str) -> Mapping[str, Observation]:
        """Return all that is there, by id. Raise if the device has failed."""

    @abc.abstractmethod
    def ensure(self, device: str, resource: protocol.Resource) -> None:
        """Make it run as described, from whatever state it is in."""

    @abc.abstractmethod
    def remove(self, device: str, resource_id: str) -> None:
        """Leave nothing of it."""
