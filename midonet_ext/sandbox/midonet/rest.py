# SPDX-License-Identifier: Apache-2.0
"""The simulator's REST API."""

import base64
import datetime
import json
import secrets
import uuid

from midonet_ext.sandbox.midonet import cluster as simulated
from midonet_ext.sandbox.midonet import documents
from midonet_ext.sandbox.midonet import media
from midonet_ext.sandbox.midonet import storage
from midonet_ext.sandbox.midonet.neutron import api as neutron_api
from midonet_ext.sandbox.midonet.neutron import device_api
from midonet_ext.sandbox.simulation import messages
from midonet_ext.sandbox.simulation.messages import Failure
from midonet_ext.sandbox.simulation.messages import Reply
from midonet_ext.sandbox.simulation.messages import Request

PROJECT = 'admin'

_ZONE = 'TunnelZone-v1'
_MEMBER = 'TunnelZoneHost-v1'
_TOKEN_LIFETIME = datetime.timedelta(hours=1)


class RestApi:
    """Answers MidoNet's REST API.

    It serves logins, hosts and tunnel zones itself, and passes on the rest.
    """

    def __init__(
        self, cluster: simulated.Cluster, username: str, password: str
    ) -> None:
        self.tokens: dict[str, datetime.datetime] = {}
        self._cluster = cluster
        self._store = cluster.store
        self._credentials = [username, password]
        # A stored host is replaced, never changed, so identity tells when
        # its text is out of date.
        self._host_texts: dict[
            tuple[str, str], tuple[storage.StoredHost, bytes]
        ] = {}
        self._routes: list[messages.Route] = [
            ('GET', '', self._root),
            ('GET', '/system_state', self._system_state),
            ('GET', '/hosts', self._list_hosts),
            ('GET', '/hosts/*', self._get_host),
            ('GET', '/hosts/*/interfaces', self._list_interfaces),
            ('DELETE', '/hosts/*', self._delete_host),
            ('GET', '/tunnel_zones', self._list_zones),
            ('POST', '/tunnel_zones', self._create_zone),
            ('GET', '/tunnel_zones/*', self._get_zone),
            ('PUT', '/tunnel_zones/*', self._update_zone),
            ('DELETE', '/tunnel_zones/*', self._delete_zone),
            ('GET', '/tunnel_zones/*/hosts', self._list_members),
            ('POST', '/tunnel_zones/*/hosts', self._add_member),
            ('GET', '/tunnel_zones/*/hosts/*', self._get_member),
            ('DELETE', '/tunnel_zones/*/hosts/*', self._remove_member),
            *neutron_api.routes(cluster),
            *device_api.DeviceApi(cluster).routes,
        ]

    def handle(self, request: Request) -> Reply:
        now = datetime.datetime.now(datetime.UTC)
        if (request.method, request.path) == ('POST', '/login'):
            return self._log_in(request, now + _TOKEN_LIFETIME)
        if self.tokens.get(request.headers['X-Auth-Token'] or '', now) <= now:
            raise Failure(401, 'The token is missing, wrong or expired.')
        with self._store.transaction():
            return messages.route(self._routes, request)

    def _log_in(self, request: Request, expiry: datetime.datetime) -> Reply:
        encoded = request.headers.get('Authorization', '').partition(' ')[2]
        try:
            credentials = base64.b64decode(encoded).decode().split(':')
        except ValueError:
            credentials = []
        project = request.headers.get('X-Auth-Project', PROJECT)
        if (credentials, project) != (self._credentials, PROJECT):
            raise Failure(401, 'The credentials are wrong.')
        key = secrets.token_hex(16)
        self.tokens[key] = expiry
        expires = expiry.strftime('%a, %d-%m-%Y %H:%M:%S UTC')
        return Reply(
            200,
            {'key': key, 'expires': expires},
            messages.media_type('Token-v1'),
            {'Set-Cookie': f'sessionId={key}; Expires={expires}'},
        )

    def _root(self, request: Request) -> Reply:
        return media.answer(
            request, 'Application-v5', documents.root(request.base)
        )

    def _system_state(self, request: Request) -> Reply:
        return media.answer(request, 'SystemState-v2', documents.SYSTEM_STATE)

    def _list_hosts(self, request: Request) -> Reply:
        texts = {}
        for host in self._store.hosts.values():
            key = (request.base, host['id'])
            source, text = self._host_texts.get(key, (None, b''))
            if source is not host:
                text = json.dumps(documents.host(request.base, host)).encode()
            texts[key] = (host, text)
        self._host_texts = texts
        body = b'[%b]' % b','.join(text for _, text in texts.values())
        return media.answer(request, 'collection.Host-v3', body)

    def _get_host(self, request: Request, host_id: str) -> Reply:
        host = documents.host(request.base, self._find_host(host_id))
        return media.answer(request, 'Host-v3', host)

    def _list_interfaces(self, request: Request, host_id: str) -> Reply:
        host = self._store.hosts.get(host_id)
        links = documents.interfaces(request.base, host) if host else []
        return media.answer(request, 'collection.Interface-v1', links)

    def _delete_host(self, request: Request, host_id: str) -> Reply:
        if self._find_host(host_id)['alive']:
            raise Failure(403, 'A host that is alive cannot be deleted.')
        if host_id in self._cluster.neutron.bindings_by_host:
            raise Failure(403, 'A host with bound ports cannot be deleted.')
        self._cluster.delete_host(host_id)
        return Reply(200)

    def _list_zones(self, request: Request) -> Reply:
        zones = self._store.zones.values()
        listed = [documents.zone(request.base, zone) for zone in zones]
        return media.answer(request, f'collection.{_ZONE}', listed)

    def _get_zone(self, request: Request, zone_id: str) -> Reply:
        zone = documents.zone(request.base, self._find_zone(zone_id))
        return media.answer(request, _ZONE, zone)

    def _create_zone(self, request: Request) -> Reply:
        body = _zone_body(request)
        zone_id = simulated.canonical_id(body.get('id') or str(uuid.uuid4()))
        if zone_id is None:
            raise _violation('id')
        if zone_id in self._store.zones:
            raise Failure(409, f'TunnelZone {zone_id} exists.')
        self._put_zone(zone_id, body)
        return media.created(request, zone_id)

    def _update_zone(self, request: Request, zone_id: str) -> Reply:
        body = _zone_body(request)
        self._find_zone(zone_id)
        self._put_zone(zone_id, body)
        return Reply(204)

    def _put_zone(self, zone_id: str, body: dict[str, str]) -> None:
        # As in MidoNet, a zone's own name counts as taken.
        if any(z['name'] == body['name'] for z in self._store.zones.values()):
            raise Failure(409, 'A tunnel zone of that name exists.')
        self._cluster.put_zone(zone_id, body['name'], body['type'])

    def _delete_zone(self, request: Request, zone_id: str) -> Reply:
        if zone_id in self._store.zones:
            self._cluster.delete_zone(zone_id)
        return Reply(204)

    def _list_members(self, request: Request, zone_id: str) -> Reply:
        members = self._cluster.members(self._members_zone_id(zone_id))
        listed = [documents.member(request.base, each) for each in members]
        return media.negotiate(request, f'collection.{_MEMBER}', listed)

    def _get_member(
        self, request: Request, zone_id: str, host_id: str
    ) -> Reply:
        member = self._find_member(zone_id, host_id)
        document = documents.member(request.base, member)
        return media.negotiate(request, _MEMBER, document)

    def _add_member(self, request: Request, zone_id: str) -> Reply:
        if not media.is_one_of(request, [_MEMBER, f'Gre{_MEMBER}']):
            raise Failure(415)
        body = media.json_object(request)
        host_id = simulated.canonical_id(body.get('hostId'))
        if host_id is None:
            raise _violation('hostId')
        if not simulated.is_ipv4(body.get('ipAddress')):
            raise _violation('ipAddress')
        zone_id = self._members_zone_id(zone_id)
        if self._cluster.member(zone_id, host_id):
            raise Failure(409)
        self._find_host(host_id)
        self._cluster.add_member(zone_id, host_id, body['ipAddress'])
        return media.created(request, host_id)

    def _remove_member(
        self, request: Request, zone_id: str, host_id: str
    ) -> Reply:
        member = self._find_member(zone_id, host_id)
        self._cluster.remove_member(member['tunnelZoneId'], member['hostId'])
        return Reply(204)

    def _find_host(self, host_id: str) -> storage.StoredHost:
        if host_id not in self._store.hosts:
            raise Failure(404, f'There is no Host with ID {host_id}.')
        return self._store.hosts[host_id]

    def _find_zone(self, zone_id: str) -> storage.StoredZone:
        if zone_id not in self._store.zones:
            raise Failure(404, f'There is no TunnelZone with ID {zone_id}.')
        return self._store.zones[zone_id]

    def _members_zone_id(self, text: str) -> str:
        """Find a member route's zone. Only these routes accept upper case."""
        zone_id = simulated.canonical_id(text)
        if zone_id is None:
            raise Failure(404)
        return self._find_zone(zone_id)['id']

    def _find_member(self, zone_id: str, host_id: str) -> storage.StoredMember:
        member_id = simulated.canonical_id(host_id)
        if member_id is None:
            raise Failure(500, 'Invalid UUID string.')
        member = self._cluster.member(
            self._members_zone_id(zone_id), member_id
        )
        if member is None:
            raise Failure(404)
        return member


def _violation(field: str) -> Failure:
    violations = [{'property': field, 'message': 'is missing or invalid'}]
    return Failure(400, 'Validation error(s) found', violations=violations)


def _zone_body(request: Request) -> dict[str, str]:
    sent = request.headers.get_content_type()
    if sent != media.JSON and not media.is_one_of(request, [_ZONE]):
        raise Failure(406 if sent.startswith('application/vnd.') else 415)
    body = media.json_object(request)
    name = body.get('name')
    if not isinstance(name, str) or not 1 <= len(name) <= 255:
        raise _violation('name')
    if body.get('type') not in ('gre', 'vxlan', 'vtep'):
        raise _violation('type')
    return body
