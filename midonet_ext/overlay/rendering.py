# SPDX-License-Identifier: Apache-2.0
"""Read from Neutron's tables the documents that the cluster should hold."""

from collections.abc import Collection, Iterator, Set
from typing import Any, NamedTuple, Self

from neutron.db import models_v2
from neutron.db.extra_dhcp_opt import models as dhcp_models
from neutron.db.models import allowed_address_pair as pair_models
from neutron.db.port_security import models as security_models
from neutron.db.qos import models as qos_models
from neutron_lib.api.definitions import portbindings
from neutron_lib.utils import net
from oslo_config import cfg
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.cluster import dhcp_options
from midonet_ext.cluster import documents
from midonet_ext.db import engine as db_engine
from midonet_ext.overlay import hosts
from midonet_ext.overlay import ledger
from midonet_ext.overlay import limits
from midonet_ext.overlay import router_rendering
from midonet_ext.overlay import tables
from midonet_ext.overlay import taps
from midonet_ext.overlay import type_drivers

Key = documents.Key
Kind = documents.Kind
_Row = tables.Row

# The worker binds the second only once the port that mm-ctl bound is gone.
BOUND_VIF_TYPES = portbindings.VIF_TYPE_TAP, constants.VIF_TYPE_MM_CTL


class Unsupported(NamedTuple):
    """Stands for a rule that must be kept out of the cluster."""

    what: str
    parent_id: str


Rendered = dict[Key, documents.Document | Unsupported]


class Options(NamedTuple):
    """The options of Neutron that decide how a port is rendered."""

    has_security_groups: bool
    # MidoNet's agents offer this MTU by themselves.
    default_mtu: int

    @classmethod
    def from_config(cls) -> Self:
        is_on = cfg.CONF.SECURITYGROUP.enable_security_group
        return cls(is_on, type_drivers.overlay_mtu())


def bound_host_id(vif_type: str | None, host: hosts.Match) -> str | None:
    """Return the host to which the cluster should bind a port.

    ML2 unbinds a port for a moment whenever its profile changes, as at the
    start of a live migration. The instance must not lose its network for that.
    """
    is_binding = vif_type == portbindings.VIF_TYPE_UNBOUND and not host.problem
    is_bound = vif_type in BOUND_VIF_TYPES
    return host.host_id if is_bound or is_binding else None


