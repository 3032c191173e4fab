# SPDX-License-Identifier: Apache-2.0
"""The ``agent`` API over Neutron's agents and MidoNet's hosts."""

from typing import Any, TypedDict

from neutron_lib import context as n_context
from neutron_lib import exceptions as n_exc
from neutron_lib.db import api as db_api
from neutron_lib.exceptions import agent as agent_exc
import sqlalchemy as sa

from midonet_ext import exceptions
from midonet_ext._i18n import _
from midonet_ext.cluster import model
from midonet_ext.common import text
from midonet_ext.db import paging
from midonet_ext.db.models import inventory as host_models
from midonet_ext.inventory import jobs
from midonet_ext.inventory import sync
from midonet_ext.inventory import view


class _AgentUpdate(TypedDict, total=False):
    """The fields that a PUT of an agent may hold."""

    admin_state_up: bool
    description: str | None


class MidonetAgentMixin(sync.SyncMixin):
    """Makes an ML2 plugin list MidoNet's hosts among its agents.

    Put it before Ml2Plugin, or a subclass of that, among the bases.
    """

    def __init__(self) -> None:
        super().__init__()
        self._sync_worker.jobs += jobs.jobs(self.midonet_settings)

    @property
    def _stock(self) -> Any:
        return super()

    @db_api.retry_if_session_inactive()
    def get_agents(
        self,
        context: n_context.Context,
        filters: paging.Filters | None = None,
        fields: list[str] | None = None,
        sorts: paging.Sorts | None = None,
        limit: int | None = None,
        marker: str | None = None,
        page_reverse: bool = False,
    ) -> list[view.Agent]:
        """List agents; MidoNet's too if ``sorts`` is given.

        The API always gives it, and Neutron's own callers never do. They
        must not see MidoNet's agents: one null heartbeat stops all RPC
        pushes, and a host name alone changes DVR, trunk and segment logic.
        """
        if sorts is None:
            agents: list[view.Agent] = self._stock.get_agents(
                context, filters, fields, sorts, limit, marker, page_reverse
            )
            return agents
        with db_api.CONTEXT_READER.using(context) as session:
            return view.list_agents(
                session.connection(),
                filters or {},
                fields,
                sorts,
                limit,
                marker,
                page_reverse,
            )

    def get_agent(
        self,
        context: n_context.Context,
        id: str,
        fields: list[str] | None = None,
    ) -> view.Agent:
        found: list[view.Agent] = self.get_agents(
            context, {'id': [id]}, fields, sorts=()
        )
        if not found:
            raise agent_exc.AgentNotFound(id=id)
        return found[0]

    @db_api.retry_if_session_inactive()
    def update_agent(
        self,
        context: n_context.Context,
        id: str,
        agent: dict[str, _AgentUpdate],
    ) -> view.Agent:
        changes = agent['agent']
        if not text.is_storable(changes.get('description') or ''):
            raise n_exc.InvalidInput(
                error_message=_(
                    'The description has a character that the database '
                    'cannot store'
                )
            )
        if not _is_midonet_agent(context, id):
            updated: view.Agent = self._stock.update_agent(context, id, agent)
            return updated
        # "neutron agent-update" always sends admin_state_up.
        for key, value in changes.items():
            if key != 'description' and (key, value) != ('admin_state_up', 1):
                raise exceptions.UnsupportedAgentOperation(
                    operation=_('Changing %s') % key
                )
        if 'description' in changes:
            with db_api.CONTEXT_WRITER.using(context) as session:
                session.connection().execute(
                    sa.update(host_models.MirroredHost)
                    .filter_by(id=id.lower())
                    .values(description=changes['description'])
                )
        return self.get_agent(context, id)

    @db_api.retry_if_session_inactive()
    def delete_agent(self, context: n_context.Context, id: str) -> None:
        if _is_midonet_agent(context, id):
            raise exceptions.UnsupportedAgentOperation(operation=_('Deletion'))
        self._stock.delete_agent(context, id)


def _is_midonet_agent(context: n_context.Context, agent_id: str) -> bool:
    if not model.is_id(agent_id):
        return False
    with db_api.CONTEXT_READER.using(context) as session:
        query = sa.select(host_models.MirroredHost.id).filter_by(
            id=agent_id.lower()
        )
        return session.scalar(query) is not None
