# SPDX-License-Identifier: Apache-2.0
"""The part of iControl REST that the F5 driver uses. It carries no packets."""

import collections
from collections.abc import Callable
import itertools
import secrets
import threading
import time
import urllib.parse

from midonet_ext.sandbox.bigip import config as bigip_config
from midonet_ext.sandbox.simulation import messages

Item = bigip_config.Item
failure = bigip_config.failure

_MAX_TOKENS = 100
_COUNTERS = ('bitsIn', 'bitsOut', 'curConns', 'totConns')


class Api:
    """Answers a simulated BIG-IP's logins, reads, writes and transactions."""

    def __init__(
        self,
        password: str,
        items: dict[str, Item],
        save: Callable[[dict[str, Item]], None],
    ) -> None:
        self.config = bigip_config.Config(items)
        self.token_life: float = 1200
        # The time at which each token expires.
        self.tokens: dict[str, float] = {}
        # A test sets these: the addresses that are down, and pools' counters.
        self.down: set[str] = set()
        self.counters: collections.Counter[str] = collections.Counter()
        self.nests_stats = True
        self._password = password
        self._save = save
        self._lock = threading.Lock()
        self._transactions: dict[str, list[tuple[str, str, Item]]] = {}
        self._numbers = itertools.count(1)

    def handle(self, request: messages.Request) -> messages.Reply:
        with self._lock:
            if request.path == '/shared/authn/login':
                return messages.Reply(body=self._log_in(request.json()))
            token = request.headers.get('X-F5-Auth-Token', '')
            if self.tokens.get(token, 0) < time.monotonic():
                raise failure(401, 'X-F5-Auth-Token does not exist.')
            path = urllib.parse.unquote(request.path).removeprefix('/tm/')
            if request.method == 'GET':
                return messages.Reply(body=self._read(path, request.query))
            return messages.Reply(body=self._write(request, path))

    def _log_in(self, body: Item) -> Item:
        given = map(body.get, ('username', 'password', 'loginProviderName'))
        if tuple(given) != ('admin', self._password, 'tmos'):
            raise failure(401, 'Authentication failed.')
        now = time.monotonic()
        self.tokens = {t: end for t, end in self.tokens.items() if end > now}
        if len(self.tokens) >= _MAX_TOKENS:
            raise failure(400, 'The user has too many active tokens.')
        token = secrets.token_hex(13).upper()
        self.tokens[token] = now + self.token_life
        return {'token': {'token': token, 'timeout': self.token_life}}

    def _read(self, path: str, query: dict[str, str]) -> Item:
        if path.endswith('/stats'):
            self.config.get(path.removesuffix('/stats'))
            return self._stats(path)
        if bigip_config.is_collection(path):
            partition = query.get('$filter', '').removeprefix('partition eq ')
            items = [
                self._show(item)
                for item in self.config.children(path)
                if partition in ('', item['partition'])
            ]
            items = items[int(query.get('$skip', 0)) :]
            page = items[: int(query.get('$top', len(items)))]
            return {'items': page} if page else {}
        # A missing member answers 200, with no address.
        if '/members/' in path and path not in self.config.items:
            return {'name': path.rpartition('~')[2]}
        return self._show(self.config.get(path))

    def _show(self, item: Item) -> Item:
        """Return an item as a read shows it, with its read-only states."""
        shown = dict(item)
        if 'address' in item:
            if item.get('state') != 'user-down':
                shown['state'] = (
                    'down' if item['address'] in self.down else 'up'
                )
            if item.get('session') != 'user-disabled':
                shown['session'] = 'monitor-enabled'
        if shown.pop('monitor', 'none') != 'none':
            shown['monitor'] = f'{item["monitor"]} '
        return shown

    def _stats(self, path: str) -> Item:
        entries: Item = {
            f'serverside.{name}': {'value': self.counters[name]}
            for name in _COUNTERS
        }
        entries['status.availabilityState'] = {'description': 'available'}
        if self.nests_stats:
            key = f'https://localhost/mgmt/tm/{path}'
            entries = {key: {'nestedStats': {'entries': entries}}}
        return {'entries': entries}

    def _write(self, request: messages.Request, path: str) -> Item | None:
        method, body = request.method, request.json()
        if number := request.headers.get('X-F5-REST-Coordination-Id'):
            self._transaction(number).append((method, path, body))
            return {'method': method, 'uri': path}
        if (path, body) == ('sys/config', {'command': 'save'}):
            self._save(self.config.items)
            return body
        if path == 'transaction':
            made = next(self._numbers)
            self._transactions[str(made)] = []
            return {
                'transId': made,
                'state': 'STARTED',
                'timeoutSeconds': 30,
            }
        if path.startswith('transaction/'):
            changes = self._transaction(path.partition('/')[2])
            del self._transactions[path.partition('/')[2]]
            if body.get('state') != 'VALIDATING':
                return None
            self._commit(changes)
            return {'state': 'COMPLETED'}
        (item,) = self._commit([(method, path, body)])
        return None if method == 'DELETE' else self._show(item)

    def _transaction(self, number: str) -> list[tuple[str, str, Item]]:
        if number not in self._transactions:
            raise failure(404, f'There is no transaction {number}.')
        return self._transactions[number]

    def _commit(self, changes: list[tuple[str, str, Item]]) -> list[Item]:
        draft = bigip_config.Config(dict(self.config.items))
        results = []
        for change in changes:
            results.append(draft.apply(*change))
            draft.check_references()
        self.config = draft
        return results
