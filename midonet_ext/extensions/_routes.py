# SPDX-License-Identifier: Apache-2.0
"""Base classes and helpers for the routes of our API extensions."""

from collections.abc import Callable, Mapping
import re
from typing import ClassVar, NoReturn, TypeAlias

from neutron.api import extensions
from neutron.api.v2 import base
from neutron.api.v2 import resource
from neutron_lib.api import extensions as api_extensions
from neutron_lib.api import faults
from neutron_lib.plugins import directory
import webob.exc

from midonet_ext import exceptions
from midonet_ext._i18n import _
from midonet_ext.common import text

Request: TypeAlias = resource.Request
# A JSON object that the API answers with.
Reply = Mapping[str, object]
# A collection's part of an API definition: each attribute's properties.
Attributes = Mapping[str, Mapping[str, object]]


def no_such_route(*args: object, **kwargs: object) -> NoReturn:
    raise webob.exc.HTTPNotFound(_('The resource could not be found.'))


class Collection(base.Controller):
    """Neutron's controller for a collection, less two broken routes.

    Neutron also routes ``/new`` and ``/{id}/edit``, and would answer 500.
    """

    new = edit = no_such_route


def collection(
    name: str,
    plugin: object,
    attributes: Attributes,
    prefix: str = '',
    controller_class: type[Collection] = Collection,
    **options: object,
) -> extensions.ResourceExtension:
    """Return the route of a collection that a plugin serves in full."""
    controller = controller_class(
        plugin,
        name,
        name.removesuffix('s'),
        attributes,
        allow_pagination=True,
        allow_sorting=True,
        **options,
    )
    return extensions.ResourceExtension(
        name,
        resource.Resource(controller, faults.FAULT_MAP),
        path_prefix=prefix,
        attr_map=attributes,
    )


class Controller:
    """The base of a route that is not one of Neutron's usual collections.

    A subclass defines any of ``index``, ``show``, ``create``, ``update`` and
    ``delete``, and the others answer 404. Neutron checks nothing for such a
    route, so each action must enforce its policy and validate its body.
    """

    # The route's segment of the path.
    name: ClassVar[str]
    # Such as 'agent', which gives each action the argument ``agent_id``.
    parent: ClassVar[str | None] = None
    prefix: ClassVar[str] = ''
    # The HTTP status of each action that does not answer 200.
    statuses: ClassVar[dict[str, int]] = {'create': 201, 'delete': 204}
    # More actions on the collection, each with its HTTP method.
    collection_methods: ClassVar[dict[str, str]] = {}

    index: Callable[..., object] = no_such_route
    show: Callable[..., object] = no_such_route
    create: Callable[..., object] = no_such_route
    update: Callable[..., object] = no_such_route
    delete: Callable[..., object] = no_such_route
    new = edit = no_such_route

    @classmethod
    def route(cls) -> extensions.ResourceExtension:
        parent = {
            'member_name': cls.parent,
            'collection_name': re.sub('ys$', 'ies', f'{cls.parent}s'),
        }
        return extensions.ResourceExtension(
            cls.name,
            resource.Resource(
                cls(), faults.FAULT_MAP, action_status=cls.statuses
            ),
            parent if cls.parent else None,
            path_prefix=cls.prefix,
            collection_methods=cls.collection_methods,
        )


class Descriptor(api_extensions.ExtensionDescriptor):
    """The base of an extension that only adds routes.

    The API shows a subclass's docstring as the extension's description.
    """

    alias: ClassVar[str]
    title: ClassVar[str]
    routes: ClassVar[list[type[Controller]]]

    @classmethod
    def get_name(cls) -> str:
        return cls.title

    @classmethod
    def get_alias(cls) -> str:
        return cls.alias

    @classmethod
    def get_description(cls) -> str:
        return cls.__doc__ or ''

    @classmethod
    def get_updated(cls) -> str:
        return '2026-12-25T00:00:00-00:00'

    @classmethod
    def get_resources(cls) -> list[extensions.ResourceExtension]:
        return [controller.route() for controller in cls.routes]


def unwrap(body: object, name: str, *allowed: str) -> Mapping[str, object]:
    """Return the object that a request's body holds under that name."""
    inner = body.get(name) if isinstance(body, dict) else None
    if not isinstance(inner, dict):
        raise exceptions.InvalidRequest(
            reason=_('Expected an object under "%s" in the body.') % name
        )
    if unknown := inner.keys() - set(allowed):
        raise exceptions.InvalidRequest(
            reason=_('Unrecognized attribute %.64a.') % min(unknown)
        )
    return inner


def whole_number(
    fields: Mapping[str, object], name: str, most: int
) -> int | None:
    """Return a field's value from 1 to ``most``, or None if it has none."""
    value = fields.get(name)
    if isinstance(value, str) and value.isdecimal() and len(value) < 9:
        value = int(value)
    if value is None:
        return None
    if type(value) is int and 1 <= value <= most:
        return value
    reason = _('%(name)s takes a whole number from 1 to %(most)d.')
    raise exceptions.InvalidRequest(
        reason=reason % {'name': name, 'most': most}
    )


def find_agent(request: Request, agent_id: str) -> Reply:
    """Return an agent of any type, or answer 404.

    The agent is read as an admin, so enforce the route's policy first.
    """
    agent: Reply = directory.get_plugin().get_agent(
        request.context.elevated(), text.one_line(agent_id, 255)
    )
    return agent
