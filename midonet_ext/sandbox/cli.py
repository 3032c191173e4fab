# SPDX-License-Identifier: Apache-2.0
"""The ``midonet-ext-sandbox`` command."""

import argparse
from collections.abc import Callable
import functools
import ipaddress
import os
import pathlib
import re
import signal
import sys
from typing import TYPE_CHECKING

from midonet_ext.common import output
from midonet_ext.sandbox import demo
from midonet_ext.sandbox import deployment
from midonet_ext.sandbox import errors
from midonet_ext.sandbox import layout
from midonet_ext.sandbox.midonet import control

if TYPE_CHECKING:
    _Subcommands = argparse._SubParsersAction[argparse.ArgumentParser]

_Run = Callable[[argparse.Namespace], None]

_SETTING = re.compile(r'\s*(?:([\w-]+)\.)?(\w+)\s*=(.*)')


def run_demo(args: argparse.Namespace) -> None:
    """Start, admit a host and bind a port with the real CLI, and stop."""
    demo.run()


def up(args: argparse.Namespace) -> None:
    """Start Neutron and a simulated MidoNet, and return when ready."""
    settings: layout.Ini = {}
    for section, option, value in args.settings:
        settings.setdefault(section, {})[option] = value
    is_full = args.full or args.bigips or args.vpn or args.production
    options = layout.Options(
        hosts=args.hosts,
        database=args.database,
        api_workers=args.api_workers,
        sync_workers=args.sync_workers,
        identity=args.identity,
        dashboard=args.dashboard,
        nodes=args.nodes or (2 if is_full else 0),
        bigips=args.bigips,
        vpn=args.vpn,
        settings=settings,
        production=args.production,
        physnets=dict(args.physnets),
        overlay=args.overlay,
    )
    started = deployment.Sandbox.up(args.dir, options).layout
    print(f'Neutron: {started.url("neutron")}')
    print(f'MidoNet simulator: {started.midonet_uri}')
    if started.options.dashboard:
        print(f'Horizon: {started.url("horizon")} (log in as openrc says)')
    if started.options.nodes:
        print('These are private. Reach them with: midonet-ext-sandbox exec')
    else:
        print(f'Set up the clients with: source {started.path("openrc")}')


def down(args: argparse.Namespace) -> None:
    """Stop everything. The folder keeps the data and the logs."""
    _open(args).down()


def execute(args: argparse.Namespace) -> None:
    """Run a command with the client variables set."""
    sandbox = _open(args)
    command = sandbox.command(args.command, args.vm, args.node)
    # Python ignores it, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, sandbox.environment())
    except OSError as error:
        print(f'{command[0]}: {error.strerror}', file=sys.stderr)
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)


def add_vm(args: argparse.Namespace) -> None:
    """Plug a namespace into a new port, and print its IPv4 address."""
    print(_open(args).add_vm(args.name, args.network, args.node))


def start(args: argparse.Namespace) -> None:
    """Start one service again."""
    _open(args).start(args.service)


def stop(args: argparse.Namespace) -> None:
    """Stop one service."""
    _open(args).stop(args.service, args.kill)


def _on_simulator(
    action: Callable[[control.ControlClient, argparse.Namespace], None],
) -> _Run:
    @functools.wraps(action)
    def run(args: argparse.Namespace) -> None:
        sandbox = _open(args)
        with sandbox.network():
            action(sandbox.midonet, args)

    return run


@_on_simulator
def list_hosts(
    midonet: control.ControlClient, args: argparse.Namespace
) -> None:
    """List the simulated hosts."""
    rows = [
        {
            'id': host['id'],
            'name': host['name'],
            'alive': host['alive'],
            'addresses': host['addresses'],
        }
        for host in midonet.hosts()
    ]
    output.print_rows(rows, args.format, 'No hosts.')


@_on_simulator
def add_host(midonet: control.ControlClient, args: argparse.Namespace) -> None:
    """Register a simulated host, and print its id."""
    addresses = args.address and [str(each) for each in args.address]
    host = midonet.add_host(name=args.host, addresses=addresses)
    print(host['id'])


@_on_simulator
def kill_host(
    midonet: control.ControlClient, args: argparse.Namespace
) -> None:
    """Stop a simulated host's agent."""
    midonet.update_host(args.host, alive=False)


@_on_simulator
def revive_host(
    midonet: control.ControlClient, args: argparse.Namespace
) -> None:
    """Start a simulated host's agent again."""
    midonet.update_host(args.host, alive=True)


@_on_simulator
def delete_host(
    midonet: control.ControlClient, args: argparse.Namespace
) -> None:
    """Delete a simulated host from the cluster, and from its zones."""
    midonet.delete_host(args.host)


def _open(args: argparse.Namespace) -> deployment.Sandbox:
    return deployment.Sandbox.open(args.dir)


def _count(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and lowest <= int(text) <= highest):
            raise argparse.ArgumentTypeError(
                f'expected a number from {lowest} to {highest}'
            )
        return int(text)

    return parse


def _setting(text: str) -> tuple[str, str, str]:
    match = _SETTING.fullmatch(text)
    if not match:
        raise argparse.ArgumentTypeError('expected [SECTION.]OPTION=VALUE')
    section = (match[1] or 'default').lower()
    section = 'DEFAULT' if section == 'default' else section
    return section, match[2], match[3].strip()


