# SPDX-License-Identifier: Apache-2.0
"""Tell in SQL whether an agent's heartbeats have stopped."""

import datetime

from neutron.db.models import agent as agent_model
from oslo_config import cfg
from oslo_utils import timeutils
import sqlalchemy as sa

Agent = agent_model.Agent


def is_silent(periods: int = 1) -> sa.ColumnElement[bool]:
    """Return SQL for "no heartbeat in ``periods`` times agent_down_time"."""
    age = datetime.timedelta(seconds=periods * cfg.CONF.agent_down_time)
    silent: sa.ColumnElement[bool] = (
        Agent.heartbeat_timestamp < timeutils.utcnow() - age
    )
    return silent
