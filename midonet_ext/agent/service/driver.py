# SPDX-License-Identifier: Apache-2.0
"""The interface of a service agent's driver."""

import abc
from collections.abc import Mapping
from typing import NamedTuple

from oslo_config import cfg

from midonet_ext.agent import extension
from midonet_ext.common import rpc
from midonet_ext.common import service_protocol as protocol
from midonet_ext.runtime import runner


class Device(NamedTuple):
    """A place where a driver runs resources, such as a host or a BIG-IP."""

    # Unique among the agent's devices.
    name: str
    # How many resources it can hold.
    capacity: int
    # How many of its resources may be changed at once.
    parallelism: int = 1


class Observation(NamedTuple):
    """What a survey found out about one resource on a device."""

    # False to have the resource ensured again at once.
    intact: bool = True
    # Its share of the device's load, such as its open connections.
    load: int = 0
    # Any JSON value for the service's plugin, such as statistics.
    details: object = None


class DeviceDegraded(runner.ExpectedError):
    """Raised by a survey that has read a device which can take nothing new.

    The device is reported as failed, but the agent goes on watching, changing
    and removing what is on it.
    """

    def __init__(self, reason: str, found: Mapping[str, Observation]) -> None:
        super().__init__(reason)
        self.found = found


class ServiceDriver(extension.AgentExtension):
    """The base class of a driver, which runs resources on its devices.

    Calls for one resource never overlap, but a survey may run beside them.
    Each method must be safe to repeat, and must time out by itself.
    """

    agent_api: rpc.ServerClient

    @classmethod
    @abc.abstractmethod
    def devices(cls, conf: cfg.ConfigOpts) -> list[Device]:
        """Return the devices that the options describe.

        This runs before any instance exists. Raise ``InvalidOption`` to stop
        the agent from starting.
        """

    @abc.abstractmethod
    def survey(self, device: str) -> Mapping[str, Observation]:
        """Return every resource that is on the device, by its id.

        Raise if the device cannot be read. The agent then changes nothing on
        it until a survey succeeds.
        """

    @abc.abstractmethod
    def ensure(self, device: str, resource: protocol.Resource) -> None:
        """Create or update the resource, from whatever state it is in."""

    @abc.abstractmethod
    def remove(self, device: str, resource_id: str) -> None:
        """Remove every part of the resource, which may be gone already."""
