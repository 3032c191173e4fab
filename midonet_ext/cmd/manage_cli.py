# SPDX-License-Identifier: Apache-2.0
"""The arguments, options and exit statuses of ``midonet-ext-manage``."""

import argparse
from collections.abc import Callable
import enum
import logging
import os
import sys
from typing import TYPE_CHECKING

from neutron.conf import common as common_conf
from neutron.conf.agent.database import agents_db
from neutron.conf.agent.database import agentschedulers_db
from oslo_config import cfg
from oslo_db import options as db_options
import sqlalchemy as sa

from midonet_ext.cluster import model
from midonet_ext.cmd import enabled
from midonet_ext.cmd import manage_commands as commands
from midonet_ext.cmd import overlay_commands
from midonet_ext.cmd.cleanup import commands as cleanup
from midonet_ext.cmd.cleanup import plan as cleanup_plan
from midonet_ext.common import errors
from midonet_ext.common import http_errors
from midonet_ext.common import output
from midonet_ext.conf import sections
from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import worker as worker_models
from midonet_ext.membership import queue

if TYPE_CHECKING:
    _Subcommands = argparse._SubParsersAction[argparse.ArgumentParser]

UsageError = commands.UsageError

# These take a CommandContext.
_MIDONET_COMMANDS = (
    commands.adopt,
    commands.apply_tunnel_protocol,
    commands.blocking_task,
    overlay_commands.adopt,
    overlay_commands.rebuild,
)


class Exit(enum.IntEnum):
    """The command's exit statuses."""

    OK = 0
    NEEDS_ATTENTION = 1
    BAD_USAGE = 2
    FAILED = 3


def _add_commands(parsers: '_Subcommands') -> None:
    def add(
        name: str, run: Callable[..., bool], to: '_Subcommands' = parsers
    ) -> argparse.ArgumentParser:
        parser = to.add_parser(name, help=run.__doc__, description=run.__doc__)
        parser.add_argument(
            '-f', '--format', choices=output.FORMATS, default='table'
        )
        parser.set_defaults(run=run)
        return parser

    add('status', commands.status)
    add('jobs', commands.show_jobs).add_argument(
        '--forget',
        metavar='WORKER',
        help='Drop the jobs of a worker that no server runs any more.',
    )
    add('audit', commands.run_audit)
    overlay = parsers.add_parser(
        'overlay', help="Inspect, take over or rebuild MidoNet's networks."
    ).add_subparsers(required=True, metavar='COMMAND')
    add('status', commands.overlay_status, overlay)
    takeover = add('adopt', overlay_commands.adopt, overlay)
    rebuild = add('rebuild', overlay_commands.rebuild, overlay)
    _add_takeover_options(takeover, rebuild)
    for parser in (
        takeover,
        rebuild,
        add('adopt', commands.adopt),
        add('apply-tunnel-protocol', commands.apply_tunnel_protocol),
    ):
        parser.add_argument(
            '--dry-run', action='store_true', help='Change nothing.'
        )
    add('blocking-task', commands.blocking_task).add_argument(
        '--clear',
        type=int,
        metavar='TASK_ID',
        help='Take this task off the queue.',
    )
    node = add('cleanup-node', cleanup.clean_node)
    for parser in node, add('cleanup-database', cleanup.clean_database):
        parser.add_argument(
            '--remove',
            action='store_true',
            help='Remove it all. Without this flag, nothing changes.',
        )
    node.add_argument(
        '--open-routers',
        action='store_true',
        help='Accept that the routers lose their firewall.',
    )
    about = commands.serve_metrics.__doc__
    parser = parsers.add_parser('serve-metrics', help=about, description=about)
    parser.set_defaults(run=commands.serve_metrics)
    for flag, default in ('--bind', '127.0.0.1'), ('--port', 9698):
        parser.add_argument(
            flag, type=type(default), default=default, help='(%(default)s)'
        )


def _add_takeover_options(
    takeover: argparse.ArgumentParser, rebuild: argparse.ArgumentParser
) -> None:
    def object_id(value: str) -> str:
        if not model.is_id(value := value.strip().lower()):
            raise argparse.ArgumentTypeError(f'{value!a} is not an ID')
        return value

    for parser in takeover, rebuild:
        parser.add_argument(
            '--remove',
            action='store_true',
            help='Delete from the cluster what Neutron does not have.',
        )
        parser.add_argument(
            '--keep',
            action='append',
            default=[],
            type=object_id,
            metavar='ID',
            help='Do not remove this object, or what is tied to it.',
        )
    takeover.add_argument(
        '--replace',
        action='store_true',
        help='Delete and create the ports that cannot be repaired in place.',
    )
    rebuild.add_argument(
        '--recreate',
        type=object_id,
        metavar='ID',
        help='Only delete and create this object, and what depends on it.',
    )


def _default_config_files() -> list[str] | None:
    """Honour the variables that Neutron's servers take their files from."""
    directory = os.environ.get('OS_NEUTRON_CONFIG_DIR', '/etc/neutron').strip()
    names = os.environ.get('OS_NEUTRON_CONFIG_FILES', '').split(';')
    return [
        os.path.join(directory, name.strip()) for name in names if name.strip()
    ] or None


def _create_engine() -> sa.Engine:
    if not cfg.CONF.database.connection:
        raise UsageError('[database] connection: a value is required')
    try:
        return db_engine.create()
    except (sa.exc.ArgumentError, ImportError, ValueError):
        # The message would quote the URL, and its password.
        raise UsageError('[database] connection: not a usable URL') from None


def _open_database() -> sa.Engine:
    engine = _create_engine()
    if not sa.inspect(engine).has_table(worker_models.Job.__tablename__):
        raise UsageError(
            "the database lacks midonet-ext's tables; run "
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
    conf.register_opts([*common_conf.core_opts, *common_conf.core_cli_opts])
    agents_db.register_db_agents_opts(conf)
    agentschedulers_db.register_db_agentschedulers_opts(conf)
    args = conf.command
    if args.run is cleanup.clean_node:
        return bool(args.run(args))
    if args.run is cleanup.clean_database:
        return bool(args.run(_create_engine(), args))
    if args.run not in _MIDONET_COMMANDS:
        return bool(args.run(_open_database(), args))
    if not (enabled.has_midonet_section(conf) or enabled.uses_midonet(conf)):
        raise UsageError(
            f'{args.name} needs the core plugin midonet, and the section '
            '[midonet]'
        )
    with commands.connect_to_midonet(_open_database()) as context:
        return bool(args.run(context, args))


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
    except cleanup_plan.Refused as refusal:
        reasons = ''.join(f'\n  {reason}' for reason in refusal.args)
        message, code = f'nothing was removed; first:{reasons}', Exit.BAD_USAGE
    except errors.ExpectedError as error:
        message, code = str(error), Exit.FAILED
    except KeyboardInterrupt:
        message, code = 'interrupted; run it again to finish', Exit.FAILED
    except UnicodeDecodeError:
        message, code = 'a config file is not UTF-8 text', Exit.BAD_USAGE
    except http_errors.RemoteError as error:
        message, code = f'MidoNet: {error}', Exit.FAILED
    except db_engine.ERRORS as error:
        message, code = f'database: {db_engine.explain(error)}', Exit.FAILED
    print(f'midonet-ext-manage: {message}', file=sys.stderr)
    return code
