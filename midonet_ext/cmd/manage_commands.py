# SPDX-License-Identifier: Apache-2.0
"""The commands of ``midonet-ext-manage`` that inspect and repair."""

from collections.abc import Iterator
import contextlib
import dataclasses
import logging

from oslo_config import cfg
import prometheus_client
import sqlalchemy as sa

from midonet_ext.cluster import rest
from midonet_ext.cmd import enabled
from midonet_ext.cmd import health
from midonet_ext.cmd import metrics
from midonet_ext.cmd import overlay_health
from midonet_ext.cmd import service_health
from midonet_ext.common import output
from midonet_ext.conf import settings as conf_settings
from midonet_ext.membership import adoption
from midonet_ext.membership import audit
from midonet_ext.membership import journal
from midonet_ext.membership import queue
from midonet_ext.membership import zone as default_zone
from midonet_ext.runtime import job_status

_Arguments = cfg.ConfigOpts.SubCommandAttr


class UsageError(Exception):
    """The arguments or the configuration do not allow the command."""


@dataclasses.dataclass
class CommandContext:
    """The options and the connections of a command that needs MidoNet."""

    settings: conf_settings.Settings
    engine: sa.Engine
    cluster: rest.RestClient


@contextlib.contextmanager
def connect_to_midonet(engine: sa.Engine) -> Iterator[CommandContext]:
    settings = conf_settings.load(cfg.CONF)
    with rest.RestClient(settings.endpoint) as cluster:
        yield CommandContext(settings, engine, cluster)


# Each command prints its result, and returns whether it needs attention.


def status(engine: sa.Engine, args: _Arguments) -> bool:
    """Show the state of the plugins that are on, and of their workers."""
    plugins = enabled.plugins(cfg.CONF)
    facts: dict[str, object] = {'plugins': plugins}
    problems = [] if plugins else ['no plugin of midonet-ext is on']
    if enabled.Plugin.MIDONET in plugins:
        with connect_to_midonet(engine) as context:
            of_midonet, problems = health.check(
                engine, context.cluster, context.settings
            )
        facts |= of_midonet
    with engine.connect() as connection:
        if overlay_health.is_on(connection, plugins):
            of_overlay, more = overlay_health.check(connection)
            facts, problems = facts | of_overlay, problems + more
        of_workers, stalled = service_health.check_workers(connection, plugins)
    services = service_health.check_services(engine, plugins)
    problems += [p for p in stalled + services.problems if p not in problems]
    facts |= of_workers | services.facts | {'problems': problems}
    output.print_facts(facts, args.format)
    return bool(problems)


def overlay_status(engine: sa.Engine, args: _Arguments) -> bool:
    """Show how far the cluster is behind Neutron's networks and ports."""
    with engine.connect() as connection:
        if not overlay_health.is_on(connection, enabled.plugins(cfg.CONF)):
            raise UsageError('[ml2] mechanism_drivers does not list midonet')
        facts, problems = overlay_health.check(connection)
    output.print_facts({**facts, 'problems': problems}, args.format)
    return bool(problems)


def run_audit(engine: sa.Engine, args: _Arguments) -> bool:
    """List the hosts, agents and resources that need attention."""
    plugins = enabled.plugins(cfg.CONF)
    found: list[audit.Finding] = []
    if enabled.Plugin.MIDONET in plugins:
        with connect_to_midonet(engine) as context:
            inputs = audit.Inputs.read(engine, context.cluster)
        found += audit.findings(inputs, context.settings.tunnel_protocol)
        with engine.connect() as connection:
            has_overlay = overlay_health.is_on(connection, plugins)
        if has_overlay:
            found += overlay_health.findings(engine, context.settings)
    found += service_health.check_services(engine, plugins).findings
    rows = [finding._asdict() for finding in found]
    if_none = 'No findings.' if plugins else 'No plugin of midonet-ext is on.'
    output.print_rows(rows, args.format, if_none)
    return bool(found)


def adopt(context: CommandContext, args: _Arguments) -> bool:
    """Give memberships to the hosts that are in the zone already."""
    candidates = adoption.adopt(
        context.engine, context.cluster, context.settings, args.dry_run
    )
    done = 'would adopt' if args.dry_run else 'adopted'
    rows = [
        {
            'agent_id': agent_id,
            'ip_address': address,
            'result': 'skipped' if skip_reason else done,
            'reason': skip_reason,
        }
        for agent_id, address, skip_reason in candidates
    ]
    output.print_rows(rows, args.format, 'Nothing to adopt.')
    return any(candidate.skip_reason for candidate in candidates)


def apply_tunnel_protocol(context: CommandContext, args: _Arguments) -> bool:
    """Change the zone to tunnel_protocol. Every tunnel is set up anew."""
    with context.engine.connect() as connection:
        config_id = journal.position(connection).config_id
    zone = default_zone.get(context.cluster, config_id)
    protocol = context.settings.tunnel_protocol
    if default_zone.is_settled(zone, protocol):
        result = 'unchanged'
    elif args.dry_run:
        result = 'would change'
    else:
        default_zone.change_protocol(context.cluster, zone, protocol)
        result = 'changed'
    facts = {'zone_id': zone.id, 'from': zone.protocol, 'to': protocol}
    output.print_facts({**facts, 'result': result}, args.format)
    return False


def blocking_task(context: CommandContext, args: _Arguments) -> bool:
    """Show the task that blocks the importer, or clear one."""
    if not context.settings.uses_importer:
        raise UsageError('no task can block unless task_delivery = importer')
    if args.clear is not None:
        task = queue.clear(context.engine, args.clear)
        rows = [{**_describe(task), 'result': 'cleared'}]
        output.print_rows(rows, args.format, '')
        return False
    found = queue.blocking_task(context.engine, context.cluster)
    rows = [{**_describe(found.task), 'reason': found.reason}] if found else []
    output.print_rows(rows, args.format, 'No task blocks the queue.')
    return bool(found)


def show_jobs(engine: sa.Engine, args: _Arguments) -> bool:
    """Show when each job of each worker last finished a pass."""
    with engine.begin() as connection:
        if args.forget and not job_status.forget(connection, args.forget):
            raise UsageError(f'no job belongs to a worker {args.forget!r}')
        jobs = job_status.read(connection)
    rows = [health.describe_job(job) for job in jobs]
    output.print_rows(rows, args.format, 'No worker has recorded a job.')
    if not jobs:
        plugins = enabled.plugins(cfg.CONF)
        # The firewall alone has no worker.
        return not (args.forget or plugins == [enabled.Plugin.FIREWALL])
    return any(job.has_stopped for job in jobs)


def serve_metrics(engine: sa.Engine, args: _Arguments) -> bool:
    """Serve Prometheus metrics, until stopped."""
    logging.basicConfig(format='%(asctime)s %(levelname)s %(message)s')
    registry = prometheus_client.CollectorRegistry()
    registry.register(metrics.Collector(engine, enabled.plugins(cfg.CONF)))
    try:
        _, thread = prometheus_client.start_http_server(
            args.port, args.bind, registry
        )
    except (OSError, OverflowError, UnicodeError) as error:
        place = f'{args.bind} port {args.port}'
        raise UsageError(f'cannot listen on {place}: {error}') from None
    with contextlib.suppress(KeyboardInterrupt):
        thread.join()
    return False


def _describe(task: journal.Task) -> dict[str, object]:
    return {
        'id': task.id,
        'type': task.type,
        'data_type': task.data_type,
        'resource_id': task.resource_id,
        'created_at': str(task.created_at),
    }
