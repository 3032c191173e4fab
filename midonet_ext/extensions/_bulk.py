# SPDX-License-Identifier: Apache-2.0
"""Refuse a bulk request that is too large, before Neutron looks at it.

Neutron copies, validates and authorizes every item before it calls a plugin,
which takes seconds. It has two routers, and each needs the check: one serves
``/things``, and Pecan serves other spellings, such as ``/things/``.
"""

import contextlib

from neutron.api import extensions
from neutron.pecan_wsgi.controllers import resource as pecan_resource
from neutron.pecan_wsgi.controllers import utils as pecan_utils
from oslo_serialization import jsonutils
import pecan
from pecan import routing

from midonet_ext import exceptions
from midonet_ext._i18n import _
from midonet_ext.extensions import _routes


def check(body: object, collection: str, limit: int) -> None:
    """Refuse a body whose list of items is malformed or too long."""
    if not isinstance(body, dict):
        return
    items = body.get(collection, [])
    if not isinstance(items, list):
        reason = _('Expected a list under "%s".') % collection
    elif len(items) > limit:
        reason = _('A request takes at most %(limit)d %(collection)s.') % {
            'limit': limit,
            'collection': collection,
        }
    elif any(isinstance(item, dict) and collection in item for item in items):
        reason = _('An item cannot hold more "%s".') % collection
    else:
        return
    raise exceptions.InvalidRequest(reason=reason)


def collection(
    name: str, plugin: object, attributes: _routes.Attributes, limit: int
) -> extensions.ResourceExtension:
    """Return the route of a collection that takes bulks up to the limit."""
    return _routes.collection(
        name,
        plugin,
        attributes,
        controller_class=_LimitedCollection,
        limit=limit,
    )


def pecan_collection(
    name: str, plugin: object, attributes: _routes.Attributes, limit: int
) -> pecan_utils.PecanResourceExtension:
    """Return the same route for Pecan."""
    controller = pecan_resource.CollectionsController(
        name, name.removesuffix('s'), plugin, attributes
    )
    return pecan_utils.PecanResourceExtension(
        name, _LimitedRoute(controller, limit), plugin
    )


class _LimitedCollection(_routes.Collection):
    """Checks a bulk request's size for Neutron's older router."""

    def __init__(self, *args: object, limit: int, **kwargs: object) -> None:
        super().__init__(*args, allow_bulk=True, **kwargs)
        self._limit = limit

    def create(
        self, request: _routes.Request, body: object = None, **kwargs: object
    ) -> object:
        check(body, self._collection, self._limit)
        return super().create(request, body, **kwargs)


class _LimitedRoute:
    """Checks a bulk request's size for Pecan.

    The check is part of routing, because Neutron's hooks validate the items
    before any controller runs.
    """

    def __init__(
        self, controller: pecan_resource.CollectionsController, limit: int
    ) -> None:
        self.collection = controller.collection
        self.resource = controller.resource
        self._controller = controller
        self._limit = limit

    @pecan.expose()
    def _route(self, segments: list[str], request: pecan.Request) -> object:
        if request.method == 'POST':
            # Neutron refuses a body that is not JSON.
            with contextlib.suppress(ValueError):
                body = jsonutils.loads(request.body)
                check(body, self.collection, self._limit)
        return routing.lookup_controller(self._controller, segments, request)
