# SPDX-License-Identifier: Apache-2.0
"""Rows as the API shows them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from neutron_lib import constants
from neutron_lib import context as n_context

from midonet_ext.common import lbaas_fields
from midonet_ext.db.models import loadbalancer as models
from midonet_ext.scheduler import bindings

View = dict[str, Any]

HTTP_FIELDS = ('http_method', 'url_path', 'expected_codes')
_FOR_PROJECTS = 'The load balancer has failed. An admin can see why.'


def of(context: n_context.Context, rows: Sequence[Any]) -> list[View]:
    """Take rows of one kind, in the transaction that loaded them."""
    viewer = _Viewer(context, {i for row in rows for i in _pool_ids(row)})
    shapes: dict[type, Callable[[Any], View]] = {
        models.Pool: viewer.pool,
        models.Vip: viewer.vip,
        models.PoolMember: viewer.member,
        models.Monitor: viewer.monitor,
    }
    common = 'id', 'project_id', 'tenant_id', 'admin_state_up'
    return [{**pick(row, *common), **shapes[type(row)](row)} for row in rows]


def pick(row: object, *names: str) -> View:
    return {name: getattr(row, name) for name in names}


def _pool_ids(row: Any) -> Iterable[str]:
    if isinstance(row, models.Monitor):
        return (link.pool_id for link in row.links)
    return [row.id if isinstance(row, models.Pool) else row.pool_id]


class _Viewer:
    def __init__(self, context: n_context.Context, pool_ids: set[str]) -> None:
        self._is_admin = context.is_admin
        self._states = bindings.states(context.session.connection(), pool_ids)

    def pool(self, row: models.Pool) -> View:
        """A pool is pending while anything in it is."""
        state = self._states[row.id]
        return {
            **pick(row, 'name', 'description', 'subnet_id'),
            **pick(row, 'protocol', 'lb_method'),
            **self._show(state.status(1, state.revision)),
            'provider': state.driver,
            'availability_zone_hints': state.zone_list,
            'vip_id': row.vip and row.vip.id,
            'members': [member.id for member in row.members],
            'health_monitors': [link.monitor_id for link in row.links],
            'health_monitors_status': [
                {'monitor_id': link.monitor_id, **self._status(link)}
                for link in row.links
            ],
        }

    def vip(self, row: models.Vip) -> View:
        persistence = {'type': row.persistence}
        if row.cookie_name:
            persistence['cookie_name'] = row.cookie_name
        return {
            **pick(row, 'name', 'description', 'pool_id', 'subnet_id'),
            **pick(row, 'port_id', 'address', 'protocol', 'protocol_port'),
            **self._status(row),
            'connection_limit': row.connection_limit,
            'session_persistence': persistence if row.persistence else None,
        }

    def member(self, row: models.PoolMember) -> View:
        status = self._status(row)
        if status['status'] == constants.ACTIVE and not row.healthy:
            reason = 'It fails its health check.'
            status = self._show(bindings.Status(constants.INACTIVE, reason))
        shown = pick(row, 'pool_id', 'address', 'protocol_port', 'weight')
        return {**shown, **status}

    def monitor(self, row: models.Monitor) -> View:
        is_http = row.type in (lbaas_fields.HTTP, lbaas_fields.HTTPS)
        return {
            **pick(row, 'type', 'delay', 'timeout', 'max_retries'),
            **(pick(row, *HTTP_FIELDS) if is_http else {}),
            'pools': [
                {'pool_id': link.pool_id, **self._status(link)}
                for link in row.links
            ],
        }

    def _status(self, part: Any) -> View:
        state = self._states[part.pool_id]
        return self._show(state.status(part.created, part.changed))

    def _show(self, status: bindings.Status) -> View:
        is_hidden = status.name == constants.ERROR and not self._is_admin
        return {
            'status': status.name,
            'status_description': _FOR_PROJECTS
            if is_hidden
            else status.reason,
        }
