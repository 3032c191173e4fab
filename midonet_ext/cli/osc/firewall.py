# SPDX-License-Identifier: Apache-2.0
"""``openstack`` commands that show what the firewall does."""

import argparse
from typing import Any
import urllib.parse

from osc_lib.command import command

from midonet_ext.cli import api
from midonet_ext.cli.osc import base
from midonet_ext.cli.osc import fields
from midonet_ext.common import resources

_GROUP = fields.Resource('firewall group', '/fwaas/firewall_groups')
_POLICY = fields.Resource('firewall policy', '/fwaas/firewall_policies')
_ROUTER = fields.Resource('router', '/routers')
_CLOSING_DENY = '(closing deny)'


def _label(named: resources.Named | resources.PolicyRule | None) -> str:
    """Return a name, with the id on a line of its own."""
    if named is None:
        return ''
    if named['id'] is None:
        return _CLOSING_DENY
    return '\n'.join(filter(None, (named['name'], named['id'])))


class _OnResource(command.Command):
    """A command on one group, or on one policy."""

    kind = _GROUP

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        self.kind.add_argument(parser, 'resource')
        return parser

    def request(
        self,
        args: argparse.Namespace,
        method: str,
        route: str,
        body: object = None,
    ) -> Any:
        client = base.connect(self)
        path = f'{self.kind.find_path(client, args.resource)}/{route}'
        return client.request(method, path, body and {route: body})[route]


class ListCounters(_OnResource, command.Lister):
    """List the packets and bytes that each rule of a firewall group decided"""

    def take_action(self, args: argparse.Namespace) -> base.Table:
        counters: list[resources.FirewallCounter]
        counters = self.request(args, 'GET', 'counters')
        headings = 'Direction Position Rule Name Action Packets Bytes'
        return headings.split(), [
            (
                each['direction'],
                each['rule']['position'],
                each['rule']['id'] or _CLOSING_DENY,
                each['rule']['name'],
                each['rule']['action'],
                each['packets'],
                each['bytes'],
            )
            for each in counters
        ]


class SetLog(_OnResource):
    """Switch a firewall group's log of denied connections on or off"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        state = parser.add_mutually_exclusive_group()
        for flag, value in ('enable', True), ('disable', False):
            state.add_argument(
                f'--{flag}',
                dest='enabled',
                action='store_const',
                const=value,
                help=f'{flag.capitalize()} the log',
            )
        parser.add_argument(
            '--rate-limit',
            type=int,
            metavar='<count>',
            help='Most connections to log in a second (1 to 100; at first 10)',
        )
        return parser

    def take_action(self, args: argparse.Namespace) -> None:
        given = {'enabled': args.enabled, 'rate_limit': args.rate_limit}
        changes = {k: v for k, v in given.items() if v is not None}
        if not changes:
            raise api.CommandError('Give --enable, --disable or --rate-limit.')
        self.request(args, 'PUT', 'log', changes)


class ShowLog(_OnResource, command.ShowOne):
    """Show whether a firewall group logs denied connections, and how many"""

    def take_action(self, args: argparse.Namespace) -> base.Table:
        log: resources.FirewallLog = self.request(args, 'GET', 'log')
        return ['enabled', 'rate_limit'], [log['enabled'], log['rate_limit']]


class ListLog(_OnResource, command.Lister):
    """List the connections that a firewall group has lately denied"""

    def take_action(self, args: argparse.Namespace) -> base.Table:
        log: resources.FirewallLog = self.request(args, 'GET', 'log')
        if not log['enabled']:
            self.app.stderr.write("The group's log is off.\n")
        entries = (
            {**each, 'rule': each['firewall_rule_id'] or _CLOSING_DENY}
            for each in log['entries']
        )
        return base.table(
            entries,
            {
                'time': 'Time',
                'direction': 'Direction',
                'protocol': 'Protocol',
                'source': 'Source',
                'source_port': 'Source Port',
                'destination': 'Destination',
                'destination_port': 'Destination Port',
                'action': 'Action',
                'rule': 'Rule',
                'router_id': 'Router',
            },
        )


class CheckPolicy(_OnResource, command.Lister):
    """List the rules of a firewall policy that can never match"""

    kind = _POLICY

    def take_action(self, args: argparse.Namespace) -> base.Table:
        check: resources.PolicyCheck = self.request(args, 'GET', 'check')
        if not check['complete']:
            self.app.stderr.write(
                'The policy is too intricate to find every rule that only '
                'several others hide together.\n'
            )
        return ['Position', 'Rule', 'Action', 'Hidden By'], [
            (
                each['rule']['position'],
                _label(each['rule']),
                each['rule']['action'],
                '\n'.join(
                    f'{r["position"]}: {r["name"] or r["id"]} ({r["action"]})'
                    for r in each['hidden_by']
                ),
            )
            for each in check['hidden_rules']
        ]


class Trace(command.Lister):
    """Show which firewall rule decides on a connection, at each port"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        for side, who in ('source', 'client'), ('destination', 'server'):
            parser.add_argument(
                f'--{side}',
                f'--{side}-ip-address',
                required=True,
                metavar='<ip-address>',
                help=f"The {who}'s address",
            )
        parser.add_argument(
            '--protocol',
            required=True,
            metavar='<protocol>',
            help='tcp, udp, icmp or a number',
        )
        parser.add_argument(
            '--source-port',
            metavar='<port>',
            help='For tcp and udp (default: 49152)',
        )
        parser.add_argument(
            '--destination-port',
            metavar='<port>',
            help='Required for tcp and udp',
        )
        parser.add_argument(
            '--router',
            metavar='<router>',
            help='The first router on the way (name or ID), if the addresses '
            'do not tell',
        )
        return parser

    def take_action(self, args: argparse.Namespace) -> base.Table:
        client = base.connect(self)
        names = 'source destination protocol source_port destination_port'
        query = {name: getattr(args, name) for name in names.split()}
        if args.router is not None:
            query['router_id'] = _ROUTER.find(client, args.router)['id']
        given = {k: v for k, v in query.items() if v is not None}
        path = f'/fwaas/firewall_trace?{urllib.parse.urlencode(given)}'
        trace: resources.FirewallTrace
        trace = client.request('GET', path, None)['firewall_trace']
        self.app.stderr.write(f'{trace["outcome"]}: {trace["reason"]}\n')
        headings = 'Router Port Direction Group Status Policy Rule Action'
        return headings.split(), [
            (
                _label(hop['router']),
                hop['port_id'],
                hop['direction'],
                _label(hop['group']),
                hop['group_status'] or '',
                _label(hop['policy']),
                _label(hop['rule']),
                hop['action'],
            )
            for hop in trace['hops']
        ]
