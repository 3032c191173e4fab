# SPDX-License-Identifier: Apache-2.0
"""Requests, replies and routing for the simulators' HTTP APIs."""

from collections.abc import Callable, Iterable
import dataclasses
import email.message
import json
import re
from typing import Any


def media_type(name: str) -> str:
    return f'application/vnd.org.midonet.{name}+json'


@dataclasses.dataclass
class Request:
    """An HTTP request to a simulator."""

    method: str
    # Below the API's root, with no slash at the end.
    path: str
    base: str
    headers: email.message.Message
    body: bytes
    query: dict[str, str] = dataclasses.field(default_factory=dict)

    def json(self) -> dict[str, Any]:
        try:
            document = json.loads(self.body or '{}')
        except ValueError:
            document = None
        if not isinstance(document, dict):
            raise Failure(400, 'The body is not a JSON object.')
        return document


@dataclasses.dataclass
class Reply:
    """A simulator's HTTP reply."""

    status: int = 200
    # Bytes go out as they are, None as no body, and the rest as JSON.
    body: object = None
    content_type: str = 'application/json'
    headers: dict[str, str] = dataclasses.field(default_factory=dict)


class Failure(Exception):
    """Raised by a handler to answer with an error status."""

    def __init__(
        self, status: int, message: str | None = None, **extra: object
    ) -> None:
        """Without a message, the body is empty."""
        super().__init__(message)
        body = {'message': message, 'code': status, **extra}
        self.reply = Reply(
            status,
            body if message else None,
            media_type('Error-v1'),
            {'RetryAfter': '3'} if status == 503 else {},
        )


Route = tuple[str, str, Callable[..., Reply]]


def route(routes: Iterable[Route], request: Request) -> Reply:
    """Call the handler of the route that matches the request.

    In a route's path, each * stands for an argument of its handler.
    """
    status = 404
    for method, path, handler in routes:
        if match := re.fullmatch(path.replace('*', '([^/]+)'), request.path):
            if method == request.method:
                return handler(request, *match.groups())
            status = 405
    raise Failure(status)
