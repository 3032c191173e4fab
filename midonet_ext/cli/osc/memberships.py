# SPDX-License-Identifier: Apache-2.0
"""``openstack network agent membership *``."""

import argparse
import ipaddress

from osc_lib.command import command

from midonet_ext import constants
from midonet_ext.cli import api
from midonet_ext.cli import memberships
from midonet_ext.cli import onboarding
from midonet_ext.cli.osc import base

_HEADERS = ('ID', 'Host', 'IP Address', 'Status', 'Status Description')
_AGENT_HELP = 'MidoNet agent (ID or host name)'


def _api(issuer: command.Command) -> memberships.Memberships:
    return memberships.Memberships(base.connect(issuer).request)


def _values(membership: memberships.Row) -> list[object]:
    return [membership[field] for field in memberships.FIELDS]


class ListMembership(command.Lister):
    """List the MidoNet agents that are admitted to the overlay"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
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

    def take_action(self, args: argparse.Namespace) -> base.Table:
        found = _api(self).find(status=args.status, ip_address=args.ip_address)
        return _HEADERS, map(_values, found)


class ShowMembership(command.ShowOne):
    """Show the membership of a MidoNet agent"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        parser.add_argument('agent', metavar='<agent>', help=_AGENT_HELP)
        return parser

    def take_action(self, args: argparse.Namespace) -> base.Table:
        return memberships.FIELDS, _values(_api(self).show(args.agent))


class CreateMembership(command.ShowOne):
    """Admit a MidoNet agent to the overlay"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'agent', metavar='<agent>', nargs='?', help=_AGENT_HELP
        )
        memberships.add_create_arguments(parser)
        return parser

    def take_action(self, args: argparse.Namespace) -> base.Table:
        if bool(args.agent) == bool(args.agent_id):
            raise api.CommandError(
                'Name one agent to admit, as <agent> or with --agent-id.'
            )
        args.agent_id = args.agent_id or args.agent
        created = _api(self).create(args, self.app.stderr)
        return memberships.FIELDS, _values(created)


class DeleteMembership(command.Command):
    """Remove MidoNet agents from the overlay"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'agents', metavar='<agent>', nargs='+', help=_AGENT_HELP
        )
        memberships.add_delete_arguments(parser)
        return parser

    def take_action(self, args: argparse.Namespace) -> None:
        _api(self).delete(args.agents, args.force)


class OnboardHosts(command.Lister):
    """Admit every live host that has exactly one fitting address"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'agents',
            metavar='<agent>',
            nargs='*',
            help='Admit only these (ID or host name)',
        )
        parser.add_argument(
            '--cidr',
            metavar='<cidr>',
            type=_network,
            help='Take the address that is in this IPv4 network',
        )
        parser.add_argument(
            '--interface',
            metavar='<interface>',
            type=str.strip,
            help='Take the address of the interface with this name',
        )
        base.add_dry_run(parser)
        memberships.add_wait_arguments(parser)
        return parser

    def take_action(self, args: argparse.Namespace) -> base.Table:
        if not (args.cidr or args.interface or args.agents):
            raise api.CommandError('Give --cidr, --interface or both.')
        client = base.connect(self)
        chosen = list(map(_api(self).agent_id, args.agents))
        rows = onboarding.plan(client, args.cidr, args.interface, chosen)
        if not args.dry_run:
            rows = onboarding.admit(client, rows)
            if args.wait:
                ids = [r.id for r in rows if r.result == onboarding.ADMITTED]
                _api(self).wait_for_all(ids, args.wait_timeout)
        return ('ID', 'Host', 'IP Address', 'Result', 'Reason'), rows


class ReplaceHost(command.ShowOne):
    """Hand a re-installed host's membership to its successor"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'old',
            metavar='<old-agent>',
            help='The member (ID, or the name that the host had)',
        )
        parser.add_argument(
            'new',
            metavar='<new-agent>',
            nargs='?',
            help='Its successor (default: the live host of the same name)',
        )
        parser.add_argument(
            '--ip-address',
            metavar='<ip-address>',
            type=str.strip,
            help="The successor's tunnel address (default: the old one)",
        )
        base.add_dry_run(parser)
        memberships.add_wait_arguments(parser)
        return parser

    def take_action(self, args: argparse.Namespace) -> base.Table:
        client = base.connect(self)
        change = onboarding.find_replacement(
            client, args.old, args.new, args.ip_address
        )
        if not args.dry_run:
            onboarding.replace(client, change)
            if args.wait:
                _api(self).wait_for_all([change.new_id], args.wait_timeout)
        return change._fields, change


def _network(text: str) -> ipaddress.IPv4Network:
    try:
        return ipaddress.IPv4Network(text.strip(), strict=False)
    except ValueError:
        message = f'{text!r} is not an IPv4 network'
        raise argparse.ArgumentTypeError(message) from None
