# SPDX-License-Identifier: Apache-2.0
"""Neutron's own tables, and the conditions that pick the overlay's rows."""

from typing import Any

from neutron.db import models_v2
from neutron.db.models import securitygroup as group_models
from neutron.db.models import segment as segment_models
from neutron.plugins.ml2 import models as ml2_models
from neutron_lib import constants as n_const
import sqlalchemy as sa

from midonet_ext import constants

Network = models_v2.Network
Subnet = models_v2.Subnet
Port = models_v2.Port
Segment = segment_models.NetworkSegment
Binding = ml2_models.PortBinding
Group = group_models.SecurityGroup
Rule = group_models.SecurityGroupRule
GroupMember = group_models.SecurityGroupPortBinding

IS_MIDONET_SEGMENT = Segment.network_type.in_(constants.NETWORK_TYPES)
# A migrating port has a second binding, which is inactive.
IS_ACTIVE_BINDING = Binding.status == n_const.ACTIVE


def is_on_midonet(network_id: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    return sa.exists().where(
        Segment.network_id == network_id, IS_MIDONET_SEGMENT
    )


def is_used_on_midonet(group_id: Any) -> sa.ColumnElement[bool]:
    """Return SQL that is true if a port of a MidoNet network is in a group."""
    return sa.exists().where(
        GroupMember.security_group_id == group_id,
        Port.id == GroupMember.port_id,
        Segment.network_id == Port.network_id,
        IS_MIDONET_SEGMENT,
    )
