# SPDX-License-Identifier: Apache-2.0
"""Keep the cluster's tunnel zone equal to Neutron's memberships.

Each pass reads both (``snapshot``), compares them (``plan``), stores each
membership's status (``reporter``) and writes what differs (``writer``). A
membership becomes ACTIVE only when a later pass reads it back, so the next
pass repairs a lost reply or a crash at any line.
"""

from oslo_log import log as logging

from midonet_ext.cluster import model
from midonet_ext.cluster import rest
from midonet_ext.common import http_errors
from midonet_ext.conf import settings as conf_settings
from midonet_ext.db import lease as db_lease
from midonet_ext.membership import channels
from midonet_ext.membership import journal
from midonet_ext.membership import plan as zone_plan
from midonet_ext.membership import reporter
from midonet_ext.membership import snapshot as pass_snapshot
from midonet_ext.membership import store
from midonet_ext.membership import writer
from midonet_ext.membership import zone as default_zone
from midonet_ext.runtime import faults
from midonet_ext.runtime import jobs as runtime_jobs
from midonet_ext.runtime import notifications
from midonet_ext.runtime import timing

LOG = logging.getLogger(__name__)

_TICK = 0.25
_PRUNE_INTERVAL = 600.0


class ZoneConverger:
    """The sync worker's job that delivers memberships to the cluster.

    Call step() from one thread, on the server that holds the lease.
    """

    def __init__(
        self,
        cluster: rest.RestClient,
        lease: db_lease.Lease,
        settings: conf_settings.Settings,
        emit: notifications.Emit = notifications.discard,
        progress: runtime_jobs.Progress | None = None,
    ) -> None:
        self._progress = progress or runtime_jobs.Progress()
        self._cluster = cluster
        self._lease = lease
        self._settings = settings
        self._channel: channels.Channel = (
            channels.ImporterChannel(lease, cluster)
            if settings.uses_importer
            else channels.RestChannel(lease)
        )
        self._writer = writer.ZoneWriter(cluster, lease)
        self._reporter = reporter.StatusReporter(
            lease, self._channel, self._writer, emit
        )
        self._passes = timing.Schedule(
            min(2 * settings.poll_interval, writer.MAX_RETRY_DELAY),
            max_cooldown=1,
        )
        self._pruning = timing.Schedule(
            min(max(settings.task_retention, 1), _PRUNE_INTERVAL)
        )
        self._retry = timing.Backoff(0.5, writer.MAX_RETRY_DELAY)
        self._position: journal.Position | None = None
        self._outage = faults.FaultLog(
            'Cannot deliver memberships to the MidoNet cluster',
            'Delivering memberships to the MidoNet cluster again',
        )
        self._unknown_members = faults.FaultLog(
            'The MidoNet zone has members that Neutron does not know; see '
            '"midonet-ext-manage audit"',
            'Neutron knows every member of the MidoNet zone',
        )
        self._protocol_mismatch = faults.FaultLog(
            'The MidoNet zone does not use tunnel_protocol; see '
            '"midonet-ext-manage apply-tunnel-protocol"',
            'The MidoNet zone uses tunnel_protocol',
        )

    def step(self) -> float:
        """Do what is due, and return the seconds until the next call."""
        with self._lease.read() as connection:
            position = journal.position(connection)
        if position != self._position:
            self._position = position
            self._passes.request_run()
        if self._passes.due and self._retry.due:
            with self._passes.run():
                self._try_pass(position)
        if self._pruning.due:
            with self._pruning.run(), self._lease.write() as connection:
                retention = self._settings.task_retention
                journal.prune(connection, position.cursor, retention)
        return _TICK

    def _try_pass(self, position: journal.Position) -> None:
        """Run a pass, and back off if the cluster fails."""
        try:
            if self._run_pass(position):
                self._passes.request_run()
        except http_errors.RemoteError as error:
            self._outage.report(error)
            self._progress.fail_pass(error)
            self._retry.postpone()
            self._passes.request_run()
            with self._lease.write() as connection:
                store.set_description(
                    connection, writer.retrying_status(error)
                )
        else:
            self._outage.clear()
            self._progress.finish_pass()
            self._retry.reset()

    def _run_pass(self, position: journal.Position) -> bool:
        """Return whether another pass should follow at once.

        The cursor is read before the zone, and the zone before the
        memberships. Whatever the importer does meanwhile then concerns a
        host that counts as queued.
        """
        if position.delivery != self._settings.task_delivery:
            self._set_up_journal(position)
            return True
        zone = default_zone.find(self._cluster, position.config_id)
        entries = self._cluster.members(zone.id) if zone else {}
        with self._lease.read() as connection:
            members = store.members(connection)
            departures = store.departures(connection)
            tasks = journal.backlog(connection, position.cursor)
        queued = self._channel.queued(tasks)
        if not zone and all(t.data_type != journal.CONFIG for t in queued):
            self._create_zone(position)
            return True

        snapshot = pass_snapshot.Snapshot(
            entries, members, departures, {str(t.resource_id) for t in queued}
        )
        plan = snapshot.make_plan(self._settings.prune_unknown_members)
        self._writer.set_changes(plan.changes)
        self._channel.check_queue(
            tasks, entries if zone else None, plan.unknown_members
        )
        self._reporter.report(snapshot, plan)
        if zone is None:
            # The importer has yet to create it.
            return False
        self._log_drift(zone, plan)
        if self._writer.write(zone, snapshot):
            return True
        self._channel.mark_delivered(position)
        return False

    def _set_up_journal(self, position: journal.Position) -> None:
        """Write the CONFIG task, or follow a change of task_delivery."""
        settings = self._settings
        zone_id = position.config_id or default_zone.id_for_config(
            self._cluster
        )
        with self._lease.write() as connection:
            tasks = journal.Journal(connection)
            tasks.configure(
                zone_id, settings.tunnel_protocol, settings.task_delivery
            )
            tasks.switch_delivery(settings.task_delivery)

    def _create_zone(self, position: journal.Position) -> None:
        self._lease.renew()
        zone = default_zone.create(
            self._cluster,
            position.config_id or default_zone.CONVENTIONAL_ID,
            self._settings.tunnel_protocol,
        )
        LOG.info('Created the MidoNet tunnel zone %s', zone.id)

    def _log_drift(self, zone: model.Zone, plan: zone_plan.Plan) -> None:
        kept = (
            not self._settings.prune_unknown_members and plan.unknown_members
        )
        self._unknown_members.update(kept and f'{min(kept)}, of {len(kept)}')
        differs = zone.protocol != self._settings.tunnel_protocol
        self._protocol_mismatch.update(differs and f'it uses {zone.protocol}')
