# SPDX-License-Identifier: Apache-2.0
"""What the ``neutron`` and ``openstack`` commands have in common."""

import argparse
from collections.abc import Callable, Iterable, Sequence
import ipaddress
import time
from typing import Any, TextIO
import urllib.parse

from oslo_utils import uuidutils

from midonet_ext import constants

FIELDS = ('id', 'host', 'ip_address', 'status', 'status_description')

_PATH = '/agent_memberships'
_POLL_INTERVAL = 0.5
# Past this many, ids no longer fit in a URL.
_MOST_IDS_IN_A_QUERY = 50

Membership = dict[str, Any]
# Takes a method, a path with its query, and a body. Returns the reply's
# body, or raises CommandError.
Request = Callable[[str, str, Any], Any]


class CommandError(Exception):
    """Both shells print any exception as one line."""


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


class Memberships:
    def __init__(self, request: Request) -> None:
        self._request = request

    def find(self, **query: Any) -> list[Membership]:
        found = self._get_all(_PATH, 'agent_memberships', query)
        return self._with_hosts(found)

    def show(self, agent: str) -> Membership:
        return self._with_hosts([self._get(self._agent_id(agent))])[0]

    def create(self, args: argparse.Namespace, stderr: TextIO) -> Membership:
        if not args.agent_id:
            raise CommandError('Name the agent to admit, with --agent-id.')
        agent_id = self._agent_id(args.agent_id)
        if args.ip_address is None:
            raise CommandError(
                'Choose the tunnel address with --ip-address. The host has: '
                f'{", ".join(self._addresses(agent_id)) or "none"}.'
            )
        body = {'id': agent_id, 'ip_address': args.ip_address.strip()}
        reply = self._request('POST', _PATH, {'agent_membership': body})
        membership = reply['agent_membership']
        if membership['status_description']:
            print('Warning:', membership['status_description'], file=stderr)
        if args.wait:
            membership = self._wait(membership, args.wait_timeout)
        return self._with_hosts([membership])[0]

    def delete(self, agents: Iterable[str]) -> None:
        """Delete as many as can be, then report those that could not."""
        failures = []
        for agent in agents:
            try:
                path = f'{_PATH}/{self._agent_id(agent)}'
                self._request('DELETE', path, None)
            except CommandError as error:
                failures.append(str(error))
        if failures:
            raise CommandError(' '.join(failures))

    def _get(self, agent_id: str) -> Membership:
        reply = self._request('GET', f'{_PATH}/{agent_id}', None)
        membership: Membership = reply['agent_membership']
        return membership

    def _wait(self, membership: Membership, timeout: float) -> Membership:
        deadline = time.monotonic() + timeout
        while (
            membership['status'] == constants.PENDING
            and time.monotonic() < deadline
        ):
            time.sleep(_POLL_INTERVAL)
            membership = self._get(membership['id'])
        if membership['status'] != constants.ACTIVE:
            raise CommandError(
                f'Membership {membership["id"]} was created, but is '
                f'{membership["status"]}. '
                f'{membership["status_description"] or ""}'.strip()
            )
        return membership

    def _agent_id(self, agent: str) -> str:
        agent = agent.strip()
        if uuidutils.is_uuid_like(agent) and len(agent) == 36:
            return agent.lower()
        found = self._agents(host=agent, fields='id') if agent else []
        if not found:
            raise CommandError(
                f'No MidoNet agent has the host name {agent!r}.'
            )
        if len(found) > 1:
            raise CommandError(f'Several agents match {agent!r}; give an ID.')
        return str(found[0]['id'])

    def _addresses(self, agent_id: str) -> list[str]:
        return [
            f'{address} ({interface["name"]})'
            for agent in self._agents(id=agent_id)
            for interface in agent['configurations']['interfaces']
            for address in interface['ip_addresses']
            if ':' not in address
            and not ipaddress.ip_address(address).is_loopback
        ]

    def _with_hosts(self, found: Sequence[Membership]) -> list[Membership]:
        if not found:
            return []
        ids = [membership['id'] for membership in found]
        only = ids if len(ids) <= _MOST_IDS_IN_A_QUERY else None
        agents = self._agents(id=only, fields=['id', 'host'])
        hosts = {agent['id']: agent['host'] for agent in agents}
        return [{**each, 'host': hosts.get(each['id'])} for each in found]

    def _agents(self, **query: Any) -> list[dict[str, Any]]:
        query['agent_type'] = constants.AGENT_TYPE
        return self._get_all('/agents', 'agents', query)

    def _get_all(
        self, path: str, collection: str, query: dict[str, Any]
    ) -> list[dict[str, Any]]:
        query = {key: value for key, value in query.items() if value}
        found: list[dict[str, Any]] = []
        while True:
            encoded = urllib.parse.urlencode(query, doseq=True)
            reply = self._request('GET', f'{path}?{encoded}', None)
            found += reply[collection]
            links = reply.get(f'{collection}_links', ())
            if not any(link['rel'] == 'next' for link in links):
                return found
            query['marker'] = found[-1]['id']
