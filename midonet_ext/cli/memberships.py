# SPDX-License-Identifier: Apache-2.0
"""What the ``neutron`` and ``openstack`` commands have in common."""

import argparse
from collections.abc import Iterable, Sequence
import contextlib
import ipaddress
import time
from typing import TextIO

from midonet_ext import constants
from midonet_ext.cli import api
from midonet_ext.cli import hosts
from midonet_ext.common import resources

FIELDS = ('id', 'host', 'ip_address', 'status', 'status_description')

_PATH = '/agent_memberships'
_POLL_INTERVAL = 0.5

# A membership as the commands show it: its fields, and its host's name.
Row = dict[str, object]


def add_create_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '-a',
        '--agent-id',
        metavar='AGENT',
        help='ID or host name of the MidoNet agent to admit.',
    )
    parser.add_argument(
        '-i',
        '--ip-address',
        metavar='IP_ADDRESS',
        help='IPv4 address for its tunnels. Required; leave it out to see '
        "the host's addresses.",
    )
    add_wait_arguments(parser)


def add_delete_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--force',
        action='store_true',
        help='Also remove a host that has bound ports, which cuts them off.',
    )


def add_wait_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--wait',
        action='store_true',
        help='Wait until the membership is ACTIVE, and fail if it is not.',
    )
    parser.add_argument(
        '--wait-timeout',
        type=int,
        default=120,
        metavar='SECONDS',
        help='How long --wait waits (default: %(default)s).',
    )


def tunnel_addresses(agent: resources.Agent) -> list[tuple[str, str]]:
    """Return each interface's name with each address that could serve."""
    return usable_addresses(agent['configurations']['interfaces'])


def usable_addresses(
    interfaces: Iterable[resources.Interface],
) -> list[tuple[str, str]]:
    return [
        (interface['name'], address)
        for interface in interfaces
        for address in interface['ip_addresses']
        if ':' not in address and not ipaddress.ip_address(address).is_loopback
    ]


class Memberships:
    """Lists, shows, creates and deletes memberships, by id or host name."""

    def __init__(self, request: api.Request) -> None:
        self._api = api.Client(request)
        self._request = request

    def find(self, **query: object) -> list[Row]:
        found = self._api.memberships.get_all(**query)
        return self._with_hosts(found)

    def show(self, agent: str) -> Row:
        return self._with_hosts([self._get(self.agent_id(agent))])[0]

    def create(self, args: argparse.Namespace, stderr: TextIO) -> Row:
        if not args.agent_id:
            raise api.CommandError('Name the agent to admit, with --agent-id.')
        agent_id = self.agent_id(args.agent_id)
        if args.ip_address is None:
            raise api.CommandError(
                'Choose the tunnel address with --ip-address. The host has: '
                f'{", ".join(self._addresses(agent_id)) or "none"}.'
            )
        body = {'id': agent_id, 'ip_address': args.ip_address.strip()}
        reply = self._request('POST', _PATH, {'agent_membership': body})
        membership = reply['agent_membership']
        if membership['status_description']:
            print('Warning:', membership['status_description'], file=stderr)
        for host in self._host(agent_id):
            for warning in hosts.admission_warnings(host, body['ip_address']):
                print('Warning:', warning, file=stderr)
        if args.wait:
            self.wait_for_all([agent_id], args.wait_timeout)
            membership = self._get(agent_id)
        return self._with_hosts([membership])[0]

    def delete(self, agents: Iterable[str], force: bool = False) -> None:
        """Delete as many as can be, then report those that could not.

        Without ``force``, a host that has bound ports keeps its membership.
        """

        def delete_one(agent: str) -> None:
            agent_id = self.agent_id(agent)
            for host in () if force else self._host(agent_id):
                if warning := hosts.removal_warning(host):
                    raise api.CommandError(
                        f'{warning} Give --force to go ahead.'
                    )
            self._request('DELETE', f'{_PATH}/{agent_id}', None)

        api.try_each(delete_one, agents)

    def _host(self, agent_id: str) -> list[resources.Host]:
        """Return a list, which is empty if the server lacks this route."""
        with contextlib.suppress(api.CommandError):
            return self._api.hosts.get_all(id=agent_id)
        return []

    def _get(self, agent_id: str) -> resources.Membership:
        reply = self._request('GET', f'{_PATH}/{agent_id}', None)
        membership: resources.Membership = reply['agent_membership']
        return membership

    def wait_for_all(self, agent_ids: Sequence[str], timeout: float) -> None:
        """Wait until none is PENDING, and raise unless all are ACTIVE."""
        deadline = time.monotonic() + timeout
        statuses = [constants.PENDING, constants.ERROR]
        while True:
            unready = self._api.memberships.get_among(
                'id', agent_ids, status=statuses
            )
            is_pending = any(m['status'] == constants.PENDING for m in unready)
            if not is_pending or time.monotonic() > deadline:
                break
            time.sleep(_POLL_INTERVAL)
        if unready:
            first, others = unready[0], len(unready) - 1
            which = first['id'] + (f' (and {others} more)' if others else '')
            raise api.CommandError(
                f'Membership {which} was created, but is {first["status"]}. '
                f'{first["status_description"] or ""}'.strip()
            )

    def agent_id(self, agent: str) -> str:
        agent = agent.strip()
        if api.is_id(agent):
            return agent.lower()
        found = self._agents(host=agent, fields='id') if agent else []
        if not found:
            raise api.CommandError(
                f'No MidoNet agent has the host name {agent!r}.'
            )
        if len(found) > 1:
            raise api.CommandError(
                f'Several agents match {agent!r}; give an ID.'
            )
        return found[0]['id']

    def _addresses(self, agent_id: str) -> list[str]:
        return [
            f'{address} ({interface})'
            for agent in self._agents(id=agent_id)
            for interface, address in tunnel_addresses(agent)
        ]

    def _with_hosts(self, found: Sequence[resources.Membership]) -> list[Row]:
        if not found:
            return []
        ids = [membership['id'] for membership in found]
        only = ids if len(ids) <= api.MOST_IDS_IN_A_QUERY else None
        agents = self._agents(id=only, fields=['id', 'host'])
        names = {agent['id']: agent['host'] for agent in agents}
        return [{**each, 'host': names.get(each['id'])} for each in found]

    def _agents(self, **query: object) -> list[resources.Agent]:
        return self._api.agents.get_all(
            agent_type=constants.AGENT_TYPE, **query
        )
