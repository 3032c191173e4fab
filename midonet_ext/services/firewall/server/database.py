# SPDX-License-Identifier: Apache-2.0
"""neutron-fwaas's database layer, without its cost for each rule.

Stock makes an object of every rule in a policy whenever it reads the policy
or its group, and writes every position anew to move one rule.
"""

from typing import Any

from neutron_fwaas.db.firewall.v2 import firewall_db_v2
from neutron_fwaas.objects import firewall_v2 as fwaas_objects
from neutron_lib import context as n_context
from neutron_lib.db import api as db_api
from neutron_lib.db import constants as db_constants
from neutron_lib.exceptions import firewall_v2 as exceptions
import sqlalchemy as sa

from midonet_ext.common import text
from midonet_ext.services.firewall.server import store

_Link = store.PolicyRule
_LONGEST_PROJECT_ID = db_constants.PROJECT_ID_FIELD_SIZE


class _Policy(fwaas_objects.FirewallPolicy):
    def load_synthetic_db_fields(self, db_obj: Any = None) -> None:
        """to_dict reads the rules' ids, and only when it is called."""

    def to_dict(self) -> dict[str, Any]:
        query = sa.select(_Link.firewall_rule_id).order_by(_Link.position)
        with db_api.CONTEXT_READER.using(self.obj_context) as session:
            rule_ids = session.connection().scalars(
                query.filter_by(firewall_policy_id=self.id)
            )
            return {**super().to_dict(), 'firewall_rules': rule_ids.all()}


class _Group(fwaas_objects.FirewallGroup):
    def load_synthetic_db_fields(self, db_obj: Any = None) -> None:
        """Load the ports. The API never shows the policies themselves."""
        self.port_associations = [
            fwaas_objects.FirewallGroupPortAssociation(
                firewall_group_id=self.id, port_id=link.port_id
            )
            for link in db_obj.port_associations
        ]


class FirewallDb(firewall_db_v2.FirewallPluginDb):
    @db_api.CONTEXT_READER
    def get_firewall_policy(
        self, context: n_context.Context, id: str, fields: object = None
    ) -> Any:
        policy = _Policy.get_object(context, id=id)
        if policy is None:
            raise exceptions.FirewallPolicyNotFound(firewall_policy_id=id)
        return policy

    @db_api.CONTEXT_READER
    def get_firewall_group(
        self, context: n_context.Context, id: str, fields: object = None
    ) -> Any:
        group = _Group.get_object(context, id=id)
        if group is None:
            raise exceptions.FirewallGroupNotFound(firewall_id=id)
        return group

    def ensure_default_group(
        self, context: n_context.Context, project_id: str | None
    ) -> None:
        """It commits by itself, so call it before any transaction."""
        self._ensure_default_firewall_group(context, project_id)

    def _ensure_default_firewall_group(
        self, context: n_context.Context, project_id: str | None
    ) -> Any:
        """Even a list's filter gets here, with whatever text it holds."""
        name = project_id or ''
        if text.is_storable(name) and len(name) <= _LONGEST_PROJECT_ID:
            return super()._ensure_default_firewall_group(context, project_id)
        return None

    def _process_rule_for_policy(
        self,
        context: n_context.Context,
        firewall_policy_id: str,
        firewall_rule_id: str,
        position: int | None,
    ) -> Any:
        """Insert the rule at that position, or with None remove it."""
        execute = context.session.connection().execute
        in_policy = {'firewall_policy_id': firewall_policy_id}
        link = {**in_policy, 'firewall_rule_id': firewall_rule_id}

        def shift(start: int, step: int) -> None:
            later = sa.update(_Link).where(_Link.position >= start)
            execute(
                later.filter_by(**in_policy).values(
                    position=_Link.position + step
                )
            )

        policy = self.get_firewall_policy(context, firewall_policy_id)
        if position:
            shift(position, 1)
            execute(sa.insert(_Link).values(**link, position=position))
        else:
            gap = execute(sa.select(_Link.position).filter_by(**link)).scalar()
            execute(sa.delete(_Link).filter_by(**link))
            shift(gap, -1)
        policy.audited = False
        policy.update()
        return policy

    def _set_rules_in_policy_rule_assoc(
        self, context: n_context.Context, fwp_ovo: Any, rule_id_list: list[str]
    ) -> None:
        context.session.execute(
            sa.insert(_Link),
            [
                {
                    'firewall_policy_id': fwp_ovo.id,
                    'firewall_rule_id': rule_id,
                    'position': position,
                }
                for position, rule_id in enumerate(rule_id_list, start=1)
            ],
        )

    def _check_if_rules_shared_for_policy_shared(
        self, context: n_context.Context, fwp_db: Any, fwp: dict[str, Any]
    ) -> None:
        whole = fwaas_objects.FirewallPolicy.get_object(context, id=fwp_db.id)
        super()._check_if_rules_shared_for_policy_shared(context, whole, fwp)
