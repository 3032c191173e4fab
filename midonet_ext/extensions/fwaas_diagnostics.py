# SPDX-License-Identifier: Apache-2.0
"""The ``fwaas-diagnostics`` extension: counters, log, check and trace."""

from typing import Any

from neutron import policy
from neutron_lib.api import converters
from neutron_lib.plugins import directory

from midonet_ext import exceptions
from midonet_ext._i18n import _
from midonet_ext.common import text
from midonet_ext.extensions import _routes

_MAX_LOG_RATE = 100


class _FirewallController(_routes.Controller):
    prefix = '/fwaas'


class _CountersController(_FirewallController):
    name = 'counters'
    parent = 'firewall_group'

    def index(
        self,
        request: _routes.Request,
        firewall_group_id: str,
        **unused: object,
    ) -> _routes.Reply:
        action = 'get_firewall_group_counters'
        group_id = _authorize(request, action, self.parent, firewall_group_id)
        counters = _plugin().get_firewall_counters(request.context, group_id)
        return {self.name: counters}


class _LogController(_FirewallController):
    name = 'log'
    parent = 'firewall_group'
    collection_methods = {'change': 'PUT'}

    def index(
        self,
        request: _routes.Request,
        firewall_group_id: str,
        **unused: object,
    ) -> _routes.Reply:
        action = 'get_firewall_group_log'
        group_id = _authorize(request, action, self.parent, firewall_group_id)
        return {'log': _plugin().get_firewall_log(request.context, group_id)}

    def change(
        self,
        request: _routes.Request,
        firewall_group_id: str,
        body: object = None,
    ) -> _routes.Reply:
        action = 'update_firewall_group_log'
        group_id = _authorize(request, action, self.parent, firewall_group_id)
        changes = _routes.unwrap(body, 'log', 'enabled', 'rate_limit')
        log = _plugin().update_firewall_log(
            request.context,
            group_id,
            converters.convert_to_boolean_if_not_none(changes.get('enabled')),
            _routes.whole_number(changes, 'rate_limit', _MAX_LOG_RATE),
        )
        return {'log': log}


class _CheckController(_FirewallController):
    name = 'check'
    parent = 'firewall_policy'

    def index(
        self,
        request: _routes.Request,
        firewall_policy_id: str,
        **unused: object,
    ) -> _routes.Reply:
        action = 'get_firewall_policy_check'
        found = _authorize(request, action, self.parent, firewall_policy_id)
        return {
            'check': _plugin().check_firewall_policy(request.context, found)
        }


class _TraceController(_FirewallController):
    name = 'firewall_trace'

    def index(
        self, request: _routes.Request, **unused: object
    ) -> _routes.Reply:
        context = request.context
        own = {'project_id': context.project_id}
        policy.enforce(context, 'get_firewall_trace', own)
        query = dict(request.GET)
        if len(query) < len(request.GET):
            raise exceptions.InvalidRequest(
                reason=_('A trace takes each parameter once.')
            )
        return {self.name: _plugin().trace_firewall(context, query)}


def _plugin() -> Any:
    return directory.get_plugin('FIREWALL_V2')


def _authorize(
    request: _routes.Request, action: str, resource: str, resource_id: str
) -> str:
    """Return a group's or a policy's id as stored, or answer 403 or 404."""
    show = getattr(_plugin(), f'get_{resource}')
    found = show(request.context, text.one_line(resource_id, 255))
    policy.enforce(request.context, action, found)
    return str(found['id'])


class Fwaas_diagnostics(_routes.Descriptor):
    """Count, log and trace what firewall groups do, and check policies."""

    alias = 'fwaas-diagnostics'
    title = 'Firewall diagnostics'
    routes = [
        _CountersController,
        _LogController,
        _CheckController,
        _TraceController,
    ]
