# SPDX-License-Identifier: Apache-2.0
"""The overlay worker's job that audits the cluster, and starts the repairs.

It only marks what is to be repaired. The converger reads each such object
again before it acts.
"""

from collections.abc import Callable, Iterable, Mapping
import time

from neutron_lib import constants as n_const
from oslo_log import log as logging
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.cluster import documents
from midonet_ext.cluster import neutron_api
from midonet_ext.common import http_errors
from midonet_ext.db import lease as db_lease
from midonet_ext.membership import auditor
from midonet_ext.overlay import audit
from midonet_ext.overlay import backlog
from midonet_ext.overlay import intake
from midonet_ext.overlay import marks
from midonet_ext.overlay import rendering
from midonet_ext.overlay import tables
from midonet_ext.runtime import jobs

LOG = logging.getLogger(__name__)

# The audit pauses for nine times as long as it ran, up to these seconds.
LONGEST_PAUSE = 900.0
_RETRY_DELAY = 5.0
# It lets a backlog of this many objects drain first, for up to these seconds.
_LARGE_BACKLOG = 500
_LONGEST_DEFERRAL = 600.0
_MOST_LOGGED = 20


class Auditor:
    """The overlay worker's job that audits, and stores the findings.

    ``on_ports`` is told of the ports whose status the cluster contradicts.
    """

    def __init__(
        self,
        cluster: neutron_api.NeutronClient,
        lease: db_lease.Lease,
        options: rendering.Options,
        interval: float,
        progress: jobs.Progress,
        on_ports: Callable[[Iterable[str]], None],
    ) -> None:
        self._cluster = cluster
        self._lease = lease
        self._options = options
        self._interval = interval
        self._progress = progress
        self._on_ports = on_ports
        self._due_since: float | None = None

    def step(self) -> float:
        if self._must_defer():
            return _RETRY_DELAY
        started_at = time.monotonic()
        try:
            report = audit.compare(self._lease.read, self._cluster)
        except http_errors.RemoteError as error:
            # The last findings stand.
            self._progress.fail_pass(error)
            return min(self._interval, _RETRY_DELAY)
        self._mark(report)
        auditor.store(self._lease, report.findings, constants.OBJECT_FINDINGS)
        self._verify_statuses(report.is_wired)
        self._progress.finish_pass()
        self._due_since = None
        pause = min(9 * (time.monotonic() - started_at), LONGEST_PAUSE)
        return max(self._interval, pause)

    def _must_defer(self) -> bool:
        """An audit would take the processor from the deliveries."""
        self._due_since = self._due_since or time.monotonic()
        if time.monotonic() > self._due_since + _LONGEST_DEFERRAL:
            return False
        with self._lease.read() as connection:
            return backlog.read(connection).size >= _LARGE_BACKLOG

    def _mark(self, report: audit.Report) -> None:
        ours = [each for each in report.differences if each.is_ours]
        # A repair is over before an operator would see its finding.
        for difference in ours[:_MOST_LOGGED]:
            LOG.warning('Repairing: %s', difference.finding.detail)
        doubted = [each.key for each in ours]
        unmarked = self._unmarked_changes()
        if doubted or unmarked:
            with self._lease.write() as connection:
                marks.add(connection, doubted, marks.Reason.IN_DOUBT)
                marks.add(connection, unmarked)

    def _unmarked_changes(self) -> set[documents.Key]:
        """Find what has changed in Neutron without the driver's knowledge."""
        with intake.snapshot(self._lease.read()) as connection:
            marked = {mark.key for mark in marks.read(connection)}
            comparison = intake.Comparison(connection, self._options, (), True)
        return {entry.key for entry in comparison.outdated()} - marked

    def _verify_statuses(self, is_wired: Mapping[str, bool]) -> None:
        port = tables.Port
        query = sa.select(port.id).where(
            port.status == n_const.PORT_STATUS_ACTIVE,
            tables.is_on_midonet(port.network_id),
        )
        with self._lease.read() as connection:
            active = set(connection.scalars(query))
        self._on_ports(
            i for i, wired in is_wired.items() if wired != (i in active)
        )
