# SPDX-License-Identifier: Apache-2.0
"""Reach the nodes of a sandbox's Galera directly, and hold them up."""

import contextlib
import functools
import signal

import sqlalchemy as sa

from midonet_ext.tests import support

_STATUS = (
    'SHOW STATUS WHERE variable_name IN '
    "('wsrep_local_state_comment', 'wsrep_cluster_size')"
)


class Node:
    def __init__(self, cloud, name):
        self.cloud, self.name = cloud, name
        self.engine = sa.create_engine(
            cloud.layout.database_url_of('neutron', name),
            poolclass=sa.NullPool,
            pool_reset_on_return=None,
            connect_args={'read_timeout': 60},
        )

    def sql(self, statement):
        with self.engine.begin() as connection:
            result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else None

    def client_sessions(self):
        """Return the ids of the sessions that use Neutron's database."""
        return [
            row.id
            for row in self.sql(
                'SELECT id FROM information_schema.processlist WHERE '
                "user = 'sandbox' AND db = 'neutron' AND id != CONNECTION_ID()"
            )
        ]

    def wait_for(self, cluster_size):
        def is_synced():
            with contextlib.suppress(sa.exc.DBAPIError):
                status = dict(self.sql(_STATUS))
                state = status['wsrep_local_state_comment']
                size = int(status['wsrep_cluster_size'])
                assert (state, size) == ('Synced', cluster_size), self.name
                return True

        support.eventually(is_synced, timeout=180)

    @contextlib.contextmanager
    def paused(self):
        process = self.cloud.sandbox.supervisor.main_process(self.name)
        process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            process.send_signal(signal.SIGCONT)

    @contextlib.contextmanager
    def lagging(self, peer):
        """The node applies no commit meanwhile, yet says that it is in sync.

        It waits for a table that is locked here, and which its peer changes.
        """
        with self.engine.connect() as connection:
            connection.exec_driver_sql('LOCK TABLES lag WRITE')
            peer.sql('INSERT INTO lag VALUES ()')
            yield


@functools.cache
def nodes(cloud):
    return [Node(cloud, name) for name in cloud.layout.options.galera_names]


def wait_until_whole(cloud):
    for node in nodes(cloud):
        node.wait_for(cluster_size=3)


def prepare_for_lagging(cloud):
    for node in nodes(cloud):
        node.sql('CREATE TABLE IF NOT EXISTS lag (id SERIAL PRIMARY KEY)')
