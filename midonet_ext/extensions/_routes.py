# SPDX-License-Identifier: Apache-2.0
"""What our API extensions share."""

from typing import Any, ClassVar, NoReturn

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


def _no_such_route(*args: object, **kwargs: object) -> NoReturn:
    raise webob.exc.HTTPNotFound(_('The resource could not be found.'))


class Collection(base.Controller):
    """Neutron routes ``/new`` and ``/{id}/edit``, and then answers 500."""

    new = edit = _no_such_route


def collection(
    name: str,
    plugin: object,
    attributes: Any,
    prefix: str = '',
    controller_class: type[Collection] = Collection,
    **more: Any,
) -> extensions.ResourceExtension:
    controller = controller_class(
        plugin,
        name,
        name.removesuffix('s'),
        attributes,
        allow_pagination=True,
        allow_sorting=True,
        **more,
    )
    return extensions.ResourceExtension(
        name,
        resource.Resource(controller, faults.FAULT_MAP),
        path_prefix=prefix,
        attr_map=attributes,
    )


class Controller:
    """A route of our own making. What it does not define gets 404."""

    name: ClassVar[str]
    # Such as 'agent', which gives each action the argument ``agent_id``.
    parent: ClassVar[str | None] = None
    prefix: ClassVar[str] = ''
    statuses: ClassVar[dict[str, int]] = {'create': 201, 'delete': 204}
    collection_methods: ClassVar[dict[str, str]] = {}

    index: Any = _no_such_route
    show: Any = _no_such_route
    create: Any = _no_such_route
    update: Any = _no_such_route
    delete: Any = _no_such_route
    new = edit = _no_such_route

    @classmethod
    def route(cls) -> extensions.ResourceExtension:
        parent = {
            'member_name': cls.parent,
            'collection_name': f'{cls.parent}s',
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
    """An extension that only adds routes."""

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
    def get_resources(cls) -> list[Any]:
        return [controller.route() for controller in cls.routes]


def unwrap(body: object, name: str, *allowed: str) -> dict[str, Any]:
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


def find_agent(request: Any, agent_id: str) -> dict[str, Any]:
    """Take any agent's id, MidoNet's too, or answer 404."""
    # The caller has passed the route's own policy.
    agent: dict[str, Any] = directory.get_plugin().get_agent(
        request.context.elevated(), text.one_line(agent_id, 255)
    )
    return agent
