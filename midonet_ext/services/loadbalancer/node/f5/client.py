# SPDX-License-Identifier: Apache-2.0
"""A client of iControl REST, the API of F5's BIG-IP."""

from collections.abc import Iterator, Sequence
import contextlib
from typing import Any, NamedTuple
import urllib.parse

from midonet_ext.common import http
from midonet_ext.common import http_errors
from midonet_ext.common import jsonstream

# An object in the device's own JSON, whose keys depend on its kind.
Item = dict[str, Any]

_PAGE_SIZE = 500
_USUAL_TOKEN_LIFE = 1200
_RENEW_EARLY = 60


class Change(NamedTuple):
    """One request that creates, changes or deletes an object on the device."""

    method: str
    path: str
    body: Item | None = None


def item_path(collection: str, partition: str, name: str) -> str:
    return f'{collection}/~{partition}~{urllib.parse.quote(name, safe=":")}'


class BigIp(http.Session):
    """A session with one device. Its paths are relative to ``/mgmt/tm/``."""

    PEER = 'the device'
    TOKEN_HEADER = 'X-F5-Auth-Token'
    REFUSED_LOGIN = 'username or password'

    def call(
        self,
        method: str,
        path: str,
        body: Item | None = None,
        headers: http.Headers | None = None,
    ) -> Item:
        uri = f'{self._endpoint.uri}/mgmt/tm/{path}'
        with self.request(method, uri, headers or {}, body) as chunks:
            if method == 'DELETE':
                # Its answer is empty, except in a transaction.
                for _ in chunks:
                    pass
                return {}
            answer = jsonstream.read_value(chunks)
        if not isinstance(answer, dict):
            raise http_errors.Malformed('the answer is not a JSON object')
        return answer

    def find(self, path: str) -> Item | None:
        """Return the object at a path, or None if there is none."""
        with http_errors.unless_absent():
            return self.call('GET', path)
        return None

    def items(
        self, collection: str, partition: str | None = None
    ) -> Iterator[Item]:
        """List the items of one partition, or else those of all."""
        only = f'$filter=partition%20eq%20{partition}&' if partition else ''
        skip = 0
        while True:
            query = f'{only}$top={_PAGE_SIZE}&$skip={skip}'
            page = self.call('GET', f'{collection}?{query}').get('items', [])
            yield from page
            if len(page) < _PAGE_SIZE:
                return
            skip += len(page)

    def transact(self, changes: Sequence[Change]) -> None:
        """Make all of the changes, or none."""
        number = self.call('POST', 'transaction', {}).get('transId')
        if not isinstance(number, int):
            raise http_errors.Malformed('the answer holds no transaction')
        headers = {'X-F5-REST-Coordination-Id': str(number)}
        path = f'transaction/{number}'
        try:
            for change in changes:
                self.call(*change, headers)
        except http_errors.Refused:
            # An open one would only time out.
            with contextlib.suppress(http_errors.RemoteError):
                self.call('DELETE', path)
            raise
        state = self.call('PATCH', path, {'state': 'VALIDATING'}).get('state')
        if state != 'COMPLETED':
            # The next attempt reads what became of it.
            raise http_errors.RemoteError('the transaction has not completed')

    def _login(self) -> http.Login:
        body = {
            'username': self._endpoint.username,
            'password': self._endpoint.password,
            'loginProviderName': 'tmos',
        }
        return http.Login('/mgmt/shared/authn/login', {}, body)

    def _read_token(self, reply: Any) -> tuple[object, float]:
        token = reply['token']['token']
        life = reply['token'].get('timeout', _USUAL_TOKEN_LIFE)
        return token, max(life - _RENEW_EARLY, life / 2)
