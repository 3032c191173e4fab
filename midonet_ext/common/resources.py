# SPDX-License-Identifier: Apache-2.0
"""The API's resources, as the server builds them and the clients read them."""

from typing import TypedDict


class Interface(TypedDict):
    """A network interface of a MidoNet host."""

    name: str
    ip_addresses: list[str]


class MidonetConfigurations(TypedDict):
    """The ``configurations`` field of a MidoNet agent."""

    interfaces: list[Interface]
    hostname: str
    tunnel_ip: str | None
    stale: bool


class Agent(TypedDict):
    """The fields of an agent that our clients read."""

    id: str
    agent_type: str
    host: str
    alive: bool
    description: str | None
    # Agents of other types have other keys here.
    configurations: MidonetConfigurations


class MembershipRequest(TypedDict):
    """The fields that a caller gives to create a membership."""

    id: str
    ip_address: str


class Membership(MembershipRequest):
    """An item of ``/agent_memberships``."""

    status: str
    status_description: str | None


class Finding(TypedDict):
    """An item of ``/agent_findings``."""

    kind: str
    agent_id: str | None
    host: str | None
    detail: str
