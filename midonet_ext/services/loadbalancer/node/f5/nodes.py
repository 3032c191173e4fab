# SPDX-License-Identifier: Apache-2.0
"""Plan the changes to a BIG-IP's nodes, which members refer to. No I/O.

A device allows one node for an address, and a pool can only use the nodes of
its own partition and of Common. So our nodes are in Common, where all agents
share them. The device refuses to delete a node while any member refers to it.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from midonet_ext.services.loadbalancer.node.f5 import client

COLLECTION = 'ltm/node'
COMMON = 'Common'

# Our nodes' descriptions start with this. The rest is the partition of the
# agent that last added a member, which cleans up after a failure.
_DESCRIPTION_PREFIX = 'openstack node of '


class Node(NamedTuple):
    """A node on the device, or one that is to be created."""

    partition: str
    name: str
    address: str
    description: str

    @property
    def path(self) -> str:
        return client.item_path(COLLECTION, self.partition, self.name)


class Nodes:
    """The nodes that the pools of one partition can use, as last read."""

    def __init__(self, partition: str, items: Iterable[client.Item]) -> None:
        self._description = _DESCRIPTION_PREFIX + partition
        self._by_address: dict[str, Node] = {}
        for item in items:
            is_usable = item['partition'] in (partition, COMMON)
            if is_usable and not item.get('subPath'):
                address = item.get('address') or item['name']
                self._by_address[address] = Node(
                    item['partition'],
                    item['name'],
                    address,
                    item.get('description', ''),
                )

    def get(self, address: str) -> Node:
        """Return an address's node, or the one that it would be given."""
        return self._by_address.get(address) or self._new(address)

    def unshared(self, addresses: Iterable[str]) -> list[Node]:
        """Return those nodes that are in the partition, and not in Common."""
        nodes = map(self.get, sorted(addresses))
        return [node for node in nodes if node.partition != COMMON]

    def deletable(self, addresses: Iterable[str]) -> list[Node]:
        """Return those nodes that an agent made. An operator's must stay."""
        nodes = map(self.get, sorted(self._by_address.keys() & addresses))
        return [
            node
            for node in nodes
            if node.partition != COMMON
            or node.description.startswith(_DESCRIPTION_PREFIX)
        ]

    def owned_addresses(self) -> set[str]:
        """Return the addresses of the nodes that this agent must clean up."""
        return {
            address
            for address, node in self._by_address.items()
            if node.partition != COMMON
            or node.description == self._description
        }

    def changes_for_new_members(
        self, addresses: Iterable[str]
    ) -> list[client.Change]:
        """Return the changes that must go before new members are added."""
        changes = []
        for node in map(self.get, sorted(addresses)):
            if node.address not in self._by_address:
                changes.append(_create(node))
            elif node.description.startswith(_DESCRIPTION_PREFIX):
                # This fails if another agent has just deleted the node. The
                # device would otherwise make one that has no description.
                mark = {'description': self._description}
                changes.append(client.Change('PATCH', node.path, mark))
        return changes

    def move_to_common(
        self, node: Node, members: Mapping[str, client.Item]
    ) -> list[client.Change]:
        """Return the changes that move a node, with its members, to Common.

        ``members`` must hold all of the node's members, by path. The device
        can move neither nodes nor members, so they are deleted and created
        again.
        """
        return [
            *(client.Change('DELETE', path) for path in members),
            client.Change('DELETE', node.path),
            _create(self._new(node.address)._replace(name=node.name)),
            *(
                client.Change('POST', path.rpartition('/')[0], _copy(member))
                for path, member in members.items()
            ),
        ]

    def _new(self, address: str) -> Node:
        return Node(COMMON, address, address, self._description)


def _create(node: Node) -> client.Change:
    return client.Change('POST', COLLECTION, node._asdict())


def _copy(member: client.Item) -> client.Item:
    """Return the body that creates a member again, in Common.

    A read gives values of ``session`` and ``state`` that a write does not
    take.
    """
    is_disabled = member.get('session') == 'user-disabled'
    is_down = member.get('state') == 'user-down'
    kept = member.keys() & {'name', 'address', 'description', 'ratio'}
    return {
        **{field: member[field] for field in kept},
        'partition': COMMON,
        'session': 'user-disabled' if is_disabled else 'user-enabled',
        'state': 'user-down' if is_down else 'user-up',
    }
