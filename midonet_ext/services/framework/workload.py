# SPDX-License-Identifier: Apache-2.0
"""Move the resources of a service that runs on service agents."""

import collections
from collections.abc import Collection
import dataclasses

from neutron_lib import exceptions
from neutron_lib.db import api as db_api
import sqlalchemy as sa

from midonet_ext.moves import workload
from midonet_ext.scheduler import bindings
from midonet_ext.scheduler import placement
from midonet_ext.services.framework import service

Context = workload.Context


class ServiceWorkload(workload.Workload):
    """Moves a Service's resources, such as pools, by rebinding them."""

    def __init__(self, its_service: service.Service) -> None:
        self._service = its_service
        self.resource = its_service.kind.resource
        self.agent_type = its_service.kind.agent_type

    def hosted(self, context: Context, agent_id: str) -> list[str]:
        with db_api.CONTEXT_READER.using(context) as session:
            return bindings.on_agent(session.connection(), agent_id)

    def names(self, context: Context, ids: Collection[str]) -> dict[str, str]:
        with db_api.CONTEXT_READER.using(context) as session:
            return self._service.names(session, ids)

    def shares(self, context: Context) -> list[dict[str, workload.Share]]:
        """Only devices of one driver can take each other's resources."""
        device, agent = bindings.Device, bindings.Agent
        capacities = (
            sa.select(device.driver, agent.id, sa.func.sum(device.capacity))
            .join(agent, agent.id == device.agent_id)
            .where(agent.agent_type == self.agent_type, ~device.retired)
            .group_by(device.driver, agent.id)
        )
        groups = collections.defaultdict[str, dict[str, workload.Share]](dict)
        for driver, agent_id, room in workload.read(context, capacities):
            groups[driver][agent_id] = workload.Share([], int(room))
        states = bindings.select_states().order_by(
            bindings.Binding.resource_id
        )
        for state in map(bindings.State._make, workload.read(context, states)):
            if share := groups.get(state.driver, {}).get(state.agent_id or ''):
                share.resource_ids.append(state.resource_id)
        return list(groups.values())

    def choose(
        self,
        context: Context,
        resource_id: str,
        source: workload.Agent,
        plan: workload.Planned,
    ) -> str:
        best = self._best(context, resource_id, source, plan)
        plan[best.device_id] += 1
        return best.agent_id

    def check_target(
        self,
        context: Context,
        resource_id: str,
        source: workload.Agent,
        agent_id: str,
    ) -> None:
        self._best(context, resource_id, source, workload.Planned(), agent_id)

    @db_api.retry_if_session_inactive()
    def arrive(self, context: Context, move: workload.Move) -> None:
        if _state(context, move.resource_id).agent_id != move.source.id:
            return
        with self._service.editing(context) as edit:
            state = edit.advance(move.resource_id)
            if state and state.agent_id == move.source.id:
                edit.move(state, move.target.id)

    def why_not_ready(
        self, context: Context, move: workload.Move
    ) -> str | None:
        state = _state(context, move.resource_id)
        if state.agent_id == move.source.id or state.reported < state.placed:
            return 'it is not configured yet'
        return state.error or self._service.why_not_serving(context, state)

    def leave(self, context: Context, move: workload.Move) -> None:
        """Do nothing: the target's report releases the old copy."""

    def _best(
        self,
        context: Context,
        resource_id: str,
        source: workload.Agent,
        plan: workload.Planned,
        only_agent_id: str | None = None,
    ) -> placement.Choice:
        state = _state(context, resource_id)
        with db_api.CONTEXT_READER.using(context) as session:
            connection = session.connection()
            request = dataclasses.replace(
                state.request(self._service.host_filters(connection, state)),
                planned=plan,
                only_agent_id=only_agent_id,
                except_agent_id=source.id,
            )
            return self._service.placer.choose(connection, request)[0]


def _state(context: Context, resource_id: str) -> bindings.State:
    with db_api.CONTEXT_WRITER.using(context) as session:
        for state in bindings.states(
            session.connection(), [resource_id]
        ).values():
            return state
    raise exceptions.NotFound()
