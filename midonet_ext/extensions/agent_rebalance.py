# SPDX-License-Identifier: Apache-2.0
"""The ``agent-rebalance`` extension: ``/agent_rebalance``."""

from collections.abc import Mapping
from typing import Any

from neutron import policy
from neutron_lib.api import converters
from neutron_lib.plugins import directory

from midonet_ext import exceptions
from midonet_ext._i18n import _
from midonet_ext.common import text
from midonet_ext.extensions import _routes


class _RebalanceController(_routes.Controller):
    name = 'agent_rebalance'
    statuses = {'cancel': 204}
    collection_methods = {'cancel': 'DELETE'}

    def index(
        self, request: _routes.Request, **unused: object
    ) -> _routes.Reply:
        plugin = _authorize(request, 'get')
        return {'rebalance': plugin.get_rebalance(request.context)}

    def create(
        self, request: _routes.Request, body: object = None
    ) -> _routes.Reply:
        plugin = _authorize(request, 'create')
        body = {'rebalance': {}} if body in (None, {}) else body
        options = _routes.unwrap(
            body, 'rebalance', 'dry_run', 'agent_type', 'host'
        )
        shown = plugin.start_rebalance(
            request.context,
            _parse_name(options, 'agent_type'),
            _parse_name(options, 'host'),
            converters.convert_to_boolean(options.get('dry_run', False)),
        )
        return {'rebalance': shown}

    def cancel(self, request: _routes.Request, **unused: object) -> None:
        _authorize(request, 'delete').cancel_rebalance(request.context)


def _authorize(request: _routes.Request, verb: str) -> Any:
    """Enforce the policy, and return the plugin."""
    policy.enforce(request.context, f'{verb}_agent_rebalance', {})
    return directory.get_plugin('agent_drain')


def _parse_name(options: Mapping[str, object], key: str) -> str | None:
    value = options.get(key)
    if value is None:
        return None
    if isinstance(value, str) and value.strip():
        return text.one_line(value, 255)
    raise exceptions.InvalidRequest(reason=_('%s takes a name.') % key)


class Agent_rebalance(_routes.Descriptor):
    """Even out the networks, routers and pools among the agents."""

    alias = 'agent-rebalance'
    title = 'Agent rebalance'
    routes = [_RebalanceController]
