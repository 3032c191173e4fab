# SPDX-License-Identifier: Apache-2.0
"""A pool as drivers take it, checked again: old rows outlive validators."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from midonet_ext.agent.service import driver
from midonet_ext.common import lbaas_fields
from midonet_ext.common import service_protocol
from midonet_ext.runtime import runner


class InvalidPool(runner.ExpectedError):
    pass


class Member(NamedTuple):
    id: str
    address: str
    protocol_port: int
    weight: int


class Monitor(NamedTuple):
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
    id: str
    network_id: str
    mac_address: str
    mtu: int | None
    # Where it is bound and up, if anywhere.
    host: str | None
    # With their prefix lengths.
    addresses: Sequence[str]
    # Next hops, by destination.
    routes: Mapping[str, str]


class Vip(NamedTuple):
    id: str
    address: str
    protocol_port: int
    connection_limit: int
    persistence: str | None
    cookie_name: str | None
    port: Port


class Pool(NamedTuple):
    """It holds only the parts that are administratively up."""

    id: str
    revision: int
    protocol: str
    lb_method: str
    admin_state_up: bool
    members: Sequence[Member]
    monitors: Sequence[Monitor]
    vip: Vip | None


class Counters(NamedTuple):
    bytes_in: int = 0
    bytes_out: int = 0
    total_connections: int = 0
    active_connections: int = 0


def parse(resource: service_protocol.Resource) -> Pool:
    vip = resource['vip']
    if vip:
        vip = _build(Vip, vip, port=_pick(Port, vip['port']))
        if bool(vip.cookie_name) != (
            vip.persistence == lbaas_fields.APP_COOKIE
        ):
            raise InvalidPool('only APP_COOKIE has a cookie_name, and must')
    pool: Pool = _build(
        Pool,
        resource,
        revision=resource['revision'],
        admin_state_up=resource['admin_state_up'],
        members=[_build(Member, each) for each in resource['members']],
        monitors=[_build(Monitor, each) for each in resource['monitors']],
        vip=vip,
    )
    return pool


def observation(
    counters: Counters, failing: Sequence[str] = (), intact: bool = True
) -> driver.Observation:
    """``failing`` holds the ids of the members that fail their check."""
    details = {'counters': counters._asdict(), 'failing': sorted(failing)}
    return driver.Observation(intact, counters.active_connections, details)


def _pick(kind: Any, values: Mapping[str, Any]) -> Any:
    """A newer server may send more fields."""
    return kind(*(values[name] for name in kind._fields))


def _build(kind: Any, values: Mapping[str, Any], **trusted: Any) -> Any:
    for name in kind._fields:
        is_unset = name in ('persistence', 'cookie_name') and not values[name]
        if name in trusted or is_unset:
            continue
        if problem := lbaas_fields.problem(values[name], name):
            raise InvalidPool(f'{kind.__name__} {name}: {problem}')
    return _pick(kind, {**values, **trusted})
