# SPDX-License-Identifier: Apache-2.0
"""The part of ``status`` and ``audit`` that needs no MidoNet."""

from collections.abc import Collection, Iterable, Iterator, Sequence
import dataclasses

from neutron_lib import constants
import sqlalchemy as sa

from midonet_ext.cmd import enabled
from midonet_ext.cmd import service_agents
from midonet_ext.cmd import statuses
from midonet_ext.common import text
from midonet_ext.db import lease
from midonet_ext.db.models import scheduler as scheduler_models
from midonet_ext.membership import audit
from midonet_ext.moves import states
from midonet_ext.runtime import job_status
from midonet_ext.runtime import runner
from midonet_ext.scheduler import draining
from midonet_ext.services.loadbalancer import kind

Plugin = enabled.Plugin

# The kinds of finding, each with its line among the problems of ``status``.
PROBLEMS = {
    'agent_dead': 'agents are dead',
    'extension_failing': 'extensions or drivers are failing',
    'device_failing': 'devices are failing',
    'pool_error': 'pools are in ERROR',
    'firewall_group_error': 'firewall groups are in ERROR',
    'drain_blocked': 'drains are BLOCKED',
}
_MAX_DETAIL_LENGTH = 500


@dataclasses.dataclass
class Report:
    """The services' fields in ``status``, and their findings in ``audit``."""

    facts: dict[str, object] = dataclasses.field(default_factory=dict)
    findings: list[audit.Finding] = dataclasses.field(default_factory=list)

    @property
    def problems(self) -> list[str]:
        kinds = {finding.kind for finding in self.findings}
        return [line for name, line in PROBLEMS.items() if name in kinds]

    def add(
        self,
        field: str,
        resources: Sequence[statuses.Resource],
        bad_status: str,
        finding: str,
    ) -> None:
        """Count resources in a field, and list those with the bad status."""
        self.facts[field] = statuses.count(resources, ())
        for each in sorted(resources, key=lambda resource: resource.id):
            if each.status == bad_status:
                name = f' ({each.name})' if each.name else ''
                detail = f'{each.id}{name}: {each.reason}'
                self.findings.append(
                    _finding(finding, each.agent_id, each.host, detail)
                )


def check_workers(
    connection: sa.Connection, plugins: Collection[Plugin]
) -> tuple[dict[str, object], list[str]]:
    """Return the fields of ``status`` on the workers, and their problems."""
    holders = {
        name: lease.current_holder(connection, name)
        for name in enabled.workers(plugins)
    }
    jobs = {f'{j.worker}/{j.name}': j for j in job_status.read(connection)}
    stopped_jobs = [name for name, job in jobs.items() if job.has_stopped]
    problems = [
        f'no {name} worker is active'
        for name, holder in holders.items()
        if holder is None
    ]
    if stopped_jobs:
        problems.append('jobs have stopped')
    return {
        'active_workers': holders,
        'last_passes': {
            name: text.format_time(job.last_pass_at)
            for name, job in jobs.items()
        },
        'stopped_jobs': stopped_jobs,
    }, problems


def check_services(engine: sa.Engine, plugins: Collection[Plugin]) -> Report:
    """Examine the agents and the resources of the plugins that are on."""
    report = Report()
    with engine.connect() as connection:
        agents = [
            agent
            for agent in service_agents.read(connection)
            if agent.agent_type != kind.KIND.agent_type
            or Plugin.LBAAS in plugins
        ]
        report.facts['agents_alive'] = sum(a.is_alive for a in agents)
        report.facts['agents_dead'] = sum(not a.is_alive for a in agents)
        report.findings += _agent_findings(connection, agents)
        if Plugin.LBAAS in plugins:
            report.findings += _device_findings(connection, agents)
            pools = statuses.pools(connection)
            report.add('pools', pools, constants.ERROR, 'pool_error')
            counts = statuses.count_members(connection).items()
            report.facts['pool_members'] = {s: n for s, n in counts if n}
        if Plugin.FIREWALL in plugins:
            groups = statuses.firewall_groups(connection)
            report.add(
                'firewall_groups',
                groups,
                constants.ERROR,
                'firewall_group_error',
            )
    if Plugin.DRAIN in plugins:
        drains = statuses.drains(engine)
        report.add('drains', drains, states.BLOCKED, 'drain_blocked')
    return report


def _finding(
    name: str, agent_id: str | None, host: str | None, detail: str
) -> audit.Finding:
    """Make a finding whose detail, which users wrote, is safe to print."""
    detail = text.one_line(detail, _MAX_DETAIL_LENGTH)
    return audit.Finding(name, agent_id, host, detail)


def _agent_findings(
    connection: sa.Connection, agents: Iterable[service_agents.AgentState]
) -> Iterator[audit.Finding]:
    drained = set(connection.scalars(sa.select(draining.Drain.agent_id)))
    for agent in agents:
        if not agent.is_alive:
            # An agent that is disabled or drained is down for maintenance.
            if agent.is_enabled and agent.id not in drained:
                detail = f'the {agent.agent_type} does not report'
                yield _finding('agent_dead', agent.id, agent.host, detail)
            continue
        for name, reported in agent.extensions.items():
            if reported['state'] != runner.OK:
                error = reported.get('last_error')
                detail = f'{name} is {reported["state"]}: {error}'
                yield _finding(
                    'extension_failing', agent.id, agent.host, detail
                )


def _device_findings(
    connection: sa.Connection, agents: Iterable[service_agents.AgentState]
) -> Iterator[audit.Finding]:
    hosts = {agent.id: agent.host for agent in agents if agent.is_alive}
    device = scheduler_models.ServiceDevice
    for agent_id, name, error in connection.execute(
        sa.select(device.agent_id, device.name, device.error)
        .where(device.error.is_not(None), device.admin_state_up)
        .order_by(device.name)
    ):
        if host := hosts.get(agent_id):
            detail = f'{name}: {error}'
            yield _finding('device_failing', agent_id, host, detail)
