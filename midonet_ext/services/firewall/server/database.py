# SPDX-License-Identifier: Apache-2.0
"""neutron-fwaas's database layer, made fast for large policies.

neutron-fwaas makes an object of every rule in a policy whenever it reads the
policy or its group, and writes rules and ports one by one. The overrides here
give the same results with a few queries.

Many of them replace private methods, and so keep upstream's argument names:
``fwg`` is a firewall group, ``fwp`` a policy, and ``ovo`` a versioned object.
``tests/unit/test_upstream.py`` compares them with upstream.
"""

from typing import Any, Protocol

from neutron_fwaas.common import fwaas_constants
from neutron_fwaas.db.firewall.v2 import firewall_db_v2
from neutron_fwaas.objects import firewall_v2 as fwaas_objects
from neutron_lib import context as n_context
from neutron_lib.db import api as db_api
from neutron_lib.db import constants as db_constants
from neutron_lib.db import model_query
from neutron_lib.exceptions import firewall_v2 as exceptions
import sqlalchemy as sa

from midonet_ext.common import text
from midonet_ext.db import engine as db_engine
from midonet_ext.services.firewall.server import editing
from midonet_ext.services.firewall.server import revisions
from midonet_ext.services.firewall.server import store

# A group, a policy or a rule, as Neutron's API passes it in and out.
Resource = dict[str, Any]

_PolicyRule = store.PolicyRule
_MAX_PROJECT_ID_LENGTH = db_constants.PROJECT_ID_FIELD_SIZE


class _RuleRow(Protocol):
    """The columns of a rule that adding it to a policy needs."""

    id: str
    standard_attr_id: int
    project_id: str
    shared: bool


class _Policy(fwaas_objects.FirewallPolicy):
    """A policy object that reads its rules' ids, and not the rules."""

    def load_synthetic_db_fields(self, db_obj: store.Policy = None) -> None:
        """Load no rules. ``to_dict`` reads their ids when it is called."""

    def to_dict(self) -> Resource:
        with db_api.CONTEXT_READER.using(self.obj_context) as session:
            rule_ids = _rule_ids(session.connection(), self.id)
            return {**super().to_dict(), 'firewall_rules': rule_ids}


class _Group(fwaas_objects.FirewallGroup):
    """A group object that does not load its policies."""

    def load_synthetic_db_fields(self, db_obj: store.Group = None) -> None:
        """Load the ports. The API never shows the policies themselves."""
        self.port_associations = [
            fwaas_objects.FirewallGroupPortAssociation(
                firewall_group_id=self.id, port_id=link.port_id
            )
            for link in db_obj.port_associations
        ]


_OBJECT_CLASSES = {
    store.Group: _Group,
    store.Policy: _Policy,
    store.Rule: fwaas_objects.FirewallRuleV2,
}


def to_dict(context: n_context.Context, row: revisions.Row) -> Resource:
    """Return a group's, policy's or rule's row as the API shows it."""
    resource = _OBJECT_CLASSES[type(row)](context)
    resource.from_db_object(row)
    return dict(resource.to_dict())


