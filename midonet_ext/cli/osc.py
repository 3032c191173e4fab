# SPDX-License-Identifier: Apache-2.0
"""``openstack network agent membership *``."""

import argparse
from collections.abc import Iterable, Sequence
from typing import Any

from openstack import exceptions
from osc_lib.command import command

from midonet_ext import constants
from midonet_ext.cli import memberships

_HEADERS = ('ID', 'Host', 'IP Address', 'Status', 'Status Description')
_AGENT_HELP = 'MidoNet agent (ID or host name)'

_Table = tuple[Sequence[str], Iterable[Any]]


def _api(issuer: command.Command) -> memberships.Memberships:
    clients: Any = issuer.app.client_manager

    def request(method: str, path: str, body: Any) -> Any:
        response = clients.network.request(path, method, json=body)
        try:
            exceptions.raise_from_response(response)
        except exceptions.HttpException as error:
            raise memberships.CommandError(error.details or error) from error
        return response.json() if response.content else None

    return memberships.Memberships(request)


def _values(membership: memberships.Membership) -> list[Any]:
    return [membership[field] for field in memberships.FIELDS]


class ListMembership(command.Lister):
    """List the MidoNet agents that are admitted to the overlay"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            '--status',
            type=str.upper,
            choices=[constants.PENDING, constants.ACTIVE, constants.ERROR],
            help='List only the memberships with this status',
        )
        parser.add_argument(
            '--ip-address',
            metavar='<ip-address>',
            help='List only the membership with this tunnel address',
        )
        return parser

    def take_action(self, args: argparse.Namespace) -> _Table:
        found = _api(self).find(status=args.status, ip_address=args.ip_address)
        return _HEADERS, map(_values, found)


class ShowMembership(command.ShowOne):
    """Show the membership of a MidoNet agent"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument('agent', metavar='<agent>', help=_AGENT_HELP)
        return parser

    def take_action(self, args: argparse.Namespace) -> _Table:
        return memberships.FIELDS, _values(_api(self).show(args.agent))


class CreateMembership(command.ShowOne):
    """Admit a MidoNet agent to the overlay"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'agent', metavar='<agent>', nargs='?', help=_AGENT_HELP
        )
        memberships.add_create_arguments(parser)
        return parser

    def take_action(self, args: argparse.Namespace) -> _Table:
        if bool(args.agent) == bool(args.agent_id):
            raise memberships.CommandError(
                'Name one agent to admit, as <agent> or with --agent-id.'
            )
        args.agent_id = args.agent_id or args.agent
        created = _api(self).create(args, self.app.stderr)
        return memberships.FIELDS, _values(created)


class DeleteMembership(command.Command):
    """Remove MidoNet agents from the overlay"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'agents', metavar='<agent>', nargs='+', help=_AGENT_HELP
        )
        return parser

    def take_action(self, args: argparse.Namespace) -> None:
        _api(self).delete(args.agents)
