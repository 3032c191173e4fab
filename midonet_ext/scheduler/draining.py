# SPDX-License-Identifier: Apache-2.0
"""The agents that take no new work, because they are drained."""

from typing import Any

from neutron_lib import context as n_context
from neutron_lib.db import api as db_api
import sqlalchemy as sa

from midonet_ext.db.models import moves as move_models

Drain = move_models.Drain


def includes(agent_id: Any) -> sa.ColumnElement[bool]:
    covered: sa.ColumnElement[bool] = agent_id.in_(sa.select(Drain.agent_id))
    return covered


def agent_ids(context: n_context.Context) -> set[str]:
    with db_api.CONTEXT_READER.using(context) as session:
        return set(session.scalars(sa.select(Drain.agent_id)))
