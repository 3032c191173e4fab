# SPDX-License-Identifier: Apache-2.0
"""The versioned objects that pass between the server and the nodes."""

from collections.abc import Sequence

from neutron.api.rpc.callbacks import resources
from neutron.objects import base
from oslo_utils import versionutils
from oslo_versionedobjects import fields

# The L3 agent extension that enforces them.
EXTENSION_NAME = 'firewall'

_ADDED_IN_1_1 = 'ingress_rule_ids', 'egress_rule_ids', 'log_rate'


class _Message(base.NeutronObject):
    """A versioned object that is only sent, and never stored."""

    @classmethod
    def get_objects(cls, *args: object, **kwargs: object) -> list[object]:
        """No table holds these, so a bulk pull finds none."""
        return []


@base.NeutronObjectRegistry.register
class FirewallGroupRevision(_Message):
    """Tells every node that a group has changed, without the group's rules."""

    VERSION = '1.0'

    fields = {
        'id': fields.StringField(),
        'revision': fields.IntegerField(),
        'router_ids': fields.ListOfStringsField(),
    }


@base.NeutronObjectRegistry.register
class RouterFirewallGroup(_Message):
    """A group as one router must enforce it."""

    # 1.1 adds the rules' ids and log_rate.
    VERSION = '1.1'

    fields = {
        'id': fields.StringField(),
        'revision': fields.IntegerField(),
        'port_ids': fields.ListOfStringsField(),
        # The enabled rules in order, as rules.to_line writes them. A group
        # that is down has none, and so denies all.
        'ingress': fields.ListOfStringsField(),
        'egress': fields.ListOfStringsField(),
        'ingress_rule_ids': fields.ListOfStringsField(default=[]),
        'egress_rule_ids': fields.ListOfStringsField(default=[]),
        # How many denied connections to log in a second; 0 for none.
        'log_rate': fields.IntegerField(default=0),
    }

    def policy(self, direction: str) -> tuple[Sequence[str], Sequence[str]]:
        """Return a direction's rules, and their ids."""
        return self[direction], self[f'{direction}_rule_ids']

    def obj_load_attr(self, attrname: str) -> None:
        """Let a group that was made without the newer fields be read."""
        if attrname in _ADDED_IN_1_1:
            self.obj_set_defaults(attrname)
        else:
            super().obj_load_attr(attrname)

    def obj_make_compatible(
        self, primitive: dict[str, object], target_version: str
    ) -> None:
        if versionutils.convert_version_to_tuple(target_version) < (1, 1):
            for name in _ADDED_IN_1_1:
                primitive.pop(name, None)


@base.NeutronObjectRegistry.register
class RouterFirewall(_Message):
    """All of one router's groups, read in one transaction."""

    VERSION = '1.1'

    fields = {'groups': fields.ListOfObjectsField('RouterFirewallGroup')}
    obj_relationships = {'groups': [('1.0', '1.0'), ('1.1', '1.1')]}


for _resource in FirewallGroupRevision, RouterFirewall:
    resources.register_resource_class(_resource)
