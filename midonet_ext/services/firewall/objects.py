# SPDX-License-Identifier: Apache-2.0
"""The versioned objects that pass between the server and the nodes."""

from neutron.api.rpc.callbacks import resources
from neutron.objects import base
from oslo_versionedobjects import fields

# The L3 agent extension that enforces them.
EXTENSION_NAME = 'firewall'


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

    VERSION = '1.0'

    fields = {
        'id': fields.StringField(),
        'revision': fields.IntegerField(),
        'port_ids': fields.ListOfStringsField(),
        # The enabled rules in order, as rules.to_line writes them. A group
        # that is down has none, and so denies all.
        'ingress': fields.ListOfStringsField(),
        'egress': fields.ListOfStringsField(),
    }


@base.NeutronObjectRegistry.register
class RouterFirewall(_Message):
    """All of one router's groups, read in one transaction."""

    VERSION = '1.0'

    fields = {'groups': fields.ListOfObjectsField('RouterFirewallGroup')}


for _resource in FirewallGroupRevision, RouterFirewall:
    resources.register_resource_class(_resource)
