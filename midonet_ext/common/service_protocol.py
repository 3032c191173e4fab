# SPDX-License-Identifier: Apache-2.0
"""What a service agent and the server say to each other."""

from typing import Any, NamedTuple, TypedDict

VERSION = '1.0'


class Kind(NamedTuple):
    """All that the framework knows of a service."""

    # Names its failover worker, and its resources in messages.
    resource: str
    agent_type: str
    binary: str
    agent_topic: str
    server_topic: str


class Outcome(TypedDict):
    revision: int
    error: str | None


class DeviceReport(TypedDict):
    driver: str
    capacity: int
    load: int
    error: str | None
    # All that the device holds, with None for what has not been tried.
    resources: dict[str, Outcome | None]


# By the device's name.
Report = dict[str, DeviceReport]
# The revision of each resource that a device must run. With None, it must
# leave its copy alone.
Assignment = dict[str, int | None]
# A resource in full, with its ``id`` and ``revision``.
Resource = dict[str, Any]
