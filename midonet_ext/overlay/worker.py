# SPDX-License-Identifier: Apache-2.0
"""The overlay worker and its jobs."""

from collections.abc import Collection
import gc

from midonet_ext import constants
from midonet_ext.cluster import documents
from midonet_ext.cluster import neutron_api
from midonet_ext.conf import settings as conf_settings
from midonet_ext.inventory import sync
from midonet_ext.membership import auditor as host_auditor
from midonet_ext.overlay import auditor
from midonet_ext.overlay import converger
from midonet_ext.overlay import port_status
from midonet_ext.overlay import rendering
from midonet_ext.overlay import router_status
from midonet_ext.runtime import jobs
from midonet_ext.runtime import worker

_DELIVER = constants.OVERLAY_DELIVERY_JOB
_REPORT = 'report port statuses'
_REPORT_ROUTERS = 'report router statuses'
_AUDIT = 'audit the overlay'
_OF_PORTS = documents.Kind.PORT, documents.Kind.BINDING
# With Python's default, collecting garbage takes most of a large plan's time.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


def create(
    settings: conf_settings.Settings, options: rendering.Options
) -> worker.LeasedWorker:
    def connect() -> neutron_api.NeutronClient:
        return neutron_api.NeutronClient(settings.endpoint)

    def reporter(job_context: jobs.JobContext) -> port_status.Reporter:
        return job_context.share(
            port_status.Reporter(
                connect(), job_context.lease, job_context.progress[_REPORT]
            )
        )

    def router_reporter(
        job_context: jobs.JobContext,
    ) -> router_status.Reporter:
        progress = job_context.progress[_REPORT_ROUTERS]
        return job_context.share(
            router_status.Reporter(connect(), job_context.lease, progress)
        )

    def deliver(job_context: jobs.JobContext) -> jobs.Step:
        ports, routers = reporter(job_context), router_reporter(job_context)

        def on_change(keys: Collection[documents.Key]) -> None:
            ports.examine(key.id for key in keys if key.kind in _OF_PORTS)
            routers.examine(keys)

        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        return converger.Converger(
            connect(),
            job_context.lease,
            options,
            job_context.progress[_DELIVER],
            on_change,
        ).step

    def run_audits(job_context: jobs.JobContext) -> jobs.Step:
        return auditor.Auditor(
            connect(),
            job_context.lease,
            options,
            host_auditor.interval(settings),
            job_context.progress[_AUDIT],
            reporter(job_context).verify,
        ).step

    between_audits = max(
        host_auditor.interval(settings), auditor.LONGEST_PAUSE
    )
    return worker.LeasedWorker(
        constants.OVERLAY_LEASE,
        jobs.Job(_DELIVER, deliver, reports_passes=True),
        jobs.Job(_REPORT, lambda c: reporter(c).step, reports_passes=True),
        jobs.Job(
            _REPORT_ROUTERS,
            lambda c: router_reporter(c).step,
            reports_passes=True,
        ),
        jobs.Job(_AUDIT, run_audits, between_audits, reports_passes=True),
        own_process=True,
        probe=sync.ClusterProbe(settings.endpoint),
    )
