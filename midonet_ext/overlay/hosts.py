# SPDX-License-Identifier: Apache-2.0
"""Find the MidoNet host that a port's ``binding:host_id`` names."""

import collections
from collections.abc import Collection
import datetime
from typing import NamedTuple

import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.common import text
from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import inventory as host_models
from midonet_ext.db.models import membership as membership_models

_Host = host_models.MirroredHost
_Membership = membership_models.Membership

_BY_NAME = (
    sa.select(_Host.id, _Host.hostname, _Host.alive, _Host.started_at)
    .add_columns(_Membership.status)
    .outerjoin(_Membership, _Membership.id == _Host.id)
    .where(_Host.hostname.in_(sa.bindparam('names', expanding=True)))
    # Of two hosts with one name, the one that the API shows under it is first.
    .order_by(_Host.host != _Host.hostname, _Host.id)
)


class _Candidate(NamedTuple):
    id: str
    hostname: str
    alive: bool
    started_at: datetime.datetime
    membership: str | None


class Match(NamedTuple):
    """What a host name stands for."""

    # The admitted host, live or not. Its ports stay bound while it is down.
    host_id: str | None
    # Why no port can be bound there now.
    problem: str | None
    # Whether the ports that are bound there can be active.
    is_up: bool = False
    started_at: datetime.datetime = datetime.datetime.min


def resolve(
    connection: sa.Connection, names: Collection[str]
) -> dict[str, Match]:
    """Return a match for each of the names, whatever their letter case."""
    found: dict[str, list[_Candidate]] = collections.defaultdict(list)
    spellings = text.only_storable({*names, *map(str.lower, names)})
    for batch in db_engine.batches(spellings):
        for row in connection.execute(_BY_NAME, {'names': batch}):
            candidate = _Candidate(*row)
            if candidate not in found[row.hostname.lower()]:
                found[row.hostname.lower()].append(candidate)
    return {name: _match(name, found[name.lower()]) for name in names}


def _match(name: str, candidates: list[_Candidate]) -> Match:
    if not candidates:
        return Match(None, f'no MidoNet host is called {name}')
    admitted = [each for each in candidates if each.membership]
    if not admitted:
        return Match(None, f'the host {name} is not admitted to the overlay')
    live = [each for each in admitted if each.alive]
    host, problem = (live or admitted)[0], None
    if not live:
        problem = f"MidoNet's agent on {name} is not running"
    elif len(live) > 1:
        problem = f'{len(live)} live, admitted hosts are called {name}'
    elif host.membership != constants.ACTIVE:
        problem = f'the membership of {name} is {host.membership}'
    return Match(host.id, problem, host.alive, host.started_at)
