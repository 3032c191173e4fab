# SPDX-License-Identifier: Apache-2.0
"""The sync worker's jobs that keep the host mirror current."""

import dataclasses
import functools

from midonet_ext.cluster import rest
from midonet_ext.conf import settings as conf_settings
from midonet_ext.inventory import addresses
from midonet_ext.inventory import mirror as host_mirror
from midonet_ext.inventory import poller
from midonet_ext.inventory import watcher
from midonet_ext.runtime import jobs as runtime_jobs
from midonet_ext.runtime import notifications

_POLL = 'mirror hosts'
_WATCH = 'watch hosts'


def jobs(settings: conf_settings.Settings) -> list[runtime_jobs.Job]:
    # A listing may take the whole timeout, and is followed by as long a pause.
    interval = max(settings.poll_interval, 2 * settings.endpoint.timeout)
    polling = runtime_jobs.Job(
        _POLL,
        lambda job_context: _poller(settings, job_context).step,
        interval,
        reports_passes=True,
    )
    indexing = runtime_jobs.Job(
        'index addresses',
        lambda job_context: lambda: addresses.index_some(job_context.lease),
    )
    if not settings.cluster_ip:
        return [polling, indexing]
    address = settings.cluster_ip, settings.cluster_port
    watch = functools.partial(_watch, settings, address)
    watching = runtime_jobs.Job(_WATCH, watch, reports_passes=True)
    return [polling, indexing, watching]


def _mirror(job_context: runtime_jobs.JobContext) -> host_mirror.HostMirror:
    return job_context.share(
        host_mirror.HostMirror(job_context.lease, notifications.Emitter())
    )


def _poller(
    settings: conf_settings.Settings, job_context: runtime_jobs.JobContext
) -> poller.HostPoller:
    return job_context.share(
        poller.HostPoller(
            rest.RestClient(settings.endpoint),
            _mirror(job_context),
            settings.poll_interval,
            job_context.progress[_POLL],
        )
    )


def _watch(
    settings: conf_settings.Settings,
    address: tuple[str, int],
    job_context: runtime_jobs.JobContext,
) -> runtime_jobs.Step:
    endpoint = dataclasses.replace(
        settings.endpoint, timeout=watcher.READ_BUDGET
    )
    return watcher.HostWatcher(
        address,
        rest.RestClient(endpoint),
        _mirror(job_context),
        _poller(settings, job_context).request_poll,
        job_context.lease_ended,
        job_context.progress[_WATCH],
    ).step
