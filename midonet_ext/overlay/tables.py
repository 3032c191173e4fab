# SPDX-License-Identifier: Apache-2.0
"""Neutron's own tables, and the conditions that pick the overlay's rows."""

import collections
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from neutron.db import models_v2
from neutron.db.models import l3 as l3_models
from neutron.db.models import securitygroup as group_models
from neutron.db.models import segment as segment_models
from neutron.db.models import servicetype
from neutron.plugins.ml2 import models as ml2_models
from neutron_lib import constants as n_const
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext import constants
from midonet_ext.db import engine as db_engine

Row = Mapping[str, Any]

Network = models_v2.Network
Subnet = models_v2.Subnet
Port = models_v2.Port
Segment = segment_models.NetworkSegment
Binding = ml2_models.PortBinding
Group = group_models.SecurityGroup
Rule = group_models.SecurityGroupRule
GroupMember = group_models.SecurityGroupPortBinding
Router = l3_models.Router
RouterPort = l3_models.RouterPort
FloatingIp = l3_models.FloatingIP
Provider = servicetype.ProviderResourceAssociation

IS_MIDONET_SEGMENT = Segment.network_type.in_(constants.NETWORK_TYPES)
# A migrating port has a second binding, which is inactive.
IS_ACTIVE_BINDING = Binding.status == n_const.ACTIVE


def is_on_midonet(network_id: Any) -> sa.ColumnElement[bool]:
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


def midonet_type(network_id: str) -> sa.Select[str]:
    """Select a network's type, if it is one of MidoNet's."""
    return sa.select(Segment.network_type).where(
        Segment.network_id == network_id, IS_MIDONET_SEGMENT
    )


def is_midonet_router(router_id: Any) -> sa.ColumnElement[bool]:
    return sa.exists().where(
        Provider.resource_id == router_id,
        Provider.provider_name == constants.ROUTER_PROVIDER,
    )


def rows(
    connection: sa.Connection,
    query: sa.Select[*tuple[Any, ...]],
    column: sa.SQLColumnExpression[str],
    values: Collection[str],
) -> Iterator[Row]:
    """Yield the rows that have any of the values, however many there are."""
    for batch in db_engine.batches(values):
        for row in connection.execute(query.where(column.in_(batch))):
            yield row._asdict()


def details(
    connection: sa.Connection,
    owner: orm.InstrumentedAttribute[str],
    ids: Collection[str],
) -> dict[str, list[Row]]:
    """Return the rows of a column's table, by their value in it."""
    found = collections.defaultdict(list)
    for row in rows(connection, sa.select(owner.table), owner.expression, ids):
        found[row[owner.key]].append(row)
    return found
