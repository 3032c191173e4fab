# SPDX-License-Identifier: Apache-2.0
"""Make the zone equal the memberships, and report what it shows.

A pass reads the zone, reports, and writes what differs. A status comes only
from a later read, so a lost reply or a crash at any line needs no care.
"""

import dataclasses
import time

from oslo_log import log as logging
from oslo_utils import timeutils

from midonet_ext import constants
from midonet_ext.cluster import model
from midonet_ext.cluster import rest
from midonet_ext.common import http_errors
from midonet_ext.conf import settings as conf_settings
from midonet_ext.db import lease as db_lease
from midonet_ext.membership import channels
from midonet_ext.membership import journal
from midonet_ext.membership import plan as zone_plan
from midonet_ext.membership import store
from midonet_ext.membership import zone as default_zone
from midonet_ext.runtime import faults
from midonet_ext.runtime import jobs as runtime_jobs
from midonet_ext.runtime import notifications
from midonet_ext.runtime import timing

LOG = logging.getLogger(__name__)

_TICK = 0.25
# The longest wait between two reads of the zone, and between two tries of
# one change. Together they resume delivery within 10 seconds of an outage.
_LONGEST_WAIT = 4.0
# Seconds of writing, after which statuses and newer changes get their turn.
# A pass reads the whole zone, so the budget grows with the zone. Reading then
# takes the same share of the time at any size up to 30,000 members.
_WRITE_BUDGET_PER_MEMBER = 0.001
_SHORTEST_WRITE_BUDGET = 2.0
_LONGEST_WRITE_BUDGET = 30.0
# Seconds for which one check of the lease covers the writes that follow.
_LEASE_CHECK_INTERVAL = 1.0
_PRUNE_INTERVAL = 600.0

_HOST_MISSING = store.Status(constants.ERROR, 'MidoNet has no such host.')


@dataclasses.dataclass
class _Attempts:
    """The tries of one change that the zone does not show yet."""

    pause: timing.Backoff = dataclasses.field(
        default_factory=lambda: timing.Backoff(0.5, _LONGEST_WAIT)
    )
    outcome: store.Status | None = None


@dataclasses.dataclass
class _View:
    """What one pass has read."""

    entries: channels.Entries
    members: dict[str, store.Member]
    departures: dict[str, store.Departure]
    queued: set[str]


