# SPDX-License-Identifier: Apache-2.0
"""Groups' revisions, and each router's share of the groups."""

from collections.abc import Collection
import functools
from typing import Any

from neutron.db.models import l3 as l3_models
from neutron_fwaas.db.firewall.v2 import models as fwaas
import sqlalchemy as sa

from midonet_ext.db import models
from midonet_ext.services.firewall import objects
from midonet_ext.services.firewall import rules

Group = fwaas.FirewallGroup
GroupPort = fwaas.FirewallGroupPortAssociation
PolicyRule = fwaas.FirewallPolicyRuleAssociation
RouterPort = l3_models.RouterPort

REVISION = sa.func.coalesce(models.FirewallRevision.revision, 0).label(
    'revision'
)


def placements(*columns: Any) -> sa.Select[*tuple[Any, ...]]:
    """Select from each group's ports, with their routers if they have any."""
    return (
        sa.select(*columns)
        .select_from(GroupPort)
        .join(Group, Group.id == GroupPort.firewall_group_id)
        .outerjoin(
            models.FirewallRevision,
            models.FirewallRevision.group_id == Group.id,
        )
        .outerjoin(RouterPort, RouterPort.port_id == GroupPort.port_id)
    )


def begin_edit(connection: sa.Connection) -> int:
    """Wait for any other edit to commit, and return this one's revision.

    Without that, a policy could change just as a group takes it on, and
    neither edit would see the need for a new revision.
    """
    clock = models.FirewallClock
    connection.execute(sa.update(clock).values(revision=clock.revision + 1))
    return connection.execute(sa.select(clock.revision)).scalar_one()


def groups_with_policy(policy_id: str) -> sa.ColumnElement[bool]:
    return _groups_with_any([policy_id])


def groups_with_rule(rule_id: str) -> sa.ColumnElement[bool]:
    policies = sa.select(PolicyRule.firewall_policy_id)
    return _groups_with_any(policies.filter_by(firewall_rule_id=rule_id))


def _groups_with_any(policies: Any) -> sa.ColumnElement[bool]:
    return sa.or_(
        Group.ingress_firewall_policy_id.in_(policies),
        Group.egress_firewall_policy_id.in_(policies),
    )


def stamp(
    connection: sa.Connection, which: sa.ColumnElement[bool], revision: int
) -> list[objects.FirewallGroupRevision]:
    """Move those groups, whoever owns them, to a revision."""
    query = sa.select(Group.id).where(which)
    routers: dict[str, set[str]] = {
        i: set() for i in connection.scalars(query)
    }
    if not routers:
        return []
    for group_id, router_id in connection.execute(
        placements(Group.id, RouterPort.router_id).where(
            Group.id.in_(routers), RouterPort.router_id.is_not(None)
        )
    ):
        routers[group_id].add(router_id)
    table = models.FirewallRevision
    connection.execute(sa.delete(table).where(table.group_id.in_(routers)))
    connection.execute(
        sa.insert(table),
        [{'group_id': group_id, 'revision': revision} for group_id in routers],
    )
    return [
        objects.FirewallGroupRevision(
            id=group_id, revision=revision, router_ids=sorted(router_ids)
        )
        for group_id, router_ids in routers.items()
    ]


def forget(connection: sa.Connection, group_id: str) -> None:
    for table in models.FirewallRevision, models.FirewallReport:
        connection.execute(sa.delete(table).filter_by(group_id=group_id))


def router_firewall(
    connection: sa.Connection, router_id: str
) -> objects.RouterFirewall:
    lines = functools.cache(functools.partial(_policy_lines, connection))
    groups = {}
    for row in connection.execute(
        placements(
            Group.id,
            Group.admin_state_up,
            Group.ingress_firewall_policy_id.label('ingress'),
            Group.egress_firewall_policy_id.label('egress'),
            REVISION,
            GroupPort.port_id,
        )
        .where(RouterPort.router_id == router_id)
        .order_by(Group.id, GroupPort.port_id)
    ).all():
        if row.id not in groups:
            groups[row.id] = objects.RouterFirewallGroup(
                id=row.id,
                revision=row.revision,
                port_ids=[],
                ingress=lines(row.ingress) if row.admin_state_up else [],
                egress=lines(row.egress) if row.admin_state_up else [],
            )
        groups[row.id].port_ids.append(row.port_id)
    return objects.RouterFirewall(groups=list(groups.values()))


def ports_in_other_groups(
    connection: sa.Connection, port_ids: Collection[str], group_id: str | None
) -> list[str]:
    query = sa.select(GroupPort.port_id).where(
        GroupPort.port_id.in_(port_ids),
        GroupPort.firewall_group_id != group_id,
    )
    return list(connection.scalars(query))


def _policy_lines(
    connection: sa.Connection, policy_id: str | None
) -> list[str]:
    if policy_id is None:
        return []
    rule = fwaas.FirewallRuleV2
    rows = connection.execute(
        sa.select(
            rule.action,
            rule.ip_version,
            rule.protocol,
            rule.source_ip_address,
            rule.destination_ip_address,
            rule.source_port_range_min,
            rule.source_port_range_max,
            rule.destination_port_range_min,
            rule.destination_port_range_max,
        )
        .join(PolicyRule, PolicyRule.firewall_rule_id == rule.id)
        .where(PolicyRule.firewall_policy_id == policy_id, rule.enabled)
        .order_by(PolicyRule.position)
    )
    return [
        rules.to_line(*row[:5], _range(*row[5:7]), _range(*row[7:]))
        for row in rows.all()
    ]


def _range(first: int | None, last: int | None) -> str | None:
    return None if first is None and last is None else f'{first}:{last}'
