# SPDX-License-Identifier: Apache-2.0
"""Translates security groups and their rules."""

from midonet_ext.sandbox.midonet.neutron import models
from midonet_ext.sandbox.midonet.neutron import translator
from midonet_ext.sandbox.midonet.neutron.state import State
from midonet_ext.sandbox.midonet.neutron.state import find
from midonet_ext.sandbox.midonet.neutron.state import insert
from midonet_ext.sandbox.simulation.messages import Failure


class GroupTranslator(translator.Translator[models.SecurityGroup]):
    """Creates and deletes a group with its rules. A PUT leaves them alone."""

    def read(self, stored: models.SecurityGroup) -> models.SecurityGroup:
        rules = self.state.rules_by_group.values(stored['id'])
        return {**stored, 'security_group_rules': rules}

    def create(self, new: models.SecurityGroup) -> None:
        group: models.SecurityGroup = {**new, 'security_group_rules': []}
        insert(self.table, new['id'], group)
        for rule in new['security_group_rules']:
            if not rule['id']:
                raise Failure(500, 'A rule has no id.')
            _add_rule(self.state, rule)

    def update(
        self, old: models.SecurityGroup, new: models.SecurityGroup
    ) -> None:
        group = old.copy()
        group['name'] = new['name'] or ''
        group['description'] = new['description'] or ''
        self.table.put(old['id'], group)

    def delete(self, old: models.SecurityGroup) -> None:
        """Take the group off its ports. Other groups' rules still name it."""
        state = self.state
        for port_id in state.filters_by_group.keys(old['id']):
            port, chains = state.ports[port_id], state.filters[port_id]
            rest = [g for g in chains['security_groups'] if g != old['id']]
            state.ports.put(port_id, {**port, 'security_groups': rest})
            state.filters.put(port_id, {**chains, 'security_groups': rest})
        state.rules.discard(*state.rules_by_group.keys(old['id']))
        self.table.delete(old['id'])


class RuleTranslator(translator.Translator[models.SecurityGroupRule]):
    """Stores rules. A stored rule is always in effect."""

    def create(self, new: models.SecurityGroupRule) -> None:
        _add_rule(self.state, new)

    def update(
        self, old: models.SecurityGroupRule, new: models.SecurityGroupRule
    ) -> None:
        raise Failure(405)

    def delete(self, old: models.SecurityGroupRule) -> None:
        self.table.delete(old['id'])


def _add_rule(state: State, rule: models.SecurityGroupRule) -> None:
    find(state.groups, rule['security_group_id'])
    insert(state.rules, rule['id'], rule)
