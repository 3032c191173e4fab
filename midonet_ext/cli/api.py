# SPDX-License-Identifier: Apache-2.0
"""Neutron's API, over whichever HTTP client a shell or Horizon has."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar
import urllib.parse

from oslo_utils import uuidutils

from midonet_ext.common import resources

if TYPE_CHECKING:
    from openstack import proxy

    from midonet_ext.services.drain import progress

# Past this many, ids no longer fit in a URL.
MOST_IDS_IN_A_QUERY = 50
_TIMEOUT = 300

# Takes a method, a path with its query, and a body. Returns the reply's
# body, or raises CommandError.
Request = Callable[[str, str, object], Any]

_Resource = TypeVar('_Resource', bound=Mapping[str, object])


class CommandError(Exception):
    """A failure whose message the shell or the dashboard shows as it is."""


class NotFound(CommandError):
    """Neutron has no such resource, or no such route."""


def is_id(text: str) -> bool:
    return uuidutils.is_uuid_like(text) and len(text) == 36


def quote(text: str) -> str:
    return urllib.parse.quote(text, safe='')


def try_each(action: Callable[[str], None], names: Iterable[str]) -> None:
    """Act on as many as possible, then raise one error for those that fail."""
    failures = []
    for name in names:
        try:
            action(name)
        except CommandError as error:
            failures.append(str(error))
    if failures:
        raise CommandError(' '.join(failures))


class Collection(Generic[_Resource]):
    """Lists the resources at one path. Keyword arguments form the query."""

    def __init__(self, request: Request, path: str) -> None:
        self._request = request
        self._path = path

    def get_page(self, **query: object) -> tuple[list[_Resource], bool]:
        """Return the resources, and whether more may follow."""
        given = {k: v for k, v in query.items() if v not in (None, '')}
        encoded = urllib.parse.urlencode(given, doseq=True)
        reply = self._request('GET', f'{self._path}?{encoded}', None)
        name = next(key for key in reply if not key.endswith('_links'))
        links = reply.get(f'{name}_links', ())
        return reply[name], any(link['rel'] == 'next' for link in links)

    def get_all(self, **query: object) -> list[_Resource]:
        found: list[_Resource] = []
        while True:
            page, has_more = self.get_page(**query)
            found += page
            if not has_more:
                return found
            query['marker'] = found[-1]['id']

    def get_among(
        self, key: str, values: Sequence[str], **query: object
    ) -> list[_Resource]:
        """List those whose ``key`` is one of any number of values."""
        size = MOST_IDS_IN_A_QUERY
        return [
            resource
            for start in range(0, len(values), size)
            for resource in self.get_all(
                **query, **{key: values[start : start + size]}
            )
        ]


class Client:
    """A client of Neutron's API, for our commands and the dashboard."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.agents = Collection[resources.Agent](request, '/agents')
        self.memberships = Collection[resources.Membership](
            request, '/agent_memberships'
        )
        self.findings = Collection[resources.AgentFinding](
            request, '/agent_findings'
        )
        self.hosts = Collection[resources.Host](request, '/midonet_hosts')
        self.objects = Collection[resources.OverlayObject](
            request, '/midonet_objects'
        )
        self.drains: Collection[progress.ListedDrain] = Collection(
            request, '/agent_drains'
        )

    @classmethod
    def over_sdk(cls, network_proxy: 'proxy.Proxy') -> Self:
        """Return a client that sends through openstacksdk's network proxy."""

        def request(method: str, path: str, body: object) -> object:
            response = network_proxy.request(
                path, method, json=body, timeout=_TIMEOUT
            )
            if response.ok:
                return response.json() if response.content else None
            try:
                message = response.json()['NeutronError']['message']
            except (ValueError, LookupError, TypeError):
                message = f'Neutron answered {response.status_code}.'
            kind = NotFound if response.status_code == 404 else CommandError
            raise kind(' '.join(message.split()))

        return cls(request)

    def cluster(self) -> resources.Cluster:
        reply = self.request('GET', '/midonet_cluster', None)
        cluster: resources.Cluster = reply['midonet_cluster']
        return cluster

    def collection(self, path: str) -> Collection[Mapping[str, object]]:
        """Return any other collection, whose fields are only displayed."""
        return Collection(self.request, path)

    def find_agents(
        self, id_or_host: str, types: Sequence[str]
    ) -> list[resources.Agent]:
        """Return the agent with this id, or a host's agents of these types."""
        name = id_or_host.strip()
        if is_id(name):
            return [
                self.request('GET', f'/agents/{name.lower()}', None)['agent']
            ]
        return self.find_agents_on(name, types)

    def find_agents_on(
        self, name: str, types: Sequence[str]
    ) -> list[resources.Agent]:
        """Return a host's agents of these types. It must have one."""
        found = (
            self.agents.get_all(host=name, agent_type=types) if name else []
        )
        if not found:
            raise CommandError(f'Host {name!r} has no {" or ".join(types)}.')
        return sorted(found, key=lambda agent: agent['agent_type'])
