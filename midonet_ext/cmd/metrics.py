# SPDX-License-Identifier: Apache-2.0
"""Prometheus metrics, all read from the database at each scrape."""

from collections.abc import Collection, Iterable, Iterator, Mapping
import contextlib
import datetime
import json
from typing import TypeVar

from oslo_utils import timeutils
from prometheus_client import core
from prometheus_client import registry
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.cmd import enabled
from midonet_ext.cmd import overlay_health
from midonet_ext.cmd import statuses
from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import inventory as host_models
from midonet_ext.db.models import membership as membership_models
from midonet_ext.membership import audit
from midonet_ext.membership import journal
from midonet_ext.overlay import backlog
from midonet_ext.runtime import faults
from midonet_ext.runtime import job_status
from midonet_ext.scheduler import counters
from midonet_ext.scheduler import liveness
from midonet_ext.services.firewall.server import activity
from midonet_ext.services.loadbalancer import kind

Plugin = enabled.Plugin
_Metrics = Iterator[core.Metric]
# The value of a metric's one label, or those of its several labels.
_Labels = TypeVar('_Labels', bound=str | tuple[str, ...])

_PREFIX = 'midonet_'


class Collector(registry.Collector):
    """Gives Prometheus all our metrics, or only that the database is down."""

    def __init__(
        self,
        engine: sa.Engine,
        plugins: Collection[Plugin] = (Plugin.MIDONET,),
    ) -> None:
        self._engine = engine
        self._plugins = plugins
        self._outage = faults.FaultLog(
            'Cannot read the database', 'Reading the database again'
        )

    def collect(self) -> Iterable[core.Metric]:
        metrics: list[core.Metric] = []
        try:
            metrics = list(self._read())
        except db_engine.ERRORS as error:
            self._outage.report(db_engine.explain(error))
        else:
            self._outage.clear()
        what = 'Whether the database could be read.'
        return [_gauge('database_up', what, bool(metrics)), *metrics]

    def _read(self) -> _Metrics:
        with self._engine.connect() as connection:
            # What a core plugin left when it was switched off would keep
            # alerts firing, as nothing updates it.
            if Plugin.MIDONET in self._plugins or not _mirrored_at(connection):
                yield from _mirror(connection)
                yield from _memberships(connection)
            if overlay_health.is_on(connection, self._plugins):
                yield from _overlay(connection)
            yield from _jobs(connection)
            yield from _scheduler(connection)
            yield from _extensions(connection)
            if Plugin.LBAAS in self._plugins:
                yield from _pools(connection)
            if Plugin.FIREWALL in self._plugins:
                yield _firewall_groups(connection)
                yield from _firewall_rules(connection)
        if Plugin.DRAIN in self._plugins:
            yield _drains(self._engine)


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
    return dict.fromkeys(zeros, 0) | db_engine.count_by(connection, column)


def _mirrored_at(connection: sa.Connection) -> datetime.datetime | None:
    return connection.scalar(sa.select(host_models.MirrorState.mirrored_at))


def _mirror(connection: sa.Connection) -> _Metrics:
    state = sa.case(
        (host_models.MirroredHost.alive, 'alive'), else_='dead'
    ).label('state')
    hosts = _count(connection, state, 'alive', 'dead')
    yield _family(
        core.GaugeMetricFamily, 'hosts', 'MidoNet hosts.', 'state', hosts
    )
    if mirrored_at := _mirrored_at(connection):
        age = max((timeutils.utcnow() - mirrored_at).total_seconds(), 0)
        yield _gauge(
            'mirror_age_seconds', 'Time since the last good poll.', age
        )


def _memberships(connection: sa.Connection) -> _Metrics:
    gauge = core.GaugeMetricFamily
    zeros = constants.ACTIVE, constants.PENDING, constants.ERROR
    members = _count(connection, membership_models.Membership.status, *zeros)
    yield _family(gauge, 'memberships', 'Memberships.', 'status', members)
    tasks = journal.backlog(connection, journal.position(connection).cursor)
    yield _gauge('task_backlog', 'Tasks that are not delivered.', len(tasks))
    drift = _count(
        connection, membership_models.FindingRecord.kind, *audit.KINDS
    )
    yield _family(gauge, 'drift', "The audit's findings.", 'kind', drift)


def _overlay(connection: sa.Connection) -> _Metrics:
    size, age, objects = backlog.read(connection)
    what = 'Objects whose latest change has not reached the cluster.'
    yield _gauge('overlay_backlog', what, size)
    what = 'Time for which the oldest of those changes has waited.'
    yield _gauge('overlay_backlog_age_seconds', what, age)
    yield _by_status('overlay_objects', 'Objects of the overlay.', objects)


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


def _by_status(name: str, what: str, counts: dict[str, int]) -> core.Metric:
    return _family(core.GaugeMetricFamily, name, what, 'status', counts)


def _pools(connection: sa.Connection) -> _Metrics:
    counts = statuses.count(statuses.pools(connection), statuses.OF_POOLS)
    yield _by_status('pools', 'Load balancer pools.', counts)
    counts = statuses.count_members(connection)
    yield _by_status('pool_members', 'Members of pools.', counts)


def _firewall_groups(connection: sa.Connection) -> core.Metric:
    groups = statuses.firewall_groups(connection)
    counts = statuses.count(groups, statuses.OF_GROUPS)
    return _by_status('firewall_groups', 'Firewall groups.', counts)


def _firewall_rules(connection: sa.Connection) -> _Metrics:
    """Keep each copy of a router apart, so that no move lowers a counter."""
    packets, sizes = {}, {}
    for report in activity.read(connection):
        for direction, rule, its_packets, its_size in report.counts():
            key = (
                report.group_id,
                direction,
                rule,
                report.router_id,
                report.host,
            )
            packets[key], sizes[key] = its_packets, its_size
    for unit, values in ('packets', packets), ('bytes', sizes):
        yield _family(
            core.CounterMetricFamily,
            f'firewall_rule_{unit}',
            f'The {unit} that a rule stopped, or that opened a connection.',
            'group direction rule router host',
            values,
        )


def _drains(engine: sa.Engine) -> core.Metric:
    counts = statuses.count(statuses.drains(engine), statuses.OF_DRAINS)
    return _by_status('drains', 'Agents that have a drain.', counts)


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
