# SPDX-License-Identifier: Apache-2.0
"""What networking-midonet has left in Neutron's database."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from neutron.db.models import l3_attrs
from neutron.db.models import l3agent
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.cluster import documents
from midonet_ext.db import engine as db_engine
from midonet_ext.overlay import ledger
from midonet_ext.overlay import marks
from midonet_ext.overlay import router_checks
from midonet_ext.overlay import tables

Key = documents.Key
Kind = documents.Kind
Router = tables.Router
RouterPort = tables.RouterPort
Provider = tables.Provider
_Extras = l3_attrs.RouterExtraAttributes
_AgentBinding = l3agent.RouterL3AgentBinding

_VERSION_TABLE = 'alembic_version_midonet'
_NO_LONGER_UPDATED = 'what MidoNet has built stays, but no change reaches it'
_NOT_ENFORCED = 'no service of an L3 agent runs on a MidoNet router'
# The services that only networking-midonet sent to the cluster, by table.
_SERVICES = {
    'bgp_speakers': 'bgp_speaker',
    'l2gatewayconnections': 'l2_gateway_connection',
    'lbaas_loadbalancers': 'load_balancer',
    'midonet_gateway_devices': 'gateway_device',
    'midonet_logging_resources': 'logging_resource',
    'tap_services': 'tap_service',
}
_VPNS = router_checks.VPN_SERVICES
_CONNECTIONS = sa.table(
    'ipsec_site_connections', sa.column('vpnservice_id'), sa.column('status')
)
_FIREWALL_GROUP_PORTS = router_checks.FIREWALL_GROUP_PORTS


class Unsupported(NamedTuple):
    """Something that a takeover reports, and does not look after."""

    kind: str
    id: str
    reason: str


def exists(connection: sa.Connection) -> bool:
    """Return whether networking-midonet has run on this database."""
    return sa.inspect(connection).has_table(_VERSION_TABLE) or bool(
        count_mm_ctl_ports(connection)
    )


def is_adopted(connection: sa.Connection) -> bool:
    """Return whether the worker knows of any object in the cluster."""
    return not ledger.is_empty(connection) or marks.has_any(
        connection, marks.Reason.ADOPTED, marks.Reason.SURVEYED
    )


def count_mm_ctl_ports(connection: sa.Connection) -> int:
    query = sa.select(sa.func.count()).where(
        tables.Binding.vif_type == constants.VIF_TYPE_MM_CTL
    )
    return connection.scalar(query) or 0


def known_keys(connection: sa.Connection) -> set[Key]:
    return ledger.keys(connection, ledger.Row.applied.is_not(None))


def find_routers(
    connection: sa.Connection, found: Collection[Key]
) -> set[str]:
    """Return the routers that were networking-midonet's, and are not ours yet.

    Those are the ones in the cluster. A first takeover adds the ones that
    never reached it: they have no provider, no agent and no foreign port.
    """
    others = sa.select(Router.id).where(~tables.is_midonet_router(Router.id))
    in_cluster = [key.id for key in found if key.kind is Kind.ROUTER]
    ids = {
        row['id']
        for row in tables.rows(connection, others, Router.id, in_cluster)
    }
    if exists(connection) and not is_adopted(connection):
        has_foreign_port = sa.exists().where(
            RouterPort.router_id == Router.id,
            tables.Port.id == RouterPort.port_id,
            ~tables.is_on_midonet(tables.Port.network_id),
        )
        unclaimed = sa.select(Router.id).where(
            ~sa.exists().where(Provider.resource_id == Router.id),
            ~sa.exists().where(_AgentBinding.router_id == Router.id),
            ~has_foreign_port,
        )
        ids.update(connection.scalars(unclaimed))
    return ids


def take_routers(
    connection: sa.Connection, router_ids: Collection[str]
) -> None:
    """Give routers to our provider, and add the rows that they lack."""
    for ids in db_engine.batches(router_ids):
        for model, column in (
            (Provider, Provider.resource_id),
            (_AgentBinding, _AgentBinding.router_id),
        ):
            connection.execute(sa.delete(model).where(column.in_(ids)))
        name = constants.ROUTER_PROVIDER
        connection.execute(
            sa.insert(Provider),
            [{'provider_name': name, 'resource_id': i} for i in ids],
        )
        bare = sa.select(Router.id).where(
            Router.id.in_(ids),
            ~sa.exists().where(_Extras.router_id == Router.id),
        )
        if rows := [{'router_id': i} for i in connection.scalars(bare)]:
            connection.execute(sa.insert(_Extras), rows)
        marks.add(connection, (Key(Kind.ROUTER, each) for each in ids))
    if router_ids and sa.inspect(connection).has_table(_VPNS.name):
        _fail_vpns(connection)


def unsupported(
    connection: sa.Connection, wanted: Mapping[Key, documents.Document]
) -> Iterator[Unsupported]:
    gateways = {
        (each.router_id, each.network_id)
        for each in wanted.values()
        if documents.is_gateway(each)
    }
    for key, document in wanted.items():
        if reason := _why_unsupported(document, gateways):
            yield Unsupported(key.kind.value, key.id, reason)
    yield from _services(connection, wanted)


def _services(
    connection: sa.Connection, wanted: Mapping[Key, documents.Document]
) -> Iterator[Unsupported]:
    present = set(sa.inspect(connection).get_table_names())
    for name in present & _SERVICES.keys():
        for object_id in connection.scalars(
            sa.select(sa.table(name, sa.column('id')))
        ):
            yield Unsupported(_SERVICES[name], object_id, _NO_LONGER_UPDATED)
    if _VPNS.name in present:
        for vpn in connection.execute(sa.select(_VPNS)):
            if Key(Kind.ROUTER, vpn.router_id) in wanted:
                yield Unsupported('vpn_service', vpn.id, _NO_LONGER_UPDATED)
    if _FIREWALL_GROUP_PORTS.name in present:
        for group_id, port_id in connection.execute(
            sa.select(_FIREWALL_GROUP_PORTS)
        ):
            if getattr(wanted.get(Key(Kind.PORT, port_id)), 'link', None):
                yield Unsupported('firewall_group', group_id, _NOT_ENFORCED)


def _why_unsupported(
    document: documents.Document, gateways: Collection[tuple[str | None, str]]
) -> str | None:
    match document:
        case documents.Subnet(cidr=cidr) if ':' in cidr:
            return 'IPv6 gets no DHCP and no routing'
        case documents.FloatingIp(floating_ip_address=address) if (
            ':' in address
        ):
            return 'an IPv6 floating IP cannot be made again'
        case documents.FloatingIp(
            router_id=str(router_id), floating_network_id=network_id
        ):
            if (router_id, network_id) not in gateways:
                return 'only a gateway can carry a new association'
        case (
            documents.Network(qos_policy_id=str(policy))
            | documents.Port(qos_policy_id=str(policy))
        ):
            return f'its QoS policy {policy} stays as it is in MidoNet'
    return None


def _fail_vpns(connection: sa.Connection) -> None:
    """Nothing reports their status any more, so they must not stay ACTIVE."""
    is_ours = tables.is_midonet_router(_VPNS.c.router_id)
    ids = list(connection.scalars(sa.select(_VPNS.c.id).where(is_ours)))
    for table, column in (_VPNS, 'id'), (_CONNECTIONS, 'vpnservice_id'):
        update = sa.update(table).where(table.c[column].in_(ids))
        connection.execute(update.values(status=constants.ERROR))