class Renderer:
    """Renders objects by id, and leaves out those that MidoNet has no use for.

    What networking-midonet has built stays, even if we would not build it. The
    objects in ``adopted`` count as such before the ledger says so.

    All its reads belong in one transaction.
    """

    def __init__(
        self,
        connection: sa.Connection,
        options: Options,
        adopted: Set[Key] = frozenset(),
    ) -> None:
        self._connection = connection
        self._options = options
        self._adopted = adopted
        self.of_routers = router_rendering.RouterRenderer(
            connection, {key.id for key in adopted if key.kind is Kind.ROUTER}
        )

    def all_keys(self) -> set[Key]:
        """Return the objects of MidoNet's, apart from groups and rules."""
        floating_ip = tables.FloatingIp
        places = {
            Kind.FLOATING_IP: (
                floating_ip.id,
                floating_ip.floating_network_id,
            ),
            Kind.NETWORK: (tables.Network.id, tables.Network.id),
            Kind.SUBNET: (tables.Subnet.id, tables.Subnet.network_id),
            Kind.PORT: (tables.Port.id, tables.Port.network_id),
        }
        queries = {
            kind: sa.select(column).where(tables.is_on_midonet(network_id))
            for kind, (column, network_id) in places.items()
        }
        router_id = tables.Router.id
        queries[Kind.ROUTER] = sa.select(router_id).where(
            tables.is_midonet_router(router_id)
        )
        return {
            Key(kind, object_id)
            for kind, query in queries.items()
            for object_id in self._connection.scalars(query)
        }

    def networks(self, ids: Collection[str]) -> Rendered:
        network, qos = tables.Network, qos_models.QosNetworkPolicyBinding
        query = (
            sa.select(network.id, network.name, network.admin_state_up)
            .add_columns(network.project_id.label('tenant_id'))
            .add_columns(
                tables.Segment.network_type.label('provider:network_type')
            )
            .add_columns(qos.policy_id.label('qos_policy_id'))
            .join(tables.Segment, tables.Segment.network_id == network.id)
            .outerjoin(qos, qos.network_id == network.id)
            .where(tables.IS_MIDONET_SEGMENT)
        )
        rows = self._rows(query, network.id, ids)
        return {
            each.key: each for each in map(documents.Network.from_json, rows)
        }

    def subnets(self, ids: Collection[str]) -> Rendered:
        subnet, server = tables.Subnet, models_v2.DNSNameServer
        routes = tables.details(
            self._connection, models_v2.SubnetRoute.subnet_id, ids
        )
        servers = tables.details(self._connection, server.subnet_id, ids)
        query = sa.select(subnet).where(
            tables.is_on_midonet(subnet.network_id)
        )
        rendered: Rendered = {}
        for row in self._rows(query, subnet.id, ids):
            key = Key(Kind.SUBNET, row['id'])
            in_order = sorted(servers[key.id], key=lambda each: each['order'])
            rendered[key] = documents.Subnet.from_json(
                {
                    **row,
                    'tenant_id': row['project_id'],
                    'dns_nameservers': [each['address'] for each in in_order],
                    'host_routes': routes[key.id],
                }
            )
        return rendered

    def ports(self, ids: Collection[str]) -> Rendered:
        """Render ports, and the bindings that they have."""
        rendered: Rendered = {}
        for batch in db_engine.batches(ids):
            rendered.update((each.key, each) for each in self._ports(batch))
        return rendered

    def followed_groups(self, ids: Collection[str]) -> set[str]:
        """Return those of the groups whose rules belong in the cluster."""
        return self._used_groups(ids) | self._inherited(
            Kind.SECURITY_GROUP, ids
        )

    def groups(self, ids: Collection[str]) -> Rendered:
        """Render the followed groups, and those that their rules name."""
        group, rule = tables.Group, tables.Rule
        ties = sa.select(
            rule.security_group_id, rule.remote_group_id
        ).distinct()
        naming = list(self._rows(ties, rule.remote_group_id, ids))
        followed = self.followed_groups(
            {*ids, *(row['security_group_id'] for row in naming)}
        )
        named = {
            r['remote_group_id']
            for r in naming
            if r['security_group_id'] in followed
        }
        query = sa.select(
            group.id, group.name, group.project_id.label('tenant_id')
        )
        rows = self._rows(query, group.id, followed.intersection(ids) | named)
        found = map(documents.SecurityGroup.from_json, rows)
        return {each.key: each for each in found}

    def rules(
        self, ids: Collection[str], group_ids: Collection[str]
    ) -> Rendered:
        """Render these rules and these groups' rules, if it is followed."""
        rule = tables.Rule
        query = sa.select(rule, tables.Group.stateful).join(
            tables.Group, tables.Group.id == rule.security_group_id
        )
        rows = [
            *self._rows(query, rule.id, ids),
            *self._rows(query, rule.security_group_id, group_ids),
        ]
        groups = {row['security_group_id'] for row in rows}
        used = self._used_groups(groups)
        inherited = self._inherited(Kind.SECURITY_GROUP, groups)
        # These are in force, and removing them would cut instances off.
        kept = self._inherited(Kind.RULE, [row['id'] for row in rows])
        rendered: Rendered = {}
        for row in rows:
            key, group_id = Key(Kind.RULE, row['id']), row['security_group_id']
            what = key.id not in kept and limits.of_rule(row, row['stateful'])
            if what and group_id in used:
                rendered[key] = Unsupported(what, group_id)
            elif not what and (group_id in used or group_id in inherited):
                rendered[key] = _rule(row)
        return rendered

    def _used_groups(self, ids: Collection[str]) -> set[str]:
        group = tables.Group
        query = sa.select(group.id).where(tables.is_used_on_midonet(group.id))
        return {row['id'] for row in self._rows(query, group.id, ids)}

    def _inherited(self, kind: Kind, ids: Collection[str]) -> set[str]:
        query = sa.select(ledger.Row.id).filter_by(
            kind=kind.value, inherited=True
        )
        stored = {row['id'] for row in self._rows(query, ledger.Row.id, ids)}
        return stored | {i for i in ids if Key(kind, i) in self._adopted}

    def _ports(self, ids: list[str]) -> Iterator[documents.Document]:
        rows = list(self._rows(_PORTS, tables.Port.id, ids))
        details = {
            name: tables.details(self._connection, column, ids)
            for name, column in _PORT_DETAILS.items()
        }
        matches = hosts.resolve(
            self._connection, {row['host'] or '' for row in rows}
        )
        links = self.of_routers.links(rows)
        inherited = self._inherited(Kind.PORT, ids)
        for row in rows:
            port_id = row['id']
            port = {**row, **{name: d[port_id] for name, d in details.items()}}
            is_inherited = port_id in inherited
            if port_id in links:
                if link := links[port_id]:
                    yield _as_stored({**port, 'link': link._asdict()})
            elif (
                is_inherited
                and row['device_owner'] in documents.INHERITED_OWNERS
            ):
                yield _as_stored(port)
            # A floating IP's port only reserves its address.
            elif row['device_owner'] != documents.FLOATING_IP_OWNER:
                uses_mm_ctl = row['vif_type'] == constants.VIF_TYPE_MM_CTL
                if is_inherited and (uses_mm_ctl or not row['host']):
                    # networking-midonet did not pass on a network's MTU.
                    port['mtu'] = self._options.default_mtu
                yield _port(port, self._options)
                if not (is_inherited and uses_mm_ctl):
                    yield from _bindings(row, matches[row['host'] or ''])

    def _rows(
        self,
        query: sa.Select[*tuple[Any, ...]],
        column: sa.SQLColumnExpression[str],
        values: Collection[str],
    ) -> Iterator[_Row]:
        return tables.rows(self._connection, query, column, values)


