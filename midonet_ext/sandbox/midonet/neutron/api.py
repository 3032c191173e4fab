# SPDX-License-Identifier: Apache-2.0
"""The routes below /neutron."""

from collections.abc import Callable
import dataclasses
from typing import Generic, cast

from midonet_ext.sandbox.midonet import cluster as simulated
from midonet_ext.sandbox.midonet import documents
from midonet_ext.sandbox.midonet import media
from midonet_ext.sandbox.midonet.neutron import fields
from midonet_ext.sandbox.midonet.neutron import floating_ips
from midonet_ext.sandbox.midonet.neutron import interfaces
from midonet_ext.sandbox.midonet.neutron import models
from midonet_ext.sandbox.midonet.neutron import networks
from midonet_ext.sandbox.midonet.neutron import ports
from midonet_ext.sandbox.midonet.neutron import routers
from midonet_ext.sandbox.midonet.neutron import security_groups
from midonet_ext.sandbox.midonet.neutron import transactions
from midonet_ext.sandbox.midonet.neutron.state import State
from midonet_ext.sandbox.midonet.neutron.state import find
from midonet_ext.sandbox.midonet.neutron.translator import Model
from midonet_ext.sandbox.midonet.neutron.translator import Translator
from midonet_ext.sandbox.simulation import messages
from midonet_ext.sandbox.simulation.messages import Failure
from midonet_ext.sandbox.simulation.messages import Reply
from midonet_ext.sandbox.simulation.messages import Request


def routes(cluster: simulated.Cluster) -> list[messages.Route]:
    state = cluster.neutron
    unwrapped = [
        *_Collection(
            'Network',
            fields.NETWORK,
            networks.NetworkTranslator(state, state.networks),
        ).routes('networks'),
        *_Collection(
            'Subnet',
            fields.SUBNET,
            networks.SubnetTranslator(state, state.subnets),
        ).routes('subnets'),
        *_Collection(
            'Port', fields.PORT, ports.PortTranslator(state, state.ports)
        ).routes('ports'),
        *_Collection(
            'SecurityGroup',
            fields.SECURITY_GROUP,
            security_groups.GroupTranslator(state, state.groups),
        ).routes('security_groups'),
        *_Collection(
            'SecurityGroupRule',
            fields.SECURITY_GROUP_RULE,
            security_groups.RuleTranslator(state, state.rules),
            allows_put=False,
        ).routes('security_group_rules'),
        *_Collection(
            'Router',
            fields.ROUTER,
            routers.RouterTranslator(state, state.routers),
            allows_bulk=False,
        ).routes('routers'),
        *_Collection(
            'FloatingIp',
            fields.FLOATING_IP,
            floating_ips.FloatingIpTranslator(state, state.floating_ips),
            allows_bulk=False,
        ).routes('floating_ips'),
        _interface_route(state, 'add', interfaces.add),
        _interface_route(state, 'remove', interfaces.remove),
    ]
    return transactions.wrap_writes(cluster, unwrapped)


@dataclasses.dataclass
class _Collection(Generic[Model]):
    """Serves the objects of one kind."""

    # As in the kind's media type.
    name: str
    known_fields: fields.Fields
    translator: Translator[Model]
    allows_bulk: bool = True
    allows_put: bool = True

    def routes(self, path: str) -> list[messages.Route]:
        path = f'/neutron/{path}'
        served: list[messages.Route] = [
            ('GET', path, self._list),
            ('POST', path, self._post),
            ('GET', f'{path}/*', self._get),
            ('DELETE', f'{path}/*', self._delete),
        ]
        if self.allows_put:
            served.append(('PUT', f'{path}/*', self._put))
        return served

    @property
    def _single_type(self) -> str:
        return f'neutron.{self.name}-v1'

    @property
    def _list_type(self) -> str:
        return f'neutron.{self.name}s-v1'

    def _list(self, request: Request) -> Reply:
        listed = map(self.translator.read, self.translator.table.values())
        return media.negotiate(request, self._list_type, list(listed))

    def _get(self, request: Request, object_id: str) -> Reply:
        media_type = media.accepted_type(request, self._single_type)
        stored = find(self.translator.table, _path_id(object_id))
        return Reply(200, self.translator.read(stored), media_type)

    def _post(self, request: Request) -> Reply:
        if self.allows_bulk and media.is_one_of(request, [self._list_type]):
            return self._post_bulk(request)
        media_type = _check_types(request, self._single_type)
        sent = fields.read(self.known_fields, media.json_body(request))
        new = self._stored(sent)
        self.translator.create(new)
        reply = media.created(request, new['id'])
        return dataclasses.replace(reply, body=sent, content_type=media_type)

    def _post_bulk(self, request: Request) -> Reply:
        media_type = media.accepted_type(request, self._list_type)
        bodies = media.json_body(request)
        if not isinstance(bodies, list):
            raise Failure(400, 'The body is not a JSON array.')
        created = [
            self._stored(fields.read(self.known_fields, body))
            for body in bodies
        ]
        for position, new in enumerate(created):
            try:
                self.translator.create(new)
            except Failure as failure:
                # MidoNet reports a conflict properly only for the first.
                if position and failure.reply.status == 409:
                    raise Failure(500, str(failure)) from None
                raise
        return Reply(201, created, media_type)

    def _put(self, request: Request, object_id: str) -> Reply:
        object_id = _path_id(object_id)
        media_type = _check_types(request, self._single_type)
        sent = fields.read(self.known_fields, media.json_body(request))
        sent['id'] = object_id
        old = find(self.translator.table, object_id)
        self.translator.update(old, self._stored(sent))
        return Reply(200, sent, media_type)

    def _delete(self, request: Request, object_id: str) -> Reply:
        if old := self.translator.table.get(_path_id(object_id)):
            self.translator.delete(old)
        return Reply(204)

    def _stored(self, sent: documents.Document) -> Model:
        if sent['id'] is None:
            raise Failure(500, 'The id is missing.')
        return cast(Model, fields.stored(sent))


def _interface_route(
    state: State,
    verb: str,
    apply: Callable[[State, models.RouterInterface], None],
) -> messages.Route:
    def handle(request: Request, router_id: str) -> Reply:
        # The router is the one in the body.
        _path_id(router_id)
        if not media.is_one_of(request, ['neutron.RouterInterface-v1']):
            raise Failure(415)
        sent = fields.read(fields.ROUTER_INTERFACE, media.json_body(request))
        apply(state, cast(models.RouterInterface, sent))
        return Reply(204)

    return 'PUT', f'/neutron/routers/*/{verb}_router_interface', handle


def _check_types(request: Request, kind: str) -> str:
    """Check a write's Content-Type and Accept, and return the reply's type."""
    if not media.is_one_of(request, [kind]):
        raise Failure(415)
    return media.accepted_type(request, kind)


def _path_id(text: str) -> str:
    object_id = simulated.canonical_id(text)
    if object_id is None:
        raise Failure(404)
    return object_id
