# SPDX-License-Identifier: Apache-2.0
"""Neutron's API, over whichever HTTP client a shell or Horizon has."""

from collections.abc import Callable, Sequence
from typing import Any, Self
import urllib.parse

from oslo_utils import uuidutils

# Past this many, ids no longer fit in a URL.
MOST_IDS_IN_A_QUERY = 50
_TIMEOUT = 300

Resource = dict[str, Any]
# Takes a method, a path with its query, and a body. Returns the reply's
# body, or raises CommandError.
Request = Callable[[str, str, Any], Any]


class CommandError(Exception):
    """Both shells print any exception as one line."""


def is_id(text: str) -> bool:
    return uuidutils.is_uuid_like(text) and len(text) == 36


def quote(text: str) -> str:
    return urllib.parse.quote(text, safe='')


class Client:
    def __init__(self, request: Request) -> None:
        self.request = request

    @classmethod
    def over_sdk(cls, network_proxy: Any) -> Self:
        def request(method: str, path: str, body: Any) -> Any:
            response = network_proxy.request(
                path, method, json=body, timeout=_TIMEOUT
            )
            if response.ok:
                return response.json() if response.content else None
            try:
                message = response.json()['NeutronError']['message']
            except (ValueError, LookupError, TypeError):
                message = f'Neutron answered {response.status_code}.'
            raise CommandError(' '.join(message.split()))

        return cls(request)

    def get_page(self, path: str, **query: Any) -> tuple[list[Resource], bool]:
        """Return the resources, and whether more may follow."""
        given = {k: v for k, v in query.items() if v not in (None, '')}
        encoded = urllib.parse.urlencode(given, doseq=True)
        reply = self.request('GET', f'{path}?{encoded}', None)
        name = next(key for key in reply if not key.endswith('_links'))
        links = reply.get(f'{name}_links', ())
        return reply[name], any(link['rel'] == 'next' for link in links)

    def get_all(self, path: str, **query: Any) -> list[Resource]:
        found: list[Resource] = []
        while True:
            page, has_more = self.get_page(path, **query)
            found += page
            if not has_more:
                return found
            query['marker'] = found[-1]['id']

    def get_among(
        self, path: str, key: str, values: Sequence[str], **query: Any
    ) -> list[Resource]:
        size = MOST_IDS_IN_A_QUERY
        return [
            resource
            for start in range(0, len(values), size)
            for resource in self.get_all(
                path, **query, **{key: values[start : start + size]}
            )
        ]

    def find_agents(
        self, id_or_host: str, types: Sequence[str]
    ) -> list[Resource]:
        """An id gives its agent; a host name, its agents of those types."""
        name = id_or_host.strip()
        if is_id(name):
            return [
                self.request('GET', f'/agents/{name.lower()}', None)['agent']
            ]
        found = (
            self.get_all('/agents', host=name, agent_type=types)
            if name
            else []
        )
        if not found:
            raise CommandError(f'Host {name!r} has no {" or ".join(types)}.')
        return sorted(found, key=lambda agent: agent['agent_type'])
