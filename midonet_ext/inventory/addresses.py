# SPDX-License-Identifier: Apache-2.0
"""An index of the mirrored hosts' addresses, and the queries that use it.

A job of its own fills the index, a few hosts at a time. The first listing of
a large cluster would otherwise be one very long transaction.
"""

import collections
from collections.abc import Collection
import ipaddress
import json

import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext.db import lease as db_lease
from midonet_ext.db.models import inventory as host_models

Host = host_models.MirroredHost
HostAddress = host_models.HostAddress
Network = ipaddress.IPv4Network | ipaddress.IPv6Network

_HOSTS_PER_STEP = 100
_TICK = 0.5
_UNINDEXED = (
    sa.select(Host.id)
    .where(Host.indexed_digest != Host.interfaces_digest)
    .limit(_HOSTS_PER_STEP)
)


def index_some(lease: db_lease.Lease) -> float:
    """Index hosts whose interfaces changed. Return the seconds to wait."""
    with lease.read() as connection:
        ids = connection.scalars(_UNINDEXED).all()
    if not ids:
        return _TICK
    with lease.write() as connection:
        query = sa.select(Host.id, Host.interfaces).where(Host.id.in_(ids))
        rows = [
            {'host_id': host_id, 'address': key}
            for host_id, interfaces in connection.execute(query)
            for key in _keys(interfaces)
        ]
        connection.execute(
            sa.delete(HostAddress).where(HostAddress.host_id.in_(ids))
        )
        if rows:
            connection.execute(sa.insert(HostAddress), rows)
        connection.execute(
            sa.update(Host)
            .where(Host.id.in_(ids))
            .values(indexed_digest=Host.interfaces_digest)
        )
    return 0


def hosts_in(network: Network) -> sa.Select[str]:
    """Select the ids of the hosts that have an address in a network."""
    return sa.select(HostAddress.host_id).where(
        HostAddress.address.between(_key(network[0]), _key(network[-1]))
    )


def shared(
    connection: sa.Connection, host_ids: Collection[str]
) -> dict[str, dict[str, str]]:
    """Return, by host, the IPv4 addresses that other hosts have too.

    Each address comes with the name of one such host.
    """
    other = orm.aliased(HostAddress)
    name = (
        sa.select(Host.host)
        .join(other, other.host_id == Host.id)
        .where(
            other.address == HostAddress.address,
            other.host_id != HostAddress.host_id,
        )
        .limit(1)
        .scalar_subquery()
    )
    query = sa.select(HostAddress.host_id, HostAddress.address, name).where(
        HostAddress.host_id.in_(host_ids), HostAddress.address.startswith('4')
    )
    found: dict[str, dict[str, str]] = collections.defaultdict(dict)
    for host_id, key, other_name in connection.execute(query):
        if other_name is not None:
            address = ipaddress.IPv4Address(bytes.fromhex(key[1:]))
            if not address.is_loopback:
                found[host_id][str(address)] = other_name
    return found


def _keys(interfaces: str) -> set[str]:
    return {
        _key(ipaddress.ip_address(address))
        for interface in json.loads(interfaces)
        for address in interface['ip_addresses']
    }


def _key(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> str:
    return f'{address.version}{address.packed.hex()}'
