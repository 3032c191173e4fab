# SPDX-License-Identifier: Apache-2.0
"""The ``midonet-hosts`` extension: the hosts, and how current they are."""

import ipaddress

from neutron import policy
from neutron_lib.plugins import directory

from midonet_ext import constants
from midonet_ext import exceptions
from midonet_ext._i18n import _
from midonet_ext.common import text
from midonet_ext.extensions import _routes
from midonet_ext.extensions import _search

_CHOICES = {
    'state': constants.HOST_STATES,
    'membership': constants.HOST_MEMBERSHIPS,
    'finding': constants.HOST_FINDINGS,
}


class _HostsController(_routes.Controller):
    name = 'midonet_hosts'

    def index(self, request: _routes.Request, **_: object) -> _routes.Reply:
        policy.enforce(request.context, 'get_midonet_host', {})
        query = _search.Query(request, (*_CHOICES, 'name', 'address'), ['id'])
        hosts = directory.get_plugin().get_midonet_hosts(
            request.context,
            *query.paging,
            ids=request.GET.getall('id'),
            name=query.values.get('name'),
            network=_network(query.values.get('address')),
            **{key: query.choice(key, _CHOICES[key]) for key in _CHOICES},
        )
        return query.reply(self.name, hosts)

    def show(
        self, request: _routes.Request, id: str, **_: object
    ) -> _routes.Reply:
        policy.enforce(request.context, 'get_midonet_host', {})
        plugin = directory.get_plugin()
        for host in plugin.get_midonet_hosts(request.context, 1, ids=[id]):
            return {'midonet_host': host}
        raise exceptions.MidonetAgentNotFound(id=text.one_line(id, 64))


class _ClusterController(_routes.Controller):
    name = 'midonet_cluster'

    def index(self, request: _routes.Request, **_: object) -> _routes.Reply:
        policy.enforce(request.context, 'get_midonet_host', {})
        plugin = directory.get_plugin()
        return {self.name: plugin.get_midonet_cluster(request.context)}


def _network(
    value: str | None,
) -> ipaddress.IPv4Network | ipaddress.IPv6Network | None:
    try:
        return ipaddress.ip_network(value, strict=False) if value else None
    except ValueError:
        raise exceptions.InvalidRequest(
            reason=_('%.64a is not an IP address or a subnet.') % value
        ) from None


class Midonet_hosts(_routes.Descriptor):
    """Search MidoNet's hosts, each with its membership and its findings."""

    alias = 'midonet-hosts'
    title = 'MidoNet hosts'
    routes = [_HostsController, _ClusterController]
