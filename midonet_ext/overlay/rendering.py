# SPDX-License-Identifier: Apache-2.0
"""Read from Neutron's tables the documents that the cluster should hold."""

import collections
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from neutron.db import models_v2
from neutron.db.extra_dhcp_opt import models as dhcp_models
from neutron.db.models import allowed_address_pair as pair_models
from neutron.db.port_security import models as security_models
from neutron_lib import constants as n_const
from neutron_lib.api.definitions import portbindings
from neutron_lib.utils import net
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext import constants
from midonet_ext.cluster import documents
from midonet_ext.db import engine as db_engine
from midonet_ext.overlay import dhcp_options
from midonet_ext.overlay import hosts
from midonet_ext.overlay import limits
from midonet_ext.overlay import tables
from midonet_ext.overlay import taps

Key = documents.Key
Kind = documents.Kind
_Row = Mapping[str, Any]


class Unsupported(NamedTuple):
    """Stands for an object that must be kept out of the cluster."""

    what: str
    parent_id: str


Rendered = dict[Key, documents.Document | Unsupported]


class Options(NamedTuple):
    """The options of Neutron that decide how a port is rendered."""

    has_security_groups: bool
    # MidoNet's agents offer this MTU by themselves.
    default_mtu: int


def bound_host_id(vif_type: str | None, host: hosts.Match) -> str | None:
    """Return the host to which the cluster should bind a port.

    ML2 unbinds a port for a moment whenever its profile changes, as at the
    start of a live migration. The instance must not lose its network for that.
    """
    is_binding = vif_type == portbindings.VIF_TYPE_UNBOUND and not host.problem
    is_bound = vif_type == portbindings.VIF_TYPE_TAP
    return host.host_id if is_bound or is_binding else None


class Renderer:
    """Renders objects by id, and leaves out those that MidoNet has no use for.

    All its reads belong in one transaction.
    """

    def __init__(self, connection: sa.Connection, options: Options) -> None:
        self._connection = connection
        self._options = options

    def all_keys(self) -> set[Key]:
        """Return the networks, subnets and ports that MidoNet carries."""
        places = {
            Kind.NETWORK: (tables.Network.id, tables.Network.id),
            Kind.SUBNET: (tables.Subnet.id, tables.Subnet.network_id),
            Kind.PORT: (tables.Port.id, tables.Port.network_id),
        }
        return {
            Key(kind, object_id)
            for kind, (column, network_id) in places.items()
            for object_id in self._connection.scalars(
                sa.select(column).where(tables.is_on_midonet(network_id))
            )
        }

    def networks(self, ids: Collection[str]) -> Rendered:
        network = tables.Network
        query = (
            sa.select(network.id, network.name, network.admin_state_up)
            .add_columns(network.project_id.label('tenant_id'))
            .add_columns(
                tables.Segment.network_type.label('provider:network_type')
            )
            .join(tables.Segment, tables.Segment.network_id == network.id)
            .where(tables.IS_MIDONET_SEGMENT)
        )
        rows = self._rows(query, network.id, ids)
        return {
            each.key: each for each in map(documents.Network.from_json, rows)
        }

    def subnets(self, ids: Collection[str]) -> Rendered:
        subnet, server = tables.Subnet, models_v2.DNSNameServer
        routes = self._details(models_v2.SubnetRoute.subnet_id, ids)
        servers = self._details(server.subnet_id, ids)
        query = sa.select(subnet).where(
            tables.is_on_midonet(subnet.network_id)
        )
        rendered: Rendered = {}
        for row in self._rows(query, subnet.id, ids):
            key = Key(Kind.SUBNET, row['id'])
            if row['ip_version'] != n_const.IP_VERSION_4:
                rendered[key] = Unsupported(
                    limits.IPV6_SUBNETS, row['network_id']
                )
                continue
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

    def used_groups(self, ids: Collection[str]) -> set[str]:
        """Return those of the groups that a port of MidoNet's is in."""
        group = tables.Group
        query = sa.select(group.id).where(tables.is_used_on_midonet(group.id))
        return {row['id'] for row in self._rows(query, group.id, ids)}

    def groups(self, ids: Collection[str]) -> Rendered:
        """Render the groups that are used, or that a used one's rules name."""
        group, rule = tables.Group, tables.Rule
        is_named = sa.exists().where(
            rule.remote_group_id == group.id,
            tables.is_used_on_midonet(rule.security_group_id),
        )
        query = sa.select(
            group.id, group.name, group.project_id.label('tenant_id')
        )
        query = query.where(tables.is_used_on_midonet(group.id) | is_named)
        rows = self._rows(query, group.id, ids)
        found = map(documents.SecurityGroup.from_json, rows)
        return {each.key: each for each in found}

    def rules(
        self, ids: Collection[str], group_ids: Collection[str]
    ) -> Rendered:
        """Render these rules and these groups' rules, if the group is used."""
        rule = tables.Rule
        query = sa.select(rule, tables.Group.stateful).join(
            tables.Group, tables.Group.id == rule.security_group_id
        )
        rows = [
            *self._rows(query, rule.id, ids),
            *self._rows(query, rule.security_group_id, group_ids),
        ]
        used = self.used_groups({row['security_group_id'] for row in rows})
        return {
            Key(Kind.RULE, row['id']): _rule(row)
            for row in rows
            if row['security_group_id'] in used
        }

    def _ports(self, ids: list[str]) -> Iterator[documents.Document]:
        rows = list(self._rows(_PORTS, tables.Port.id, ids))
        details = {
            name: self._details(column, ids)
            for name, column in _PORT_DETAILS.items()
        }
        matches = hosts.resolve(
            self._connection, {row['host'] or '' for row in rows}
        )
        for row in rows:
            lists = {
                name: by_port[row['id']] for name, by_port in details.items()
            }
            yield _port({**row, **lists}, self._options)
            host_id = bound_host_id(
                row['vif_type'], matches[row['host'] or '']
            )
            if host_id and row['network_type'] == constants.TYPE_MIDONET:
                yield documents.Binding(
                    row['id'], host_id, taps.name(row['id'])
                )

    def _rows(
        self,
        query: sa.Select[*tuple[Any, ...]],
        column: sa.ColumnElement[str],
        values: Collection[str],
    ) -> Iterator[_Row]:
        for batch in db_engine.batches(values):
            for row in self._connection.execute(
                query.where(column.in_(batch))
            ):
                yield row._asdict()

    def _details(
        self, owner: orm.InstrumentedAttribute[str], ids: Collection[str]
    ) -> dict[str, list[_Row]]:
        """Return the rows of a column's table, by their value in it."""
        found = collections.defaultdict(list)
        for row in self._rows(sa.select(owner.table), owner.expression, ids):
            found[row[owner.key]].append(row)
        return found