class FirewallDb(firewall_db_v2.FirewallPluginDb):
    """Stores groups, policies and rules in neutron-fwaas's tables.

    Change a group or a policy, or update a rule, only inside
    ``editing.transaction``, which holds the locks and advances the revisions.
    """

    # Groups.

    @db_api.CONTEXT_READER
    def get_firewall_group(
        self, context: n_context.Context, id: str, fields: object = None
    ) -> fwaas_objects.FirewallGroup:
        """Return a group, without loading its policies."""
        group = _Group.get_object(context, id=id)
        if group is None:
            raise exceptions.FirewallGroupNotFound(firewall_id=id)
        return group

    def update_firewall_group(
        self, context: n_context.Context, id: str, firewall_group: Resource
    ) -> fwaas_objects.FirewallGroup:
        """Update a group, but leave its ``status`` column alone.

        neutron-fwaas's driver passes the status that it read earlier. A node's
        report may have changed the column since then.
        """
        changes = {k: v for k, v in firewall_group.items() if k != 'status'}
        return super().update_firewall_group(context, id, changes)

    def ensure_default_group(
        self, context: n_context.Context, project_id: str | None
    ) -> None:
        """Create the project's default group, if it has none.

        The group is committed at once, so call this outside any transaction.
        """
        self._ensure_default_firewall_group(context, project_id)

    def _ensure_default_firewall_group(
        self, context: n_context.Context, project_id: str | None
    ) -> str | None:
        """Create a default group only for a project that the caller may use.

        The project's id may come from a list's filter, and so be any text.
        """
        name = project_id or ''
        if not text.is_storable(name) or len(name) > _MAX_PROJECT_ID_LENGTH:
            return None
        if name not in ('', context.project_id) and not (
            context.is_admin or context.is_service_role
        ):
            return None
        group_id: str | None = super()._ensure_default_firewall_group(
            context, project_id
        )
        return group_id

    @db_api.CONTEXT_READER
    def _get_default_fwg_id(
        self, context: n_context.Context, project_id: str
    ) -> str | None:
        """Return the default group's id, without loading the group."""
        group_id: str | None = context.session.scalar(
            sa.select(store.Group.id).filter_by(
                project_id=project_id, name=fwaas_constants.DEFAULT_FWG
            )
        )
        return group_id

    def _set_ports_for_firewall_group(
        self,
        context: n_context.Context,
        fwg_ovo: fwaas_objects.FirewallGroup,
        fwg: Resource,
    ) -> None:
        """Add the ports to the group in one statement.

        If another group has just taken a port, the insert fails. Neutron then
        retries the request, and the plugin's checks answer 409.
        """
        if fwg['ports']:
            context.session.execute(
                sa.insert(store.GroupPort),
                [
                    {'firewall_group_id': fwg_ovo.id, 'port_id': port_id}
                    for port_id in fwg['ports']
                ],
            )
            context.session.expire(fwg_ovo.db_obj, ['port_associations'])

    # Rules.

    def update_firewall_rule(
        self, context: n_context.Context, id: str, firewall_rule: Resource
    ) -> fwaas_objects.FirewallRuleV2:
        """Update a rule that the caller can see.

        The update runs as an admin, because it must also clear ``audited`` in
        other projects' policies that hold the rule.
        """
        rule = self._get_firewall_rule(context, id)
        return super().update_firewall_rule(
            context.elevated(), rule.id, firewall_rule
        )

    # Policies.

    @db_api.CONTEXT_READER
    def get_firewall_policy(
        self, context: n_context.Context, id: str, fields: object = None
    ) -> fwaas_objects.FirewallPolicy:
        """Return a policy, without loading its rules."""
        policy = _Policy.get_object(context, id=id)
        if policy is None:
            raise exceptions.FirewallPolicyNotFound(firewall_policy_id=id)
        return policy

    def delete_firewall_policy(
        self, context: n_context.Context, id: str
    ) -> None:
        """Delete a policy, unless a group of any project uses it."""
        _refuse_if_in_use(context, id)
        super().delete_firewall_policy(context, id)

    def _check_fwgs_associated_with_policy_in_same_project(
        self, context: n_context.Context, fwp_id: str, fwp_project_id: str
    ) -> None:
        """Refuse to unshare a policy that another project's group uses."""
        _refuse_if_in_use(
            context, fwp_id, store.Group.project_id != fwp_project_id
        )

    def _check_if_rules_shared_for_policy_shared(
        self,
        context: n_context.Context,
        fwp_db: fwaas_objects.FirewallPolicy,
        fwp: Resource,
    ) -> None:
        """Refuse to share a policy that holds an unshared rule."""
        unshared = (
            sa.select(store.Rule.id)
            .join(_PolicyRule)
            .where(
                _PolicyRule.firewall_policy_id == fwp_db.id, ~store.Rule.shared
            )
        )
        if fwp['shared'] and (rule_id := context.session.scalar(unshared)):
            raise exceptions.FirewallPolicySharingConflict(
                firewall_rule_id=rule_id, firewall_policy_id=fwp_db.id
            )

    def _set_rules_for_policy(
        self,
        context: n_context.Context,
        fwp_ovo: fwaas_objects.FirewallPolicy,
        fwp: Resource,
    ) -> None:
        """Replace the policy's rules with those that the request lists."""
        connection = context.session.connection()
        rule_ids = fwp['firewall_rules'] or []
        rules = _check_rules(context, fwp_ovo, fwp, rule_ids)
        added = rules.keys() - _rule_ids(connection, fwp_ovo.id)
        editing.note_added_rules(
            context, (rules[i].standard_attr_id for i in added)
        )
        in_policy = {'firewall_policy_id': fwp_ovo.id}
        connection.execute(sa.delete(_PolicyRule).filter_by(**in_policy))
        if rule_ids:
            connection.execute(
                sa.insert(_PolicyRule),
                [
                    {**in_policy, 'firewall_rule_id': i, 'position': position}
                    for position, i in enumerate(rule_ids, start=1)
                ],
            )

    def _process_rule_for_policy(
        self,
        context: n_context.Context,
        firewall_policy_id: str,
        firewall_rule_id: str,
        position: int | None,
    ) -> fwaas_objects.FirewallPolicy:
        """Insert a rule at a position, or remove it if that is None."""
        connection = context.session.connection()
        execute = connection.execute
        policy = self.get_firewall_policy(context, firewall_policy_id)
        rule = self._get_firewall_rule(context, firewall_rule_id)
        in_policy = {'firewall_policy_id': policy.id}
        link = {**in_policy, 'firewall_rule_id': rule.id}

        def shift(start: int, step: int) -> None:
            later = sa.update(_PolicyRule).where(_PolicyRule.position >= start)
            execute(
                later.filter_by(**in_policy).values(
                    position=_PolicyRule.position + step
                )
            )

        if position:
            editing.note_added_rules(context, [rule.db_obj.standard_attr_id])
            shift(position, 1)
            execute(sa.insert(_PolicyRule).values(**link, position=position))
        else:
            gap = execute(
                sa.select(_PolicyRule.position).filter_by(**link)
            ).scalar()
            execute(sa.delete(_PolicyRule).filter_by(**link))
            shift(gap, -1)
        policy.audited = False
        policy.update()
        return policy


