# SPDX-License-Identifier: Apache-2.0
"""Control the simulator over HTTP. A real cluster has none of these routes."""

import re
from typing import Any, Required, TypedDict, Unpack
import urllib.parse

import requests

from midonet_ext.sandbox import errors
from midonet_ext.sandbox.midonet import cluster as simulated
from midonet_ext.sandbox.midonet import storage
from midonet_ext.sandbox.midonet import writes
from midonet_ext.sandbox.midonet.neutron import snapshot
from midonet_ext.sandbox.simulation import faults as simulated_faults
from midonet_ext.sandbox.simulation import messages
from midonet_ext.sandbox.simulation.messages import Failure
from midonet_ext.sandbox.simulation.messages import Reply
from midonet_ext.sandbox.simulation.messages import Request

ROOT = '/simulator'


class ZoneWithMembers(storage.StoredZone):
    """A tunnel zone and its entries."""

    members: list[storage.StoredMember]


class RestFault(TypedDict, total=False):
    """The fields of a ``faults.Rule``."""

    action: Required[str | int]
    match: str
    times: int | None


class SimulatorReport(TypedDict):
    """What the simulator has seen since it started."""

    importer_failures: list[str]
    # The number of requests by method and route.
    requests: dict[str, int]


class ControlApi:
    """The routes that change hosts and ports, set faults, and report."""

    def __init__(
        self,
        cluster: simulated.Cluster,
        faults: simulated_faults.Faults,
        importer_failures: list[str],
    ) -> None:
        self._cluster = cluster
        self._faults = faults
        self._importer_failures = importer_failures
        self._routes: list[messages.Route] = [
            ('GET', '/hosts', self._list_hosts),
            ('POST', '/hosts', self._add_hosts),
            ('PUT', '/hosts/*', self._update_host),
            ('DELETE', '/hosts/*', self._delete_host),
            ('GET', '/zones', self._list_zones),
            ('PUT', '/faults', self._set_faults),
            ('GET', '/report', self._get_report),
            ('PUT', '/ports/*/wired', self._set_port_wired),
            ('GET', '/topology', self._get_topology),
            ('DELETE', '/topology', self._wipe_topology),
            ('PUT', '/history', self._record_history),
            ('DELETE', '/history', self._take_history),
        ]

    def handle(self, request: Request) -> Reply:
        try:
            with self._cluster.store.transaction():
                return messages.route(self._routes, request)
        except (LookupError, TypeError, ValueError, re.error) as error:
            raise Failure(400, str(error)) from None

    def _list_hosts(self, request: Request) -> Reply:
        return Reply(200, list(self._cluster.store.hosts.values()))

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
        zones: list[ZoneWithMembers] = [
            {**zone, 'members': self._cluster.members(zone['id'])}
            for zone in self._cluster.store.zones.values()
        ]
        return Reply(200, zones)

    def _set_faults(self, request: Request) -> Reply:
        wanted = request.json()
        rules = [simulated_faults.Rule(**rule) for rule in wanted['rest']]
        if wanted['rpc'] not in simulated_faults.RPC_MODES or (
            wanted['importer'] not in simulated_faults.IMPORTER_MODES
        ):
            raise Failure(
                400, 'the mode of the RPC or the importer is unknown'
            )
        self._faults.rpc = wanted['rpc']
        self._faults.importer = wanted['importer']
        self._faults.set_rules(rules)
        return Reply(204)

    def _get_report(self, request: Request) -> Reply:
        report: SimulatorReport = {
            'importer_failures': self._importer_failures,
            'requests': dict(self._faults.requests),
        }
        return Reply(200, report)

    def _set_port_wired(self, request: Request, port: str) -> Reply:
        port_id = simulated.canonical_id(port)
        if port_id is None:
            raise Failure(400, f'{port!r} is not the id of a port')
        self._cluster.neutron.wired.put(port_id, bool(request.json()['wired']))
        return Reply(204)

    def _get_topology(self, request: Request) -> Reply:
        return Reply(200, snapshot.take(self._cluster.neutron))

    def _wipe_topology(self, request: Request) -> Reply:
        self._cluster.neutron.wipe()
        return Reply(204)

    def _record_history(self, request: Request) -> Reply:
        self._cluster.writes.is_recording = bool(request.json()['on'])
        return Reply(204)

    def _take_history(self, request: Request) -> Reply:
        return Reply(200, self._cluster.writes.take_history())

    def _id(self, quoted: str) -> str:
        host = urllib.parse.unquote(quoted)
        hosts = self._cluster.store.hosts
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


class ControlClient:
    """The client of ControlApi. Hosts are named by id or by name."""

    def __init__(self, origin: str) -> None:
        self._url = origin + ROOT

    def hosts(self) -> list[storage.StoredHost]:
        return list(self._call('GET', '/hosts'))

    def add_hosts(
        self, hosts: list[simulated.NewHost]
    ) -> list[storage.StoredHost]:
        return list(self._call('POST', '/hosts', {'hosts': hosts}))

    def add_host(
        self, **host: Unpack[simulated.NewHost]
    ) -> storage.StoredHost:
        return self.add_hosts([host])[0]

    def update_host(
        self, host: str, **changes: Unpack[simulated.HostChanges]
    ) -> None:
        self._call('PUT', f'/hosts/{_quote(host)}', changes)

    def delete_host(self, host: str) -> None:
        self._call('DELETE', f'/hosts/{_quote(host)}')

    def zones(self) -> list[ZoneWithMembers]:
        return list(self._call('GET', '/zones'))

    def set_faults(
        self, *rest: RestFault, rpc: str = 'up', importer: str = 'up'
    ) -> None:
        """Replace all faults. With no arguments, heal everything."""
        faults = {'rest': rest, 'rpc': rpc, 'importer': importer}
        self._call('PUT', '/faults', faults)

    def report(self) -> SimulatorReport:
        report: SimulatorReport = self._call('GET', '/report')
        return report

    def set_port_wired(self, port_id: str, wired: bool) -> None:
        """Say whether agents have wired the port's interface.

        This holds on any host until the next call. The port need not exist.
        """
        self._call('PUT', f'/ports/{_quote(port_id)}/wired', {'wired': wired})

    def topology(self) -> snapshot.Topology:
        topology: snapshot.Topology = self._call('GET', '/topology')
        return topology

    def wipe_topology(self) -> None:
        """Lose all Neutron objects and bindings. Hosts and zones stay."""
        self._call('DELETE', '/topology')

    def record_history(self, on: bool) -> None:
        self._call('PUT', '/history', {'on': on})

    def history(self) -> list[writes.Write]:
        """Return the writes recorded since the last call, oldest first."""
        return list(self._call('DELETE', '/history'))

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
