# SPDX-License-Identifier: Apache-2.0
"""Refuse the ports, floating IPs and services that our routers cannot have."""

from typing import Any

from neutron_fwaas.common import fwaas_constants
from neutron_lib.callbacks import events
from neutron_lib.callbacks import registry
from neutron_lib.callbacks import resources
from neutron_lib.db import model_base
from neutron_lib.plugins import directory
import sqlalchemy as sa

from midonet_ext.cluster import documents
from midonet_ext.overlay import limits
from midonet_ext.overlay import tables

# neutron-vpnaas is optional, so its models cannot be imported.
VPN_SERVICES = sa.table(
    'vpnservices', sa.column('id'), sa.column('router_id'), sa.column('status')
)
FIREWALL_GROUP_PORTS = sa.table(
    'firewall_group_port_associations_v2',
    sa.column('firewall_group_id'),
    sa.column('port_id'),
)

# The tables of services that run on L3 agents, each with the service's name,
# and with a function that finds a row's router.
_SERVICES = {
    'conntrack_helpers': ('conntrack helpers', lambda row: row.router_id),
    # This is for neutron-fwaas's plugin. Ours inserts without the ORM.
    FIREWALL_GROUP_PORTS.name: (
        limits.FIREWALLS,
        lambda row: _router_of(tables.RouterPort, port_id=row.port_id),
    ),
    'ipsec_site_connections': (
        'VPNs',
        lambda row: _router_of(VPN_SERVICES.c, id=row.vpnservice_id),
    ),
    'portforwardings': (
        'port forwarding',
        lambda row: _router_of(tables.FloatingIp, id=row.floatingip_id),
    ),
    'vpnservices': ('VPNs', lambda row: row.router_id),
}


def subscribe() -> None:
    for event in events.PRECOMMIT_CREATE, events.PRECOMMIT_UPDATE:
        registry.subscribe(_check_port, resources.PORT, event)
        registry.subscribe(_check_floating_ip, resources.FLOATING_IP, event)
    # None of these services' plugins has an event that can refuse a request.
    sa.event.listen(
        model_base.BASEV2, 'before_insert', _check_service, propagate=True
    )


def _check_port(
    resource: str, event: str, trigger: object, payload: events.DBEventPayload
) -> None:
    session, port = payload.context.session, payload.latest_state
    if port['device_owner'] not in documents.ROUTER_OWNERS:
        return
    if session.scalar(sa.select(tables.is_midonet_router(port['device_id']))):
        is_new = event == events.PRECOMMIT_CREATE
        # In a bulk request, the new port lacks its binding's fields.
        port = {**payload.request_body, **port} if is_new else port
        network_type = session.scalar(tables.midonet_type(port['network_id']))
        original = {} if is_new else payload.states[0]
        limits.refuse_router(
            limits.of_router_port(port, original, network_type)
        )
        is_joining = original and original['device_id'] != port['device_id']
        if is_joining and directory.get_plugin(fwaas_constants.FIREWALL_V2):
            groups = sa.select(FIREWALL_GROUP_PORTS).filter_by(
                port_id=port['id']
            )
            if session.scalar(groups):
                limits.refuse_router(limits.FIREWALLS)


def _check_floating_ip(
    resource: str, event: str, trigger: object, payload: events.DBEventPayload
) -> None:
    if event == events.PRECOMMIT_CREATE:
        old, (request,) = {}, payload.states
    else:
        old, request = payload.states[0], payload.states[1]['floatingip']
    session, new = payload.context.session, payload.desired_state
    router_id, port_id = new.router_id, new.fixed_port_id
    if not session.scalar(sa.select(tables.is_midonet_router(router_id))):
        return
    old_policy = old.get('qos_policy_id')
    policy = request.get('qos_policy_id', old_policy)
    if policy and (policy, router_id) != (old_policy, old.get('router_id')):
        limits.refuse_router(limits.QOS)
    # A request can name a router that does not reach the port.
    on_midonet = sa.select(tables.is_on_midonet(tables.Port.network_id))
    if port_id and not session.scalar(
        on_midonet.where(tables.Port.id == port_id)
    ):
        limits.refuse_router(limits.OTHER_NETWORKS)


def _check_service(
    mapper: object, connection: sa.Connection, row: Any
) -> None:
    if service := _SERVICES.get(row.__tablename__):
        what, find_router = service
        if connection.scalar(
            sa.select(tables.is_midonet_router(find_router(row)))
        ):
            limits.refuse_router(what)


def _router_of(table: Any, **values: str) -> sa.ScalarSelect[str]:
    return sa.select(table.router_id).filter_by(**values).scalar_subquery()
