# SPDX-License-Identifier: Apache-2.0
"""What the database knows of whether a port can be active."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from neutron_lib import constants as n_const
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.cluster import documents
from midonet_ext.db import engine as db_engine
from midonet_ext.overlay import hosts
from midonet_ext.overlay import ledger
from midonet_ext.overlay import rendering
from midonet_ext.overlay import tables
from midonet_ext.overlay import taps

Key = documents.Key
Kind = documents.Kind
Port = tables.Port
Binding = tables.Binding

_PORTS = (
    sa.select(Port.id, Port.status, Port.admin_state_up)
    .add_columns(tables.Segment.network_type, Binding.host, Binding.vif_type)
    .join(tables.Segment, tables.Segment.network_id == Port.network_id)
    .outerjoin(
        Binding, (Binding.port_id == Port.id) & tables.IS_ACTIVE_BINDING
    )
    .where(tables.IS_MIDONET_SEGMENT)
    .where(Port.id.in_(sa.bindparam('ids', expanding=True)))
)


class PortState(NamedTuple):
    """A port in Neutron, its host, and its entries in the ledger."""

    id: str
    status: str
    admin_state_up: bool
    network_type: str
    host: str | None
    vif_type: str | None
    match: hosts.Match
    entry: ledger.Entry | None
    binding_entry: ledger.Entry | None

    @property
    def is_active(self) -> bool:
        return bool(self.status == n_const.PORT_STATUS_ACTIVE)

    @property
    def binding(self) -> documents.Binding | None:
        """The binding that the cluster must show for the port to be active."""
        if not self.match.host_id:
            return None
        return documents.Binding(
            self.id, self.match.host_id, taps.name(self.id)
        )

    @property
    def router_port(self) -> documents.Port | None:
        """The port's document, if it belongs to a router of MidoNet's."""
        wanted = self.entry and self.entry.wanted
        return (
            wanted
            if isinstance(wanted, documents.Port) and wanted.link
            else None
        )

    @property
    def is_bound_by_mm_ctl(self) -> bool:
        """Whether mm-ctl binds the port, so that the worker only watches."""
        is_inherited = not self.entry or self.entry.inherited
        return self.vif_type == constants.VIF_TYPE_MM_CTL and is_inherited

    @property
    def obstacle(self) -> str | None:
        """Why the port cannot carry traffic, whatever its host has wired."""
        if not self.admin_state_up:
            return 'it is administratively down'
        if self.entry and self.router_port:
            is_there = self.entry.applied and not (
                self.entry.damaged or self.entry.has_failed
            )
            return None if is_there else _undelivered('it', self.entry)
        if self.is_bound_by_mm_ctl:
            return None
        if self.network_type != constants.TYPE_MIDONET:
            return 'only the port of a router is bound on an uplink network'
        if not self.host:
            return 'it is bound to no host'
        if self.vif_type not in rendering.BOUND_VIF_TYPES:
            return self.match.problem or f'its VIF type is {self.vif_type}'
        if not self.match.is_up:
            return self.match.problem
        entry = self.binding_entry
        if not entry or entry.damaged or entry.applied != self.binding:
            return _undelivered('its binding', entry)
        return None

    @property
    def why_pending(self) -> str | None:
        """Why it is too early to make the port active.

        A port that is active already stays so while a change is on its way.
        """
        parts = {'it': self.entry}
        if not (self.router_port or self.is_bound_by_mm_ctl):
            parts['its binding'] = self.binding_entry
        for what, entry in parts.items():
            if not entry or entry.is_pending:
                return _undelivered(what, entry)
        return None


def read(
    connection: sa.Connection, ids: Collection[str]
) -> Iterator[PortState]:
    """Yield the state of those of the ports that are on MidoNet networks."""
    for batch in db_engine.batches(ids):
        rows = connection.execute(_PORTS, {'ids': batch}).all()
        matches = hosts.resolve(connection, {row.host or '' for row in rows})
        kinds = Kind.PORT, Kind.BINDING
        entries = ledger.get(
            connection, (Key(k, r.id) for k in kinds for r in rows)
        )
        for row in rows:
            yield PortState(
                **row._asdict(),
                match=matches[row.host or ''],
                entry=entries.get(Key(Kind.PORT, row.id)),
                binding_entry=entries.get(Key(Kind.BINDING, row.id)),
            )


def _undelivered(what: str, entry: ledger.Entry | None) -> str:
    cause = f': {entry.cause}' if entry and entry.cause else ''
    return f'{what} has not reached the cluster{cause}'
