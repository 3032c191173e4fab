# SPDX-License-Identifier: Apache-2.0
"""``openstack network agent drain``, ``undrain`` and ``rebalance``."""

import argparse
from collections.abc import Sequence
import time
from typing import TYPE_CHECKING, TextIO

from osc_lib.command import command

from midonet_ext.cli import api
from midonet_ext.cli.osc import base
from midonet_ext.services.loadbalancer import kind

if TYPE_CHECKING:
    from midonet_ext.services.drain import progress
    from midonet_ext.services.drain import rebalance

_TYPES = {
    'dhcp': 'DHCP agent',
    'l3': 'L3 agent',
    'loadbalancer': kind.KIND.agent_type,
}
_COLUMNS = {
    'id': 'ID',
    'type': 'Type',
    'status': 'Status',
    'target_host': 'Target',
    'reason': 'Reason',
    'name': 'Name',
}
_LIST_COLUMNS = {
    'agent_id': 'Agent',
    'host': 'Host',
    'agent_type': 'Agent Type',
    'status': 'Status',
    'total': 'Total',
    'moved': 'Moved',
    'blocked': 'Blocked',
}
_REBALANCE_COLUMNS = {
    'id': 'ID',
    'name': 'Name',
    'type': 'Type',
    'status': 'Status',
    'source_host': 'Source',
    'target_host': 'Target',
    'reason': 'Reason',
}
_REBALANCE = '/agent_rebalance'
_POLL_INTERVAL = 1
_BAR_WIDTH = 30


class _OnAgents(command.Command):
    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'agent',
            metavar='<agent>',
            help='An ID, or a host name for all of its DHCP, L3 and load '
            'balancer agents',
        )
        parser.add_argument(
            '--agent-type',
            type=str.lower,
            choices=list(_TYPES),
            help="Take only the host's agent of this type",
        )
        return parser

    def paths(self, args: argparse.Namespace) -> list[str]:
        names = [args.agent_type] if args.agent_type else list(_TYPES)
        types = [_TYPES[name] for name in names]
        agents = base.connect(self).find_agents(args.agent, types)
        return [f'/agents/{agent["id"]}/drain' for agent in agents]

    def ask(
        self, method: str, paths: Sequence[str], body: object = None
    ) -> list['progress.DrainView']:
        """Send one request to each path, and return the drains."""
        client = base.connect(self)
        return [client.request(method, path, body)['drain'] for path in paths]


class _Moving(command.Lister):
    _is_blocked = False

    def run(self, parsed_args: argparse.Namespace) -> int:
        """Fail after the table, which says what cannot move and why."""
        return super().run(parsed_args) or int(self._is_blocked)


