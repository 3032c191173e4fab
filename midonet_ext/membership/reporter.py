# SPDX-License-Identifier: Apache-2.0
"""Derive each membership's status from what the zone shows, and store it."""

from oslo_utils import timeutils

from midonet_ext import constants
from midonet_ext.common import resources
from midonet_ext.db import lease as db_lease
from midonet_ext.membership import channels
from midonet_ext.membership import plan as zone_plan
from midonet_ext.membership import snapshot as pass_snapshot
from midonet_ext.membership import store
from midonet_ext.membership import writer as zone_writer
from midonet_ext.runtime import notifications


class StatusReporter:
    """Stores the statuses that have changed, and sends notifications."""

    def __init__(
        self,
        lease: db_lease.Lease,
        channel: channels.Channel,
        writer: zone_writer.ZoneWriter,
        emit: notifications.Emit,
    ) -> None:
        self._lease = lease
        self._channel = channel
        self._writer = writer
        self._emit = emit

    def report(
        self, snapshot: pass_snapshot.Snapshot, plan: zone_plan.Plan
    ) -> None:
        """Store new statuses, and forget former members that have left."""
        members = snapshot.members
        changed = [
            (host_id, member.revision, status)
            for host_id, member in members.items()
            if (status := self._status(host_id, snapshot, plan))
            != member.status
        ]
        finished = _finished_departures(snapshot)
        if changed or finished:
            with self._lease.write() as connection:
                store.set_statuses(connection, changed)
                store.forget_departures(connection, finished)
        self._emit(
            [
                _notification(host_id, members[host_id].ip_address, status)
                for host_id, _, status in changed
                if status.status != members[host_id].status.status
            ]
        )

    def _status(
        self,
        host_id: str,
        snapshot: pass_snapshot.Snapshot,
        plan: zone_plan.Plan,
    ) -> store.MembershipStatus:
        address = snapshot.members[host_id].ip_address
        if host_id in snapshot.queued:
            reason = self._channel.delay_reason
            return store.MembershipStatus(constants.PENDING, reason)
        if holder := plan.address_conflicts.get(host_id):
            return store.MembershipStatus(
                constants.ERROR,
                f'Host {holder}, which has no membership, holds the address '
                f'{address} in the zone.',
            )
        if snapshot.entries.get(host_id) == [address]:
            return store.MembershipStatus(constants.ACTIVE)
        failure = self._writer.last_failure(host_id, address)
        return failure or store.MembershipStatus(constants.PENDING)


def _finished_departures(
    snapshot: pass_snapshot.Snapshot,
) -> dict[str, store.Departure]:
    now = timeutils.utcnow()
    return {
        host_id: departure
        for host_id, departure in snapshot.departures.items()
        if host_id not in snapshot.entries
        and host_id not in snapshot.queued
        and departure.watch_until <= now
    }


def _notification(
    host_id: str, address: str, status: store.MembershipStatus
) -> notifications.Event:
    membership = resources.Membership(
        id=host_id,
        ip_address=address,
        status=status.status,
        status_description=status.description,
    )
    payload = {'agent_membership': membership}
    return notifications.Event(notifications.MEMBERSHIP_STATUS, payload)
