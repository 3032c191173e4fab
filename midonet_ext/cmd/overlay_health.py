# SPDX-License-Identifier: Apache-2.0
"""The overlay's part of ``status`` and ``audit``."""

from collections.abc import Collection

import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.cluster import neutron_api
from midonet_ext.cmd import enabled
from midonet_ext.conf import settings as conf_settings
from midonet_ext.db import lease
from midonet_ext.db.models import membership as membership_models
from midonet_ext.membership import audit as membership_audit
from midonet_ext.overlay import audit
from midonet_ext.overlay import backlog
from midonet_ext.overlay import marks
from midonet_ext.runtime import job_status


def is_on(
    connection: sa.Connection, plugins: Collection[enabled.Plugin]
) -> bool:
    """Ask the database too, as a command's files may lack ML2's options."""
    if enabled.Plugin.OVERLAY in plugins:
        return True
    return enabled.Plugin.MIDONET in plugins and (
        not marks.is_empty(connection)
        or any(
            job.worker == constants.OVERLAY_LEASE
            for job in job_status.read(connection)
        )
    )


def check(connection: sa.Connection) -> tuple[dict[str, object], list[str]]:
    """Return the fields of ``overlay status``, and its problems."""
    waiting = backlog.read(connection)
    holder = lease.current_holder(connection, constants.OVERLAY_LEASE)
    errors = {
        job.name: job.error
        for job in job_status.read(connection)
        if job.worker == constants.OVERLAY_LEASE and job.error
    }
    kind = membership_models.FindingRecord.kind
    counts = sa.select(kind, sa.func.count()).group_by(kind)
    counts = counts.where(kind.in_(constants.OBJECT_FINDINGS))
    findings = dict(connection.execute(counts).all())
    problems = {
        'no overlay worker is active': not holder,
        'jobs of the overlay worker are failing': errors,
        'changes to the overlay are overdue': waiting.age > backlog.OVERDUE,
        'objects of the overlay are in ERROR': waiting.objects[
            constants.ERROR
        ],
    }
    return {
        'overlay_worker': holder,
        'overlay_errors': errors,
        'overlay_objects': waiting.objects,
        'overlay_backlog': waiting.size,
        'overlay_backlog_age': waiting.age,
        'overlay_findings': findings,
    }, [text for text, present in problems.items() if present]


def findings(
    engine: sa.Engine, settings: conf_settings.Settings
) -> list[membership_audit.Finding]:
    with neutron_api.NeutronClient(settings.endpoint) as cluster:
        return audit.compare(engine.connect, cluster).findings
