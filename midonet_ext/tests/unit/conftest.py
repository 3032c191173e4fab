# SPDX-License-Identifier: Apache-2.0
import dataclasses
import time

from neutron.conf.agent.database import agents_db
from neutron_lib.db import model_base
from oslo_config import cfg
from oslo_db.sqlalchemy import engines
import pytest

from midonet_ext.cluster import rest
from midonet_ext.common import http
from midonet_ext.conf import settings as conf_settings
from midonet_ext.db import head  # noqa: F401
from midonet_ext.db import lease as db_lease
from midonet_ext.db.models import base as base_models
from midonet_ext.sandbox import layout as sandbox_layout
from midonet_ext.sandbox import processes
from midonet_ext.sandbox.components import mariadb
from midonet_ext.sandbox.midonet import control
from midonet_ext.sandbox.midonet import simulator as midonet_simulator
from midonet_ext.tests import support

agents_db.register_db_agents_opts()
cfg.CONF([], default_config_files=[], default_config_dirs=[])

PASSWORD = 'opensesame'


@pytest.fixture(scope='session')
def mariadb_layout(tmp_path_factory):
    support.require_program('mariadbd')
    directory = tmp_path_factory.mktemp('mariadb')
    for name in sandbox_layout.FOLDERS:
        (directory / name).mkdir()
    options = sandbox_layout.Options(database='mariadb')
    layout = sandbox_layout.Layout.new(directory, options)
    supervisor = processes.Supervisor(directory)
    server = mariadb.MariaDB(layout, supervisor)
    server.install()
    try:
        supervisor.start(*server.services())()
        yield layout
    finally:
        supervisor.stop('mariadb', kill=True)


@pytest.fixture(scope='session')
def mariadb_url(mariadb_layout):
    return mariadb_layout.database_url


def _with_tables(url):
    metadata = model_base.BASEV2.metadata
    tables = [
        table
        for table in metadata.tables.values()
        if table.name.startswith((base_models.TABLE_PREFIX, 'agents'))
        # Those need most of Neutron's own.
        and not table.name.startswith('midonet_lb_')
    ]
    engine = engines.create_engine(
        url, sqlite_synchronous=False, sqlite_fk=True
    )
    metadata.drop_all(engine, tables)
    metadata.create_all(engine, tables)
    yield engine
    engine.dispose()


@pytest.fixture
def engine(tmp_path):
    yield from _with_tables(f'sqlite:///{tmp_path}/neutron.sqlite')


@pytest.fixture
def mariadb_engine(mariadb_url):
    yield from _with_tables(mariadb_url)


@pytest.fixture(params=['engine', 'mariadb_engine'], ids=['sqlite', 'mariadb'])
def either_engine(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def lease(engine):
    return db_lease.Lease.acquire(engine, 'sync', 'tester')


@pytest.fixture
def simulator():
    with midonet_simulator.Simulator('admin', PASSWORD) as running:
        yield running


@pytest.fixture
def origin(simulator):
    return f'http://127.0.0.1:{simulator.web.server_address[1]}'


@pytest.fixture
def midonet(origin):
    return control.ControlClient(origin)


@pytest.fixture
def endpoint(origin):
    return http.RestEndpoint(
        f'{origin}/midonet-api', 'admin', PASSWORD, 'admin'
    )


@pytest.fixture
def cluster(endpoint):
    with rest.RestClient(endpoint) as client:
        yield client


@pytest.fixture
def impatient_cluster(endpoint):
    with rest.RestClient(dataclasses.replace(endpoint, timeout=0.5)) as client:
        yield client


@pytest.fixture
def settings(endpoint):
    return conf_settings.Settings(
        endpoint,
        cluster_ip=None,
        cluster_port=8088,
        poll_interval=2,
        tunnel_protocol='vxlan',
        task_delivery='rest',
        task_retention=3600,
        prune_unknown_members=False,
    )


@pytest.fixture
def skip_time(monkeypatch):
    """Return a function that moves the monotonic clock forward."""
    real, skipped = time.monotonic, []
    monkeypatch.setattr(time, 'monotonic', lambda: real() + sum(skipped))
    return skipped.append
