# SPDX-License-Identifier: Apache-2.0
"""HTTP to a backend: login, keep-alive, TLS checks and deadlines."""

import abc
from collections.abc import Iterator, Mapping
import contextlib
import dataclasses
import math
import re
import threading
import time
from typing import Any, ClassVar, NamedTuple

import requests
import urllib3

from midonet_ext.common import http_errors
from midonet_ext.common import jsonstream
from midonet_ext.common import text

Headers = Mapping[str, str | bytes]

_CONNECT_TIMEOUT = 5
_CHUNK_SIZE = 256 * 1024
_HEADER_VALUE = re.compile(r'[!-~]+')
_NETWORK_ERRORS = (OSError, urllib3.exceptions.HTTPError)


@dataclasses.dataclass(frozen=True)
class RestEndpoint:
    """Where a backend's REST API is, and how to log in to it."""

    uri: str
    username: str
    password: str = dataclasses.field(repr=False)
    project: str | None = None
    ca_file: str | None = None
    timeout: float = 20


class Login(NamedTuple):
    """The POST request that gets a token."""

    path: str
    headers: Headers
    body: object


class Session(abc.ABC):
    """Sends requests to one backend, and logs in whenever that is needed.

    A subclass describes the backend's login. Every failure is a RemoteError.
    """

    # What messages call the backend.
    PEER: ClassVar[str]
    TOKEN_HEADER: ClassVar[str]
    REFUSED_LOGIN: ClassVar[str]

    def __init__(self, endpoint: RestEndpoint) -> None:
        self._endpoint = endpoint
        self._secrets = [endpoint.password]
        self._logging_in = threading.Lock()
        self._token = ''
        self._renew_at = -math.inf
        self._session = requests.Session()
        self._session.verify = endpoint.ca_file or True
        # A proxy or a .netrc must not change where credentials go.
        self._session.trust_env = False

    @abc.abstractmethod
    def _login(self) -> Login:
        """Describe the POST that gets a token."""

    @abc.abstractmethod
    def _read_token(self, reply: object) -> tuple[object, float]:
        """Return the token, and for how many seconds to use it.

        A LookupError or a TypeError means that the reply holds no token.
        """

    def close(self) -> None:
        self._session.close()

    @contextlib.contextmanager
    def request(
        self, method: str, uri: str, headers: Headers, body: object = None
    ) -> Iterator[Iterator[bytes]]:
        """Yield the answer's body, in chunks."""
        deadline = time.monotonic() + self._endpoint.timeout

        def send(token: str) -> requests.Response:
            signed = {**headers, self.TOKEN_HEADER: token}
            return self._send(method, uri, signed, body, deadline)

        try:
            token = self._fresh_token(deadline)
            response = send(token)
            if response.status_code == 401:
                response.close()
                response = send(self._fresh_token(deadline, refused=token))
            with response:
                yield self._body(response, deadline)
        except _NETWORK_ERRORS as error:
            raise http_errors.Unreachable(self._explain(error)) from None

    def _send(
        self,
        method: str,
        uri: str,
        headers: Headers,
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

    def _fresh_token(self, deadline: float, refused: str | None = None) -> str:
        with self._logging_in:
            if self._token == refused or time.monotonic() >= self._renew_at:
                self._log_in(deadline)
            return self._token

    def _log_in(self, deadline: float) -> None:
        path, headers, body = self._login()
        uri, started_at = self._endpoint.uri + path, time.monotonic()
        try:
            with self._send('POST', uri, headers, body, deadline) as response:
                reply = jsonstream.read_value(self._body(response, deadline))
            token, lifetime = self._read_token(reply)
        except http_errors.Refused as error:
            # A 404 here must not read as "no such object".
            raise http_errors.LoginFailed(f'at login, {error}') from None
        except (LookupError, TypeError):
            token = None
        if not isinstance(token, str) or not _HEADER_VALUE.fullmatch(token):
            raise http_errors.Malformed('the login answer holds no token')
        self._token, self._renew_at = token, started_at + lifetime

    def _body(
        self, response: requests.Response, deadline: float
    ) -> Iterator[bytes]:
        chunks = _chunks(response, deadline)
        status = response.status_code
        if status == 401:
            raise http_errors.LoginFailed(self._explain_401())
        if not 200 <= status < 300:
            raise http_errors.Refused(self.PEER, status, self._detail(chunks))
        return chunks

    def _detail(self, chunks: Iterator[bytes]) -> str:
        """Return the message of an error reply, with secrets masked."""
        try:
            reply = jsonstream.read_value(chunks)
        except http_errors.Malformed:
            return ''
        message = reply.get('message') if isinstance(reply, dict) else None
        if not isinstance(message, str):
            return ''
        for secret in filter(None, [self._token, *self._secrets]):
            message = message.replace(secret, '***')
        return text.one_line(message, 160)

    def _explain_401(self) -> str:
        reason = f'{self.PEER} refused {self.REFUSED_LOGIN}'
        if re.search(r'\s[#;]', self._endpoint.password):
            return f'{reason} (a comment after a password is part of it)'
        return reason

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
