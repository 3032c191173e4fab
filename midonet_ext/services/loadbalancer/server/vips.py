# SPDX-License-Identifier: Apache-2.0
"""The API's ``/lb/vips``: the pools' virtual IP addresses."""

from neutron_lib.db import api as db_api
from oslo_utils import uuidutils

from midonet_ext import exceptions
from midonet_ext._i18n import _
from midonet_ext.common import lbaas_fields
from midonet_ext.db.models import loadbalancer as models
from midonet_ext.services.loadbalancer.server import addresses
from midonet_ext.services.loadbalancer.server import editing
from midonet_ext.services.loadbalancer.server import errors
from midonet_ext.services.loadbalancer.server import ports
from midonet_ext.services.loadbalancer.server import store
from midonet_ext.services.loadbalancer.server import views

Body = editing.Body
Context = store.Context


class VipMixin(editing.EditingMixin):
    """The plugin's methods for VIPs."""

    def get_vip(
        self, context: Context, id: str, fields: store.Fields = None
    ) -> views.View:
        return store.show(context, models.Vip, id, fields)

    def get_vips(
        self,
        context: Context,
        filters: store.Filters | None = None,
        fields: store.Fields = None,
    ) -> list[views.View]:
        return store.find(context, models.Vip, filters, fields)

    def get_vips_count(self, context: Context, filters: store.Filters) -> int:
        return store.count(context, models.Vip, filters)

    def create_vip(self, context: Context, vip: Body) -> views.View:
        body = {**vip['vip'], 'id': uuidutils.generate_uuid()}
        draft = _new_row(body)
        with db_api.CONTEXT_READER.using(context):
            pool = store.get(context, models.Pool, body['pool_id'])
            _check_pool(draft, pool)
            pool_subnet_id = pool.subnet_id
        # Neutron makes a port only in a transaction of its own.
        port_id, address = ports.create(context, body, pool_subnet_id)
        try:
            body.update(port_id=port_id, address=address)
            created: views.View = self._insert_vip(context, body)
            return created
        except Exception:
            ports.delete(context, port_id)
            raise

    @db_api.retry_if_session_inactive()
    def _insert_vip(self, context: Context, body: Body) -> views.View:
        row = _new_row(body)
        with self._editing(context) as edit:
            state = edit.bindings.advance(row.pool_id)
            pool = store.get(context, models.Pool, row.pool_id)
            _check_pool(row, pool)
            addresses.check_vip(edit.session, pool, row)
            row.created = row.changed = edit.advance(pool.id)
            edit.session.add(row)
            if state:
                edit.bindings.move_if_unfit(state)
            return store.show_changed(context, row)

    @db_api.retry_if_session_inactive()
    def update_vip(self, context: Context, id: str, vip: Body) -> views.View:
        body = vip['vip']
        with self._editing(context) as edit:
            row = store.get(context, models.Vip, id, lock=True)
            pool, revision = edit.advance_and_schedule(
                body.get('pool_id', row.pool_id)
            )
            changes_pool = pool.id != row.pool_id
            if changes_pool:
                _check_pool(row, pool)
                addresses.check_vip(edit.session, pool, row)
                edit.advance(row.pool_id)
                row.created = 0
            _assign(row, body)
            row.changed = revision
            if changes_pool and (state := edit.bindings.advance(pool.id)):
                edit.bindings.move_if_unfit(state)
            return store.show_changed(context, row)

    def delete_vip(self, context: Context, id: str) -> None:
        ports.delete(context, self._delete_vip_row(context, id))

    @db_api.retry_if_session_inactive()
    def _delete_vip_row(self, context: Context, id: str) -> str:
        with self._editing(context) as edit:
            row = store.get(context, models.Vip, id, lock=True)
            edit.advance(row.pool_id)
            edit.session.delete(row)
            return row.port_id


def _new_row(body: Body) -> models.Vip:
    row = models.Vip()
    _assign(row, body)
    return row


def _assign(row: models.Vip, body: Body) -> None:
    editing.set_columns(row, body)
    if 'session_persistence' in body:
        persistence = body['session_persistence'] or {}
        row.persistence = persistence.get('type')
        row.cookie_name = persistence.get('cookie_name')
    by_cookie = row.persistence not in (None, lbaas_fields.SOURCE_IP)
    if by_cookie and row.protocol != lbaas_fields.HTTP:
        raise exceptions.InvalidRequest(
            reason=_('Persistence by cookie needs the protocol HTTP.')
        )


def _check_pool(row: models.Vip, pool: models.Pool) -> None:
    """Check that the pool can take this VIP."""
    if row.project_id != pool.project_id:
        raise errors.ProjectMismatch()
    if row.protocol != pool.protocol:
        raise errors.ProtocolMismatch(vip=row.protocol, pool=pool.protocol)
    if pool.vip:
        raise errors.VipExists(id=pool.vip.id, pool_id=pool.id)
