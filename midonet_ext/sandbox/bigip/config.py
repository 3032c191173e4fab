# SPDX-License-Identifier: Apache-2.0
"""A simulated BIG-IP's objects, and the rules that it holds them to."""

from collections.abc import Iterator
import re
from typing import Any

from midonet_ext.sandbox.simulation import messages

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
_BUILT_IN = ('/Common/source_addr', '/Common/cookie', 'none', 'and')


def failure(status: int, message: str) -> messages.Failure:
    made = messages.Failure(status, message, errorStack=[])
    made.reply.content_type = 'application/json'
    return made


def is_collection(path: str) -> bool:
    return bool(_COLLECTION.fullmatch(path))


class Config:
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
        """A caller that needs all or nothing works on a copy."""
        if method == 'POST':
            return self._create(path, body)
        item = self.get(path)
        if method == 'DELETE':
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
        item = self.items[path] = {**body, 'fullPath': full_path}
        _check(path, item)
        if collection.endswith('/members'):
            node = {'name': item['address'], 'partition': partition}
            if f'ltm/node/~{partition}~{item["address"]}' not in self.items:
                self._create('ltm/node', node)
        return item


def _references(item: Item) -> Iterator[str]:
    yield from item.get('monitor', '').split()
    yield from item.get('pool', '').split()
    yield from (each['name'] for each in item.get('persist', ()))
    if 'address' in item:
        yield f'/{item["partition"]}/{item["address"]}'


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
        separator = '.' if ':' in item['address'] else ':'
        wrong['name'] = (
            item['name'].rpartition(separator)[0] != item['address']
        )
    for field in filter(wrong.get, wrong):
        raise failure(400, f'The {field} of {item["fullPath"]} is not valid.')