class ZoneConverger:
    def __init__(
        self,
        cluster: rest.RestClient,
        lease: db_lease.Lease,
        settings: conf_settings.Settings,
        emit: notifications.Emit = notifications.discard,
        progress: runtime_jobs.Progress | None = None,
    ) -> None:
        self._progress = progress or runtime_jobs.Progress()
        self._emit = emit
        self._cluster = cluster
        self._lease = lease
        self._settings = settings
        self._channel: channels.Channel = (
            channels.ImporterChannel(lease, cluster)
            if settings.uses_importer
            else channels.RestChannel(lease)
        )
        self._passes = timing.Schedule(
            min(2 * settings.poll_interval, _LONGEST_WAIT), max_cooldown=1
        )
        self._pruning = timing.Schedule(
            min(max(settings.task_retention, 1), _PRUNE_INTERVAL)
        )
        self._retry = timing.Backoff(0.5, _LONGEST_WAIT)
        self._position: journal.Position | None = None
        self._attempts: dict[zone_plan.Change, _Attempts] = {}
        self._outage = faults.FaultLog(
            'Cannot deliver memberships to the MidoNet cluster',
            'Delivering memberships to the MidoNet cluster again',
        )
        self._strangers = faults.FaultLog(
            'The MidoNet zone has members that Neutron does not know; see '
            '"midonet-ext-manage audit"',
            'Neutron knows every member of the MidoNet zone',
        )
        self._mismatch = faults.FaultLog(
            'The MidoNet zone does not use tunnel_protocol; see '
            '"midonet-ext-manage apply-tunnel-protocol"',
            'The MidoNet zone uses tunnel_protocol',
        )

    def step(self) -> float:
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
        try:
            if self._run_pass(position):
                self._passes.request_run()
        except http_errors.RemoteError as error:
            self._outage.report(error)
            self._progress.fail_pass(error)
            self._retry.postpone()
            self._passes.request_run()
            with self._lease.write() as connection:
                store.explain(connection, _waiting(error))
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

        view = _View(
            entries, members, departures, {str(t.resource_id) for t in queued}
        )
        plan = zone_plan.make(
            {host_id: m.ip_address for host_id, m in members.items()},
            entries,
            departures,
            view.queued,
            self._settings.prune_unknown_members,
        )
        self._attempts = {
            change: self._attempts.get(change) or _Attempts()
            for change in plan.changes
        }
        self._channel.review(tasks, entries if zone else None, plan.strangers)
        self._report(view, plan)
        if zone is None:
            return False
        self._warn(zone, plan)
        if self._write(zone, view):
            return True
        self._channel.finish(position)
        return False

    def _set_up_journal(self, position: journal.Position) -> None:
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

    def _warn(self, zone: model.Zone, plan: zone_plan.Plan) -> None:
        kept = not self._settings.prune_unknown_members and plan.strangers
        self._strangers.update(kept and f'{min(kept)}, of {len(kept)}')
        differs = zone.protocol != self._settings.tunnel_protocol
        self._mismatch.update(differs and f'it uses {zone.protocol}')

    def _report(self, view: _View, plan: zone_plan.Plan) -> None:
        changed = [
            (host_id, member.revision, status)
            for host_id, member in view.members.items()
            if (status := self._status(host_id, view, plan)) != member.status
        ]
        now = timeutils.utcnow()
        left = {
            host_id: departure
            for host_id, departure in view.departures.items()
            if host_id not in view.entries
            and host_id not in view.queued
            and departure.watch_until <= now
        }
        if changed or left:
            with self._lease.write() as connection:
                store.set_statuses(connection, changed)
                store.forget_departures(connection, left)
        self._emit(
            [
                _announcement(host_id, view.members[host_id], status)
                for host_id, _, status in changed
                if status.status != view.members[host_id].status.status
            ]
        )

    def _status(
        self, host_id: str, view: _View, plan: zone_plan.Plan
    ) -> store.Status:
        address = view.members[host_id].ip_address
        if host_id in view.queued:
            return store.Status(constants.PENDING, self._channel.delay)
        if rival := plan.rivals.get(host_id):
            return store.Status(
                constants.ERROR,
                f'Host {rival}, which has no membership, holds the address '
                f'{address} in the zone.',
            )
        if view.entries.get(host_id) == [address]:
            return store.Status(constants.ACTIVE)
        attempts = self._attempts.get(
            zone_plan.Change(host_id, address)
        ) or self._attempts.get(zone_plan.Change(host_id))
        if attempts and attempts.outcome:
            return attempts.outcome
        return store.Status(constants.PENDING)

    def _write(self, zone: model.Zone, view: _View) -> bool:
        """Try the changes that are due, those never tried first."""
        due = [
            (change, attempts)
            for change, attempts in self._attempts.items()
            if attempts.pause.due
        ]
        due.sort(key=lambda item: item[1].pause.retry_at)
        check_lease_at = time.monotonic()
        stop_at = check_lease_at + _write_budget(view)
        wrote = False
        for change, attempts in due:
            if time.monotonic() > stop_at:
                break
            if (
                attempts.outcome == _HOST_MISSING
                and not view.members[change.host_id].mirrored
            ):
                continue
            if time.monotonic() >= check_lease_at:
                check_lease_at = time.monotonic() + _LEASE_CHECK_INTERVAL
                self._lease.renew()
            outcome = self._apply(zone, change)
            attempts.pause.postpone()
            if outcome and not attempts.outcome:
                LOG.warning(
                    'Cannot %s MidoNet host %s: %s',
                    'admit' if change.address else 'remove',
                    change.host_id,
                    outcome.description,
                )
            # A refusal that is no news calls for no other pass.
            wrote = wrote or not outcome or outcome != attempts.outcome
            attempts.outcome = outcome
        return wrote

    def _apply(
        self, zone: model.Zone, change: zone_plan.Change
    ) -> store.Status | None:
        """Return the status that a failure gives the membership."""
        host_id, address = change
        try:
            if address:
                self._cluster.add_member(zone.id, host_id, address)
            else:
                self._cluster.remove_member(zone.id, host_id)
        except http_errors.Refused as error:
            return self._judge(error, change)
        except http_errors.RemoteError as error:
            return _waiting(error)
        return None

    def _judge(
        self, error: http_errors.Refused, change: zone_plan.Change
    ) -> store.Status | None:
        if error.status == 404 and not change.address:
            return None
        if error.status == 404:
            # It may be the zone that is missing.
            try:
                if not self._cluster.has_host(change.host_id):
                    return _HOST_MISSING
            except http_errors.RemoteError as second_error:
                return _waiting(second_error)
        if error.status == 400:
            return store.Status(constants.ERROR, f'Refused: {error}.')
        return _waiting(error)


def _write_budget(view: _View) -> float:
    budget = (
        max(len(view.members), len(view.entries)) * _WRITE_BUDGET_PER_MEMBER
    )
    return min(max(budget, _SHORTEST_WRITE_BUDGET), _LONGEST_WRITE_BUDGET)


def _announcement(
    host_id: str, member: store.Member, status: store.Status
) -> notifications.Event:
    membership = {
        'id': host_id,
        'ip_address': member.ip_address,
        'status': status.status,
        'status_description': status.description,
    }
    payload = {'agent_membership': membership}
    return notifications.Event(notifications.MEMBERSHIP_STATUS, payload)


def _waiting(error: http_errors.RemoteError) -> store.Status:
    return store.Status(constants.PENDING, f'Will try again: {error!s:.230}.')
