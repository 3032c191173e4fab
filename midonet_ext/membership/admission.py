# SPDX-License-Identifier: Apache-2.0
"""Admit and remove hosts for API requests.

The cluster is asked only what the database cannot tell, and never inside a
transaction.
"""

from collections.abc import Iterator, Sequence
import contextlib
import dataclasses
import json

from neutron.db.models import agent as agent_model
from neutron_lib import context as n_context
from oslo_utils import timeutils
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext import exceptions
from midonet_ext.cluster import model
from midonet_ext.cluster import rest
from midonet_ext.common import http_errors
from midonet_ext.common import resources
from midonet_ext.conf import settings as conf_settings
from midonet_ext.db import causal
from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import inventory as host_models
from midonet_ext.db.models import membership as membership_models
from midonet_ext.inventory import mirror
from midonet_ext.membership import journal as task_journal
from midonet_ext.membership import store
from midonet_ext.membership import zone

# Seconds that an API request waits for one answer from the cluster.
_CLUSTER_TIMEOUT = 3


class Admissions:
    """Creates and deletes memberships in an API worker."""

    def __init__(self, settings: conf_settings.Settings) -> None:
        self._settings = settings
        timeout = min(_CLUSTER_TIMEOUT, settings.endpoint.timeout)
        self._cluster = rest.RestClient(
            dataclasses.replace(settings.endpoint, timeout=timeout)
        )

    def admit(
        self, context: n_context.Context, wanted: Sequence[tuple[str, str]]
    ) -> list[resources.Membership]:
        """Admit every (host id, address), or none."""
        with causal.reader(context) as connection:
            seen = _addresses_seen(connection, wanted)
            _refuse_neutron_agents(
                connection, [i for i, a in wanted if (i, a) not in seen]
            )
            zone_id = task_journal.position(connection).config_id

        for host_id, address in wanted:
            if (host_id, address) not in seen:
                host = self._look_up(host_id)
                seen[host_id, address] = host.has_address(address)
        if zone_id is None:
            with _unavailable_on_error(wanted[0][0]):
                zone_id = zone.id_for_config(self._cluster)

        settings = self._settings
        with causal.writer(context) as connection:
            journal = task_journal.Journal(connection)
            journal.configure(
                zone_id, settings.tunnel_protocol, settings.task_delivery
            )
            return store.admit(
                journal,
                [store.Admission(i, a, seen[i, a]) for i, a in wanted],
                self._bypassed(journal, [host_id for host_id, _ in wanted]),
            )

    def remove(self, context: n_context.Context, host_id: str) -> None:
        """Delete a membership. The sync worker takes it out of the zone."""
        would_block = self._settings.uses_importer and self._has_left_zone(
            context, host_id
        )
        with causal.writer(context) as connection:
            journal = task_journal.Journal(connection)
            if would_block:
                journal.bypass([host_id])
            with_task = not self._bypassed(journal, [host_id])
            store.remove(journal, host_id, with_task)

    def _bypassed(
        self, journal: task_journal.Journal, host_ids: list[str]
    ) -> set[str]:
        if not self._settings.uses_importer:
            return set()
        return journal.bypassed(host_ids)

    def _look_up(self, host_id: str) -> model.Host:
        with _unavailable_on_error(host_id):
            host = self._cluster.host(host_id)
        if host is None:
            raise exceptions.MidonetAgentNotFound(id=host_id)
        return host

    def _has_left_zone(self, context: n_context.Context, host_id: str) -> bool:
        """Whether the zone lacks the host, and no queued task concerns it.

        A task that removes such a host would block the importer.
        """
        with causal.reader(context) as connection:
            status = store.get_resource(connection, host_id)['status']
            position = task_journal.position(connection)
            is_queued, is_mirrored, cluster_is_silent = connection.execute(
                sa.select(
                    sa.exists().where(
                        membership_models.Task.id > position.cursor,
                        membership_models.Task.resource_id == host_id,
                    ),
                    sa.exists().where(host_models.MirroredHost.id == host_id),
                    mirror.is_stale(timeutils.utcnow()),
                )
            ).one()
        if is_queued:
            return False
        if position.config_id and not cluster_is_silent:
            with contextlib.suppress(http_errors.RemoteError):
                return not self._cluster.is_member(position.config_id, host_id)
        return status == constants.ERROR or not is_mirrored


@contextlib.contextmanager
def _unavailable_on_error(host_id: str) -> Iterator[None]:
    """Turn a failure of the cluster into a 503."""
    try:
        yield
    except http_errors.RemoteError as error:
        raise exceptions.ClusterUnavailable(id=host_id, reason=error) from None


def _addresses_seen(
    connection: sa.Connection, wanted: Sequence[tuple[str, str]]
) -> dict[tuple[str, str], bool]:
    """Tell, for the mirrored hosts, whether each has the wanted address."""
    seen = {}
    for batch in db_engine.batches(wanted):
        query = sa.select(
            host_models.MirroredHost.id, host_models.MirroredHost.interfaces
        ).where(
            host_models.MirroredHost.id.in_(host_id for host_id, _ in batch)
        )
        interfaces = dict(connection.execute(query).all())
        for host_id, address in batch:
            if host_id in interfaces:
                quoted = json.dumps(address)
                seen[host_id, address] = quoted in interfaces[host_id]
    return seen


def _refuse_neutron_agents(connection: sa.Connection, ids: list[str]) -> None:
    """Answer 404 for Neutron's own agents, without asking the cluster."""
    column = agent_model.Agent.id
    for batch in db_engine.batches(ids):
        found = connection.scalar(sa.select(column).where(column.in_(batch)))
        if found:
            raise exceptions.MidonetAgentNotFound(id=found)
