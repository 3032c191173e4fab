# SPDX-License-Identifier: Apache-2.0
"""The sync worker's jobs that keep the host mirror current."""

import dataclasses
import functools

from midonet_ext.cluster import rest
from midonet_ext.conf import settings as conf_settings
from midonet_ext.inventory import mirror as host_mirror
from midonet_ext.inventory import poller
from midonet_ext.inventory import watcher
from midonet_ext.runtime import jobs as runtime_jobs
from midonet_ext.runtime import notifications

_POLL = 'mirror hosts'
_WATCH = 'watch hosts'


def jobs(settings: conf_settings.Settings) -> list[runtime_jobs.Job]:
    # A listing may take the whole timeout, and as long again to rest.
    interval = max(settings.poll_interval, 2 * settings.endpoint.timeout)
    polling = runtime_jobs.Job(
        _POLL,
        lambda term: _poller(settings, term).step,
        interval,
        reports_passes=True,
    )
    if not settings.cluster_ip:
        return [polling]
    address = settings.cluster_ip, settings.cluster_port
    watch = functools.partial(_watch, settings, address)
    return [polling, runtime_jobs.Job(_WATCH, watch, reports_passes=True)]


def _mirror(term: runtime_jobs.Term) -> host_mirror.HostMirror:
    return term.share(
        host_mirror.HostMirror(term.lease, notifications.Emitter())
    )


def _poller(
    settings: conf_settings.Settings, term: runtime_jobs.Term
) -> poller.HostPoller:
    return term.share(
        poller.HostPoller(
            rest.RestClient(settings.endpoint),
            _mirror(term),
            settings.poll_interval,
            term.progress[_POLL],
        )
    )


def _watch(
    settings: conf_settings.Settings,
    address: tuple[str, int],
    term: runtime_jobs.Term,
) -> runtime_jobs.Step:
    hasty = dataclasses.replace(settings.endpoint, timeout=watcher.READ_BUDGET)
    return watcher.HostWatcher(
        address,
        rest.RestClient(hasty),
        _mirror(term),
        _poller(settings, term).hurry,
        term.ended,
        term.progress[_WATCH],
    ).step
