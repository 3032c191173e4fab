# SPDX-License-Identifier: Apache-2.0
"""Record the nodes' reports, and derive each group's status from them.

A status is derived on each read. No lost or late message can then leave a
wrong one, and it follows a router to its new node. The group's ``status``
column only records whether the group has ever been in force.
"""

import collections
from collections.abc import Collection, Sequence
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


def record(
    connection: sa.Connection, host: str, report: rpc.Report
) -> list[str]:
    """Store a node's report, and return its routers that are out of date."""
    wanted: dict[str, dict[str, int]] = {router_id: {} for router_id in report}
    router = store.RouterPort.router_id
    for batch in db_engine.batches(report):
        query = store.placements(router, store.Group.id, revisions.REVISION)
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
    finish_creations(connection, report)
    return [
        router_id
        for router_id, groups in report.items()
        if wanted[router_id] != {i: o['revision'] for i, o in groups.items()}
    ]


def finish_creations(connection: sa.Connection, report: rpc.Report) -> None:
    """End PENDING_CREATE for the report's groups that are fully in force."""
    reported = {group_id for groups in report.values() for group_id in groups}
    for batch in db_engine.batches(reported):
        new = _copies_by_group(connection, batch, _IS_CREATED.is_not(True))
        if done := [i for i, copies in new.items() if _is_in_force(copies)]:
            connection.execute(
                sa.update(store.Group)
                .where(store.Group.id.in_(done))
                .values(status=constants.ACTIVE)
            )


def _replace_rows(
    connection: sa.Connection,
    host: str,
    fresh: dict[tuple[str, str], tuple[int, str | None]],
) -> None:
    table = firewall_models.FirewallReport
    stored = {
        (row.router_id, row.group_id): (row.revision, row.error)
        for row in connection.execute(sa.select(table).filter_by(host=host))
    }
    for key in sorted(stored.keys() | fresh.keys()):
        if stored.get(key) == fresh.get(key):
            continue
        row = {'host': host, 'router_id': key[0], 'group_id': key[1]}
        if key not in fresh:
            connection.execute(sa.delete(table).filter_by(**row))
            continue
        revision, error = fresh[key]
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
    copies = _copies_by_group(connection, group_ids)
    return {group_id: _judge(copies[group_id]) for group_id in group_ids}


def _copies_by_group(
    connection: sa.Connection,
    group_ids: Collection[str],
    *conditions: sa.ColumnElement[bool],
) -> dict[str, list[Any]]:
    copies = collections.defaultdict(list)
    for batch in db_engine.batches(group_ids):
        query = _copies().where(store.Group.id.in_(batch), *conditions)
        for row in connection.execute(query):
            copies[row.id].append(row)
    return copies


def _copies() -> sa.Select[*tuple[Any, ...]]:
    """Select a row for each port of a group, on each node that hosts it."""
    router_id = store.RouterPort.router_id
    router, extras = l3_models.Router, l3_attrs.RouterExtraAttributes
    binding, agent = l3agent.RouterL3AgentBinding, agent_model.Agent
    report = firewall_models.FirewallReport
    return (
        store.placements(
            store.Group.id,
            store.Group.admin_state_up,
            _IS_CREATED.label('is_created'),
            store.GroupPort.port_id,
            revisions.REVISION,
            router_id,
            router.admin_state_up.label('router_is_up'),
            extras.distributed,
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


def _judge(copies: Sequence[Any]) -> GroupStatus:
    if not copies:
        return GroupStatus(constants.INACTIVE)
    for copy in copies:
        if fault := _fault(copy):
            return GroupStatus(constants.ERROR, fault)
    hosted = list(filter(_is_hosted, copies))
    if not hosted:
        return GroupStatus(constants.INACTIVE, 'No L3 agent runs its routers.')
    group = copies[0]
    pending = (
        constants.PENDING_UPDATE
        if group.is_created
        else constants.PENDING_CREATE
    )
    for copy in hosted:
        if copy.applied != copy.revision:
            return GroupStatus(pending, f'Waiting for {_agent(copy)}.')
    if not group.is_created:
        # The last agent that lagged has just lost its router.
        return GroupStatus(
            pending, 'Waiting for the next report of an L3 agent.'
        )
    return GroupStatus(
        constants.ACTIVE if group.admin_state_up else constants.DOWN
    )


def _is_in_force(copies: Sequence[Any]) -> bool:
    hosted = list(filter(_is_hosted, copies))
    return (
        bool(hosted)
        and not any(map(_fault, copies))
        and all(copy.applied == copy.revision for copy in hosted)
    )


def _is_hosted(copy: Any) -> bool:
    if copy.host is None or not copy.router_is_up:
        return False
    return bool(
        copy.agent_is_enabled
        or cfg.CONF.enable_services_on_agents_with_admin_state_down
    )


def _fault(copy: Any) -> str | None:
    # Another provider may have accepted such a port.
    if copy.router_id is None or copy.distributed:
        return f'Port {copy.port_id} is not on a legacy or HA router.'
    if not _is_hosted(copy):
        return None
    extensions = text.json_object(copy.configurations).get('extensions', ())
    if objects.EXTENSION_NAME not in extensions:
        return f'Not enforced: {_agent(copy)} lacks the firewall extension.'
    if copy.applied == copy.revision:
        return (
            f'Failed at {_agent(copy)}: {copy.error}' if copy.error else None
        )
    if agent_utils.is_agent_down(copy.heartbeat_timestamp):
        return f'Not applied: {_agent(copy)} is dead.'
    return None


def _agent(copy: Any) -> str:
    return f'the L3 agent on {copy.host} (router {copy.router_id})'
