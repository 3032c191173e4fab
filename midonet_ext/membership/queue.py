# SPDX-License-Identifier: Apache-2.0
"""Inspect and unblock the task queue from outside the sync worker."""

import datetime

from oslo_utils import timeutils
import sqlalchemy as sa

from midonet_ext.cluster import rest
from midonet_ext.membership import blockage
from midonet_ext.membership import journal
from midonet_ext.membership import zone as default_zone


class CannotClear(Exception):
    """The task is not in the queue, or must stay there."""


def is_overdue(tasks: list[journal.Task]) -> bool:
    """Whether the first task has waited so long that the queue is stuck."""
    limit = datetime.timedelta(seconds=blockage.STUCK_AFTER)
    return bool(tasks) and timeutils.utcnow() - tasks[0].created_at > limit


def blocking_task(
    engine: sa.Engine, cluster: rest.RestClient
) -> blockage.Blockage | None:
    with engine.connect() as connection:
        position = journal.position(connection)
        tasks = journal.backlog(connection, position.cursor)
    if not is_overdue(tasks):
        return None
    zone = default_zone.find(cluster, position.config_id)
    entries = cluster.members(zone.id) if zone else None
    return blockage.Backlog(tasks, entries, cluster.has_host).find_blocker()


def clear(engine: sa.Engine, task_id: int) -> journal.Task:
    """Take a task off the queue. A membership still arrives, over REST."""
    with engine.begin() as connection:
        tasks = journal.Journal(connection)
        waiting = journal.backlog(
            connection, journal.position(connection).cursor
        )
        task = next((each for each in waiting if each.id == task_id), None)
        if task is None:
            raise CannotClear(f'task {task_id} is not in the queue')
        if not task.is_ours:
            tasks.discard(task_id)
        elif task.data_type == journal.CONFIG:
            raise CannotClear(
                f'task {task_id} is the only CONFIG, and every membership '
                'needs it; check that the importer is running'
            )
        else:
            tasks.bypass([str(task.resource_id)])
    return task
