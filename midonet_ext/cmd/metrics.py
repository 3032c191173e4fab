# SPDX-License-Identifier: Apache-2.0
"""Prometheus metrics, all read from the database at each scrape."""

from collections.abc import Iterable, Iterator, Mapping
import contextlib
import datetime
import json
from typing import TypeVar

from oslo_utils import timeutils
from prometheus_client import core
from prometheus_client import registry
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import inventory as host_models
from midonet_ext.db.models import membership as membership_models
from midonet_ext.membership import audit
from midonet_ext.membership import journal
from midonet_ext.runtime import faults
from midonet_ext.runtime import job_status
from midonet_ext.scheduler import counters
from midonet_ext.scheduler import liveness
from midonet_ext.services.loadbalancer import kind

_Metrics = Iterator[core.Metric]
# The value of a metric's one label, or those of its several labels.
_Labels = TypeVar('_Labels', bound=str | tuple[str, ...])

_PREFIX = 'midonet_'


class Collector(registry.Collector):
    """Gives Prometheus all our metrics, or only that the database is down."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._outage = faults.FaultLog(
            'Cannot read the database', 'Reading the database again'
        )

    def collect(self) -> Iterable[core.Metric]:
        metrics: list[core.Metric] = []
        try:
            with self._engine.connect() as connection:
                sources = _mirror, _memberships, _jobs, _scheduler, _extensions
                metrics = [m for source in sources for m in source(connection)]
        except db_engine.ERRORS as error:
            self._outage.report(db_engine.explain(error))
        else:
            self._outage.clear()
        what = 'Whether the database could be read.'
        return [_gauge('database_up', what, bool(metrics)), *metrics]


def _gauge(name: str, what: str, value: float) -> core.Metric:
    return core.GaugeMetricFamily(_PREFIX + name, what, value)


def _family(
    family_type: type[core.GaugeMetricFamily | core.CounterMetricFamily],
    name: str,
    what: str,
    labels: str,
    values: Mapping[_Labels, float],
) -> core.Metric:
    family = family_type(_PREFIX + name, what, labels=labels.split())
    for key, value in values.items():
        family.add_metric(key if isinstance(key, tuple) else [key], value)
    return family


def _count(
    connection: sa.Connection, column: sa.SQLColumnExpression[str], *zeros: str
) -> dict[str, int]:
    """Count rows by value. The values in ``zeros`` are always listed."""
    query = sa.select(column, sa.func.count()).group_by(column)
    return dict.fromkeys(zeros, 0) | dict(connection.execute(query).all())


def _mirror(connection: sa.Connection) -> _Metrics:
    state = sa.case((host_models.Host.alive, 'alive'), else_='dead').label(
        'state'
    )
    hosts = _count(connection, state, 'alive', 'dead')
    yield _family(
        core.GaugeMetricFamily, 'hosts', 'MidoNet hosts.', 'state', hosts
    )
    if mirrored_at := connection.scalar(
        sa.select(host_models.MirrorState.mirrored_at)
    ):
        age = max((timeutils.utcnow() - mirrored_at).total_seconds(), 0)
        yield _gauge(
            'mirror_age_seconds', 'Time since the last good poll.', age
        )


def _memberships(connection: sa.Connection) -> _Metrics:
    gauge = core.GaugeMetricFamily
    statuses = constants.ACTIVE, constants.PENDING, constants.ERROR
    members = _count(
        connection, membership_models.Membership.status, *statuses
    )
    yield _family(gauge, 'memberships', 'Memberships.', 'status', members)
    tasks = journal.backlog(connection, journal.position(connection).cursor)
    yield _gauge('task_backlog', 'Tasks that are not delivered.', len(tasks))
    drift = _count(connection, membership_models.Finding.kind, *audit.KINDS)
    yield _family(gauge, 'drift', "The audit's findings.", 'kind', drift)


def _jobs(connection: sa.Connection) -> _Metrics:
    times, running = {}, {}
    for job in job_status.read(connection):
        key, moment = (job.worker, job.name), job.last_pass_at
        times[key] = (
            moment.replace(tzinfo=datetime.UTC).timestamp() if moment else 0
        )
        running[key] = not job.has_stopped
    # Prometheus keeps the label "job" for itself.
    gauge, labels = core.GaugeMetricFamily, 'worker name'
    what = 'When a job last finished a pass, or 0 if it never has.'
    yield _family(
        gauge, 'job_last_pass_timestamp_seconds', what, labels, times
    )
    what = 'Whether a job finishes its passes as often as it should.'
    yield _family(gauge, 'job_up', what, labels, running)


def _scheduler(connection: sa.Connection) -> _Metrics:
    for name, what in (
        (counters.SCHEDULING_FAILURES, 'Times that no agent could take one.'),
        (counters.FAILOVERS, 'Resources moved off dead agents.'),
    ):
        # From zero, or no alert would see the first one as an increase.
        values = {kind.KIND.resource: 0} | counters.read(connection, name)
        yield _family(core.CounterMetricFamily, name, what, 'resource', values)


def _extensions(connection: sa.Connection) -> _Metrics:
    """Yield the extensions' metrics, as the live agents last reported them."""
    agent = liveness.Agent
    healthy, errors = {}, {}
    applying = core.SummaryMetricFamily(
        f'{_PREFIX}firewall_apply_seconds',
        "Time taken to compile and load routers' firewalls.",
        labels=['host'],
    )
    for host, agent_type, text in connection.execute(
        sa.select(agent.host, agent.agent_type, agent.configurations).where(
            ~liveness.is_silent(),
            agent.configurations.contains('"extension_counters"'),
        )
    ):
        with contextlib.suppress(ValueError, LookupError):
            report = json.loads(text)
            for name, counted in report['extension_counters'].items():
                key = host, agent_type, name
                healthy[key] = (
                    report['extension_health'][name]['state'] == 'ok'
                )
                errors[key] = counted['errors']
                if 'applies' in counted:
                    applying.add_metric(
                        [host], counted['applies'], counted['apply_seconds']
                    )
    labels = 'host agent_type extension'
    what = 'Whether an extension or a driver is neither failing nor hung.'
    yield _family(
        core.GaugeMetricFamily, 'extension_up', what, labels, healthy
    )
    what = 'Calls of an extension or a driver that raised.'
    yield _family(
        core.CounterMetricFamily, 'extension_errors', what, labels, errors
    )
    yield applying
