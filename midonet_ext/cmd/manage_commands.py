# SPDX-License-Identifier: Apache-2.0
"""``midonet-ext-manage``: look at, and repair, the link to the cluster."""

import argparse
from collections.abc import Callable
import contextlib
import dataclasses
import enum
import logging
import os
import sys

from neutron.conf.agent.database import agents_db
from oslo_config import cfg
from oslo_db import options as db_options
import prometheus_client
import sqlalchemy as sa

from midonet_ext.cluster import rest
from midonet_ext.cmd import health
from midonet_ext.cmd import metrics
from midonet_ext.common import http_errors
from midonet_ext.common import output
from midonet_ext.conf import sections
from midonet_ext.conf import settings as conf_settings
from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import worker as worker_models
from midonet_ext.membership import adoption
from midonet_ext.membership import audit
from midonet_ext.membership import journal
from midonet_ext.membership import queue
from midonet_ext.membership import zone as default_zone
from midonet_ext.runtime import job_status

_Arguments = cfg.ConfigOpts.SubCommandAttr


class Exit(enum.IntEnum):
    """The command's exit statuses."""

    OK = 0
    NEEDS_ATTENTION = 1
    BAD_USAGE = 2
    FAILED = 3


class UsageError(Exception):
    """The arguments or the configuration do not allow the command."""


@dataclasses.dataclass
class CommandContext:
    """The options and the connections that a command works with."""

    settings: conf_settings.Settings
    engine: sa.Engine
    cluster: rest.RestClient


# Each command prints its result, and returns whether it needs attention.


def status(context: CommandContext, args: _Arguments) -> bool:
    """Show the cluster, the sync worker, the mirror and the task backlog."""
    facts = health.check(context.engine, context.cluster, context.settings)
    output.print_facts(facts, args.format)
    return bool(facts['problems'])


def run_audit(context: CommandContext, args: _Arguments) -> bool:
    """List where the memberships and the cluster disagree."""
    inputs = audit.Inputs.read(context.engine, context.cluster)
    found = audit.findings(inputs, context.settings.tunnel_protocol)
    rows = [finding._asdict() for finding in found]
    output.print_rows(rows, args.format, 'No findings.')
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
        return not args.forget
    return any(job.has_stopped for job in jobs)


def serve_metrics(engine: sa.Engine, args: _Arguments) -> bool:
    """Serve Prometheus metrics, until stopped."""
    logging.basicConfig(format='%(asctime)s %(levelname)s %(message)s')
    registry = prometheus_client.CollectorRegistry()
    registry.register(metrics.Collector(engine))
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


def _add_commands(
    commands: 'argparse._SubParsersAction[argparse.ArgumentParser]',
) -> None:
    def add(name: str, run: Callable[..., bool]) -> argparse.ArgumentParser:
        parser = commands.add_parser(
            name, help=run.__doc__, description=run.__doc__
        )
        parser.add_argument(
            '-f', '--format', choices=output.FORMATS, default='table'
        )
        parser.set_defaults(run=run)
        return parser

    add('status', status)
    add('jobs', show_jobs).add_argument(
        '--forget',
        metavar='WORKER',
        help='Drop the jobs of a worker that no server runs any more.',
    )
    add('audit', run_audit)
    for parser in (
        add('adopt', adopt),
        add('apply-tunnel-protocol', apply_tunnel_protocol),
    ):
        parser.add_argument(
            '--dry-run', action='store_true', help='Change nothing.'
        )
    add('blocking-task', blocking_task).add_argument(
        '--clear',
        type=int,
        metavar='TASK_ID',
        help='Take this task off the queue.',
    )
    about = serve_metrics.__doc__
    parser = commands.add_parser(
        'serve-metrics', help=about, description=about
    )
    parser.set_defaults(run=serve_metrics)
    for flag, default in ('--bind', '127.0.0.1'), ('--port', 9698):
        parser.add_argument(
            flag, type=type(default), default=default, help='(%(default)s)'
        )


def _default_config_files() -> list[str] | None:
    """Honour the variables that Neutron's servers take their files from."""
    directory = os.environ.get('OS_NEUTRON_CONFIG_DIR', '/etc/neutron').strip()
    names = os.environ.get('OS_NEUTRON_CONFIG_FILES', '').split(';')
    return [
        os.path.join(directory, name.strip()) for name in names if name.strip()
    ] or None


def _open_database() -> sa.Engine:
    if not cfg.CONF.database.connection:
        raise UsageError('[database] connection: a value is required')
    try:
        engine = db_engine.create()
    except (sa.exc.ArgumentError, ImportError, ValueError):
        # The message would quote the URL, and its password.
        raise UsageError('[database] connection: not a usable URL') from None
    if not sa.inspect(engine).has_table(worker_models.Job.__tablename__):
        raise UsageError(
            'the database lacks MidoNet tables; run '
            '"neutron-db-manage upgrade heads"'
        )
    return engine


def _run() -> bool:
    conf = cfg.CONF
    conf.register_cli_opt(cfg.SubCommandOpt('command', handler=_add_commands))
    conf.register_opts(db_options.database_opts, 'database')
    conf(
        sys.argv[1:],
        project='neutron',
        prog='midonet-ext-manage',
        default_config_files=_default_config_files(),
    )
    if conf.command.run in (show_jobs, serve_metrics):
        # They need no [midonet], as the core plugin may be plain ML2.
        agents_db.register_db_agents_opts(conf)
        return bool(conf.command.run(_open_database(), conf.command))
    settings = conf_settings.load(conf)
    with rest.RestClient(settings.endpoint) as cluster:
        context = CommandContext(settings, _open_database(), cluster)
        return bool(conf.command.run(context, conf.command))


def main() -> int:
    # Libraries log what they also raise; this prints it once.
    logging.getLogger().addHandler(logging.NullHandler())
    try:
        return Exit.NEEDS_ATTENTION if _run() else Exit.OK
    except (
        cfg.Error,
        sections.InvalidOption,
        queue.CannotClear,
        UsageError,
    ) as error:
        message, code = str(error), Exit.BAD_USAGE
    except UnicodeDecodeError:
        message, code = 'a config file is not UTF-8 text', Exit.BAD_USAGE
    except http_errors.RemoteError as error:
        message, code = f'MidoNet: {error}', Exit.FAILED
    except db_engine.ERRORS as error:
        message, code = f'database: {db_engine.explain(error)}', Exit.FAILED
    print(f'midonet-ext-manage: {message}', file=sys.stderr)
    return code
