# SPDX-License-Identifier: Apache-2.0
"""Neutron's agents and MidoNet's hosts, as one list from one statement."""

from collections.abc import Callable, Collection, Mapping
import datetime
import functools
import json
from typing import Any

from neutron.db.models import agent as agent_model
from neutron_lib import exceptions
from neutron_lib.api import converters
from neutron_lib.exceptions import agent as agent_exc
from oslo_config import cfg
from oslo_utils import timeutils
import sqlalchemy as sa

from midonet_ext._i18n import _
from midonet_ext.common import resources
from midonet_ext.common import text
from midonet_ext.db import paging
from midonet_ext.db.models import inventory as host_models
from midonet_ext.db.models import membership as membership_models
from midonet_ext.inventory import interfaces
from midonet_ext.inventory import mirror

# An agent of any type, with the fields that the request asked for.
Agent = dict[str, object]

# The fields that come straight from a column, and so can filter and sort.
_KEYS = (
    'id',
    'agent_type',
    'binary',
    'topic',
    'host',
    'admin_state_up',
    'created_at',
    'started_at',
    'heartbeat_timestamp',
    'description',
    'alive',
    'availability_zone',
    'resources_synced',
)
_DETAILS = 'details', 'resource_versions', 'hostname', 'tunnel_ip', 'stale'
# The fields that lose their type on the way through JSON.
_TYPES: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(['admin_state_up', 'alive', 'resources_synced'], bool),
    **dict.fromkeys(
        ['created_at', 'started_at', 'heartbeat_timestamp'],
        datetime.datetime.fromisoformat,
    ),
}
_JSON_FIELDS = frozenset({'configurations', 'resource_versions'})


def list_agents(
    connection: sa.Connection,
    filters: paging.Filters,
    fields: Collection[str] | None = None,
    sorts: paging.Sorts = (),
    limit: int | None = None,
    marker: str | None = None,
    page_reverse: bool = False,
) -> list[Agent]:
    """Return one page of all agents, filtered and sorted by the database."""
    now = timeutils.utcnow()
    clock = {
        'now': now,
        'alive_since': now - datetime.timedelta(0, cfg.CONF.agent_down_time),
    }
    start = _find_marker(connection, marker, clock) if marker else None
    shape, parameters = paging.prepare(
        _convert(filters), sorts, limit, start, page_reverse
    )
    paging.check_keys(shape, _KEYS)
    detailed = not fields or not _JSON_FIELDS.isdisjoint(fields)
    rows = _fetch(connection, _statement(shape, detailed), parameters | clock)
    digests = {
        r['id']: r['details'] for r in rows if r['hostname'] is not None
    }
    by_host = interfaces.load(connection, digests)
    agents = [_to_agent(row, by_host) for row in rows]
    if fields:
        agents = [{k: a[k] for k in fields if k in a} for a in agents]
    return agents[::-1] if page_reverse else agents


def _fetch(
    connection: sa.Connection,
    statement: sa.Executable,
    values: Mapping[str, object],
) -> list[dict[str, Any]]:
    """Run a statement whose rows are JSON arrays, and unpack them."""
    packed = ','.join(connection.scalars(statement, values).all())
    names = *_KEYS, *_DETAILS
    return [
        dict(zip(names, row, strict=True)) for row in json.loads(f'[{packed}]')
    ]


def _find_marker(
    connection: sa.Connection, marker: str, clock: dict[str, datetime.datetime]
) -> Agent:
    shape, parameters = paging.prepare({'id': [marker.lower()]})
    for row in _fetch(
        connection, _statement(shape, False), parameters | clock
    ):
        return _to_agent(row, {})
    raise agent_exc.AgentNotFound(id=marker)


def _to_time(value: str) -> datetime.datetime:
    try:
        return timeutils.normalize_time(timeutils.parse_isotime(value))
    except (ValueError, OverflowError):
        raise exceptions.InvalidInput(
            error_message=_('%.64r is not a date and time') % value
        ) from None