def _physnets(text: str) -> tuple[str, list[str]]:
    node, _, listed = ''.join(text.lower().split()).partition('=')
    names = sorted(set(listed.split(',')))
    if not set(names) <= set(layout.PHYSNETS):
        raise argparse.ArgumentTypeError(
            f'expected NODE=NAME[,NAME] with {" or ".join(layout.PHYSNETS)}'
        )
    return node, names


def _add_up_options(parser: argparse.ArgumentParser) -> None:
    defaults = layout.Options()
    for flag, lowest, highest, what in (
        ('hosts', 0, 100_000, 'Simulated MidoNet hosts'),
        ('api-workers', 1, 32, 'Neutron API workers'),
        ('sync-workers', 0, 32, 'Copies of neutron-periodic-workers'),
        ('bigips', 0, 8, 'Simulated BIG-IPs, which imply --full'),
    ):
        parser.add_argument(
            f'--{flag}',
            type=_count(lowest, highest),
            default=getattr(defaults, flag.replace('-', '_')),
            metavar='N',
            help=f'{what} (default: %(default)s).',
        )
    parser.add_argument(
        '--database',
        choices=['sqlite', 'mariadb', 'galera'],
        default=defaults.database,
        help='MariaDB runs as a private server, and Galera as three of them '
        'behind haproxy (default: %(default)s).',
    )
    parser.add_argument(
        '--overlay',
        action='store_true',
        help="Make networks and routers MidoNet's by default. Simulated "
        'hosts make a bound port active.',
    )
    parser.add_argument(
        '--identity', action='store_true', help='Add Keystone.'
    )
    parser.add_argument(
        '--full',
        action='store_true',
        help='Add MariaDB, RabbitMQ and real agents, all in private '
        'namespaces. Needs root.',
    )
    parser.add_argument(
        '--nodes',
        type=_count(1, 16),
        metavar='K',
        help='Nodes with agents (default: 2). Implies --full.',
    )
    parser.add_argument(
        '--production',
        action='store_true',
        help='Use Open vSwitch with VLANs, uWSGI, and agents that are not '
        'root. Implies --full.',
    )
    parser.add_argument(
        '--physnets',
        action='append',
        default=[],
        type=_physnets,
        metavar='NODE=NAME[,NAME]',
        help='With --production, give a node only these of physnet1 and '
        'physnet2. May be repeated.',
    )
    parser.add_argument(
        '--vpn',
        action='store_true',
        help='Add neutron-vpnaas, on every node but the last. Implies --full.',
    )
    parser.add_argument(
        '--dashboard', action='store_true', help='Add Horizon and Keystone.'
    )
    parser.add_argument(
        '--set',
        dest='settings',
        action='append',
        default=[],
        type=_setting,
        metavar='[SECTION.]OPTION=VALUE',
        help='Set an option in neutron.conf. May be repeated.',
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog='midonet-ext-sandbox',
        description='Run real Neutron on loopback, with a simulated MidoNet.',
    )
    commands = parser.add_subparsers(required=True, metavar='COMMAND')

    def add(
        name: str,
        run: _Run,
        group: '_Subcommands' = commands,
    ) -> argparse.ArgumentParser:
        command = group.add_parser(
            name, help=run.__doc__, description=run.__doc__
        )
        command.set_defaults(run=run)
        if run is not run_demo:
            command.add_argument(
                '--dir',
                type=pathlib.Path,
                required=True,
                help="The folder of the sandbox's state.",
            )
        return command

    add('demo', run_demo)
    _add_up_options(add('up', up))
    executing = add('exec', execute)
    place = executing.add_mutually_exclusive_group()
    place.add_argument('--vm', help="Run it in this VM's network.")
    place.add_argument('--node', help="Run it among this node's namespaces.")
    executing.add_argument('command', nargs='+', metavar='CMD')
    plugging = add('vm', add_vm)
    plugging.add_argument('name')
    plugging.add_argument('--network', required=True, help='Its id or name.')
    plugging.add_argument(
        '--node', help='With --production, its hypervisor (default: node1).'
    )
    stopping = add('stop', stop)
    stopping.add_argument('--kill', action='store_true', help='Use SIGKILL.')
    for command in stopping, add('start', start):
        command.add_argument('service', help='For example midonet.')
    add('down', down)

    hosts = commands.add_parser(
        'host', help='Add, kill, revive and delete simulated hosts.'
    ).add_subparsers(required=True, metavar='ACTION')
    add('list', list_hosts, hosts).add_argument(
        '-f', '--format', choices=output.FORMATS, default='table'
    )
    adding = add('add', add_host, hosts)
    adding.add_argument('host', nargs='?', metavar='NAME')
    adding.add_argument(
        '--address',
        action='append',
        type=ipaddress.ip_address,
        help='An address of its eth0. May be repeated.',
    )
    for name, run in (
        ('kill', kill_host),
        ('revive', revive_host),
        ('delete', delete_host),
    ):
        add(name, run, hosts).add_argument('host', help='Its name or id.')
    return parser


def main() -> int:
    args = _parser().parse_args()
    # So that a half-started sandbox is taken down, as after Ctrl-C.
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.default_int_handler)
    try:
        args.run(args)
    except (errors.SandboxError, OSError) as error:
        print(f'midonet-ext-sandbox: {error}', file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
