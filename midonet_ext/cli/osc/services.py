# SPDX-License-Identifier: Apache-2.0
"""``openstack`` commands for service agents' pools and devices."""

import argparse

from osc_lib.command import command

from midonet_ext.cli import api
from midonet_ext.cli.osc import base
from midonet_ext.cli.osc import lb
from midonet_ext.cli.osc import lb_resources
from midonet_ext.services.loadbalancer import kind

_DEVICE_COLUMNS = {
    'name': 'Name',
    'driver': 'Driver',
    'admin_state_up': 'Enabled',
    'used': 'Used',
    'capacity': 'Capacity',
    'load': 'Load',
    'status': 'Status',
    'status_description': 'Status Description',
}


class _OnAgent(command.Command):
    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'agent',
            metavar='<agent>',
            help='Load balancer agent (ID or host name)',
        )
        return parser

    def path(self, args: argparse.Namespace, rest: str) -> str:
        types = [kind.KIND.agent_type]
        (agent,) = base.connect(self).find_agents(args.agent, types)
        return f'/agents/{agent["id"]}/{rest}'


class ListPools(_OnAgent, command.Lister):
    """List the load balancer pools that an agent hosts"""

    def take_action(self, args: argparse.Namespace) -> base.Table:
        path = self.path(args, 'loadbalancer-pools')
        pools = base.connect(self).collection(path).get_all()
        return base.table(pools, lb_resources.POOL.columns)


class ListDevices(_OnAgent, command.Lister):
    """List a service agent's devices, with their state and load"""

    def take_action(self, args: argparse.Namespace) -> base.Table:
        path = self.path(args, 'devices')
        devices = base.connect(self).collection(path).get_all()
        return base.table(devices, _DEVICE_COLUMNS)


class SetDevice(_OnAgent):
    """Let a service agent's device take new work, or not"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        parser.add_argument('device', metavar='<device>', help='Name or ID')
        state = parser.add_mutually_exclusive_group(required=True)
        state.add_argument(
            '--enable', action='store_true', help='Take new work'
        )
        state.add_argument(
            '--disable', action='store_true', help='Keep only what it has'
        )
        return parser

    def take_action(self, args: argparse.Namespace) -> None:
        path = self.path(args, f'devices/{api.quote(args.device.strip())}')
        body = {'device': {'admin_state_up': args.enable}}
        base.connect(self).request('PUT', path, body)


class ShowPoolAgent(lb.PoolCommand, command.ShowOne):
    """Show the agent that hosts a load balancer pool"""

    def take_action(self, args: argparse.Namespace) -> base.Table:
        path = self.path(args, 'loadbalancer-agent')
        agent = base.connect(self).request('GET', path, None)['agent']
        return list(agent), agent.values()
