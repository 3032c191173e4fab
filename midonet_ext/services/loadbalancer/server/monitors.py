# SPDX-License-Identifier: Apache-2.0
"""The API's ``/lb/health_monitors``, and the monitors' links to pools."""

from collections.abc import Iterable

from neutron_lib.db import api as db_api
from oslo_utils import uuidutils

from midonet_ext.db.models import loadbalancer as models
from midonet_ext.extensions import _loadbalancer as definition
from midonet_ext.services.loadbalancer.server import editing
from midonet_ext.services.loadbalancer.server import errors
from midonet_ext.services.loadbalancer.server import store
from midonet_ext.services.loadbalancer.server import views

Body = editing.Body
Context = store.Context


class MonitorMixin(editing.EditingMixin):
    """The plugin's methods for health monitors."""

    def get_health_monitor(
        self, context: Context, id: str, fields: store.Fields = None
    ) -> views.View:
        return store.show(context, models.Monitor, id, fields)

    def get_health_monitors(
        self,
        context: Context,
        filters: store.Filters | None = None,
        fields: store.Fields = None,
    ) -> list[views.View]:
        return store.find(context, models.Monitor, filters, fields)

    def get_health_monitors_count(
        self, context: Context, filters: store.Filters
    ) -> int:
        return store.count(context, models.Monitor, filters)

    @db_api.retry_if_session_inactive()
    def create_health_monitor(
        self, context: Context, health_monitor: Body
    ) -> views.View:
        row = models.Monitor(id=uuidutils.generate_uuid())
        _assign(row, health_monitor['health_monitor'])
        with self._editing(context) as edit:
            edit.session.add(row)
            return store.show_changed(context, row)

    @db_api.retry_if_session_inactive()
    def update_health_monitor(
        self, context: Context, id: str, health_monitor: Body
    ) -> views.View:
        with self._editing(context) as edit:
            # The lock also holds off new links, through their foreign key.
            row = store.get(context, models.Monitor, id, lock=True)
            _assign(row, health_monitor['health_monitor'])
            for link in row.links:
                link.changed = edit.advance(link.pool_id)
            return store.show_changed(context, row)

    @db_api.retry_if_session_inactive()
    def delete_health_monitor(self, context: Context, id: str) -> None:
        with self._editing(context) as edit:
            row = store.get(context, models.Monitor, id, lock=True)
            if row.links:
                pool_id = row.links[0].pool_id
                raise errors.HealthMonitorInUse(id=row.id, pool_id=pool_id)
            edit.session.delete(row)

    @db_api.retry_if_session_inactive()
    def add_pool_monitor(
        self, context: Context, pool_id: str, id: str
    ) -> None:
        with self._editing(context) as edit:
            pool, revision = edit.advance_and_schedule(pool_id)
            linked = [link.monitor_id for link in pool.links]
            if id in linked:
                raise errors.PoolMonitorAssociationExists(
                    id=id, pool_id=pool_id
                )
            if len(linked) >= definition.MAX_MONITORS:
                raise errors.PoolFull(most=len(linked), what='health monitors')
            set_links(edit, pool, revision, [*linked, id])

    @db_api.retry_if_session_inactive()
    def remove_pool_monitor(
        self, context: Context, pool_id: str, id: str
    ) -> None:
        with self._editing(context) as edit:
            revision = edit.advance(pool_id)
            pool = store.get(context, models.Pool, pool_id)
            linked = {link.monitor_id for link in pool.links}
            if id not in linked:
                raise errors.PoolMonitorAssociationNotFound(
                    id=id, pool_id=pool_id
                )
            set_links(edit, pool, revision, linked - {id})


def set_links(
    edit: editing.PoolEdit,
    pool: models.Pool,
    revision: int,
    monitor_ids: Iterable[str],
) -> None:
    """Link a pool to exactly these monitors, as of its new revision."""
    links = {link.monitor_id: link for link in pool.links}
    for monitor_id in sorted(set(monitor_ids)):
        if links.pop(monitor_id, None) is None:
            store.get(edit.context, models.Monitor, monitor_id)
            link = models.MonitorLink(pool_id=pool.id, monitor_id=monitor_id)
            link.created = link.changed = revision
            edit.session.add(link)
    for link in links.values():
        edit.session.delete(link)


def _assign(row: models.Monitor, body: Body) -> None:
    editing.set_columns(row, body)
    if row.delay < row.timeout:
        raise errors.DelayOrTimeoutInvalid()
