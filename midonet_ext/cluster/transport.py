# SPDX-License-Identifier: Apache-2.0
"""MidoNet's login, and the HTTP verbs that midonetclient expects."""

import base64
from collections.abc import Iterator
import math

from midonetclient import vendor_media_type as media

from midonet_ext.common import http
from midonet_ext.common import jsonstream

_TOKEN_MEDIA_TYPE = 'application/vnd.org.midonet.Token-v1+json'


class Transport(http.Session):
    """The HTTP ``client`` that midonetclient's mixins call.

    midonetclient's own has no timeout, cannot log in on Python 3, and logs the
    token.
    """

    PEER = 'the cluster'
    TOKEN_HEADER = 'X-Auth-Token'
    REFUSED_LOGIN = (
        'username, password or project_id, or cannot reach Keystone'
    )

    def __init__(self, endpoint: http.RestEndpoint) -> None:
        super().__init__(endpoint)
        self._credentials = base64.b64encode(
            f'{endpoint.username}:{endpoint.password}'.encode()
        ).decode()
        self._secrets.insert(0, self._credentials)

    def get(self, uri: str, media_type: str) -> object:
        """Return an object, or an iterator that streams a collection.

        The mixins hand an iterator on as it is, with its keys in camel
        case. Converting them would take most of a large poll's time.
        """
        if '.collection.' in media_type:
            return self.stream(uri, media_type)
        with self.request('GET', uri, {'Accept': media_type}) as body:
            return jsonstream.read_value(body)

    def post(self, uri: str, media_type: str, body: object) -> None:
        self._write('POST', uri, {'Content-Type': media_type}, body)

    def put(self, uri: str, media_type: str, body: object) -> None:
        self._write('PUT', uri, {'Content-Type': media_type}, body)

    def delete(self, uri: str) -> None:
        self._write('DELETE', uri, {}, None)

    def stream(self, uri: str, media_type: str) -> Iterator[object]:
        """Yield the items of a JSON array as they arrive."""
        with self.request('GET', uri, {'Accept': media_type}) as body:
            yield from jsonstream.read_array(body)

    def _write(
        self, method: str, uri: str, headers: http.Headers, body: object
    ) -> None:
        with self.request(method, uri, headers, body) as reply:
            # Only a connection that was read to the end is used again.
            for _ in reply:
                pass

    def _login(self) -> http.Login:
        headers: dict[str, str | bytes] = {
            'Accept': _TOKEN_MEDIA_TYPE,
            'Content-Type': media.APPLICATION_JSON_V5,
            'Authorization': f'Basic {self._credentials}',
        }
        if self._endpoint.project:
            headers['X-Auth-Project'] = self._endpoint.project.encode()
        return http.Login('/login', headers, {})

    def _read_token(self, reply: object) -> tuple[object, float]:
        token = reply.get('key') if isinstance(reply, dict) else None
        # The token is used until the cluster answers 401.
        return token, math.inf
