# SPDX-License-Identifier: Apache-2.0
"""The requests that change parts of a router, and that link its ports."""

from collections.abc import Mapping
from typing import NamedTuple
import uuid

from midonetclient.neutron import media_type as media

from midonet_ext.cluster import documents
from midonet_ext.cluster import model
from midonet_ext.cluster import transport
from midonet_ext.common import http_errors

Json = documents.Json

_PORTS_TYPE = 'application/vnd.org.midonet.collection.Port-v3+json'
_OWN_END_MASK = uuid.UUID('9c30300e-c91f-0f19-0844-9d37e61b60f0')


def own_end(port_id: str) -> str:
    """Return the id that MidoNet gives to the router's end of an interface."""
    return str(uuid.UUID(int=uuid.UUID(port_id).int ^ _OWN_END_MASK.int))


class Ends(NamedTuple):
    """A router's document, and its own ports. Both are empty if it is gone."""

    router: Json
    # By the id of the Neutron port that each belongs to.
    ports: Mapping[str, Json]

    def link(self, port: documents.Port, body: Json) -> documents.Link | None:
        """Return how a port is linked, or None if the link is not sound."""
        end = self.ports.get(port.id)
        if not end or end['portMac'].lower() != port.mac_address:
            return None
        address = next((p for p in end['portSubnet'] if ':' not in p), None)
        if documents.is_gateway(port):
            # Any PUT of the port makes the router forget it.
            if self.router.get('gw_port_id') != port.id:
                return None
            info = self.router.get('external_gateway_info') or {}
            return documents.Link(address, bool(info.get('enable_snat')))
        if end.get('hostId'):
            host = body.get('binding:host_id')
            return documents.Link(address, False, host, end['interfaceName'])
        return documents.Link(address) if end.get('peerId') else None


class Routers:
    """Works on the routers of a cluster. Every failure is a RemoteError."""

    def __init__(self, http: transport.Transport, base: str) -> None:
        self._http = http
        self._base = base

    def read_ends(self, router_id: str) -> Ends:
        with http_errors.unless_absent():
            router = self._read(router_id)
            url = f'{self._base}/routers/{router_id}/ports'
            ports = {}
            for end in self._http.stream(url, _PORTS_TYPE):
                if not (isinstance(end, dict) and model.is_id(end.get('id'))):
                    raise http_errors.Malformed('the answer describes no port')
                ports[str(end.get('peerId') or own_end(end['id']))] = end
            return Ends(router, ports)
        return Ends({}, {})

    def change(self, router_id: str, fields: Json) -> None:
        """Set some fields, and keep the rest, which a PUT would clear."""
        body = {**self._read(router_id), **fields}
        self._http.put(self._url(router_id), media.ROUTER, body)

    def link(self, port: documents.Port) -> None:
        """Make a stored port an interface or the gateway of its router."""
        if documents.is_gateway(port):
            self._set_gateway(port)
            return
        subnet_ids = sorted({each.subnet_id for each in port.fixed_ips})
        # MidoNet 5.2 reads only subnet_id, and 5.6 only subnet_ids.
        body = {
            'id': port.device_id,
            'port_id': port.id,
            'subnet_id': next(iter(subnet_ids), None),
            'subnet_ids': subnet_ids,
        }
        url = f'{self._url(port.device_id)}/add_router_interface'
        self._http.put(url, media.ROUTER_INTERFACE, body)

    def _set_gateway(self, port: documents.Port) -> None:
        router = self._read(port.device_id)
        # The cluster would store the new port's id, and keep the old link.
        if (other := router.get('gw_port_id')) not in (None, port.id):
            raise http_errors.RemoteError(
                f'the router still has the gateway port {other}'
            )
        info = {
            'network_id': port.network_id,
            'enable_snat': bool(port.link and port.link.enable_snat),
        }
        body = {**router, 'gw_port_id': port.id, 'external_gateway_info': info}
        self._http.put(self._url(port.device_id), media.ROUTER, body)

    def _read(self, router_id: str) -> Json:
        body = self._http.get(self._url(router_id), media.ROUTER)
        if not (isinstance(body, dict) and body.get('id') == router_id):
            raise http_errors.Malformed('the answer holds no valid router')
        return body

    def _url(self, router_id: str) -> str:
        return f'{self._base}/neutron/routers/{model.checked_id(router_id)}'