def _rule_ids(connection: sa.Connection, policy_id: str) -> list[str]:
    query = sa.select(_PolicyRule.firewall_rule_id).order_by(*store.RULE_ORDER)
    return list(
        connection.scalars(query.filter_by(firewall_policy_id=policy_id))
    )


def _refuse_if_in_use(
    context: n_context.Context,
    policy_id: str,
    *conditions: sa.ColumnElement[bool],
) -> None:
    """Raise if a group that meets the conditions uses the policy."""
    groups = sa.select(store.Group.id).where(
        store.groups_with_policy(policy_id), *conditions
    )
    if context.session.scalar(groups.limit(1)):
        raise exceptions.FirewallPolicyInUse(firewall_policy_id=policy_id)


def _check_rules(
    context: n_context.Context,
    policy: fwaas_objects.FirewallPolicy,
    changes: Resource,
    rule_ids: list[str],
) -> dict[str, _RuleRow]:
    """Return the rules by id, or raise for one that the policy cannot hold."""
    rule = store.Rule
    found: dict[str, _RuleRow] = {}
    visible = model_query.query_with_hooks(context, rule, 'id').add_columns(
        rule.standard_attr_id, rule.project_id, rule.shared
    )
    for batch in db_engine.batches(rule_ids):
        found |= {row.id: row for row in visible.filter(rule.id.in_(batch))}
        for rule_id in batch:
            row = found.get(rule_id)
            if row is None:
                raise exceptions.FirewallRuleNotFound(firewall_rule_id=rule_id)
            if row.shared:
                continue
            if changes.get('shared', policy.shared):
                raise exceptions.FirewallRuleSharingConflict(
                    firewall_rule_id=rule_id, firewall_policy_id=policy.id
                )
            # As in neutron-fwaas, an admin who sets ``shared`` to false may
            # use any project's rule.
            if 'shared' not in changes and row.project_id != policy.project_id:
                raise exceptions.FirewallRuleConflict(
                    firewall_rule_id=rule_id, project_id=row.project_id
                )
    return found
