# SPDX-License-Identifier: Apache-2.0
"""What the server and a load balancer agent tell each other about a pool.

Servers are upgraded before agents, so a key may be added but never removed.
"""

from typing import TypedDict


class MemberDescription(TypedDict):
    """A server to which the pool sends connections."""

    id: str
    address: str
    protocol_port: int
    weight: int


class MonitorDescription(TypedDict):
    """A health check that each of the pool's members must pass."""

    id: str
    type: str
    delay: int
    timeout: int
    max_retries: int
    http_method: str
    url_path: str
    expected_codes: str


class PortDescription(TypedDict):
    """The Neutron port of a VIP. See ``node.model.Port`` for its fields."""

    id: str
    network_id: str
    mac_address: str
    mtu: int | None
    host: str | None
    addresses: list[str]
    routes: dict[str, str]


class VipDescription(TypedDict):
    """The address and port at which clients reach the pool."""

    id: str
    address: str
    protocol_port: int
    connection_limit: int
    persistence: str | None
    cookie_name: str | None
    port: PortDescription


class PoolDescription(TypedDict):
    """A pool, with those of its parts that are administratively up.

    The service framework adds ``id`` and ``revision`` before it is sent.
    """

    protocol: str
    lb_method: str
    admin_state_up: bool
    members: list[MemberDescription]
    monitors: list[MonitorDescription]
    vip: VipDescription | None


class PoolMeasurements(TypedDict):
    """What a driver has measured of a pool, which the agent sends back."""

    # The fields of ``node.model.Counters``.
    counters: dict[str, int]
    # The ids of the members that fail their health check.
    failing: list[str]
