# SPDX-License-Identifier: Apache-2.0
"""Queries for where each group is enforced, and with which rules."""

from collections.abc import Collection
import functools
from typing import Any

from neutron.db.models import l3 as l3_models
from neutron_fwaas.db.firewall.v2 import models as fwaas
import sqlalchemy as sa

from midonet_ext.db.models import firewall as firewall_models
from midonet_ext.services.firewall import objects
from midonet_ext.services.firewall.server import revisions
from midonet_ext.services.firewall.server import stored_rules

Group = fwaas.FirewallGroup
GroupPort = fwaas.FirewallGroupPortAssociation
Policy = fwaas.FirewallPolicy
PolicyRule = fwaas.FirewallPolicyRuleAssociation
RouterPort = l3_models.RouterPort
Rule = fwaas.FirewallRuleV2

# No constraint keeps two rules from having one position.
RULE_ORDER = PolicyRule.position, PolicyRule.firewall_rule_id


def select_group_ports(
    *columns: sa.SQLColumnExpression[Any],
) -> sa.Select[*tuple[Any, ...]]:
    """Select from each group's ports, with their routers if they have any."""
    return (
        sa.select(*columns)
        .select_from(GroupPort)
        .join(Group, Group.id == GroupPort.firewall_group_id)
        .outerjoin(RouterPort, RouterPort.port_id == GroupPort.port_id)
    )


def groups_with_policy(policy_id: str) -> sa.ColumnElement[bool]:
    """Match the groups that use a policy, in either direction."""
    return _groups_with_any([policy_id])


def groups_with_rule(rule_id: str) -> sa.ColumnElement[bool]:
    """Match the groups that use a policy which holds the rule."""
    policies = sa.select(PolicyRule.firewall_policy_id)
    return _groups_with_any(policies.filter_by(firewall_rule_id=rule_id))


def _groups_with_any(
    policies: list[str] | sa.Select[str],
) -> sa.ColumnElement[bool]:
    return sa.or_(
        Group.ingress_firewall_policy_id.in_(policies),
        Group.egress_firewall_policy_id.in_(policies),
    )


def group_revisions(
    connection: sa.Connection, which: sa.ColumnElement[bool]
) -> list[objects.FirewallGroupRevision]:
    """Return the revisions and routers of those groups, whoever owns them."""
    groups = {}
    for group_id, revision, router_id in connection.execute(
        sa.select(Group.id, revisions.REVISION, RouterPort.router_id)
        .outerjoin(GroupPort, GroupPort.firewall_group_id == Group.id)
        .outerjoin(RouterPort, RouterPort.port_id == GroupPort.port_id)
        .where(which)
        .distinct()
        .order_by(RouterPort.router_id)
    ):
        if group_id not in groups:
            groups[group_id] = objects.FirewallGroupRevision(
                id=group_id, revision=revision, router_ids=[]
            )
        if router_id:
            groups[group_id].router_ids.append(router_id)
    return list(groups.values())


def delete_group_records(connection: sa.Connection, group_id: str) -> None:
    """Delete a group's rows in our tables, which have no foreign key to it."""
    for table in (
        firewall_models.FirewallRevision,
        firewall_models.FirewallReport,
    ):
        connection.execute(sa.delete(table).filter_by(group_id=group_id))


def router_firewall(
    connection: sa.Connection, router_id: str
) -> objects.RouterFirewall:
    """Return all that a node needs to enforce a router's groups."""
    lines = functools.cache(functools.partial(_policy_lines, connection))
    groups = {}
    for row in connection.execute(
        select_group_ports(
            Group.id,
            Group.admin_state_up,
            Group.ingress_firewall_policy_id.label('ingress'),
            Group.egress_firewall_policy_id.label('egress'),
            revisions.REVISION,
            # The device is named after this id. The group's own copy is as
            # the user typed it, which MariaDB matches in any letter case.
            RouterPort.port_id,
        )
        .where(RouterPort.router_id == router_id)
        .order_by(Group.id, RouterPort.port_id)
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


def ports_in_groups(
    connection: sa.Connection, port_ids: Collection[str]
) -> list[str]:
    """Return those of the ports that belong to a group."""
    query = sa.select(GroupPort.port_id).where(GroupPort.port_id.in_(port_ids))
    return list(connection.scalars(query))


def _policy_lines(
    connection: sa.Connection, policy_id: str | None
) -> list[str]:
    if policy_id is None:
        return []
    columns = stored_rules.StoredRule.__annotations__
    rows = connection.execute(
        sa.select(*(getattr(Rule, name) for name in columns))
        .join(PolicyRule, PolicyRule.firewall_rule_id == Rule.id)
        .where(PolicyRule.firewall_policy_id == policy_id, Rule.enabled)
        .order_by(*RULE_ORDER)
    )
    return list(map(stored_rules.to_line, rows.all()))
