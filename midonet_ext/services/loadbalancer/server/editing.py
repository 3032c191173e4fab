# SPDX-License-Identifier: Apache-2.0
"""What every change to a pool's contents goes through."""

from collections.abc import Iterator, Mapping
import contextlib
from typing import Any

from neutron_lib import context as n_context
from neutron_lib.db import api as db_api
from oslo_db import exception as db_exc

from midonet_ext.db.models import loadbalancer as models
from midonet_ext.scheduler import bindings
from midonet_ext.scheduler import placement
from midonet_ext.services.framework import service
from midonet_ext.services.loadbalancer.server import errors
from midonet_ext.services.loadbalancer.server import store

Body = dict[str, Any]


class PoolEdit:
    def __init__(self, context: n_context.Context, edit: service.Edit) -> None:
        self.context = context
        self.session = edit.session
        self.bindings = edit

    def open(self, pool_id: str) -> tuple[models.Pool, int]:
        """Return a pool that the caller may see, and its new revision."""
        state = self._advance(pool_id)
        pool = store.get(self.context, models.Pool, pool_id)
        if state.device_id is None:
            try:
                self.bindings.move(state)
            except placement.NothingFits as error:
                reasons = error.explain(self.context.is_admin)
                raise errors.NoActiveLbaasAgent(
                    id=pool.id, reasons=reasons
                ) from None
        return pool, state.revision

    def touch(self, pool_id: str) -> int:
        """Return a new revision, even of a pool that no agent can take."""
        return self._advance(pool_id).revision

    def _advance(self, pool_id: str) -> bindings.State:
        state = self.bindings.advance(pool_id)
        if state is None:
            raise errors.PoolNotFound(id=pool_id)
        return state


class Editor:
    """The base of the plugin's parts."""

    service: service.Service

    @contextlib.contextmanager
    def _editing(self, context: n_context.Context) -> Iterator[PoolEdit]:
        try:
            # What was deleted meanwhile gets its 404 on the next try.
            with (
                db_api.exc_to_retry(db_exc.DBReferenceError),
                self.service.editing(context) as edit,
            ):
                yield PoolEdit(context, edit)
        except placement.NothingFits as error:
            reasons = error.explain(context.is_admin)
            raise errors.NoEligibleBackend(reasons=reasons) from None


def assign(row: Any, body: Mapping[str, Any]) -> None:
    """Copy the attributes that are columns."""
    for name in body.keys() & row.__table__.columns.keys():
        setattr(row, name, body[name])