_CONVERTERS: dict[str, Callable[..., object]] = {
    'id': str.lower,
    'alive': converters.convert_to_boolean,
    'resources_synced': converters.convert_to_boolean,
    'created_at': _to_time,
    'started_at': _to_time,
    'heartbeat_timestamp': _to_time,
}


def _convert(filters: paging.Filters) -> paging.Filters:
    return {
        key: list(map(_CONVERTERS[key], values))
        if key in _CONVERTERS
        else values
        for key, values in filters.items()
    }


@functools.lru_cache(maxsize=256)
def _statement(shape: paging.Shape, detailed: bool) -> sa.Executable:
    """Build the union. ``detailed`` adds what the JSON fields need."""
    arms = []
    for arm in _neutron_agents(detailed), _midonet_agents(detailed):
        # One column, as PyMySQL reads each of a row's in Python.
        columns = arm.selected_columns
        arm = paging.narrow(arm, shape).with_only_columns(
            sa.func.json_array(*columns).label('packed'),
            *(columns[key] for key, _ascending in shape.order),
            maintain_column_froms=True,
        )
        if shape.limited:
            # With the limit in each arm, a page costs the same at any size.
            arm = paging.page(arm, shape).subquery().select()
        arms.append(arm)
    statement: sa.Executable = paging.page(sa.union_all(*arms), shape)
    return statement


def _neutron_agents(detailed: bool) -> sa.Select[Any]:
    table = agent_model.Agent.__table__
    since = sa.bindparam('alive_since', type_=sa.DateTime)
    columns = {
        **table.c,
        'alive': sa.case(
            (table.c.heartbeat_timestamp >= since, sa.true()), else_=sa.false()
        ),
    }
    details = {
        'details': table.c.configurations,
        'resource_versions': table.c.resource_versions,
    }
    return _select(columns, details if detailed else {})


def _midonet_agents(detailed: bool) -> sa.Select[Any]:
    table = host_models.MirroredHost.__table__
    columns = {**table.c, 'admin_state_up': sa.true()}
    if not detailed:
        return _select(columns, {})
    now = sa.bindparam('now', type_=sa.DateTime)
    membership = membership_models.Membership.__table__
    details = {
        'details': table.c.interfaces_digest,
        'hostname': table.c.hostname,
        'tunnel_ip': membership.c.ip_address,
        'stale': sa.or_(table.c.stale, mirror.is_stale(now)),
    }
    return _select(columns, details).select_from(
        table.outerjoin(membership, membership.c.id == table.c.id)
    )


def _select(
    columns: paging.Columns, details: paging.Columns
) -> sa.Select[Any]:
    """Select what _to_agent expects, with null for what is not given."""
    stock = agent_model.Agent.__table__.c
    return sa.select(
        *(
            (
                columns[key]
                if key in columns
                else sa.type_coerce(sa.null(), stock[key].type)
            ).label(key)
            for key in _KEYS
        ),
        *(details.get(key, sa.null()).label(key) for key in _DETAILS),
    )


def _to_agent(
    agent: dict[str, Any], by_host: dict[str, list[resources.Interface]]
) -> Agent:
    """Turn a fetched row into an agent, in place."""
    for key, restore in _TYPES.items():
        if agent[key] is not None:
            agent[key] = restore(agent[key])
    details, versions, hostname, tunnel_ip, stale = map(agent.pop, _DETAILS)
    if hostname is None:
        agent['configurations'] = text.json_object(details)
    else:
        configurations: resources.MidonetConfigurations = {
            'interfaces': by_host[agent['id']],
            'hostname': hostname,
            'tunnel_ip': tunnel_ip,
            'stale': bool(stale),
        }
        agent['configurations'] = configurations
    agent['resource_versions'] = text.json_object(versions)
    agent['ha_chassis_priority'] = None
    return agent
