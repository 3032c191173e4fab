# SPDX-License-Identifier: Apache-2.0
"""The transaction in which a pool, or anything in it, is changed."""

from collections.abc import Iterator, Mapping
import contextlib
from typing import Any

from neutron_lib import context as n_context
from neutron_lib.db import api as db_api
from neutron_lib.db import model_base
from oslo_db import exception as db_exc

from midonet_ext.db.models import loadbalancer as models
from midonet_ext.scheduler import bindings
from midonet_ext.scheduler import placement
from midonet_ext.services.framework import service
from midonet_ext.services.loadbalancer.server import errors
from midonet_ext.services.loadbalancer.server import store

# A request's body, after Neutron has validated it and filled in the defaults.
Body = dict[str, Any]


class PoolEdit:
    """One transaction that changes pools.

    Advance each pool before you read or change its contents. That locks the
    pool, and has its agent fetch it again after the commit.
    """

    def __init__(self, context: n_context.Context, edit: service.Edit) -> None:
        self.context = context
        self.session = edit.session
        self.bindings = edit

    def advance_and_schedule(self, pool_id: str) -> tuple[models.Pool, int]:
        """Advance a pool's revision, and schedule it if it has no device.

        Return the pool and its new revision. Raise if the caller may not see
        the pool, or if no agent can take it.
        """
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

    def advance(self, pool_id: str) -> int:
        """Advance a pool's revision and return it, without scheduling it."""
        return self._advance(pool_id).revision

    def _advance(self, pool_id: str) -> bindings.State:
        state = self.bindings.advance(pool_id)
        if state is None:
            raise errors.PoolNotFound(id=pool_id)
        return state


class EditingMixin:
    """The base of the plugin's mixins, which gives them a ``PoolEdit``."""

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


def set_columns(row: model_base.BASEV2, body: Mapping[str, object]) -> None:
    """Copy those of a request's attributes that are columns of the row."""
    for name in body.keys() & row.__table__.columns.keys():
        setattr(row, name, body[name])
