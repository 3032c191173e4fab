# SPDX-License-Identifier: Apache-2.0
"""Queries for where each group is enforced, and with which rules."""

from collections.abc import Collection
import functools
from typing import Any, NamedTuple

from neutron.db.models import l3 as l3_models
from neutron_fwaas.db.firewall.v2 import models as fwaas
import sqlalchemy as sa

from midonet_ext.common import resources
from midonet_ext.db.models import firewall as firewall_models
from midonet_ext.services.firewall import objects
from midonet_ext.services.firewall import rules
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

CLOSING_DENY = resources.PolicyRule(
    id=None, name=None, position=None, action=rules.DENY
)


class EnabledRule(NamedTuple):
    """A policy's rule, as the API names it and as the nodes get it."""

    rule: resources.PolicyRule
    line: str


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
        firewall_models.FirewallLog,
    ):
        connection.execute(sa.delete(table).filter_by(group_id=group_id))


def router_firewall(
    connection: sa.Connection, router_id: str
) -> objects.RouterFirewall:
    """Return all that a node needs to enforce a router's groups."""
    read = functools.cache(functools.partial(enabled_rules, connection))
    log = firewall_models.FirewallLog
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
            log.rate_limit,
        )
        .outerjoin(log, sa.and_(log.group_id == Group.id, log.enabled))
        .where(RouterPort.router_id == router_id)
        .order_by(Group.id, RouterPort.port_id)
    ).all():
        if row.id not in groups:
            ingress, egress = (
                read(policy_id if row.admin_state_up else None)
                for policy_id in (row.ingress, row.egress)
            )
            groups[row.id] = objects.RouterFirewallGroup(
                id=row.id,
                revision=row.revision,
                port_ids=[],
                ingress=[each.line for each in ingress],
                egress=[each.line for each in egress],
                ingress_rule_ids=[each.rule['id'] for each in ingress],
                egress_rule_ids=[each.rule['id'] for each in egress],
                log_rate=row.rate_limit or 0,
            )
        groups[row.id].port_ids.append(row.port_id)
    return objects.RouterFirewall(groups=list(groups.values()))


def ports_in_groups(
    connection: sa.Connection, port_ids: Collection[str]
) -> list[str]:
    """Return those of the ports that belong to a group."""
    query = sa.select(GroupPort.port_id).where(GroupPort.port_id.in_(port_ids))
    return list(connection.scalars(query))


def policy_of_group(
    connection: sa.Connection, group_id: str, direction: str
) -> str | None:
    column = getattr(Group, f'{direction}_firewall_policy_id')
    return connection.scalar(sa.select(column).where(Group.id == group_id))


def enabled_rules(
    connection: sa.Connection, policy_id: str | None
) -> list[EnabledRule]:
    """Return the rules that take effect, in order."""
    if policy_id is None:
        return []
    # An admin may have put another project's private rule into the policy.
    is_visible = sa.or_(Rule.shared, Rule.project_id == Policy.project_id)
    columns = stored_rules.StoredRule.__annotations__
    rows = connection.execute(
        sa.select(
            Rule.id,
            Rule.enabled,
            sa.case((is_visible, Rule.name)).label('name'),
            *(getattr(Rule, name) for name in columns),
        )
        .join(PolicyRule, PolicyRule.firewall_rule_id == Rule.id)
        .join(Policy, Policy.id == PolicyRule.firewall_policy_id)
        .where(Policy.id == policy_id)
        .order_by(*RULE_ORDER)
    )
    return [
        EnabledRule(
            resources.PolicyRule(
                id=row.id, name=row.name, position=position, action=row.action
            ),
            stored_rules.to_line(row),
        )
        for position, row in enumerate(rows.all(), start=1)
        if row.enabled
    ]
