# SPDX-License-Identifier: Apache-2.0
"""Move the resources of a service that runs on service agents."""

import dataclasses

from neutron_lib import exceptions
from neutron_lib.db import api as db_api

from midonet_ext.moves import workload
from midonet_ext.scheduler import bindings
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

    def choose(
        self,
        context: Context,
        resource_id: str,
        source: workload.Agent,
        plan: workload.Planned,
    ) -> str:
        request = dataclasses.replace(
            _state(context, resource_id).request(),
            planned=plan,
            except_agent_id=source.id,
        )
        with db_api.CONTEXT_READER.using(context) as session:
            best, *_ = self._service.placer.choose(
                session.connection(), request
            )
        plan[best.device_id] += 1
        return best.agent_id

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
        return state.error

    def leave(self, context: Context, move: workload.Move) -> None:
        """Do nothing: the target's report releases the old copy."""


def _state(context: Context, resource_id: str) -> bindings.State:
    with db_api.CONTEXT_WRITER.using(context) as session:
        for state in bindings.states(
            session.connection(), [resource_id]
        ).values():
            return state
    raise exceptions.NotFound()