class Drain(_OnAgents, _Moving):
    """Move all networks, routers and pools off an agent or a host"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        base.add_dry_run(parser)
        parser.add_argument(
            '--max-parallel',
            metavar='<count>',
            type=int,
            help='Moves at a time, for each agent (default: 4)',
        )
        parser.add_argument(
            '--no-wait',
            action='store_true',
            help='Return at once. The drain goes on, as it does after Ctrl-C',
        )
        return parser

    def take_action(self, args: argparse.Namespace) -> base.Table:
        paths = self.paths(args)
        options = {'dry_run': args.dry_run, 'max_parallel': args.max_parallel}
        drains = self.ask('POST', paths, {'drain': options})
        if not (args.dry_run or args.no_wait):
            bar = _ProgressBar(self.app.stderr)
            while bar.show(drains):
                time.sleep(_POLL_INTERVAL)
                drains = self.ask('GET', paths)
        for warning in filter(None, (drain['warning'] for drain in drains)):
            print('Warning:', warning, file=self.app.stderr)
        self._is_blocked = any(drain['blocked'] for drain in drains)
        return _table(drains)


class ShowDrain(_OnAgents, command.Lister):
    """Show how far the drain of an agent or a host has come"""

    def take_action(self, args: argparse.Namespace) -> base.Table:
        drains = self.ask('GET', self.paths(args))
        if all(drain['status'] == 'INACTIVE' for drain in drains):
            raise api.CommandError(f'{args.agent} is not drained.')
        return _table(drains)


class ListDrains(command.Lister):
    """List the agents that are being drained, or have been"""

    def take_action(self, args: argparse.Namespace) -> base.Table:
        return base.table(base.connect(self).drains.get_all(), _LIST_COLUMNS)


class Undrain(_OnAgents):
    """Let a drained agent or host take work again"""

    def take_action(self, args: argparse.Namespace) -> None:
        for path in self.paths(args):
            base.connect(self).request('DELETE', path, None)


class Rebalance(_Moving):
    """Even out the networks, routers and pools among the agents"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'host',
            metavar='<host>',
            nargs='?',
            help='Move resources only to this host',
        )
        parser.add_argument(
            '--agent-type',
            type=str.lower,
            choices=list(_TYPES),
            help='Take only the agents of this type',
        )
        base.add_dry_run(parser)
        parser.add_argument(
            '--no-wait',
            action='store_true',
            help='Return at once. The moves go on, as they do after Ctrl-C',
        )
        return parser

    def take_action(self, args: argparse.Namespace) -> base.Table:
        options = {
            'dry_run': args.dry_run,
            'host': args.host,
            'agent_type': _TYPES.get(args.agent_type),
        }
        shown = _ask_rebalance(self, 'POST', {'rebalance': options})
        if not shown['total']:
            print('No move would even out the load.', file=self.app.stderr)
        elif not (args.dry_run or args.no_wait):
            bar = _ProgressBar(self.app.stderr)
            while bar.show([shown]):
                time.sleep(_POLL_INTERVAL)
                shown = _ask_rebalance(self, 'GET')
        self._is_blocked = bool(shown['blocked'])
        return base.table(shown['resources'], _REBALANCE_COLUMNS)


class ShowRebalance(command.Lister):
    """Show how far the latest rebalance has come"""

    def take_action(self, args: argparse.Namespace) -> base.Table:
        shown = _ask_rebalance(self, 'GET')
        return base.table(shown['resources'], _REBALANCE_COLUMNS)


class CancelRebalance(command.Command):
    """Drop the moves of a rebalance that have not begun"""

    def take_action(self, args: argparse.Namespace) -> None:
        base.connect(self).request('DELETE', _REBALANCE, None)


def _ask_rebalance(
    asker: command.Command, method: str, body: object = None
) -> 'rebalance.RebalanceView':
    reply = base.connect(asker).request(method, _REBALANCE, body)
    shown: rebalance.RebalanceView = reply['rebalance']
    return shown


def _table(drains: Sequence['progress.DrainView']) -> base.Table:
    return base.table((r for d in drains for r in d['resources']), _COLUMNS)


class _ProgressBar:
    """Shows progress: redrawn on a terminal, elsewhere a line per change."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._shown = ''

    def show(
        self, drains: Sequence['progress.DrainView | rebalance.RebalanceView']
    ) -> bool:
        """Return whether there is more to wait for."""
        statuses = {drain['status'] for drain in drains}
        total = sum(drain['total'] for drain in drains)
        moved = sum(drain['moved'] for drain in drains)
        blocked = sum(drain['blocked'] for drain in drains)
        filled = _BAR_WIDTH * moved // total if total else _BAR_WIDTH
        line = f'[{"#" * filled:.<{_BAR_WIDTH}}] {moved}/{total} moved'
        line += f', {blocked} blocked' if blocked else ''
        is_moving = bool(statuses & {'DRAINING', 'REBALANCING'})
        goes_on = is_moving and 'INACTIVE' not in statuses
        if self._stream.isatty():
            self._stream.write(f'\r{line}\x1b[K' + ('' if goes_on else '\n'))
        elif line != self._shown:
            self._stream.write(f'{line}\n')
        self._stream.flush()
        self._shown = line
        if 'INACTIVE' in statuses:
            raise api.CommandError('Someone has ended the drain.')
        return goes_on
