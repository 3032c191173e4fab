# SPDX-License-Identifier: Apache-2.0
"""Record the nodes' reports, and derive each group's status from them.

A status is derived on each read. No lost or late message can then leave a
wrong one, and it follows a router to its new node. The group's ``status``
column only records whether the group has ever been in force.
"""

import collections
from collections.abc import Collection, Sequence
import datetime
from typing import Any, NamedTuple

from neutron.agent.common import utils as agent_utils
from neutron.db.models import agent as agent_model
from neutron.db.models import l3 as l3_models
from neutron.db.models import l3_attrs
from neutron.db.models import l3agent
from neutron_lib import constants
from oslo_config import cfg
import sqlalchemy as sa

from midonet_ext.common import text
from midonet_ext.db import engine as db_engine
from midonet_ext.db.models import firewall as firewall_models
from midonet_ext.overlay import tables as overlay_tables
from midonet_ext.services.firewall import objects
from midonet_ext.services.firewall import rpc
from midonet_ext.services.firewall.server import revisions
from midonet_ext.services.firewall.server import store

# neutron-fwaas's own plugin stores these only for a group that is past its
# creation. The first release kept no record, so all its groups count.
_IS_CREATED = sa.or_(
    store.Group.status.in_(
        [constants.ACTIVE, constants.DOWN, constants.PENDING_UPDATE]
    ),
    revisions.LEGACY_REVISION.is_not(None),
)


class GroupStatus(NamedTuple):
    """A group's ``status`` and ``status_description``."""

    name: str
    description: str | None = None


class _Placement(NamedTuple):
    """One port of a group, on one L3 agent that its router is bound to."""

    # The group and its port.
    id: str
    admin_state_up: bool
    is_created: bool | None
    port_id: str
    revision: int
    # The port's router, if it has one.
    router_id: str | None
    router_is_up: bool | None
    distributed: bool | None
    is_on_midonet: bool
    # The router's agent, if it has one.
    host: str | None
    agent_is_enabled: bool | None
    heartbeat_timestamp: datetime.datetime | None
    configurations: str | None
    # What that agent last reported for the group, if it has reported.
    applied: int | None
    error: str | None


def record(
    connection: sa.Connection, host: str, report: rpc.Report
) -> list[str]:
    """Store a node's report, and return its routers that are out of date."""
    wanted: dict[str, dict[str, int]] = {router_id: {} for router_id in report}
    router = store.RouterPort.router_id
    for batch in db_engine.batches(report):
        query = store.select_group_ports(
            router, store.Group.id, revisions.REVISION
        )
        for row in connection.execute(query.where(router.in_(batch))):
            wanted[row.router_id][row.id] = row.revision
    _replace_rows(
        connection,
        host,
        {
            (router_id, group_id): (
                outcome['revision'],
                outcome['error'] and text.one_line(outcome['error'], 255),
            )
            for router_id, groups in report.items()
            for group_id, outcome in groups.items()
            if group_id in wanted[router_id]
        },
    )
    return [
        router_id
        for router_id, groups in report.items()
        if wanted[router_id] != {i: o['revision'] for i, o in groups.items()}
    ]


def finish_creations(connection: sa.Connection, report: rpc.Report) -> None:
    """End PENDING_CREATE for the report's groups that are fully in force.

    Call this once ``record`` is committed. Of two reports that arrive
    together, neither sees the other before then.
    """
    reported = {group_id for groups in report.values() for group_id in groups}
    for batch in db_engine.batches(reported):
        new = _placements_by_group(connection, batch, _IS_CREATED.is_not(True))
        if done := [
            i for i, placements in new.items() if _is_in_force(placements)
        ]:
            connection.execute(
                sa.update(store.Group)
                .where(store.Group.id.in_(done))
                .values(status=constants.ACTIVE)
            )


def _replace_rows(
    connection: sa.Connection,
    host: str,
    reported: dict[tuple[str, str], tuple[int, str | None]],
) -> None:
    """Make a host's rows match its report, writing only what differs."""
    table = firewall_models.FirewallReport
    query = sa.select(
        table.router_id, table.group_id, table.revision, table.error
    )
    stored = {
        (row.router_id, row.group_id): (row.revision, row.error)
        for row in connection.execute(query.filter_by(host=host))
    }
    for key in sorted(stored.keys() | reported.keys()):
        if stored.get(key) == reported.get(key):
            continue
        row = {'host': host, 'router_id': key[0], 'group_id': key[1]}
        if key not in reported:
            connection.execute(sa.delete(table).filter_by(**row))
            continue
        revision, error = reported[key]
        values = {'revision': revision, 'error': error}
        if key in stored:
            update = sa.update(table).filter_by(**row).values(values)
            # A late report must not undo a newer one. But a server that is
            # not yet upgraded does take a node back to one of its revisions.
            if revision >= revisions.GROUP_EDIT:
                update = update.where(table.revision <= revision)
            connection.execute(update)
        else:
            connection.execute(sa.insert(table).values(row | values))


