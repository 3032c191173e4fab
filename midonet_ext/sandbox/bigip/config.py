# SPDX-License-Identifier: Apache-2.0
"""A simulated BIG-IP's objects, and the rules that it holds them to."""

from collections.abc import Iterator
import re
from typing import Any

from midonet_ext.sandbox.simulation import messages

# A JSON object, with whatever keys the client sent.
Item = dict[str, Any]

_COLLECTION = re.compile(
    r'ltm/(pool|node|virtual|persistence/cookie|pool/[^/]+/members'
    r'|monitor/(http|https|tcp|gateway-icmp))'
)
_MODES = (
    'round-robin',
    'least-connections-member',
    'ratio-member',
    'ratio-least-connections-member',
)
_COMMON = 'Common'
_BUILT_IN = ('/Common/source_addr', '/Common/cookie', 'none', 'and')


def failure(status: int, message: str) -> messages.Failure:
    made = messages.Failure(status, message, errorStack=[])
    made.reply.content_type = 'application/json'
    return made


def is_collection(path: str) -> bool:
    return bool(_COLLECTION.fullmatch(path))


class Config:
    """A device's running configuration. It refuses what a BIG-IP refuses."""

    def __init__(self, items: dict[str, Item]) -> None:
        # By path, such as ltm/pool/~Partition~name.
        self.items = items

    def get(self, path: str) -> Item:
        if path not in self.items:
            raise failure(
                404, f'01020036:3: The requested {path} was not found.'
            )
        return self.items[path]

    def children(self, collection: str) -> list[Item]:
        if collection.endswith('/members'):
            self.get(collection.removesuffix('/members'))
        return [
            item
            for path, item in sorted(self.items.items())
            if path.rpartition('/')[0] == collection
        ]

    def apply(self, method: str, path: str, body: Item) -> Item:
        """Make one change. To undo a failed one, work on a copy."""
        if method == 'POST':
            return self._create(path, body)
        item = self.get(path)
        if method == 'DELETE':
            self._refuse_if_referenced(path)
            for key in [
                k for k in self.items if f'{k}/'.startswith(f'{path}/')
            ]:
                del self.items[key]
        elif 'address' in body:
            raise failure(400, 'The address of a member cannot change.')
        else:
            item = self.items[path] = {**item, **body}
            _check(path, item)
        return item

    def check_references(self) -> None:
        known = {item['fullPath'] for item in self.items.values()}
        destinations = set()
        for item in self.items.values():
            for name in set(_references(item)) - known - set(_BUILT_IN):
                raise failure(400, f'{item["fullPath"]} refers to {name}.')
            if destination := item.get('destination', '').rpartition('/')[2]:
                if destination in destinations:
                    raise failure(400, f'Two virtuals share {destination}.')
                destinations.add(destination)

    def _create(self, collection: str, body: Item) -> Item:
        name, partition = str(body.get('name', '')), body.get('partition')
        if collection == 'auth/partition':
            path, full_path = f'{collection}/{name}', name
        elif is_collection(collection):
            self.children(collection)
            if partition != _COMMON:
                self.get(f'auth/partition/{partition}')
            path = f'{collection}/~{partition}~{name}'
            full_path = f'/{partition}/{name}'
        else:
            raise failure(404, f'There is no collection {collection}.')
        if not re.fullmatch('[^/~]+', name):
            raise failure(400, f'The name {name!r} is not valid.')
        if path in self.items:
            raise failure(
                409, f'01020066:3: The requested {path} already exists.'
            )
        item = {**body, 'fullPath': full_path}
        _check(path, item)
        if collection == 'ltm/node':
            item.setdefault('address', name)
            self._refuse_second_node(item)
        elif collection.endswith('/members'):
            self._attach_node(self.get(collection.rpartition('/')[0]), item)
        self.items[path] = item
        return item

    def _refuse_second_node(self, node: Item) -> None:
        """An address has one node in a route domain, in any partition."""
        for other in self.children('ltm/node'):
            if _address_of(other) == node['address']:
                raise failure(
                    400,
                    f'0107003a:3: Pool member node ({node["fullPath"]}) and '
                    f'existing node ({other["fullPath"]}) cannot use the same '
                    f'IP Address ({node["address"]}).',
                )

    def _attach_node(self, pool: Item, member: Item) -> None:
        """A member's name and partition are those of its node."""
        partition, name = member['partition'], _node_name(member)
        if partition not in (pool['partition'], _COMMON):
            raise failure(
                400,
                f'01070726:3: Pool {pool["fullPath"]} cannot refer to a node '
                f'in partition {partition}.',
            )
        node = self.items.get(_node_path(member)) or self._create(
            'ltm/node',
            {
                'name': name,
                'partition': partition,
                'address': member['address'],
            },
        )
        if _address_of(node) != member['address']:
            raise failure(400, f'{node["fullPath"]} has another address.')

    def _refuse_if_referenced(self, path: str) -> None:
        for other, item in self.items.items():
            if '/members/' in other and _node_path(item) == path:
                raise failure(
                    400,
                    f'01070110:3: Node address {self.items[path]["fullPath"]} '
                    'is referenced by a member of a pool.',
                )


def _node_name(member: Item) -> str:
    """The port follows a dot after an IPv6 address, and else a colon."""
    name: str = member['name']
    return name.rpartition('.' if name.count(':') > 1 else ':')[0]


def _node_path(member: Item) -> str:
    return f'ltm/node/~{member["partition"]}~{_node_name(member)}'


def _address_of(node: Item) -> str:
    """A saved node may have only a name, which is then its address."""
    return str(node.get('address', node['name']))


def _references(item: Item) -> Iterator[str]:
    yield from item.get('monitor', '').split()
    yield from item.get('pool', '').split()
    yield from (each['name'] for each in item.get('persist', ()))


def _check(path: str, item: Item) -> None:
    wrong = {
        'loadBalancingMode': item.get('loadBalancingMode', _MODES[0])
        not in _MODES,
        'interval': item.get('interval', 5) >= item.get('timeout', 16),
        'ratio': not 1 <= item.get('ratio', 1) <= 100,
        'session': item.get('session', 'user-enabled')
        not in ('user-enabled', 'user-disabled'),
        'state': item.get('state', 'user-up') not in ('user-up', 'user-down'),
    }
    if '/members/' in path:
        port = item['name'].removeprefix(_node_name(item))
        wrong['name'] = not re.fullmatch('[.:][0-9]+', port)
    for field in filter(wrong.get, wrong):
        raise failure(400, f'The {field} of {item["fullPath"]} is not valid.')
