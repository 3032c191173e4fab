# SPDX-License-Identifier: Apache-2.0
"""Keep the audit's findings in the database, for the API and the metrics."""

from collections.abc import Mapping, Sequence
import hashlib
from typing import TYPE_CHECKING

import sqlalchemy as sa

from midonet_ext import _aliases
from midonet_ext import constants
from midonet_ext.cluster import model
from midonet_ext.cluster import rest
from midonet_ext.common import http_errors
from midonet_ext.common import text
from midonet_ext.conf import settings as conf_settings
from midonet_ext.db import engine as db_engine
from midonet_ext.db import lease as db_lease
from midonet_ext.db.models import inventory as host_models
from midonet_ext.db.models import membership as membership_models
from midonet_ext.membership import audit
from midonet_ext.runtime import jobs as runtime_jobs
from midonet_ext.runtime import timing

_POLLS_BETWEEN_AUDITS = 15
_TICK = 1.0


def stored(
    connection: sa.Connection, filters: Mapping[str, Sequence[str]]
) -> list[audit.Finding]:
    """Return the last audit's findings that pass the filters."""
    table = membership_models.FindingRecord
    query = sa.select(*(getattr(table, f) for f in audit.Finding._fields))
    for key, values in filters.items():
        if values:
            wanted = [text.one_line(value, 64).lower() for value in values]
            query = query.where(getattr(table, key).in_(wanted))
    rows = connection.execute(query.order_by(table.kind, table.host))
    return [audit.Finding(*row) for row in rows]


def store(
    lease: db_lease.Lease,
    findings: Sequence[audit.Finding],
    kinds: Sequence[str],
) -> None:
    """Replace the stored findings of these kinds."""
    table = membership_models.FindingRecord
    rows = {
        hashlib.sha256(repr(finding).encode()).hexdigest()[:32]: {
            **finding._asdict(),
            'detail': text.one_line(finding.detail, 255),
        }
        for finding in findings
    }
    with lease.read() as connection:
        known = set(
            connection.scalars(
                sa.select(table.id).where(table.kind.in_(kinds))
            )
        )
    with lease.write() as connection:
        for ids in db_engine.batches(known - rows.keys()):
            connection.execute(sa.delete(table).where(table.id.in_(ids)))
        for ids in db_engine.batches(rows.keys() - known):
            connection.execute(
                sa.insert(table), [{'id': i, **rows[i]} for i in ids]
            )


def interval(settings: conf_settings.Settings) -> float:
    """Return the seconds between two audits."""
    return _POLLS_BETWEEN_AUDITS * settings.poll_interval


class Auditor:
    """The sync worker's job that audits the cluster and stores the findings.

    The hosts come from the mirror, so an audit costs the cluster little.
    """

    def __init__(
        self,
        lease: db_lease.Lease,
        settings: conf_settings.Settings,
        progress: runtime_jobs.Progress | None = None,
    ) -> None:
        self._progress = progress or runtime_jobs.Progress()
        self._lease = lease
        self._cluster = rest.RestClient(settings.endpoint)
        self._protocol = settings.tunnel_protocol
        self._audits = timing.Schedule(interval(settings))

    def step(self) -> float:
        if not self._audits.due:
            return _TICK
        if not self._is_mirror_filled():
            self._progress.fail_pass('the hosts have not been listed yet')
            return _TICK
        try:
            with self._audits.run():
                self._audit()
        except http_errors.RemoteError as error:
            # The poller logs an outage, and the last findings stand.
            self._progress.fail_pass(error)
        else:
            self._progress.finish_pass()
        return _TICK

    def _is_mirror_filled(self) -> bool:
        query = sa.select(host_models.MirrorState.mirrored_at)
        with self._lease.read() as connection:
            return connection.scalar(query) is not None

    def _audit(self) -> None:
        listing = self._read_mirror()
        inputs = audit.Inputs.from_listing(
            self._lease.read, self._cluster, listing
        )
        kinds: tuple[str, ...] = audit.KINDS
        with self._lease.read() as connection:
            # Nothing else would remove them once the overlay is switched off.
            if not db_lease.current_holder(
                connection, constants.OVERLAY_LEASE
            ):
                kinds += constants.OBJECT_FINDINGS
        store(self._lease, audit.findings(inputs, self._protocol), kinds)

    def _read_mirror(self) -> model.HostListing:
        host, listing = host_models.MirroredHost, model.HostListing()
        query = sa.select(host.id, host.host, host.alive, host.stale)
        # Only members' addresses are checked.
        interfaces = sa.case(
            (
                host.id.in_(sa.select(membership_models.Membership.id)),
                host.interfaces,
            ),
            else_='[]',
        )
        with self._lease.read() as connection:
            for row in connection.execute(query.add_columns(interfaces)):
                if row.stale:
                    listing.unreadable[row.id] = audit.UNREADABLE
                else:
                    listing.hosts[row.id] = model.Host(
                        row.id, row.host, row.alive, row[-1]
                    )
        return listing


if not TYPE_CHECKING:
    __getattr__ = _aliases.resolver(__name__)
