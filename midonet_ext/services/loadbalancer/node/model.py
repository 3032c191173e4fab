# SPDX-License-Identifier: Apache-2.0
"""A pool as a load balancer driver takes it.

``parse`` checks every value again, because a row may have been stored before
the API had its present validators.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar, cast

from midonet_ext.agent.service import driver
from midonet_ext.common import lbaas_fields
from midonet_ext.common import service_protocol
from midonet_ext.runtime import runner
from midonet_ext.services.loadbalancer import messages


class InvalidPool(runner.ExpectedError):
    """The server has described a pool with a value that is not allowed."""


class Member(NamedTuple):
    """A server to which a pool sends connections."""

    id: str
    address: str
    protocol_port: int
    weight: int


class Monitor(NamedTuple):
    """A health check of a pool's members. Its times are in seconds."""

    id: str
    type: str
    delay: int
    timeout: int
    max_retries: int
    http_method: str
    url_path: str
    expected_codes: str

    @property
    def is_http(self) -> bool:
        return self.type in (lbaas_fields.HTTP, lbaas_fields.HTTPS)


class Port(NamedTuple):
    """The Neutron port that holds a VIP's address."""

    id: str
    network_id: str
    mac_address: str
    mtu: int | None
    # The host on which the port is bound and up, if there is one.
    host: str | None
    # The IP addresses, each with its prefix length.
    addresses: Sequence[str]
    # Next hops, by destination.
    routes: Mapping[str, str]


class Vip(NamedTuple):
    """The virtual IP address and port at which clients reach a pool."""

    id: str
    address: str
    protocol_port: int
    connection_limit: int
    persistence: str | None
    cookie_name: str | None
    port: Port


class Pool(NamedTuple):
    """A load balancer, with only the parts that are administratively up."""

    id: str
    revision: int
    protocol: str
    lb_method: str
    admin_state_up: bool
    members: Sequence[Member]
    monitors: Sequence[Monitor]
    vip: Vip | None


class Counters(NamedTuple):
    """A pool's traffic, as its device has counted it so far."""

    bytes_in: int = 0
    bytes_out: int = 0
    total_connections: int = 0
    active_connections: int = 0


_Model = TypeVar('_Model', Member, Monitor, Port, Vip, Pool)


def parse(resource: service_protocol.Resource) -> Pool:
    """Check the resource that ``ensure`` was given, and return it as a pool.

    Raise InvalidPool for a value that is unsafe to give to a device.
    """
    description = cast(messages.PoolDescription, resource)
    return _build(
        Pool,
        resource,
        vip=_parse_vip(description['vip']) if description['vip'] else None,
        revision=resource['revision'],
        admin_state_up=description['admin_state_up'],
        members=[_build(Member, each) for each in description['members']],
        monitors=[_build(Monitor, each) for each in description['monitors']],
    )


def observation(
    counters: Counters, failing: Sequence[str] = (), intact: bool = True
) -> driver.Observation:
    """Return what a driver's ``survey`` reports for one pool.

    ``failing`` holds the ids of the members that fail their health check.
    With ``intact`` false, the agent calls ``ensure`` for the pool again.
    """
    details: messages.PoolMeasurements = {
        'counters': counters._asdict(),
        'failing': sorted(failing),
    }
    return driver.Observation(intact, counters.active_connections, details)


def _parse_vip(description: messages.VipDescription) -> Vip:
    vip = _build(Vip, description, port=_pick(Port, description['port']))
    if bool(vip.cookie_name) != (vip.persistence == lbaas_fields.APP_COOKIE):
        raise InvalidPool('only APP_COOKIE has a cookie_name, and must')
    return vip


def _pick(kind: type[_Model], values: Mapping[str, object]) -> _Model:
    """Take only the model's own fields, as a newer server may send more."""
    return kind._make(values[name] for name in kind._fields)


def _build(
    kind: type[_Model], values: Mapping[str, object], **trusted: object
) -> _Model:
    """Build a model, and check each field that is not given as trusted."""
    for name in kind._fields:
        is_unset = name in ('persistence', 'cookie_name') and not values[name]
        if name in trusted or is_unset:
            continue
        if problem := lbaas_fields.problem(values[name], name):
            raise InvalidPool(f'{kind.__name__} {name}: {problem}')
    return _pick(kind, {**values, **trusted})
