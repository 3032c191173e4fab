# SPDX-License-Identifier: Apache-2.0
"""Find the ports whose host has died, returned, been admitted or replaced.

No API request touches such ports, so no mark tells of them.
"""

from typing import NamedTuple

from neutron_lib import constants as n_const
from neutron_lib.api.definitions import portbindings
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext import constants
from midonet_ext.cluster import documents
from midonet_ext.db import lease as db_lease
from midonet_ext.overlay import hosts
from midonet_ext.overlay import ledger
from midonet_ext.overlay import marks
from midonet_ext.overlay import rendering
from midonet_ext.overlay import tables

Port = tables.Port
Binding = tables.Binding
Row = ledger.Row
_PortRow = orm.aliased(Row)

_COLUMNS = Binding.host, Binding.vif_type, Port.status, Row.parent_id
_PORTS = (
    sa.select(Port.id)
    .join(tables.Segment, tables.Segment.network_id == Port.network_id)
    .join(Binding, (Binding.port_id == Port.id) & tables.IS_ACTIVE_BINDING)
    .join(
        _PortRow,
        (_PortRow.id == Port.id)
        & (_PortRow.kind == documents.Kind.PORT.value),
    )
    .outerjoin(
        Row,
        (Row.id == Port.id)
        & (Row.kind == documents.Kind.BINDING.value)
        & Row.wanted.is_not(None),
    )
    .where(tables.Segment.network_type == constants.TYPE_MIDONET)
    .where(Binding.vnic_type == portbindings.VNIC_NORMAL)
    # The worker binds neither a router's port nor one that mm-ctl binds.
    .where(_PortRow.other_parent_id.is_(None))
    .where(
        ~_PortRow.inherited | (Binding.vif_type != constants.VIF_TYPE_MM_CTL)
    )
)


class _Group(NamedTuple):
    """The ports that have the same host, and are in the same state there."""

    host: str
    vif_type: str
    status: str
    # The host to which the ledger binds them.
    host_id: str | None


class Tracker:
    """Compares the ports with their hosts, a group of ports at a time."""

    def __init__(self, lease: db_lease.Lease) -> None:
        self._lease = lease
        self._matches: dict[str, hosts.Match] = {}

    def affected_ports(self) -> list[str]:
        """Return the ports whose status may be wrong.

        Those whose binding in the ledger is wrong get a mark instead.
        """
        misbound: list[str] = []
        affected: list[str] = []
        with self._lease.read() as connection:
            query = _PORTS.with_only_columns(
                *_COLUMNS, maintain_column_froms=True
            )
            groups = [
                _Group(*row) for row in connection.execute(query.distinct())
            ]
            matches = hosts.resolve(
                connection, {group.host for group in groups}
            )
            for group in groups:
                match = matches[group.host]
                alike = (c == v for c, v in zip(_COLUMNS, group, strict=True))
                if (
                    rendering.bound_host_id(group.vif_type, match)
                    != group.host_id
                ):
                    misbound += connection.scalars(_PORTS.where(*alike))
                elif self._is_affected(group, match):
                    affected += connection.scalars(_PORTS.where(*alike))
            # While the converger is stuck, its marks must not pile up.
            if misbound and not marks.is_empty(connection):
                misbound.clear()
        if misbound:
            with self._lease.write() as connection:
                kind = documents.Kind.PORT
                marks.add(
                    connection, (documents.Key(kind, i) for i in misbound)
                )
        self._matches = matches
        return affected

    def _is_affected(self, group: _Group, match: hosts.Match) -> bool:
        is_bound = group.vif_type in rendering.BOUND_VIF_TYPES
        if group.status == n_const.PORT_STATUS_ACTIVE:
            return not (is_bound and match.is_up)
        if group.vif_type == portbindings.VIF_TYPE_BINDING_FAILED:
            return not match.problem
        return (
            is_bound and match.is_up and match != self._matches.get(group.host)
        )
