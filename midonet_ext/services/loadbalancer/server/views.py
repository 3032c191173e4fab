# SPDX-License-Identifier: Apache-2.0
"""Turn the load balancers' rows into the resources that the API shows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NotRequired, TypedDict

from neutron_lib import constants
from neutron_lib import context as n_context

from midonet_ext.common import lbaas_fields
from midonet_ext.db.models import loadbalancer as models
from midonet_ext.scheduler import bindings
from midonet_ext.services.loadbalancer.server import port_status

Row = models.Pool | models.Vip | models.PoolMember | models.Monitor
# A resource of any kind, or the fields of it that a request has selected.
View = dict[str, object]

HTTP_FIELDS = ('http_method', 'url_path', 'expected_codes')
_COMMON_FIELDS = ('id', 'project_id', 'tenant_id', 'admin_state_up')
_ERROR_FOR_PROJECTS = 'The load balancer has failed. An admin can see why.'


class _StatusFields(TypedDict):
    status: str
    status_description: str | None


class _MonitorOfPool(_StatusFields):
    monitor_id: str


class _PoolOfMonitor(_StatusFields):
    pool_id: str


class _PoolFields(_StatusFields):
    name: str
    description: str
    subnet_id: str
    protocol: str
    lb_method: str
    provider: str
    availability_zone_hints: Sequence[str]
    vip_id: str | None
    members: list[str]
    health_monitors: list[str]
    health_monitors_status: list[_MonitorOfPool]


class _VipFields(_StatusFields):
    name: str
    description: str
    pool_id: str
    subnet_id: str
    port_id: str
    address: str
    protocol: str
    protocol_port: int
    connection_limit: int
    session_persistence: dict[str, str | None] | None


class _MemberFields(_StatusFields):
    pool_id: str
    address: str
    protocol_port: int
    weight: int


class _MonitorFields(TypedDict):
    type: str
    delay: int
    timeout: int
    max_retries: int
    pools: list[_PoolOfMonitor]
    # Only HTTP and HTTPS monitors show these.
    http_method: NotRequired[str]
    url_path: NotRequired[str]
    expected_codes: NotRequired[str]


def from_rows(context: n_context.Context, rows: Sequence[Row]) -> list[View]:
    """Return the rows' views. Call it in the transaction that loaded them."""
    builder = _Builder(context, {i for row in rows for i in _pool_ids(row)})
    return [
        {
            **{name: getattr(row, name) for name in _COMMON_FIELDS},
            **builder.fields(row),
        }
        for row in rows
    ]


def pool_status(state: bindings.State) -> bindings.Status:
    """Return a pool's status. A pool is pending while anything in it is."""
    return state.status(1, state.revision)


def member_status(
    state: bindings.State, created: int, changed: int, healthy: bool
) -> bindings.Status:
    """Return a member's status, from its pool's binding and its columns."""
    status = state.status(created, changed)
    if status.name == constants.ACTIVE and not healthy:
        reason = 'It fails its health check.'
        return bindings.Status(constants.INACTIVE, reason)
    return status


def _pool_ids(row: Row) -> Iterable[str]:
    if isinstance(row, models.Monitor):
        return (link.pool_id for link in row.links)
    return [row.id if isinstance(row, models.Pool) else row.pool_id]


class _Builder:
    """Builds the fields of rows, with statuses from their pools' bindings."""

    def __init__(self, context: n_context.Context, pool_ids: set[str]) -> None:
        self._is_admin = context.is_admin
        self._states = port_status.states(
            context.session.connection(), pool_ids
        )

    def fields(self, row: Row) -> Mapping[str, object]:
        if isinstance(row, models.Pool):
            return self._pool(row)
        if isinstance(row, models.Vip):
            return self._vip(row)
        if isinstance(row, models.PoolMember):
            return self._member(row)
        return self._monitor(row)

    def _pool(self, row: models.Pool) -> _PoolFields:
        state = self._states[row.id]
        return {
            'name': row.name,
            'description': row.description,
            'subnet_id': row.subnet_id,
            'protocol': row.protocol,
            'lb_method': row.lb_method,
            **self._status_fields(pool_status(state)),
            'provider': state.driver,
            'availability_zone_hints': state.zone_list,
            'vip_id': row.vip.id if row.vip else None,
            'members': [member.id for member in row.members],
            'health_monitors': [link.monitor_id for link in row.links],
            'health_monitors_status': [
                {'monitor_id': link.monitor_id, **self._part_status(link)}
                for link in row.links
            ],
        }

    def _vip(self, row: models.Vip) -> _VipFields:
        persistence = {'type': row.persistence}
        if row.cookie_name:
            persistence['cookie_name'] = row.cookie_name
        return {
            'name': row.name,
            'description': row.description,
            'pool_id': row.pool_id,
            'subnet_id': row.subnet_id,
            'port_id': row.port_id,
            'address': row.address,
            'protocol': row.protocol,
            'protocol_port': row.protocol_port,
            **self._part_status(row),
            'connection_limit': row.connection_limit,
            'session_persistence': persistence if row.persistence else None,
        }

    def _member(self, row: models.PoolMember) -> _MemberFields:
        state = self._states[row.pool_id]
        status = member_status(state, row.created, row.changed, row.healthy)
        return {
            'pool_id': row.pool_id,
            'address': row.address,
            'protocol_port': row.protocol_port,
            'weight': row.weight,
            **self._status_fields(status),
        }

    def _monitor(self, row: models.Monitor) -> _MonitorFields:
        fields: _MonitorFields = {
            'type': row.type,
            'delay': row.delay,
            'timeout': row.timeout,
            'max_retries': row.max_retries,
            'pools': [
                {'pool_id': link.pool_id, **self._part_status(link)}
                for link in row.links
            ],
        }
        if row.type in (lbaas_fields.HTTP, lbaas_fields.HTTPS):
            fields['http_method'] = row.http_method
            fields['url_path'] = row.url_path
            fields['expected_codes'] = row.expected_codes
        return fields

    def _part_status(
        self, part: models.Vip | models.PoolMember | models.MonitorLink
    ) -> _StatusFields:
        state = self._states[part.pool_id]
        return self._status_fields(state.status(part.created, part.changed))

    def _status_fields(self, status: bindings.Status) -> _StatusFields:
        """Only an admin sees an error's reason, which may name hosts."""
        is_hidden = status.name == constants.ERROR and not self._is_admin
        reason = _ERROR_FOR_PROJECTS if is_hidden else status.reason
        return {'status': status.name, 'status_description': reason}
