# SPDX-License-Identifier: Apache-2.0
"""Which agents are being drained, and so take no new work."""

from neutron_lib import context as n_context
from neutron_lib.db import api as db_api
import sqlalchemy as sa

from midonet_ext.db.models import moves as move_models

Drain = move_models.Drain


def includes(agent_id: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    """Return SQL that is true if the column holds a draining agent's id."""
    return agent_id.in_(sa.select(Drain.agent_id))


def agent_ids(context: n_context.Context) -> set[str]:
    with db_api.CONTEXT_READER.using(context) as session:
        return set(session.scalars(sa.select(Drain.agent_id)))
