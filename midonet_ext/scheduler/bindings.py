# SPDX-License-Identifier: Apache-2.0
"""Bind resources to service agents' devices, and count their revisions.

To change a resource, call ``advance`` first: it locks the binding. Then pass
its result to ``move`` or ``delete`` in the same transaction.
"""

from collections.abc import Callable, Collection
import json
from typing import NamedTuple

from neutron_lib import constants
import sqlalchemy as sa

from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import scheduler as scheduler_models
from midonet_ext.scheduler import liveness
from midonet_ext.scheduler import placement
from midonet_ext.scheduler import reachability
from midonet_ext.scheduler import selection

Agent = liveness.Agent
Binding = scheduler_models.Binding
Device = scheduler_models.ServiceDevice


class Status(NamedTuple):
    """A bound resource's status in the API, such as ACTIVE, and why."""

    name: str
    # For operators: it may name hosts and quote devices.
    reason: str | None = None


class State(NamedTuple):
    """A binding, with its device and agent if it has them.

    The fields up to ``device_id`` are the columns of the Binding model.
    """

    resource_id: str
    agent_type: str
    driver: str
    zones: str
    revision: int
    placed: int
    reported: int
    error: str | None
    device_id: str | None
    device_name: str | None
    device_error: str | None
    agent_id: str | None
    host: str | None
    zone: str | None
    is_silent: bool | None

    @property
    def zone_list(self) -> list[str]:
        return list(json.loads(self.zones))

    def request(
        self, host_filters: reachability.HostFilters | None = None
    ) -> placement.Request:
        """Return what another device must offer to take the resource."""
        near = [self.zone] if self.zone else []
        return placement.Request(
            self.agent_type,
            self.driver,
            self.zone_list,
            near,
            host_filters=host_filters or {},
        )

    def status(self, created: int, changed: int) -> Status:
        """Return the status of the resource, or of a part such as a member.

        The arguments are the revisions at which that part was created and
        last changed.
        """
        if self.device_id is None:
            return Status(constants.ERROR, 'No agent hosts it.')
        place = f'{self.host}/{self.device_name}'
        if self.reported >= max(changed, self.placed):
            if self.error:
                return Status(constants.ERROR, f'{place}: {self.error}')
            return Status(constants.ACTIVE)
        if self.is_silent:
            return Status(constants.ERROR, f'{place}: the agent is dead')
        if self.device_error:
            return Status(constants.ERROR, f'{place}: {self.device_error}')
        if self.reported < created:
            return Status(constants.PENDING_CREATE)
        return Status(constants.PENDING_UPDATE)


# Returns the filters that a resource's own service adds for its hosts.
GetHostFilters = Callable[[sa.Connection, State], reachability.HostFilters]


def no_host_filters(
    connection: sa.Connection, state: State
) -> reachability.HostFilters:
    return {}


def select_states() -> selection.Query:
    """Select the fields of State, for every binding."""
    return (
        sa.select(
            *(getattr(Binding, name) for name in State._fields[:9]),
            Device.name,
            Device.error,
            Agent.id,
            Agent.host,
            Agent.availability_zone,
            liveness.is_silent(),
        )
        .outerjoin(Device, Device.id == Binding.device_id)
        .outerjoin(Agent, Agent.id == Device.agent_id)
    )


def states(
    connection: sa.Connection, resource_ids: Collection[str]
) -> dict[str, State]:
    """Return the bindings of those resources, by the resource's id."""
    return {
        row.resource_id: State(*row)
        for ids in db_engine.batches(resource_ids)
        for row in connection.execute(
            select_states().where(Binding.resource_id.in_(ids))
        )
    }


def on_agent(connection: sa.Connection, agent_id: str) -> list[str]:
    """Return the ids of an agent's resources, sorted."""
    return list(
        connection.scalars(
            sa.select(Binding.resource_id)
            .join(Device, Device.id == Binding.device_id)
            .where(Device.agent_id == agent_id)
            .order_by(Binding.resource_id)
        )
    )


def create(
    connection: sa.Connection,
    resource_id: str,
    request: placement.Request,
    claimed: placement.Choice,
) -> None:
    """Bind a new resource to the device that ``Placer.claim`` returned."""
    connection.execute(
        sa.insert(Binding).values(
            resource_id=resource_id,
            agent_type=request.agent_type,
            driver=request.driver,
            zones=json.dumps(list(request.zones)),
            device_id=claimed.device_id,
            revision=1,
            placed=1,
            reported=0,
        )
    )


def advance(connection: sa.Connection, resource_id: str) -> State | None:
    """Raise a resource's revision, and lock its binding until the commit.

    Return None if the resource does not exist.
    """
    connection.execute(
        sa.update(Binding)
        .filter_by(resource_id=resource_id)
        .values(revision=Binding.revision + 1)
    )
    return next(iter(states(connection, [resource_id]).values()), None)


def old_device(
    connection: sa.Connection, resource_id: str
) -> placement.Choice | None:
    """Return the device that keeps a moved resource's old copy, if any."""
    row = connection.execute(
        sa.select(Device.id, Agent.id, Agent.host)
        .join(Agent, Agent.id == Device.agent_id)
        .join(Binding, Binding.old_device_id == Device.id)
        .where(Binding.resource_id == resource_id)
    ).first()
    return placement.Choice(*row) if row else None


def move(connection: sa.Connection, advanced: State, device_id: str) -> None:
    """Rebind a resource to a device on which the caller has taken a slot."""
    # After two moves in a row, the first device may still be what serves.
    first = old_device(connection, advanced.resource_id)
    old = first.device_id if first else advanced.device_id
    placement.free_slot(connection, advanced.device_id)
    connection.execute(
        sa.update(Binding)
        .filter_by(resource_id=advanced.resource_id)
        .values(
            device_id=device_id,
            old_device_id=None if old == device_id else old,
            placed=advanced.revision,
            error=None,
        )
    )


def delete(connection: sa.Connection, advanced: State) -> None:
    placement.free_slot(connection, advanced.device_id)
    connection.execute(
        sa.delete(Binding).filter_by(resource_id=advanced.resource_id)
    )
