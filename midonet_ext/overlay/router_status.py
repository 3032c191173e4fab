# SPDX-License-Identifier: Apache-2.0
"""The overlay worker's job that sets the statuses of routers and floating IPs.

The ledger says which are due for another. Only a read of the cluster makes one
ACTIVE.
"""

from collections.abc import Iterable
import threading
import time
from typing import Any, NamedTuple

from neutron_lib import constants as n_const
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext import constants
from midonet_ext.cluster import documents
from midonet_ext.cluster import neutron_api
from midonet_ext.common import http_errors
from midonet_ext.db import engine as db_engine
from midonet_ext.db import lease as db_lease
from midonet_ext.overlay import ledger
from midonet_ext.overlay import marks
from midonet_ext.overlay import tables
from midonet_ext.runtime import jobs
from midonet_ext.runtime import timing

Kind = documents.Kind
Row = ledger.Row
Router = tables.Router
FloatingIp = tables.FloatingIp

# Heat and Terraform wait while a router has this status.
BUILD = n_const.NET_STATUS_BUILD

# All in seconds.
_TICK = 0.05
_INTERVAL = 5.0
_TIME_SLICE = 0.3

_MODELS = {Kind.ROUTER: Router, Kind.FLOATING_IP: FloatingIp}
_Part = orm.aliased(Row)


def failed_parts(router_id: Any) -> sa.Select[str, str]:
    """Select the kind and the id of each refused part of a router."""
    return sa.select(_Part.kind, _Part.id).where(
        _Part.status == constants.ERROR,
        (_Part.id == router_id) | (_Part.other_parent_id == router_id),
    )


_STATUSES = {
    Kind.ROUTER: sa.case(
        (failed_parts(Router.id).exists(), constants.ERROR),
        (Row.applied.is_(None) | Row.damaged, BUILD),
        (Row.in_doubt, Router.status),
        else_=constants.ACTIVE,
    ),
    Kind.FLOATING_IP: sa.case(
        # An L3 agent has just been given it.
        (
            FloatingIp.router_id.is_not(None)
            & ~tables.is_midonet_router(FloatingIp.router_id),
            FloatingIp.status,
        ),
        (Row.status == constants.ERROR, constants.ERROR),
        (
            (Row.status == constants.ACTIVE)
            & (Row.other_parent_id == FloatingIp.fixed_port_id),
            constants.ACTIVE,
        ),
        else_=n_const.FLOATINGIP_STATUS_DOWN,
    ),
}


class _Change(NamedTuple):
    key: documents.Key
    status: str
    applied: str | None


class Reporter:
    """Makes the statuses of routers and floating IPs follow the cluster."""

    def __init__(
        self,
        cluster: neutron_api.NeutronClient,
        lease: db_lease.Lease,
        progress: jobs.Progress,
    ) -> None:
        self._cluster = cluster
        self._lease = lease
        self._progress = progress
        self._is_woken = threading.Event()
        self._passes = timing.Schedule(_INTERVAL)

    def examine(self, keys: Iterable[documents.Key]) -> None:
        """Note that objects have changed. Any thread may call."""
        if any(key.kind in _MODELS for key in keys):
            self._is_woken.set()

    def step(self) -> float:
        if not (self._is_woken.is_set() or self._passes.due):
            return _TICK
        self._is_woken.clear()
        with self._passes.run():
            changes = self._find_changes()
            self._store([c for c in changes if c.status != constants.ACTIVE])
            try:
                self._confirm(
                    [c for c in changes if c.status == constants.ACTIVE]
                )
            except http_errors.RemoteError as error:
                # The converger or the sync worker logs an outage.
                self._progress.fail_pass(error)
                self._is_woken.set()
                return 1
        self._progress.finish_pass()
        return _TICK

    def _find_changes(self) -> list[_Change]:
        """Return the statuses that are outdated, the newest objects first."""
        changes = []
        with self._lease.read() as connection:
            for kind, model in _MODELS.items():
                status = _STATUSES[kind]
                query = (
                    sa.select(model.id, status, Row.applied)
                    .join(Row, (Row.id == model.id) & (Row.kind == kind.value))
                    .where(Row.wanted.is_not(None), model.status != status)
                    .order_by(Row.changed_at.desc())
                )
                changes += [
                    _Change(documents.Key(kind, object_id), *rest)
                    for object_id, *rest in connection.execute(query)
                ]
        return changes

    def _confirm(self, changes: list[_Change]) -> None:
        """Read objects back for one turn. Newer ones then come first."""
        confirmed, doubted = [], []
        deadline = time.monotonic() + _TIME_SLICE
        for change in changes:
            if time.monotonic() > deadline:
                self._is_woken.set()
                break
            applied = documents.loads(change.key.kind, change.applied)
            if self._cluster.read(change.key) == applied:
                confirmed.append(change)
            else:
                doubted.append(change.key)
        self._store(confirmed)
        if doubted:
            with self._lease.write() as connection:
                marks.add(connection, doubted, marks.Reason.IN_DOUBT)

    def _store(self, changes: list[_Change]) -> None:
        for batch in db_engine.batches(changes):
            with self._lease.write() as connection:
                for kind, status in {(c.key.kind, c.status) for c in batch}:
                    model = _MODELS[kind]
                    ids = [c.key.id for c in batch if c.status == status]
                    update = sa.update(model).where(model.id.in_(ids))
                    connection.execute(update.values(status=status))
