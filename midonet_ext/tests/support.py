# SPDX-License-Identifier: Apache-2.0
"""Helpers for every kind of test."""

import datetime
import json
import os
import shutil
import time
import uuid

from neutron.db.models import agent as agent_model
from oslo_utils import timeutils
import pytest
import sqlalchemy as sa

from midonet_ext.runtime import timing
from midonet_ext.sandbox import processes


def unavailable(reason):
    """Skip, except in CI, which must run everything."""
    if os.environ.get('CI') == 'true':
        pytest.fail(reason)
    pytest.skip(reason)


def require_program(name):
    path = shutil.which(name, path=processes.search_path())
    return path or unavailable(f'{name} is not installed')


def require_root():
    if os.geteuid() != 0:
        unavailable('network namespaces need root')


def users_environment():
    """Return the environment without what the tests add to PYTHONPATH."""
    return {k: v for k, v in os.environ.items() if k != 'PYTHONPATH'}


def eventually(probe, timeout=60):
    """Return the probe's first true result. Its assertions may fail first."""
    deadline = time.monotonic() + timeout
    # Eager probing would take the processors from what it waits for.
    pause = timing.Backoff(0.02, 0.3)
    while True:
        try:
            if result := probe():
                return result
            raise AssertionError(f'still {result!r} after {timeout} s')
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(pause.postpone())


def new_id():
    return str(uuid.uuid4())


def agent_row(host, alive=True, **columns):
    """A row of ``agents`` whose liveness will not change during a test."""
    now = timeutils.utcnow().replace(microsecond=0)
    return {
        'id': new_id(),
        'agent_type': 'L3 agent',
        'binary': 'neutron-l3-agent',
        'topic': 'l3_agent',
        'host': host,
        'availability_zone': None,
        'admin_state_up': True,
        'created_at': now,
        'started_at': now,
        'heartbeat_timestamp': now + datetime.timedelta(1 if alive else -1),
        'description': None,
        'configurations': json.dumps({'agent_mode': 'legacy'}),
        **columns,
    }


def insert_agents(engine, rows):
    if rows:
        with engine.begin() as connection:
            connection.execute(sa.insert(agent_model.Agent), rows)
