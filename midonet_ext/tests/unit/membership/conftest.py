# SPDX-License-Identifier: Apache-2.0
import dataclasses

from neutron_lib import context as n_context
from neutron_lib.db import api as db_api
import pytest
import sqlalchemy as sa

from midonet_ext.db.models import membership as membership_models
from midonet_ext.inventory import mirror
from midonet_ext.inventory import poller
from midonet_ext.membership import admission
from midonet_ext.membership import converger
from midonet_ext.membership import store
from midonet_ext.sandbox.midonet import importer


class Rig:
    """The API's logic, the worker and the simulator, stepped by hand."""

    def __init__(self, engine, lease, cluster, simulator, midonet, skip_time):
        self.engine = engine
        self.cluster = cluster
        self.midonet = midonet
        self.lease = lease
        self.skip_time = skip_time
        self.importer = importer.Importer(simulator.cluster, engine)
        self.importer_runs = True
        self.blocked = []
        self.poll = poller.HostPoller(
            cluster, mirror.HostMirror(lease), 2
        ).poll

    def restart(self, **changes):
        self.settings = dataclasses.replace(self.settings, **changes)
        self.admissions = admission.Admissions(self.settings)
        self.worker = converger.ZoneConverger(
            self.cluster, self.lease, self.settings
        )

    def settle(self, rounds=5):
        for _ in range(rounds):
            self.skip_time(6)
            self.worker.step()
            if self.settings.uses_importer and self.importer_runs:
                try:
                    self.importer.poll()
                except importer.Blocked as error:
                    self.blocked.append(str(error))

    def hosts(self, count):
        ids = [host['id'] for host in self.midonet.add_hosts([{}] * count)]
        self.poll()
        return ids

    def admit(self, host_id, address):
        self.admissions.admit(n_context.Context(), [(host_id, address)])

    def remove(self, host_id):
        self.admissions.remove(n_context.Context(), host_id)

    def membership(self, host_id):
        with self.engine.connect() as connection:
            return store.get_resource(connection, host_id)

    def status(self, host_id):
        return self.membership(host_id)['status']

    def rows(self, *columns):
        with self.engine.connect() as connection:
            return connection.execute(sa.select(*columns)).all()

    def tasks(self):
        task = membership_models.Task
        return self.rows(task.type, task.data_type, task.resource_id)

    @property
    def zone(self):
        (zone,) = self.cluster.zones()
        return zone

    def entries(self):
        return self.cluster.members(self.zone.id)


@pytest.fixture
def rig(engine, lease, cluster, simulator, midonet, skip_time, settings):
    manager = db_api.get_context_manager()
    private = manager.make_new_manager()
    private.configure(connection=str(engine.url), sqlite_synchronous=False)
    restore = manager.patch_factory(private)
    rig = Rig(engine, lease, cluster, simulator, midonet, skip_time)
    rig.settings = settings
    rig.restart()
    yield rig
    restore()


@pytest.fixture(params=['rest', 'importer'])
def either_rig(request, rig):
    rig.restart(task_delivery=request.param)
    yield rig
    assert rig.blocked == []


@pytest.fixture
def importing(rig):
    rig.restart(task_delivery='importer')
    rig.settle()
    return rig
