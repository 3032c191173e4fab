# SPDX-License-Identifier: Apache-2.0
"""The cluster's Neutron API, and the binding of ports to hosts."""

from collections.abc import Iterator
import contextlib
from typing import NamedTuple, Self
import uuid

from midonetclient.neutron import media_type as media

from midonet_ext.cluster import documents
from midonet_ext.cluster import model
from midonet_ext.cluster import transport
from midonet_ext.common import http
from midonet_ext.common import http_errors

Kind = documents.Kind

_BINDING_TYPE = 'application/vnd.org.midonet.HostInterfacePort-v1+json'


class _Route(NamedTuple):
    path: str
    item_type: str
    list_type: str


_ROUTES = {
    Kind.NETWORK: _Route('networks', media.NETWORK, media.NETWORKS),
    Kind.SUBNET: _Route('subnets', media.SUBNET, media.SUBNETS),
    Kind.SECURITY_GROUP: _Route(
        'security_groups', media.SECURITY_GROUP, media.SECURITY_GROUPS
    ),
    Kind.RULE: _Route('security_group_rules', media.SG_RULE, media.SG_RULES),
    Kind.PORT: _Route('ports', media.PORT, media.PORTS),
}
# Bindings have no list.
LISTED_KINDS = tuple(_ROUTES)


class Wiring(NamedTuple):
    """Where a port is bound, and whether the agent there has wired it."""

    binding: documents.Binding | None
    is_active: bool


class NeutronClient:
    """Reads and writes documents. Every failure is a RemoteError."""

    def __init__(self, endpoint: http.RestEndpoint) -> None:
        self._base = endpoint.uri
        self._http = transport.Transport(endpoint)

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
        with _unless_absent():
            body = self._http.get(self._url(key), _ROUTES[key.kind].item_type)
            return _parse(key.kind, body)
        return None

    def read_all(self, kind: Kind) -> Iterator[documents.Document]:
        bodies = self._http.stream(
            self._list_url(kind), _ROUTES[kind].list_type
        )
        return (_parse(kind, body) for body in bodies)

    def wiring(self, port_id: str) -> Wiring:
        url = f'{self._base}/ports/{model.checked_id(port_id)}'
        with _unless_absent():
            port = self._http.get(url, 'application/json')
            if not (isinstance(port, dict) and 'hostId' in port):
                raise http_errors.Malformed('the answer describes no port')
            if port['hostId']:
                name = str(port.get('interfaceName'))
                binding = documents.Binding(port_id, str(port['hostId']), name)
                return Wiring(binding, port.get('active') is True)
        return Wiring(None, False)

    def create(self, document: documents.Document) -> None:
        if isinstance(document, documents.Binding):
            body = {
                'portId': document.id,
                'interfaceName': document.interface_name,
            }
            self._http.post(self._bindings_url(document), _BINDING_TYPE, body)
        else:
            self._http.post(
                self._list_url(document.kind),
                _ROUTES[document.kind].item_type,
                document.to_json(),
            )

    def update(self, document: documents.Document) -> None:
        """Replace a network, a subnet, a security group or a port."""
        self._http.put(
            self._url(document.key),
            _ROUTES[document.kind].item_type,
            document.to_json(),
        )

    def delete(self, document: documents.Document) -> None:
        """Delete an object, if it exists.

        A 404 means that one of its parents is gone, and that the object stays.
        """
        if not isinstance(document, documents.Binding):
            self._http.delete(self._url(document.key))
            return
        # A binding does go with its port.
        with _unless_absent():
            port_id = model.checked_id(document.id)
            self._http.delete(f'{self._bindings_url(document)}/{port_id}')

    def _list_url(self, kind: Kind) -> str:
        return f'{self._base}/neutron/{_ROUTES[kind].path}'

    def _url(self, key: documents.Key) -> str:
        return f'{self._list_url(key.kind)}/{model.checked_id(key.id)}'

    def _bindings_url(self, binding: documents.Binding) -> str:
        return f'{self._base}/hosts/{model.checked_id(binding.host_id)}/ports'


@contextlib.contextmanager
def _unless_absent() -> Iterator[None]:
    try:
        yield
    except http_errors.Refused as error:
        if error.status != 404:
            raise


def _parse(kind: Kind, body: object) -> documents.Document:
    if isinstance(body, dict) and model.is_id(body.get('id')):
        with contextlib.suppress(AttributeError, KeyError, TypeError):
            return documents.TYPES[kind].from_json(body)
    raise http_errors.Malformed(f'the answer holds no valid {kind}')
