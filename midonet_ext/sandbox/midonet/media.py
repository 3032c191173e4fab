# SPDX-License-Identifier: Apache-2.0
"""How MidoNet's REST API treats media types and request bodies."""

from collections.abc import Iterable
import json
from typing import Any

from midonet_ext.sandbox.simulation import messages
from midonet_ext.sandbox.simulation.messages import Failure
from midonet_ext.sandbox.simulation.messages import Reply
from midonet_ext.sandbox.simulation.messages import Request

JSON = 'application/json'


def answer(request: Request, kind: str, body: object) -> Reply:
    """Reply on a route that wants exactly one type in Accept.

    That is its own type, plain JSON, or the wildcard, which gets plain JSON.
    """
    own, accept = messages.media_type(kind), request.headers['Accept']
    if accept not in (own, JSON, '*/*'):
        raise Failure(406)
    return Reply(200, body, own if accept == own else JSON)


def negotiate(request: Request, kind: str, body: object) -> Reply:
    """Reply on a route that has only its own type."""
    return Reply(200, body, accepted_type(request, kind))


def accepted_type(request: Request, kind: str) -> str:
    """Return the kind's media type, if Accept is missing or covers it."""
    own = messages.media_type(kind)
    listed = (request.headers['Accept'] or '*/*').lower().split(',')
    accepted = {each.partition(';')[0].strip() for each in listed}
    if accepted.isdisjoint([own.lower(), 'application/*', '*/*']):
        raise Failure(406)
    return own


def created(request: Request, object_id: str) -> Reply:
    location = f'{request.base}{request.path}/{object_id}'
    return Reply(201, headers={'Location': location})


def is_one_of(request: Request, kinds: Iterable[str]) -> bool:
    """Tell whether the body has the media type of one of the kinds."""
    types = {messages.media_type(kind).lower() for kind in kinds}
    return request.headers.get_content_type() in types


def json_body(request: Request) -> object:
    try:
        return json.loads(request.body)
    except ValueError:
        raise Failure(500, 'The body is not JSON.') from None


def json_object(request: Request) -> dict[str, Any]:
    body = json_body(request)
    if not isinstance(body, dict):
        raise Failure(400, 'The body is not a JSON object.')
    return body
