# SPDX-License-Identifier: Apache-2.0
"""The RPC payloads that a service agent and the server exchange.

The agent calls ``sync`` with a Report, and gets an Assignment for each device.
It calls ``fetch`` for each Resource of which it lacks the assigned revision,
and ``observe`` with its drivers' details. The server casts only ``wake``,
which asks for a sync.
"""

from typing import Any, NamedTuple, TypedDict

VERSION = '1.0'


class Kind(NamedTuple):
    """The names that identify a service, such as load balancing."""

    # What the service runs, such as 'pool'. It also names the failover worker.
    resource: str
    agent_type: str
    binary: str
    agent_topic: str
    server_topic: str


class Outcome(TypedDict):
    """The revision that a node last tried to apply, and why that failed."""

    revision: int
    error: str | None


class DeviceReport(TypedDict):
    """The state of one device, as its agent tells it to the server."""

    driver: str
    capacity: int
    load: int
    # Why the device cannot be used, if it cannot.
    error: str | None
    # Every resource on the device by its id, with None if it was not applied.
    resources: dict[str, Outcome | None]


# All of an agent's devices, by name.
Report = dict[str, DeviceReport]
# The revision of each resource that a device must run. With None, it must
# leave its copy alone.
Assignment = dict[str, int | None]
# A resource in full. Each service defines the keys, beside ``id`` and
# ``revision``.
Resource = dict[str, Any]
