# SPDX-License-Identifier: Apache-2.0
"""Keep the ports of MidoNet networks out of trunks."""

from neutron_lib.callbacks import events
from neutron_lib.callbacks import registry
from neutron_lib.callbacks import resources
import sqlalchemy as sa

from midonet_ext.overlay import limits
from midonet_ext.overlay import tables


def subscribe() -> None:
    for resource in resources.TRUNK, resources.SUBPORTS:
        registry.subscribe(_check, resource, events.PRECOMMIT_CREATE)


def _check(
    resource: str, event: str, trigger: object, payload: events.DBEventPayload
) -> None:
    trunk, port = payload.latest_state, tables.Port
    ids = [trunk.port_id, *(each.port_id for each in trunk.sub_ports)]
    ours = sa.select(port.id).where(
        port.id.in_(ids), tables.is_on_midonet(port.network_id)
    )
    if payload.context.session.scalar(ours):
        limits.refuse(limits.TRUNKS)