_Security = security_models.PortSecurityBinding
_Qos = qos_models.QosPortPolicyBinding
_PORTS = (
    sa.select(tables.Port, tables.Network.mtu, tables.Segment.network_type)
    .add_columns(tables.Binding.host, tables.Binding.vif_type)
    .add_columns(tables.Binding.profile, _Qos.policy_id.label('qos_policy_id'))
    .add_columns(_Security.port_security_enabled)
    .join(tables.Network, tables.Network.id == tables.Port.network_id)
    .join(tables.Segment, tables.Segment.network_id == tables.Port.network_id)
    .outerjoin(
        tables.Binding,
        (tables.Binding.port_id == tables.Port.id) & tables.IS_ACTIVE_BINDING,
    )
    .outerjoin(_Security, _Security.port_id == tables.Port.id)
    .outerjoin(_Qos, _Qos.port_id == tables.Port.id)
    .where(tables.IS_MIDONET_SEGMENT)
)
_PORT_DETAILS = {
    'fixed_ips': models_v2.IPAllocation.port_id,
    'security_groups': tables.GroupMember.port_id,
    'allowed_address_pairs': pair_models.AllowedAddressPair.port_id,
    'extra_dhcp_opts': dhcp_models.ExtraDhcpOpt.port_id,
}


def _as_stored(row: _Row) -> documents.Port:
    groups = [each['security_group_id'] for each in row['security_groups']]
    return documents.Port.from_json(
        {**row, 'tenant_id': row['project_id'], 'security_groups': groups}
    )


def _port(row: _Row, options: Options) -> documents.Port:
    """Render a port as an instance's, except for a DHCP agent's.

    That includes an L3 agent's, which MidoNet would tie to its own router.
    """
    is_dhcp = row['device_owner'] == documents.DHCP_OWNER and row['fixed_ips']
    is_trusted = net.is_port_trusted(row)
    is_filtered = (
        options.has_security_groups
        and row['port_security_enabled'] is not False
        and not is_trusted
    )
    return _as_stored(
        {
            **row,
            'device_owner': documents.DHCP_OWNER
            if is_dhcp
            else documents.VM_OWNER,
            'device_id': '' if is_trusted else row['device_id'],
            'port_security_enabled': is_filtered,
            'extra_dhcp_opts': []
            if is_trusted
            else _dhcp_options(row, options),
        }
    )


def _bindings(row: _Row, host: hosts.Match) -> Iterator[documents.Binding]:
    host_id = bound_host_id(row['vif_type'], host)
    if host_id and row['network_type'] == constants.TYPE_MIDONET:
        yield documents.Binding(row['id'], host_id, taps.name(row['id']))


def _dhcp_options(row: _Row, options: Options) -> list[_Row]:
    values: dict[str | None, str] = {}
    if row['mtu'] < options.default_mtu:
        values[dhcp_options.MTU] = str(row['mtu'])
    for option in sorted(row['extra_dhcp_opts'], key=lambda o: o['opt_name']):
        if not limits.of_dhcp_option(option):
            name = dhcp_options.name_in_midonet(option['opt_name'])
            values[name] = option['opt_value']
    return [
        {'opt_name': name, 'opt_value': value}
        for name, value in values.items()
    ]


def _rule(row: _Row) -> documents.Rule:
    return documents.Rule.from_json(
        {
            **row,
            'tenant_id': row['project_id'],
            'protocol': limits.protocol_number(row),
        }
    )
