# SPDX-License-Identifier: Apache-2.0
"""The state of the link to MidoNet, and of a job, for an operator."""

from collections.abc import Callable
import datetime

from oslo_utils import timeutils
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.cluster import rest
from midonet_ext.cluster import topology
from midonet_ext.common import http_errors
from midonet_ext.common import text
from midonet_ext.conf import settings as conf_settings
from midonet_ext.db import engine as db_engine
from midonet_ext.db import lease
from midonet_ext.db.models import inventory as host_models
from midonet_ext.db.models import membership as membership_models
from midonet_ext.membership import journal
from midonet_ext.membership import queue
from midonet_ext.runtime import job_status

REACHABLE = 'reachable'


def check(
    engine: sa.Engine,
    cluster: rest.RestClient,
    settings: conf_settings.Settings,
) -> tuple[dict[str, object], list[str]]:
    """Return the fields of ``status`` on MidoNet, and its problems."""
    with engine.connect() as connection:
        holder = lease.current_holder(connection, constants.SYNC_LEASE)
        mirror = connection.execute(sa.select(host_models.MirrorState)).one()
        hosts = db_engine.count_by(connection, host_models.MirroredHost.alive)
        members = db_engine.count_by(
            connection, membership_models.Membership.status
        )
        tasks = journal.backlog(
            connection, journal.position(connection).cursor
        )
    now = timeutils.utcnow()
    stale = not mirror.fresh_until or mirror.fresh_until < now
    overdue = queue.is_overdue(tasks)

    # /system_state reads no storage, so it would pass for a broken cluster.
    rest_state = _probe(cluster.zones)
    rpc_state = None
    if settings.cluster_ip:
        rpc_state = _probe(_ping, settings.cluster_ip, settings.cluster_port)
    blocker = None
    if overdue and settings.uses_importer and rest_state == REACHABLE:
        blocker = queue.blocking_task(engine, cluster)

    problems = {
        'the REST API is unreachable': rest_state != REACHABLE,
        'the topology RPC is unreachable': rpc_state not in (None, REACHABLE),
        'the mirror is stale': stale,
        'tasks are overdue': overdue,
        'memberships are in ERROR': constants.ERROR in members,
    }
    return {
        'rest_api': rest_state,
        'topology_rpc': rpc_state,
        'active_worker': holder,
        'mirror_age': _age(mirror.mirrored_at, now),
        'mirror_stale': stale,
        'last_poll_error': mirror.error,
        'hosts_alive': hosts.get(True, 0),
        'hosts_dead': hosts.get(False, 0),
        'memberships_active': members.get(constants.ACTIVE, 0),
        'memberships_pending': members.get(constants.PENDING, 0),
        'memberships_error': members.get(constants.ERROR, 0),
        'task_delivery': settings.task_delivery,
        'task_backlog': len(tasks),
        'oldest_task_age': _age(tasks[0].created_at if tasks else None, now),
        'blocking_task': blocker and str(blocker),
    }, [text for text, present in problems.items() if present]


def describe_job(job: job_status.JobState) -> dict[str, object]:
    """Return one row of the ``jobs`` command."""
    return {
        'worker': job.worker,
        'name': job.name,
        'last_pass_at': text.format_time(job.last_pass_at),
        'last_pass_age': _age(job.last_pass_at, timeutils.utcnow()),
        'stopped': job.has_stopped,
        'error': job.error,
    }


def _age(
    moment: datetime.datetime | None, now: datetime.datetime
) -> int | None:
    return max(int((now - moment).total_seconds()), 0) if moment else None


def _probe(call: Callable[..., object], *args: object) -> str:
    try:
        call(*args)
    except http_errors.RemoteError as error:
        return f'unreachable: {error}'
    return REACHABLE


def _ping(host: str, port: int) -> None:
    with topology.connect(host, port) as client:
        client.host_ids()
