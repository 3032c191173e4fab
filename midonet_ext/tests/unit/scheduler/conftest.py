# SPDX-License-Identifier: Apache-2.0
import collections

from oslo_db import exception as db_exc
import pytest

from midonet_ext.scheduler import bindings
from midonet_ext.scheduler import drivers
from midonet_ext.scheduler import placement
from midonet_ext.services.loadbalancer import kind
from midonet_ext.tests import support


class Pools:
    def __init__(self, engine):
        self.engine = engine
        self.placer = placement.Placer(drivers.CapacityAware())

    def add(self, driver='haproxy', resource_id=None, **needs):
        request = placement.Request(kind.KIND.agent_type, driver, **needs)
        resource_id = resource_id or support.new_id()
        while True:
            try:
                with self.engine.begin() as connection:
                    choice = self.placer.claim(connection, request)
                    bindings.create(connection, resource_id, request, choice)
                return resource_id
            except (db_exc.RetryRequest, db_exc.DBDeadlock):
                continue

    def states(self):
        with self.engine.connect() as connection:
            rows = connection.execute(bindings.select_states())
            return {row.resource_id: bindings.State(*row) for row in rows}

    def hosts(self):
        return collections.Counter(s.host for s in self.states().values())


@pytest.fixture
def pools(either_engine):
    return Pools(either_engine)
