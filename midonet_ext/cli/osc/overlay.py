# SPDX-License-Identifier: Apache-2.0
"""``openstack network midonet object list`` and ``show``."""

import argparse

from osc_lib.command import command

from midonet_ext import constants
from midonet_ext.cli import api
from midonet_ext.cli.osc import base

_COLUMNS = {
    'id': 'ID',
    'kind': 'Kind',
    'name': 'Name',
    'status': 'Status',
    'status_description': 'Status Description',
}
_PORT_COLUMNS = {
    'host': 'Host',
    'port_status': 'Port Status',
    'port_status_description': 'Why Down',
}


def _connect(issuer: command.Command) -> api.Client:
    client = base.connect(issuer)
    try:
        client.request('GET', '/extensions/midonet-overlay', None)
    except api.NotFound:
        raise api.CommandError(
            'This cloud does not use the mechanism driver midonet.'
        ) from None
    return client


class ListObjects(command.Lister):
    """List the networks, routers and so on in MidoNet, and what is in force"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            '--kind',
            type=lambda kind: kind.lower().replace('-', '_'),
            choices=constants.SHOWN_KINDS,
            help='List only the objects of this kind',
        )
        parser.add_argument(
            '--status',
            type=str.upper,
            choices=constants.OBJECT_STATUSES,
            help='List only the objects with this status',
        )
        parser.add_argument(
            '--host',
            metavar='<host>',
            help='List only the ports of this host (ID or host name)',
        )
        return parser

    def take_action(self, args: argparse.Namespace) -> base.Table:
        found = _connect(self).objects.get_all(
            kind=args.kind, status=args.status, host=args.host
        )
        are_ports = args.host or args.kind == constants.ObjectKind.PORT
        return base.table(
            found, _COLUMNS | (_PORT_COLUMNS if are_ports else {})
        )


class ShowObject(command.ShowOne):
    """Show whether an object is in force on MidoNet, and if not, why"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'object',
            metavar='<id>',
            type=str.strip,
            help='ID of a network, subnet, port, security group, rule, router '
            'or floating IP',
        )
        return parser

    def take_action(self, args: argparse.Namespace) -> base.Table:
        if not api.is_id(args.object):
            raise api.CommandError(f'{args.object!r} is not an ID.')
        path = f'/midonet_objects/{args.object}'
        found = _connect(self).request('GET', path, None)['midonet_object']
        return list(found), found.values()
