# SPDX-License-Identifier: Apache-2.0
"""Admit hosts in bulk, and replace those that were re-installed."""

import collections
from collections.abc import Collection, Sequence
import ipaddress
from typing import NamedTuple

from midonet_ext import constants
from midonet_ext.cli import api
from midonet_ext.cli import memberships
from midonet_ext.common import resources
from midonet_ext.common import text

WOULD_ADMIT, ADMITTED = 'would admit', 'admitted'
AMBIGUOUS, SKIPPED = 'ambiguous', 'skipped'

_PATH = '/agent_memberships'
_BULK_SIZE = 1000


class AddressMissing(api.CommandError):
    """A membership's successor lacks the address."""

    def __init__(self, successor: resources.Agent, address: str) -> None:
        self.problem = f'{successor["host"]} does not have {address}.'
        self.choices = ', '.join(_addresses(successor))
        super().__init__(
            f'{self.problem} Choose one of its own with --ip-address: '
            f'{self.choices}.'
        )


class Row(NamedTuple):
    """What onboarding does with one host, and why."""

    id: str
    host: str
    ip_address: str | None
    result: str
    reason: str | None = None


class Replacement(NamedTuple):
    """A membership that is to pass from an old host to its successor."""

    old_id: str
    old_ip_address: str
    new_id: str
    new_host: str
    new_ip_address: str


def plan(
    client: api.Client,
    network: ipaddress.IPv4Network | None,
    interface: str | None,
    host_ids: Collection[str] = (),
) -> list[Row]:
    """Return a row for each of these hosts, or each that has no membership."""
    holders = {m['ip_address']: m['id'] for m in client.memberships.get_all()}
    members = set(holders.values())
    agents = client.agents.get_all(agent_type=constants.AGENT_TYPE)
    # An address is ambiguous if another live host has it, member or not.
    owners = collections.defaultdict(list)
    fitting = {}
    for agent in agents:
        addresses = memberships.tunnel_addresses(agent)
        for address in {a for _, a in addresses} if agent['alive'] else ():
            owners[address].append(agent['host'])
        fitting[agent['id']] = sorted(
            {
                address
                for name, address in addresses
                if interface in (None, name)
                and (not network or ipaddress.ip_address(address) in network)
            }
        )

    def classify(agent: resources.Agent) -> tuple[str | None, str, str | None]:
        if reason := _why_to_skip(agent, members):
            return None, SKIPPED, reason
        if not (addresses := fitting[agent['id']]):
            return None, SKIPPED, 'No address of it fits.'
        address, *others = addresses
        if others:
            return None, AMBIGUOUS, f'It has {", ".join(addresses)}.'
        if sharing := [h for h in owners[address] if h != agent['host']]:
            return address, AMBIGUOUS, f'{min(sharing)} has that address too.'
        if address in holders:
            return address, SKIPPED, f'Member {holders[address]} holds it.'
        return address, WOULD_ADMIT, None

    known = {agent['id'] for agent in agents}
    chosen = set(host_ids) or known - members
    rows = [
        Row(agent['id'], agent['host'], *classify(agent))
        for agent in agents
        if agent['id'] in chosen
    ]
    rows += [
        Row(host_id, host_id, None, SKIPPED, 'MidoNet does not have it.')
        for host_id in chosen - known
    ]
    return sorted(rows, key=lambda row: text.natural_key(row.host))


def _why_to_skip(agent: resources.Agent, members: set[str]) -> str | None:
    if agent['id'] in members:
        return 'It is a member already.'
    if not agent['alive']:
        return 'It is dead.'
    if agent['configurations']['stale']:
        return 'What Neutron knows of it is stale.'
    return None


def admit(client: api.Client, rows: Sequence[Row]) -> list[Row]:
    """Admit the hosts that plan() chose. After a failure, run both again."""
    wanted = [
        {'id': row.id, 'ip_address': row.ip_address}
        for row in rows
        if row.result == WOULD_ADMIT
    ]
    for start in range(0, len(wanted), _BULK_SIZE):
        body = {'agent_memberships': wanted[start : start + _BULK_SIZE]}
        client.request('POST', _PATH, body)
    return [
        row._replace(result=ADMITTED) if row.result == WOULD_ADMIT else row
        for row in rows
    ]


def find_replacement(
    client: api.Client, old: str, new: str | None, address: str | None
) -> Replacement:
    """Find the old member and its successor, and check the address."""
    members = {m['id']: m['ip_address'] for m in client.memberships.get_all()}
    agents = client.agents.get_all(agent_type=constants.AGENT_TYPE)
    old_id = old.strip().lower()
    if old_id not in members:
        admitted = [a for a in _named(agents, old) if a['id'] in members]
        old_id = _only(admitted, f'member called {old!r}')['id']
    # The old host may have been deleted in MidoNet.
    name = None
    for agent in _named(agents, old_id):
        name = agent['configurations']['hostname']
        if agent['alive']:
            raise api.CommandError(
                f'{agent["host"]} is alive, and would lose its tunnels. '
                'To go on, delete its membership yourself.'
            )
    free = [a for a in agents if a['alive'] and a['id'] not in members]
    if new or name:
        what = f'live, unadmitted host called {new or name!r}'
        successor = _only(_named(free, str(new or name)), what)
    else:
        candidates = [a for a in free if members[old_id] in _addresses(a)]
        successor = _only(
            candidates, f'live, unadmitted host with {members[old_id]}'
        )
    address = address or members[old_id]
    if address not in _addresses(successor):
        raise AddressMissing(successor, address)
    if address != members[old_id] and address in members.values():
        raise api.CommandError(f'Another member holds {address}.')
    return Replacement(
        old_id, members[old_id], successor['id'], successor['host'], address
    )


def replace(client: api.Client, change: Replacement) -> None:
    """Create the new membership, and delete the old one.

    The old one is deleted first only if the new one needs its address.
    """
    body = {'id': change.new_id, 'ip_address': change.new_ip_address}
    old_path = f'{_PATH}/{change.old_id}'
    if change.new_ip_address != change.old_ip_address:
        client.request('POST', _PATH, {'agent_membership': body})
        client.request('DELETE', old_path, None)
        return
    client.request('DELETE', old_path, None)
    try:
        client.request('POST', _PATH, {'agent_membership': body})
    except Exception as error:
        raise api.CommandError(
            f'The old membership is gone, but the new one failed: {error} '
            'Finish with: openstack network agent membership create '
            f'{change.new_id} --ip-address {change.new_ip_address}'
        ) from error


def _named(
    agents: Sequence[resources.Agent], name: str
) -> list[resources.Agent]:
    """Return the agents with this id, ``host`` or reported host name.

    A dead host's ``host`` has a suffix once its successor has taken the name.
    """
    return [
        agent
        for agent in agents
        if name.strip().lower()
        in (
            agent['id'],
            agent['host'].lower(),
            agent['configurations']['hostname'].lower(),
        )
    ]


def _only(agents: Sequence[resources.Agent], what: str) -> resources.Agent:
    if not agents:
        raise api.CommandError(f'There is no {what}.')
    if len(agents) > 1:
        ids = ', '.join(agent['id'] for agent in agents)
        raise api.CommandError(f'There is more than one {what}: {ids}.')
    return agents[0]


def _addresses(agent: resources.Agent) -> list[str]:
    return [address for _, address in memberships.tunnel_addresses(agent)]
