# SPDX-License-Identifier: Apache-2.0
"""Write a pool as haproxy's configuration. No I/O."""

from collections.abc import Iterator, Sequence
import hashlib
from typing import NamedTuple

from midonet_ext.common import lbaas_fields
from midonet_ext.services.loadbalancer.node import model

_BALANCE = {
    lbaas_fields.ROUND_ROBIN: 'roundrobin',
    lbaas_fields.LEAST_CONNECTIONS: 'leastconn',
    lbaas_fields.SOURCE_IP: 'source',
}
_DEFAULTS = [
    'retries 3',
    # At each retry, as the default sends the first two to the same member.
    'option redispatch 1',
    'timeout connect 5s',
    'timeout client 50s',
    'timeout server 50s',
]


class Settings(NamedTuple):
    """The parts of haproxy's configuration that depend on the node."""

    uid: int
    gid: int
    agent_uid: int
    threads: int
    max_connections: int
    socket: str
    state_file: str


class Config(NamedTuple):
    """A complete configuration for one pool's haproxy."""

    text: str
    # Identifies the text. A running haproxy reports it as its description.
    digest: str


def render(pool: model.Pool, vip: model.Vip, settings: Settings) -> Config:
    """Return the configuration of a pool that has a VIP."""
    sections = {
        'defaults': [
            f'mode {"http" if pool.protocol == lbaas_fields.HTTP else "tcp"}',
            *_DEFAULTS,
        ],
        f'frontend {vip.id}': list(_frontend(pool, vip)),
        f'backend {pool.id}': list(_backend(pool, vip)),
    }
    if vip.persistence in (lbaas_fields.SOURCE_IP, lbaas_fields.APP_COOKIE):
        # At a reload, the old process hands its table to the new one.
        sections['peers reload'] = ['peer local 127.0.0.1:1024']
    sections['global'] = list(_global(settings))
    digest = hashlib.sha256(repr(sections).encode()).hexdigest()
    first = {'global': [f'description {digest}', *sections.pop('global')]}
    return Config(
        ''.join(
            '\n    '.join([title, *lines]) + '\n'
            for title, lines in (first | sections).items()
        ),
        digest,
    )


def _global(settings: Settings) -> Iterator[str]:
    yield f'uid {settings.uid}'
    yield f'gid {settings.gid}'
    yield f'nbthread {settings.threads}'
    yield f'maxconn {settings.max_connections}'
    yield 'no strict-limits'
    yield 'localpeer local'
    yield f"server-state-file '{settings.state_file}'"
    # The next process takes the listeners over through this socket.
    yield (
        f"stats socket '{settings.socket}' mode 0600 uid {settings.agent_uid} "
        'level admin expose-fd listeners'
    )


def _frontend(pool: model.Pool, vip: model.Vip) -> Iterator[str]:
    yield f'bind {_address_and_port(vip.address, vip.protocol_port)}'
    if vip.connection_limit > 0:
        yield f'maxconn {vip.connection_limit}'
    if pool.protocol == lbaas_fields.HTTP:
        yield 'option forwardfor'
        # Else a reload closes idle connections under their next request.
        yield 'option idle-close-on-response'
    yield f'default_backend {pool.id}'


def _backend(pool: model.Pool, vip: model.Vip) -> Iterator[str]:
    yield f'balance {_BALANCE[pool.lb_method]}'
    if pool.lb_method == lbaas_fields.SOURCE_IP:
        # So that one member's change moves few of the others' clients.
        yield 'hash-type consistent'
    yield from _persistence(vip)
    yield from _checks(pool.monitors)
    for member in pool.members if pool.admin_state_up else ():
        address = _address_and_port(member.address, member.protocol_port)
        line = f'server {member.id} {address} weight {member.weight}'
        by_cookie = vip.persistence == lbaas_fields.HTTP_COOKIE
        yield f'{line} cookie {member.id}' if by_cookie else line


def _persistence(vip: model.Vip) -> Iterator[str]:
    if vip.persistence == lbaas_fields.SOURCE_IP:
        yield 'stick-table type ipv6 size 10k peers reload'
        yield 'stick on src'
    elif vip.persistence == lbaas_fields.HTTP_COOKIE:
        yield 'cookie SRV insert indirect nocache'
    elif vip.persistence == lbaas_fields.APP_COOKIE:
        # Hashed, as long values that start alike would share a cut key.
        cookie = f'cook({vip.cookie_name}),sha1'
        yield 'stick-table type binary len 20 size 10k peers reload'
        yield f'stick store-response res.{cookie}'
        yield f'stick match req.{cookie}'


def _checks(monitors: Sequence[model.Monitor]) -> Iterator[str]:
    """Yield the lines of the health checks.

    A member must pass every monitor. haproxy has one delay, timeout and number
    of retries, so the lowest of each is used.
    """
    if not monitors:
        return
    delay = min(monitor.delay for monitor in monitors)
    timeout = min(monitor.timeout or monitor.delay for monitor in monitors)
    retries = min(monitor.max_retries for monitor in monitors)
    yield 'load-server-state-from-file global'
    yield f'timeout check {timeout}s'
    # Members' certificates are their owner's, and cannot be checked.
    yield f'default-server check inter {delay}s fall {retries} verify none'
    if by_http := [monitor for monitor in monitors if monitor.is_http]:
        yield 'option httpchk'
    for monitor in by_http:
        is_tls = monitor.type == lbaas_fields.HTTPS
        codes = monitor.expected_codes.replace(' ', '')
        yield 'http-check connect ssl' if is_tls else 'http-check connect'
        yield (
            f'http-check send meth {monitor.http_method} '
            f"uri '{monitor.url_path}'"
        )
        yield f'http-check expect status {codes}'


def _address_and_port(address: str, port: int) -> str:
    return f'ipv6@{address}:{port}' if ':' in address else f'{address}:{port}'
