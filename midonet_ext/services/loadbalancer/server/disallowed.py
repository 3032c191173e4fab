# SPDX-License-Identifier: Apache-2.0
"""Find load balancers that use a network or address which they may not.

The API refuses new ones. The upgrade check reports those that are stored.
"""

import collections
from typing import Any

from oslo_config import cfg
import sqlalchemy as sa

from midonet_ext.conf import lbaas as conf
from midonet_ext.db.models import loadbalancer as models
from midonet_ext.db.models import scheduler as scheduler_models
from midonet_ext.services.loadbalancer.server import access

Binding = scheduler_models.Binding
Pool = models.Pool


def pool_ids(connection: sa.Connection) -> list[str]:
    """Return the pools on a network where their project can have no port."""
    subnet, network = access.Subnet, access.Network
    return list(
        connection.scalars(
            sa.select(Pool.id)
            .join(subnet, subnet.id == Pool.subnet_id)
            .join(network, network.id == subnet.network_id)
            .where(~access.network_is_usable_by(Pool.project_id))
            .order_by(Pool.id)
        )
    )


def member_ids(connection: sa.Connection) -> list[str]:
    """Return the members whose address their pool's project may not use."""
    by_project = collections.defaultdict(list)
    for member in _on_shared_devices(connection, models.PoolMember):
        by_project[member.pool_project_id].append(member)
    found: list[str] = []
    for project_id, members in by_project.items():
        forbidden = access.forbidden_members(
            connection, project_id, {member.address for member in members}
        )
        found += (each.id for each in members if each.address in forbidden)
    return sorted(found)


def vip_ids(connection: sa.Connection) -> list[str]:
    """Return the VIPs whose address another project's network has too."""
    return sorted(
        vip.id
        for vip in _on_shared_devices(connection, models.Vip)
        if access.is_forbidden_vip(
            connection, vip.pool_project_id, vip.subnet_id, vip.address
        )
    )


def _on_shared_devices(
    connection: sa.Connection, model: type[models.PoolMember | models.Vip]
) -> list[sa.Row[*tuple[Any, ...]]]:
    # The upgrade check loads no plugin that would register the options.
    cfg.CONF.register_opts(conf.OPTS, conf.GROUP)
    rows = connection.execute(
        sa.select(model, Binding.driver)
        .add_columns(Pool.project_id.label('pool_project_id'))
        .join(Pool, Pool.id == model.pool_id)
        .join(Binding, Binding.resource_id == Pool.id)
    )
    return [row for row in rows if not access.is_isolated(row.driver)]
