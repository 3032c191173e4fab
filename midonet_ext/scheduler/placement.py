# SPDX-License-Identifier: Apache-2.0
"""Choose a device, in one statement however many there are."""

import collections
from collections.abc import Mapping, Sequence
import dataclasses
from typing import Any, NamedTuple

from oslo_db import exception as db_exc
import sqlalchemy as sa

from midonet_ext.db.models import scheduler as scheduler_models
from midonet_ext.scheduler import draining
from midonet_ext.scheduler import drivers
from midonet_ext.scheduler import liveness

Agent = liveness.Agent
Device = scheduler_models.ServiceDevice

# Runners-up, in case others take the best device's last slot meanwhile.
_SHORTLIST = 5


@dataclasses.dataclass(frozen=True)
class Request:
    agent_type: str
    driver: str
    # It must be in one of these, if any, and had better be in the others.
    zones: Sequence[str] = ()
    preferred_zones: Sequence[str] = ()
    # Slots that a plan has given away, by the device's id.
    planned: Mapping[str, int] = dataclasses.field(default_factory=dict)
    only_agent_id: str | None = None
    except_agent_id: str | None = None


class Choice(NamedTuple):
    device_id: str
    agent_id: str
    host: str


class NothingFits(Exception):
    def __init__(self, ruled_out: Mapping[str, Sequence[str]]) -> None:
        """Take the names of hosts and devices, by the reason."""
        self._ruled_out = ruled_out
        super().__init__(self.explain(with_names=True))

    def explain(self, with_names: bool | None) -> str:
        reasons = [
            f'{reason}: {", ".join(names) if with_names else len(names)}'
            for reason, names in self._ruled_out.items()
        ]
        return '; '.join(reasons) or 'there is none'


class Placer:
    def __init__(self, driver: drivers.SchedulerDriver) -> None:
        self._driver = driver

    def choose(
        self, connection: sa.Connection, request: Request
    ) -> list[Choice]:
        """Return the best few, or raise NothingFits."""
        candidate = drivers.Candidate(
            _used(request), Device.capacity, Device.load
        )
        order = [*self._driver.order(candidate), sa.func.random()]
        if request.preferred_zones:
            is_near = Agent.availability_zone.in_(request.preferred_zones)
            order.insert(0, sa.case((is_near, 0), else_=1))
        rows = connection.execute(
            _devices(request, Device.id, Agent.id, Agent.host)
            .where(*(~rule for rule in _obstacles(request).values()))
            .order_by(*order)
            .limit(_SHORTLIST)
        )
        if choices := [Choice(*row) for row in rows]:
            return choices
        raise NothingFits(_ruled_out(connection, request))

    def claim(self, connection: sa.Connection, request: Request) -> Choice:
        for choice in self.choose(connection, request):
            if take_slot(connection, choice.device_id):
                return choice
        # This transaction's snapshot would offer the same ones again.
        raise db_exc.RetryRequest(NothingFits({'full': ['the best devices']}))


def take_slot(connection: sa.Connection, device_id: str) -> bool:
    return bool(
        connection.execute(
            sa.update(Device)
            .where(Device.id == device_id, Device.used < Device.capacity)
            .values(used=Device.used + 1)
        ).rowcount
    )


def free_slot(connection: sa.Connection, device_id: str | None) -> None:
    connection.execute(
        sa.update(Device).filter_by(id=device_id).values(used=Device.used - 1)
    )


def _devices(request: Request, *columns: Any) -> sa.Select[*tuple[Any, ...]]:
    offers_it = sa.and_(
        Device.agent_id == Agent.id,
        Device.driver == request.driver,
        ~Device.retired,
    )
    query = (
        sa.select(*columns)
        .select_from(Agent)
        .outerjoin(Device, offers_it)
        .where(Agent.agent_type == request.agent_type)
    )
    if request.only_agent_id:
        query = query.where(Agent.id == request.only_agent_id)
    if request.except_agent_id:
        query = query.where(Agent.id != request.except_agent_id)
    return query


def _used(request: Request) -> Any:
    if not request.planned:
        return Device.used
    return Device.used + sa.case(
        dict(request.planned), value=Device.id, else_=0
    )


def _obstacles(request: Request) -> dict[str, sa.ColumnElement[bool]]:
    """One list both chooses and explains, so the two cannot disagree."""
    zone = sa.func.coalesce(Agent.availability_zone, '')
    return {
        'dead': liveness.is_silent(),
        'disabled': ~Agent.admin_state_up,
        'draining': draining.includes(Agent.id),
        'in another availability zone': (
            zone.not_in(request.zones) if request.zones else sa.false()
        ),
        f'without the driver {request.driver}': Device.id.is_(None),
        'device disabled': ~Device.admin_state_up,
        'device failed': Device.error.is_not(None),
        'full': _used(request) >= Device.capacity,
    }


def _ruled_out(
    connection: sa.Connection, request: Request
) -> dict[str, list[str]]:
    reason = sa.case(
        *((rule, name) for name, rule in _obstacles(request).items())
    )
    names = collections.defaultdict(list)
    for why, host, device in connection.execute(
        _devices(request, reason, Agent.host, Device.name).order_by(
            Agent.host, Device.name
        )
    ):
        names[why].append(f'{host}/{device}' if device else host)
    return names