_Security = security_models.PortSecurityBinding
_PORTS = (
    sa.select(tables.Port, tables.Network.mtu, tables.Segment.network_type)
    .add_columns(tables.Binding.host, tables.Binding.vif_type)
    .add_columns(_Security.port_security_enabled)
    .join(tables.Network, tables.Network.id == tables.Port.network_id)
    .join(tables.Segment, tables.Segment.network_id == tables.Port.network_id)
    .outerjoin(
        tables.Binding,
        (tables.Binding.port_id == tables.Port.id) & tables.IS_ACTIVE_BINDING,
    )
    .outerjoin(_Security, _Security.port_id == tables.Port.id)
    .where(tables.IS_MIDONET_SEGMENT)
    # A floating IP's port only reserves its address.
    .where(tables.Port.device_owner != n_const.DEVICE_OWNER_FLOATINGIP)
)
_PORT_DETAILS = {
    'fixed_ips': models_v2.IPAllocation.port_id,
    'security_groups': tables.GroupMember.port_id,
    'allowed_address_pairs': pair_models.AllowedAddressPair.port_id,
    'extra_dhcp_opts': dhcp_models.ExtraDhcpOpt.port_id,
}


def _port(row: _Row, options: Options) -> documents.Port:
    """Render every port as an instance's, except for a DHCP agent's.

    MidoNet ties a port that a router owns to a router of its own, which an L3
    agent's router is not.
    """
    fixed_ips = [ip for ip in row['fixed_ips'] if ':' not in ip['ip_address']]
    is_dhcp = row['device_owner'] == n_const.DEVICE_OWNER_DHCP and bool(
        fixed_ips
    )
    is_trusted = net.is_port_trusted(row)
    is_filtered = (
        options.has_security_groups
        and row['port_security_enabled'] is not False
        and not is_trusted
    )
    groups = [each['security_group_id'] for each in row['security_groups']]
    return documents.Port.from_json(
        {
            **row,
            'tenant_id': row['project_id'],
            'device_owner': documents.DHCP_OWNER
            if is_dhcp
            else documents.VM_OWNER,
            'device_id': '' if is_trusted else row['device_id'],
            'fixed_ips': fixed_ips,
            'port_security_enabled': is_filtered,
            'security_groups': groups if is_filtered else [],
            'allowed_address_pairs': row['allowed_address_pairs']
            if is_filtered
            else [],
            'extra_dhcp_opts': []
            if is_trusted
            else _dhcp_options(row, options),
        }
    )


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


def _rule(row: _Row) -> documents.Rule | Unsupported:
    if what := limits.of_rule(row, row['stateful']):
        return Unsupported(what, row['security_group_id'])
    return documents.Rule.from_json(
        {
            **row,
            'tenant_id': row['project_id'],
            'protocol': limits.protocol_number(row),
        }
    )
