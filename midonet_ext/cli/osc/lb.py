# SPDX-License-Identifier: Apache-2.0
"""``openstack network lb *``."""

import argparse

from osc_lib.command import command

from midonet_ext.cli.osc import base
from midonet_ext.cli.osc import generic
from midonet_ext.cli.osc import lb_resources


class _CreateVip(generic.Create):
    """Gives a new VIP its pool's protocol, and by default its subnet."""

    def build_body(self, args: argparse.Namespace) -> dict[str, object]:
        body = super().build_body(args)
        pool = lb_resources.POOL.find(base.connect(self), str(body['pool_id']))
        return {key: pool[key] for key in ('protocol', 'subnet_id')} | body


pool = generic.Commands(lb_resources.POOL, 'load balancer pool')
member = generic.Commands(lb_resources.MEMBER, 'load balancer member')
vip = generic.Commands(lb_resources.VIP, 'load balancer VIP', _CreateVip)
monitor = generic.Commands(lb_resources.MONITOR, 'load balancer monitor')


class PoolCommand(command.Command):
    """The base class of a command whose first argument is a pool."""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        lb_resources.POOL.add_argument(parser, 'pool')
        return parser

    def path(self, args: argparse.Namespace, rest: str) -> str:
        pool_path = lb_resources.POOL.find_path(base.connect(self), args.pool)
        return f'{pool_path}/{rest}'


class ShowPoolStats(PoolCommand, command.ShowOne):
    """Show the traffic that a load balancer pool has carried"""

    def take_action(self, args: argparse.Namespace) -> base.Table:
        path = self.path(args, 'stats')
        reply = base.connect(self).request('GET', path, None)
        return generic.details(reply['stats'])


class _PoolMonitorCommand(PoolCommand):
    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        lb_resources.MONITOR.add_argument(parser, 'monitor')
        return parser

    def monitor_id(self, args: argparse.Namespace) -> object:
        found = lb_resources.MONITOR.find(base.connect(self), args.monitor)
        return found['id']


class AddPoolMonitor(_PoolMonitorCommand):
    """Have a monitor check a load balancer pool's members"""

    def take_action(self, args: argparse.Namespace) -> None:
        path = self.path(args, 'health_monitors')
        body = {'health_monitor': {'id': self.monitor_id(args)}}
        base.connect(self).request('POST', path, body)


class RemovePoolMonitor(_PoolMonitorCommand):
    """Take a monitor off a load balancer pool"""

    def take_action(self, args: argparse.Namespace) -> None:
        path = self.path(args, f'health_monitors/{self.monitor_id(args)}')
        base.connect(self).request('DELETE', path, None)