def of_groups(
    connection: sa.Connection, group_ids: Collection[str]
) -> dict[str, GroupStatus]:
    """Return each group's status, by the group's id."""
    placements = _placements_by_group(connection, group_ids)
    return {
        group_id: _derive_status(placements[group_id])
        for group_id in group_ids
    }


def _placements_by_group(
    connection: sa.Connection,
    group_ids: Collection[str],
    *conditions: sa.ColumnElement[bool],
) -> dict[str, list[_Placement]]:
    placements = collections.defaultdict(list)
    for batch in db_engine.batches(group_ids):
        query = _select_placements().where(
            store.Group.id.in_(batch), *conditions
        )
        for row in connection.execute(query):
            placements[row.id].append(_Placement._make(row))
    return placements


def _select_placements() -> sa.Select[*tuple[Any, ...]]:
    """Select the fields of ``_Placement``, in their order."""
    router_id = store.RouterPort.router_id
    router, extras = l3_models.Router, l3_attrs.RouterExtraAttributes
    binding, agent = l3agent.RouterL3AgentBinding, agent_model.Agent
    report = firewall_models.FirewallReport
    return (
        store.select_group_ports(
            store.Group.id,
            store.Group.admin_state_up,
            _IS_CREATED.label('is_created'),
            store.GroupPort.port_id,
            revisions.REVISION,
            router_id,
            router.admin_state_up.label('router_is_up'),
            extras.distributed,
            overlay_tables.is_midonet_router(router_id).label('is_on_midonet'),
            agent.host,
            agent.admin_state_up.label('agent_is_enabled'),
            agent.heartbeat_timestamp,
            agent.configurations,
            report.revision.label('applied'),
            report.error,
        )
        .outerjoin(router, router.id == router_id)
        .outerjoin(extras, extras.router_id == router_id)
        .outerjoin(binding, binding.router_id == router_id)
        .outerjoin(agent, agent.id == binding.l3_agent_id)
        .outerjoin(
            report,
            sa.and_(
                report.host == agent.host,
                report.router_id == router_id,
                report.group_id == store.Group.id,
            ),
        )
        .order_by(router_id, agent.host)
    )


def _derive_status(placements: Sequence[_Placement]) -> GroupStatus:
    if not placements:
        return GroupStatus(constants.INACTIVE)
    for placement in placements:
        if error := _find_error(placement):
            return GroupStatus(constants.ERROR, error)
    hosted = list(filter(_is_hosted, placements))
    if not hosted:
        return GroupStatus(constants.INACTIVE, 'No L3 agent runs its routers.')
    group = placements[0]
    pending = (
        constants.PENDING_UPDATE
        if group.is_created
        else constants.PENDING_CREATE
    )
    for placement in hosted:
        if placement.applied != placement.revision:
            return GroupStatus(
                pending, f'Waiting for {_name_agent(placement)}.'
            )
    if not group.is_created:
        # The last agent that lagged has just lost its router.
        return GroupStatus(
            pending, 'Waiting for the next report of an L3 agent.'
        )
    return GroupStatus(
        constants.ACTIVE if group.admin_state_up else constants.DOWN
    )


def _is_in_force(placements: Sequence[_Placement]) -> bool:
    hosted = list(filter(_is_hosted, placements))
    return (
        bool(hosted)
        and not any(map(_find_error, placements))
        and all(
            placement.applied == placement.revision for placement in hosted
        )
    )


def _is_hosted(placement: _Placement) -> bool:
    """Return whether an agent should be running the port's router."""
    if placement.host is None or not placement.router_is_up:
        return False
    return bool(
        placement.agent_is_enabled
        or cfg.CONF.enable_services_on_agents_with_admin_state_down
    )


def _find_error(placement: _Placement) -> str | None:
    """Return the reason if this placement puts its group in ERROR."""
    # Another provider may have accepted such a port.
    if placement.router_id is None or placement.distributed:
        return f'Port {placement.port_id} is not on a legacy or HA router.'
    if placement.is_on_midonet:
        return f'Not enforced: MidoNet runs router {placement.router_id}.'
    if not _is_hosted(placement):
        return None
    extensions = text.json_object(placement.configurations).get(
        'extensions', ()
    )
    if objects.EXTENSION_NAME not in extensions:
        agent = _name_agent(placement)
        return f'Not enforced: {agent} lacks the firewall extension.'
    if placement.applied == placement.revision:
        return (
            f'Failed at {_name_agent(placement)}: {placement.error}'
            if placement.error
            else None
        )
    if agent_utils.is_agent_down(placement.heartbeat_timestamp):
        return f'Not applied: {_name_agent(placement)} is dead.'
    return None


def _name_agent(placement: _Placement) -> str:
    return f'the L3 agent on {placement.host} (router {placement.router_id})'
