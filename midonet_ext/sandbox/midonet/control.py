# SPDX-License-Identifier: Apache-2.0
"""Steer the simulator over HTTP. A real cluster has none of these routes."""

import re
from typing import Any
import urllib.parse

import requests

from midonet_ext.sandbox import errors
from midonet_ext.sandbox.midonet import cluster as simulated
from midonet_ext.sandbox.midonet.storage import HOST
from midonet_ext.sandbox.midonet.storage import ZONE
from midonet_ext.sandbox.midonet.storage import Object
from midonet_ext.sandbox.simulation import faults as simulated_faults
from midonet_ext.sandbox.simulation import messages
from midonet_ext.sandbox.simulation.messages import Failure
from midonet_ext.sandbox.simulation.messages import Reply
from midonet_ext.sandbox.simulation.messages import Request

ROOT = '/simulator'


class ControlApi:
    def __init__(
        self,
        cluster: simulated.Cluster,
        faults: simulated_faults.Faults,
        report: Object,
    ) -> None:
        self._cluster = cluster
        self._faults = faults
        self._report = report
        self._routes: list[messages.Route] = [
            ('GET', '/hosts', self._list_hosts),
            ('POST', '/hosts', self._add_hosts),
            ('PUT', '/hosts/*', self._update_host),
            ('DELETE', '/hosts/*', self._delete_host),
            ('GET', '/zones', self._list_zones),
            ('PUT', '/faults', self._set_faults),
            ('GET', '/report', self._get_report),
        ]

    def handle(self, request: Request) -> Reply:
        try:
            with self._cluster.store.transaction():
                return messages.route(self._routes, request)
        except (LookupError, TypeError, ValueError, re.error) as error:
            raise Failure(400, str(error)) from None

    def _list_hosts(self, request: Request) -> Reply:
        return Reply(200, list(self._cluster.store[HOST].values()))

    def _add_hosts(self, request: Request) -> Reply:
        wanted = request.json()['hosts']
        return Reply(201, [self._cluster.register_host(**h) for h in wanted])

    def _update_host(self, request: Request, host: str) -> Reply:
        changes = request.json()
        return Reply(200, self._cluster.update_host(self._id(host), **changes))

    def _delete_host(self, request: Request, host: str) -> Reply:
        self._cluster.delete_host(self._id(host))
        return Reply(204)

    def _list_zones(self, request: Request) -> Reply:
        zones = [
            {**zone, 'members': self._cluster.members(zone['id'])}
            for zone in self._cluster.store[ZONE].values()
        ]
        return Reply(200, zones)

    def _set_faults(self, request: Request) -> Reply:
        wanted = request.json()
        rules = [simulated_faults.Rule(**rule) for rule in wanted['rest']]
        self._faults.rpc = wanted['rpc']
        self._faults.importer = wanted['importer']
        self._faults.set_rules(rules)
        return Reply(204)

    def _get_report(self, request: Request) -> Reply:
        counts = dict(self._faults.requests)
        return Reply(200, {**self._report, 'requests': counts})

    def _id(self, quoted: str) -> str:
        host = urllib.parse.unquote(quoted)
        hosts = self._cluster.store[HOST]
        if host.lower() in hosts:
            return host.lower()
        named = [key for key, each in hosts.items() if each['name'] == host]
        if not named:
            raise Failure(404, f'no simulated host is called {host!r}')
        if len(named) > 1:
            raise Failure(
                409, f'several hosts are called {host!r}; give an id'
            )
        return named[0]


class Remote:
    """The client of ControlApi. Hosts are named by id or by name."""

    def __init__(self, origin: str) -> None:
        self._url = origin + ROOT

    def hosts(self) -> list[Object]:
        return list(self._call('GET', '/hosts'))

    def add_hosts(self, hosts: list[Object]) -> list[Object]:
        return list(self._call('POST', '/hosts', {'hosts': hosts}))

    def add_host(self, **host: Any) -> Object:
        return self.add_hosts([host])[0]

    def update_host(self, host: str, **changes: Any) -> None:
        self._call('PUT', f'/hosts/{_quote(host)}', changes)

    def delete_host(self, host: str) -> None:
        self._call('DELETE', f'/hosts/{_quote(host)}')

    def zones(self) -> list[Object]:
        return list(self._call('GET', '/zones'))

    def set_faults(
        self, *rest: Object, rpc: str = 'up', importer: str = 'up'
    ) -> None:
        """Replace all faults. With no arguments, heal everything."""
        faults = {'rest': rest, 'rpc': rpc, 'importer': importer}
        self._call('PUT', '/faults', faults)

    def report(self) -> Object:
        """Requests by route since start-up, and the importer's failures."""
        return dict(self._call('GET', '/report'))

    def _call(self, method: str, path: str, body: Any = None) -> Any:
        with requests.Session() as session:
            session.trust_env = False
            try:
                response = session.request(
                    method, self._url + path, json=body, timeout=120
                )
            except requests.RequestException:
                raise errors.SandboxError(
                    'the MidoNet simulator does not answer'
                ) from None
        reply = response.json() if response.content else None
        if not response.ok:
            raise errors.SandboxError(
                reply['message'] if reply else response.reason
            )
        return reply


def _quote(host: str) -> str:
    return urllib.parse.quote(host, safe='')
