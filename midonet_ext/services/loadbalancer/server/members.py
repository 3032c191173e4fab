# SPDX-License-Identifier: Apache-2.0
"""The API's ``/lb/members``."""

from neutron_lib.db import api as db_api
from oslo_utils import uuidutils
import sqlalchemy as sa

from midonet_ext.db.models import loadbalancer as models
from midonet_ext.services.loadbalancer.server import addresses
from midonet_ext.services.loadbalancer.server import editing
from midonet_ext.services.loadbalancer.server import errors
from midonet_ext.services.loadbalancer.server import store
from midonet_ext.services.loadbalancer.server import views

Body = editing.Body
Context = store.Context

MAX_MEMBERS = 2000


class MemberMixin(editing.EditingMixin):
    """The plugin's methods for members."""

    def get_member(
        self, context: Context, id: str, fields: store.Fields = None
    ) -> views.View:
        return store.show(context, models.PoolMember, id, fields)

    def get_members(
        self,
        context: Context,
        filters: store.Filters | None = None,
        fields: store.Fields = None,
    ) -> list[views.View]:
        return store.find(context, models.PoolMember, filters, fields)

    def get_members_count(
        self, context: Context, filters: store.Filters
    ) -> int:
        return store.count(context, models.PoolMember, filters)

    @db_api.retry_if_session_inactive()
    def create_member(self, context: Context, member: Body) -> views.View:
        row = models.PoolMember(id=uuidutils.generate_uuid())
        editing.set_columns(row, member['member'])
        with self._editing(context) as edit:
            _add_to_pool(edit, row, row.pool_id, is_new=True)
            return store.show_changed(context, row)

    @db_api.retry_if_session_inactive()
    def update_member(
        self, context: Context, id: str, member: Body
    ) -> views.View:
        body = dict(member['member'])
        with self._editing(context) as edit:
            row = store.get(context, models.PoolMember, id, lock=True)
            pool_id = body.pop('pool_id', row.pool_id)
            if pool_id == row.pool_id:
                _, row.changed = edit.advance_and_schedule(pool_id)
            else:
                old_pool_id = row.pool_id
                _add_to_pool(edit, row, pool_id, is_new=False)
                edit.advance(old_pool_id)
            editing.set_columns(row, body)
            return store.show_changed(context, row)

    @db_api.retry_if_session_inactive()
    def delete_member(self, context: Context, id: str) -> None:
        with self._editing(context) as edit:
            row = store.get(context, models.PoolMember, id, lock=True)
            edit.advance(row.pool_id)
            edit.session.delete(row)


def _add_to_pool(
    edit: editing.PoolEdit, row: models.PoolMember, pool_id: str, is_new: bool
) -> None:
    """Check a new or a moved member, and put it in the pool."""
    pool, revision = edit.advance_and_schedule(pool_id)
    others = sa.select(models.PoolMember.id).filter_by(pool_id=pool.id)
    if duplicate := edit.session.scalar(
        others.filter_by(address=row.address, protocol_port=row.protocol_port)
    ):
        raise errors.MemberExists(id=duplicate, pool_id=pool.id)
    if edit.session.scalar(others.offset(MAX_MEMBERS - 1).limit(1)):
        raise errors.PoolFull(most=MAX_MEMBERS, what='members')
    addresses.check_member(edit.session, pool, row)
    row.pool_id, row.healthy = pool.id, True
    row.created, row.changed = revision if is_new else 0, revision
    edit.session.add(row)
