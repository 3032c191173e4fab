# SPDX-License-Identifier: Apache-2.0
"""Mark the changes of routers and floating IPs, in their own transactions.

A router's ports get their marks from the mechanism driver.
"""

from neutron_lib.callbacks import events
from neutron_lib.callbacks import priority_group
from neutron_lib.callbacks import registry
from neutron_lib.callbacks import resources
from neutron_lib.db import api as db_api
import sqlalchemy as sa

from midonet_ext.cluster import documents
from midonet_ext.overlay import marks
from midonet_ext.overlay import tables

Key = documents.Key
Kind = documents.Kind


def subscribe() -> None:
    # A router gets its provider at PRIORITY_ROUTER_DRIVER at the latest.
    registry.subscribe(
        _mark_router,
        resources.ROUTER,
        events.PRECOMMIT_CREATE,
        priority_group.PRIORITY_ROUTER_DRIVER + 1,
    )
    for resource, event in (
        (resources.ROUTER, events.PRECOMMIT_UPDATE),
        (resources.ROUTER, events.PRECOMMIT_DELETE),
        (resources.ROUTER_GATEWAY, events.PRECOMMIT_UPDATE),
        # Despite its name, this comes inside the transaction.
        (resources.ROUTER_GATEWAY, events.BEFORE_DELETE),
    ):
        registry.subscribe(_mark_router, resource, event)
    for event in events.PRECOMMIT_CREATE, events.PRECOMMIT_UPDATE:
        registry.subscribe(_mark_floating_ip, resources.FLOATING_IP, event)
    registry.subscribe(
        _mark_deleted_floating_ip,
        resources.FLOATING_IP,
        events.PRECOMMIT_DELETE,
    )
    # Neutron has no event for the transaction that attaches a port.
    db_api.sqla_listen(tables.RouterPort, 'after_insert', _mark_attached_port)


def _mark_router(
    resource: str, event: str, trigger: object, payload: events.DBEventPayload
) -> None:
    session, router_id = payload.context.session, payload.resource_id
    if session.scalar(sa.select(tables.is_midonet_router(router_id))):
        marks.add(session, [Key(Kind.ROUTER, router_id)])


def _mark_floating_ip(
    resource: str, event: str, trigger: object, payload: events.DBEventPayload
) -> None:
    session, new = payload.context.session, payload.desired_state
    if session.scalar(
        sa.select(tables.is_on_midonet(new.floating_network_id))
    ):
        marks.add(session, [Key(Kind.FLOATING_IP, new.id)])


def _mark_deleted_floating_ip(
    resource: str, event: str, trigger: object, payload: events.DBEventPayload
) -> None:
    """The event carries the port that has reserved the address.

    After a crash, that port's ``device_id`` may not name the floating IP.
    """
    session, floating_ip = payload.context.session, tables.FloatingIp
    query = sa.select(floating_ip.id).where(
        floating_ip.floating_port_id == payload.latest_state['id'],
        tables.is_on_midonet(floating_ip.floating_network_id),
    )
    marks.add_selected(session, Kind.FLOATING_IP, query)


def _mark_attached_port(
    mapper: object, connection: sa.Connection, row: tables.RouterPort
) -> None:
    if connection.scalar(sa.select(tables.is_midonet_router(row.router_id))):
        marks.add(connection, [Key(Kind.PORT, row.port_id)])
