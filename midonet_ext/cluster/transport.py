# SPDX-License-Identifier: Apache-2.0
"""HTTP to the cluster: login, keep-alive, TLS checks and deadlines."""

import base64
from collections.abc import Iterator, Mapping
import contextlib
import dataclasses
import re
import time
from typing import Any

from midonetclient import vendor_media_type as media
import requests
import urllib3

from midonet_ext.cluster import errors
from midonet_ext.cluster import jsonstream
from midonet_ext.common import text

_CONNECT_TIMEOUT = 5
_CHUNK_SIZE = 256 * 1024
_TOKEN_MEDIA_TYPE = 'application/vnd.org.midonet.Token-v1+json'
_HEADER_VALUE = re.compile(r'[!-~]+')
_NETWORK_ERRORS = (OSError, urllib3.exceptions.HTTPError)


@dataclasses.dataclass(frozen=True)
class Endpoint:
    uri: str
    username: str
    password: str = dataclasses.field(repr=False)
    project: str | None = None
    ca_file: str | None = None
    timeout: float = 20


class Transport:
    """The ``client`` that midonetclient's mixins call.

    Its own transport has no timeout, cannot log in on Python 3, and logs
    the token.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._credentials = base64.b64encode(
            f'{endpoint.username}:{endpoint.password}'.encode()
        ).decode()
        self._token: str | None = None
        self._session = requests.Session()
        self._session.verify = endpoint.ca_file or True
        # A proxy or a .netrc must not change where credentials go.
        self._session.trust_env = False

    def close(self) -> None:
        self._session.close()

    def get(self, uri: str, media_type: str) -> Any:
        """Return an object, or an iterator that streams a collection.

        The mixins hand an iterator on as it is, with its keys in camel
        case. Converting them would take most of a large poll's time.
        """
        if '.collection.' in media_type:
            return self._stream(uri, media_type)
        with self._request('GET', uri, {'Accept': media_type}) as body:
            return jsonstream.read_value(body)

    def post(self, uri: str, media_type: str, body: Any) -> None:
        self._write('POST', uri, {'Content-Type': media_type}, body)

    def put(self, uri: str, media_type: str, body: Any) -> None:
        self._write('PUT', uri, {'Content-Type': media_type}, body)

    def delete(self, uri: str) -> None:
        self._write('DELETE', uri, {}, None)

    def _stream(self, uri: str, media_type: str) -> Iterator[Any]:
        with self._request('GET', uri, {'Accept': media_type}) as body:
            yield from jsonstream.read_array(body)

    def _write(
        self, method: str, uri: str, headers: dict[str, str], body: Any
    ) -> None:
        with self._request(method, uri, headers, body) as reply:
            # Only a connection that was read to the end is used again.
            for _ in reply:
                pass

    @contextlib.contextmanager
    def _request(
        self,
        method: str,
        uri: str,
        headers: dict[str, str],
        body: Any = None,
    ) -> Iterator[Iterator[bytes]]:
        deadline = time.monotonic() + self._endpoint.timeout

        def send(token: str) -> requests.Response:
            signed = {**headers, 'X-Auth-Token': token}
            return self._send(method, uri, signed, body, deadline)

        try:
            response = send(self._token or self._log_in(deadline))
            if response.status_code == 401:
                response.close()
                response = send(self._log_in(deadline))
            with response:
                yield self._body(response, deadline)
        except _NETWORK_ERRORS as error:
            raise errors.Unreachable(self._explain(error)) from None

    def _send(
        self,
        method: str,
        uri: str,
        headers: Mapping[str, str | bytes],
        body: Any,
        deadline: float,
    ) -> requests.Response:
        remaining = _remaining(deadline)
        return self._session.request(
            method,
            uri,
            headers=headers,
            json=body,
            stream=True,
            allow_redirects=False,
            timeout=(min(_CONNECT_TIMEOUT, remaining), remaining),
        )

    def _log_in(self, deadline: float) -> str:
        headers: dict[str, str | bytes] = {
            'Accept': _TOKEN_MEDIA_TYPE,
            'Content-Type': media.APPLICATION_JSON_V5,
            'Authorization': f'Basic {self._credentials}',
        }
        if self._endpoint.project:
            headers['X-Auth-Project'] = self._endpoint.project.encode()
        uri = f'{self._endpoint.uri}/login'
        try:
            with self._send('POST', uri, headers, {}, deadline) as response:
                reply = jsonstream.read_value(self._body(response, deadline))
        except errors.Refused as error:
            # A 404 here must not read as "no such host".
            raise errors.LoginFailed(f'at login, {error}') from None
        token = reply.get('key') if isinstance(reply, dict) else None
        if not isinstance(token, str) or not _HEADER_VALUE.fullmatch(token):
            raise errors.Malformed('the login answer holds no token')
        self._token = token
        return token

    def _body(
        self, response: requests.Response, deadline: float
    ) -> Iterator[bytes]:
        chunks = _chunks(response, deadline)
        if response.status_code == 401:
            raise errors.LoginFailed(self._explain_401())
        if not 200 <= response.status_code < 300:
            raise errors.Refused(response.status_code, self._detail(chunks))
        return chunks

    def _detail(self, chunks: Iterator[bytes]) -> str:
        try:
            message = jsonstream.read_value(chunks)['message']
        except (errors.Malformed, LookupError, TypeError):
            return ''
        if not isinstance(message, str):
            return ''
        for secret in self._token, self._credentials, self._endpoint.password:
            if secret:
                message = message.replace(secret, '***')
        return text.one_line(message, 100)

    def _explain_401(self) -> str:
        reason = 'the cluster refused username, password or project_id'
        if re.search(r'\s[#;]', self._endpoint.password):
            return f'{reason} (a comment after a password is part of it)'
        return f'{reason}, or cannot reach Keystone'

    def _explain(self, error: BaseException) -> str:
        while cause := error.__cause__ or error.__context__:
            error = cause
        if isinstance(error, TimeoutError):
            reason = 'timed out'
        elif isinstance(error, OSError):
            reason = error.strerror or type(error).__name__
        else:
            # Its text may quote whatever the peer sent.
            reason = type(error).__name__
        return text.one_line(
            f'no answer from {self._endpoint.uri} ({reason})', 200
        )


def _remaining(deadline: float) -> float:
    remaining = deadline - time.monotonic()
    if remaining <= 0:
        raise TimeoutError
    return remaining


def _chunks(response: requests.Response, deadline: float) -> Iterator[bytes]:
    # read1 returns what has arrived, so a trickle cannot outlast the deadline.
    while chunk := response.raw.read1(_CHUNK_SIZE, decode_content=True):
        _remaining(deadline)
        yield chunk
