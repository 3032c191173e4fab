# SPDX-License-Identifier: Apache-2.0
"""Choose a service agent's device for a resource, and reserve room on it."""

from collections.abc import Mapping, Sequence
import dataclasses
from typing import NamedTuple

from oslo_db import exception as db_exc
import sqlalchemy as sa

from midonet_ext.db.models import scheduler as scheduler_models
from midonet_ext.scheduler import drivers
from midonet_ext.scheduler import liveness
from midonet_ext.scheduler import reachability
from midonet_ext.scheduler import selection

Agent = liveness.Agent
Device = scheduler_models.ServiceDevice
NothingFits = selection.NothingFits

# How many devices to try, in case others take the best one's last slot.
_SHORTLIST = 5


@dataclasses.dataclass(frozen=True)
class Request:
    """What a resource needs of the device that is to host it."""

    agent_type: str
    driver: str
    # The availability zones that are allowed. If it is empty, all are.
    zones: Sequence[str] = ()
    preferred_zones: Sequence[str] = ()
    # The slots that a plan has given away already, by the device's id.
    planned: Mapping[str, int] = dataclasses.field(default_factory=dict)
    only_agent_id: str | None = None
    except_agent_id: str | None = None
    # For what only the resource's own service knows, such as its networks.
    host_filters: reachability.HostFilters = dataclasses.field(
        default_factory=dict
    )


class Choice(NamedTuple):
    """A device, with the agent that manages it."""

    device_id: str
    agent_id: str
    host: str


class Placer:
    """Finds the devices that fit a request, ranked by a scheduler driver."""

    def __init__(self, driver: drivers.SchedulerDriver) -> None:
        self._driver = driver

    def choose(
        self, connection: sa.Connection, request: Request
    ) -> list[Choice]:
        """Return the best few devices, or raise NothingFits."""
        search = selection.Search(
            _select_devices(request),
            _filters(request),
            self._ranking(request),
            reachability.by_host(request.host_filters),
        )
        best = selection.find_best(connection.execute, search, _SHORTLIST)
        return [
            Choice(target.device_id, target.agent_id, target.host)
            for target in best
            if target.device_id
        ]

    def claim(self, connection: sa.Connection, request: Request) -> Choice:
        """Take a slot on the best device, or raise NothingFits.

        Bind the resource in the same transaction. RetryRequest asks for a
        new transaction, because other workers have filled the best devices.
        """
        for choice in self.choose(connection, request):
            if take_slot(connection, choice.device_id):
                return choice
        # This transaction's snapshot would offer the same ones again.
        raise db_exc.RetryRequest(NothingFits({'full': ['the best devices']}))

    def _ranking(self, request: Request) -> drivers.Order:
        candidate = drivers.Candidate(
            _used(request), Device.capacity, Device.load
        )
        ranking = [*self._driver.order(candidate), sa.func.random()]
        if request.preferred_zones:
            is_near = Agent.availability_zone.in_(request.preferred_zones)
            ranking.insert(0, sa.case((is_near, 0), else_=1))
        return ranking


def take_slot(connection: sa.Connection, device_id: str) -> bool:
    """Count one more resource on a device. Return False if it is full."""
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


def _select_devices(request: Request) -> selection.Query:
    """An agent without the driver has a row too, to be explained."""
    has_driver = sa.and_(
        Device.agent_id == Agent.id,
        Device.driver == request.driver,
        ~Device.retired,
    )
    query = (
        sa.select(Agent.id, Agent.host, Device.id, Device.name)
        .select_from(Agent)
        .outerjoin(Device, has_driver)
        .where(Agent.agent_type == request.agent_type)
        .order_by(Agent.host, Device.name)
    )
    if request.only_agent_id:
        query = query.where(Agent.id == request.only_agent_id)
    if request.except_agent_id:
        query = query.where(Agent.id != request.except_agent_id)
    return query


def _filters(request: Request) -> selection.SqlFilters:
    return {
        **selection.agent_filters(request.zones),
        f'without the driver {request.driver}': Device.id.is_(None),
        'device disabled': ~Device.admin_state_up,
        'device failed': Device.error.is_not(None),
        'full': _used(request) >= Device.capacity,
    }


def _used(request: Request) -> sa.SQLColumnExpression[int]:
    if not request.planned:
        return Device.used
    return Device.used + sa.case(
        dict(request.planned), value=Device.id, else_=0
    )
