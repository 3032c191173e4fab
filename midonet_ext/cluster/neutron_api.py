# SPDX-License-Identifier: Apache-2.0
"""The cluster's Neutron API, and the binding of ports to hosts."""

import collections
from collections.abc import Iterable, Iterator
import contextlib
import dataclasses
from typing import NamedTuple, Self
import uuid

from midonetclient.neutron import media_type as media

from midonet_ext.cluster import documents
from midonet_ext.cluster import model
from midonet_ext.cluster import router_api
from midonet_ext.cluster import transport
from midonet_ext.common import http
from midonet_ext.common import http_errors

Kind = documents.Kind

_BINDING_TYPE = 'application/vnd.org.midonet.HostInterfacePort-v1+json'


class _Collection(NamedTuple):
    path: str
    item_type: str
    list_type: str


_ROUTERS = _Collection('routers', media.ROUTER, media.ROUTERS)
_COLLECTIONS = {
    Kind.NETWORK: _Collection('networks', media.NETWORK, media.NETWORKS),
    Kind.SUBNET: _Collection('subnets', media.SUBNET, media.SUBNETS),
    Kind.SECURITY_GROUP: _Collection(
        'security_groups', media.SECURITY_GROUP, media.SECURITY_GROUPS
    ),
    Kind.RULE: _Collection(
        'security_group_rules', media.SG_RULE, media.SG_RULES
    ),
    Kind.ROUTER: _ROUTERS,
    Kind.PORT: _Collection('ports', media.PORT, media.PORTS),
    Kind.ROUTES: _ROUTERS,
    Kind.FLOATING_IP: _Collection(
        'floating_ips', media.FLOATING_IP, media.FLOATING_IPS
    ),
}
# Bindings have no list.
LISTED_KINDS = tuple(_COLLECTIONS)


class Wiring(NamedTuple):
    """Where a port is bound, and whether the agent there has wired it."""

    binding: documents.Binding | None
    is_active: bool


class NeutronClient:
    """Reads and writes documents. Every failure is a RemoteError."""

    def __init__(self, endpoint: http.RestEndpoint) -> None:
        self._base = endpoint.uri
        self._http = transport.Transport(endpoint)
        self._routers = router_api.Routers(self._http, endpoint.uri)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._http.close()

    def ping(self) -> None:
        """Make the cluster read from its storage, and raise if it cannot."""
        self.read(documents.Key(Kind.NETWORK, str(uuid.UUID(int=0))))

    def read(self, key: documents.Key) -> documents.Document | None:
        if key.kind is Kind.BINDING:
            return self.wiring(key.id).binding
        with http_errors.unless_absent():
            body = self._http.get(
                self._url(key), _COLLECTIONS[key.kind].item_type
            )
            return next(self._complete(key.kind, [body]), None)
        return None

    def read_all(self, kind: Kind) -> Iterator[documents.Document]:
        bodies = self._http.stream(
            self._list_url(kind), _COLLECTIONS[kind].list_type
        )
        return self._complete(kind, bodies)

    def wiring(self, port_id: str) -> Wiring:
        url = f'{self._base}/ports/{model.checked_id(port_id)}'
        with http_errors.unless_absent():
            port = self._http.get(url, 'application/json')
            if not (isinstance(port, dict) and 'hostId' in port):
                raise http_errors.Malformed('the answer describes no port')
            if port['hostId']:
                name = str(port.get('interfaceName'))
                binding = documents.Binding(port_id, str(port['hostId']), name)
                return Wiring(binding, port.get('active') is True)
        return Wiring(None, False)

    def is_working(self, port: documents.Port) -> bool:
        """Return whether a router's port is linked or, on an uplink, wired."""
        if self.read(port.key) != port:
            return False
        is_uplink = port.link and port.link.host
        return (
            not is_uplink or self.wiring(router_api.own_end(port.id)).is_active
        )

    def create(self, document: documents.Document) -> None:
        """Create an object. A failure may leave a router's port unlinked."""
        if isinstance(document, documents.Binding):
            body = {
                'portId': document.id,
                'interfaceName': document.interface_name,
            }
            self._http.post(self._bindings_url(document), _BINDING_TYPE, body)
        elif isinstance(document, documents.Routes):
            self.update(document)
        else:
            self._http.post(
                self._list_url(document.kind),
                _COLLECTIONS[document.kind].item_type,
                _body(document),
            )
            if isinstance(document, documents.Port) and document.link:
                self._routers.link(document)

    def update(self, document: documents.Document) -> None:
        """Replace an object. Of a gateway, only its SNAT can be changed."""
        if isinstance(document, documents.Router | documents.Routes):
            self._routers.change(document.id, document.to_json())
        elif documents.is_gateway(document):
            self._routers.link(document)
        else:
            self._http.put(
                self._url(document.key),
                _COLLECTIONS[document.kind].item_type,
                _body(document),
            )

    def delete(self, document: documents.Document) -> None:
        """Delete an object, if it exists.

        A 404 means that one of its parents is gone, and that the object stays.
        """
        if isinstance(document, documents.Binding):
            # A binding does go with its port.
            with http_errors.unless_absent():
                port_id = model.checked_id(document.id)
                self._http.delete(f'{self._bindings_url(document)}/{port_id}')
        elif isinstance(document, documents.Routes):
            with http_errors.unless_absent():
                self._routers.change(document.id, {'routes': []})
        else:
            self._http.delete(self._url(document.key))

    def _complete(
        self, kind: Kind, bodies: Iterable[object]
    ) -> Iterator[documents.Document]:
        """Parse documents, and read the links of routers' ports."""
        of_routers = collections.defaultdict(list)
        for body in bodies:
            with _parsing(kind, body) as fields:
                document = documents.TYPES[kind].from_json(fields)
            if isinstance(document, documents.Port) and document.router_id:
                of_routers[document.router_id].append((document, fields))
            elif not isinstance(document, documents.Routes) or document.routes:
                yield document
        for router_id, ports in of_routers.items():
            ends = self._routers.read_ends(router_id)
            for port, fields in ports:
                with _parsing(kind, fields):
                    link = ends.link(port, fields)
                yield dataclasses.replace(port, link=link)

    def _list_url(self, kind: Kind) -> str:
        return f'{self._base}/neutron/{_COLLECTIONS[kind].path}'

    def _url(self, key: documents.Key) -> str:
        return f'{self._list_url(key.kind)}/{model.checked_id(key.id)}'

    def _bindings_url(self, binding: documents.Binding) -> str:
        return f'{self._base}/hosts/{model.checked_id(binding.host_id)}/ports'


def _body(document: documents.Document) -> dict[str, object]:
    body = document.to_json()
    body.pop('link', None)
    link = document.link if isinstance(document, documents.Port) else None
    if link and link.host:
        body['binding:host_id'] = link.host
        body['binding:profile'] = {'interface_name': link.interface_name}
    return body


@contextlib.contextmanager
def _parsing(kind: Kind, body: object) -> Iterator[documents.Json]:
    malformed = http_errors.Malformed(f'the answer holds no valid {kind}')
    if not (isinstance(body, dict) and model.is_id(body.get('id'))):
        raise malformed
    try:
        yield body
    except (AttributeError, KeyError, TypeError):
        raise malformed from None
