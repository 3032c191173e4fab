# SPDX-License-Identifier: Apache-2.0
"""The ``midonet-overlay`` extension: ``/midonet_objects``."""

from neutron import policy
from neutron_lib.plugins import directory

from midonet_ext import constants
from midonet_ext import exceptions
from midonet_ext.common import text
from midonet_ext.extensions import _routes
from midonet_ext.extensions import _search


class _ObjectsController(_routes.Controller):
    name = 'midonet_objects'

    def index(self, request: _routes.Request, **_: object) -> _routes.Reply:
        policy.enforce(request.context, 'get_midonet_object', {})
        query = _search.Query(request, ('kind', 'status'), ('id', 'host'))
        found = directory.get_plugin().get_midonet_objects(
            request.context,
            *query.paging,
            ids=request.GET.getall('id'),
            hosts=request.GET.getall('host'),
            kind=query.choice('kind', constants.SHOWN_KINDS),
            status=query.choice('status', constants.OBJECT_STATUSES),
        )
        return query.reply(self.name, found)

    def show(
        self, request: _routes.Request, id: str, **_: object
    ) -> _routes.Reply:
        policy.enforce(request.context, 'get_midonet_object', {})
        plugin = directory.get_plugin()
        for found in plugin.get_midonet_objects(request.context, 1, ids=[id]):
            return {'midonet_object': found}
        raise exceptions.MidonetObjectNotFound(id=text.one_line(id, 64))


class Midonet_overlay(_routes.Descriptor):
    """Show whether each network, router and so on is in force."""

    alias = 'midonet-overlay'
    title = 'MidoNet overlay'
    routes = [_ObjectsController]
