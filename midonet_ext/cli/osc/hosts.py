# SPDX-License-Identifier: Apache-2.0
"""``openstack network midonet host list`` and ``show``."""

import argparse

from osc_lib.command import command

from midonet_ext import constants
from midonet_ext.cli import api
from midonet_ext.cli import hosts
from midonet_ext.cli import memberships
from midonet_ext.cli.osc import base

_COLUMNS = {
    'id': 'ID',
    'host': 'Host',
    'state': 'State',
    'membership': 'Membership',
    'tunnel_ip': 'Tunnel Address',
    'findings': 'Findings',
}


def _connect(issuer: command.Command) -> api.Client:
    """Connect, and warn if what follows is stale."""
    client = base.connect(issuer)
    if (cluster := client.cluster())['stale']:
        print('Warning:', hosts.staleness(cluster), file=issuer.app.stderr)
    return client


class ListHosts(command.Lister):
    """Search the MidoNet hosts, each with its membership"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'search',
            metavar='<search>',
            nargs='?',
            default='',
            help='A part of a name, an ID, an address or a subnet',
        )
        parser.add_argument(
            '--state',
            type=str.lower,
            choices=constants.HOST_STATES,
            help='List only the hosts in this state',
        )
        parser.add_argument(
            '--membership',
            type=str.upper,
            choices=constants.HOST_MEMBERSHIPS,
            help='List only the hosts whose membership has this status',
        )
        parser.add_argument(
            '--finding',
            type=str.lower,
            choices=constants.HOST_FINDINGS,
            help='List only the hosts with this finding',
        )
        return parser

    def take_action(self, args: argparse.Namespace) -> base.Table:
        found = _connect(self).hosts.get_all(
            **hosts.search_query(args.search),
            state=args.state,
            membership=args.membership,
            finding=args.finding,
        )
        rows = (
            {
                **host,
                'findings': ', '.join(f['kind'] for f in host['findings']),
            }
            for host in found
        )
        return base.table(rows, _COLUMNS)


class ShowHost(command.ShowOne):
    """Show a MidoNet host, with its findings and what to do about them"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        parser.add_argument('host', metavar='<host>', help='ID or host name')
        return parser

    def take_action(self, args: argparse.Namespace) -> base.Table:
        client = _connect(self)
        host_id = memberships.Memberships(client.request).agent_id(args.host)
        reply = client.request('GET', f'/midonet_hosts/{host_id}', None)
        return list(reply['midonet_host']), reply['midonet_host'].values()
