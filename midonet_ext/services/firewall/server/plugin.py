# SPDX-License-Identifier: Apache-2.0
"""The ``midonet_firewall`` service plugin."""

from collections.abc import Iterator
import contextlib
from typing import Any

from neutron.api import extensions as neutron_extensions
from neutron_fwaas import extensions as fwaas_extensions
from neutron_fwaas.services.firewall import fwaas_plugin_v2
from neutron_fwaas.services.firewall.service_drivers import driver_api
from neutron_lib import constants
from neutron_lib import context as n_context
from neutron_lib.api.definitions import firewall_v2
from neutron_lib.callbacks import events
from neutron_lib.callbacks import registry
from neutron_lib.callbacks import resources
from neutron_lib.db import api as db_api
from neutron_lib.db import utils as db_utils
from neutron_lib.exceptions import firewall_v2 as fwaas_exc
from oslo_config import cfg
import sqlalchemy as sa

from midonet_ext import extensions
from midonet_ext.common import preload
from midonet_ext.extensions import _fwaas_status_description as status_api
from midonet_ext.services.firewall import objects
from midonet_ext.services.firewall.server import checks
from midonet_ext.services.firewall.server import database
from midonet_ext.services.firewall.server import endpoint
from midonet_ext.services.firewall.server import notifications
from midonet_ext.services.firewall.server import status
from midonet_ext.services.firewall.server import store

Context = n_context.Context
Resource = dict[str, Any]

_DERIVED = ('status', 'status_description')


class Provider(driver_api.FirewallDriverDB):
    """It only stores. Its *_postcommit hooks would run before the commit."""

    def __init__(self, service_plugin: object) -> None:
        super().__init__(service_plugin)
        self.firewall_db = database.FirewallDb()

    def create_firewall_group_precommit(
        self, context: Context, firewall_group: Resource
    ) -> None:
        # Never shown, but neutron-fwaas can take over from here.
        firewall_group['status'] = constants.INACTIVE


class _Edit:
    """One transaction's changes to the groups."""

    def __init__(self, session: sa.orm.Session) -> None:
        self._session = session
        self._revision = store.begin_edit(session.connection())
        self.changed: list[Any] = []

    def touch(self, groups: sa.ColumnElement[bool]) -> None:
        self._session.flush()
        connection = self._session.connection()
        self.changed += store.stamp(connection, groups, self._revision)


@registry.has_registry_receivers
class FirewallPlugin(fwaas_plugin_v2.FirewallPluginV2):
    supported_extension_aliases = [firewall_v2.ALIAS, status_api.ALIAS]
    # What midonet_router requires of a guarded router's agent.
    l3_agent_extension = objects.EXTENSION_NAME

    def __init__(self) -> None:
        # Past the stock constructor, which only looks for a service_provider.
        super(fwaas_plugin_v2.FirewallPluginV2, self).__init__()
        preload.policy_in_each_worker()
        for package in fwaas_extensions, extensions:
            neutron_extensions.append_api_extensions_path(package.__path__)
        self.driver_name = 'midonet'
        self.driver = Provider(self)
        self._notifier = notifications.NotificationDriverManager(cfg.CONF)
        endpoint.provide_firewalls()

    def start_rpc_listeners(self) -> Any:
        return endpoint.listen()

    @contextlib.contextmanager
    def _editing(self, context: Context) -> Iterator[_Edit]:
        with db_api.CONTEXT_WRITER.using(context) as session:
            edit = _Edit(session)
            yield edit
        self._notifier.notify(context, edit.changed)

    # Groups.

    @db_api.retry_if_session_inactive()
    def create_firewall_group(
        self, context: Context, firewall_group: Resource
    ) -> Resource:
        body = firewall_group['firewall_group']
        checks.request(body)
        self.driver.firewall_db.ensure_default_group(
            context, body['project_id']
        )
        with self._editing(context) as edit:
            group = super().create_firewall_group(context, firewall_group)
            edit.touch(store.Group.id == group['id'])
            return _with_statuses(context, [group])[0]

    @db_api.retry_if_session_inactive()
    def update_firewall_group(
        self, context: Context, id: str, firewall_group: Resource
    ) -> Resource:
        checks.request(firewall_group['firewall_group'])
        with self._editing(context) as edit:
            group = super().update_firewall_group(context, id, firewall_group)
            edit.touch(store.Group.id == group['id'])
            return _with_statuses(context, [group])[0]

    @db_api.retry_if_session_inactive()
    def delete_firewall_group(self, context: Context, id: str) -> None:
        with self._editing(context):
            super().delete_firewall_group(context, id)
            store.forget(context.session.connection(), id)

    @db_api.retry_if_session_inactive()
    @db_api.CONTEXT_READER
    def get_firewall_group(
        self, context: Context, id: str, fields: list[str] | None = None
    ) -> Any:
        group = super().get_firewall_group(context, id)
        _with_statuses(context, [group])
        return db_utils.resource_fields(group, fields)

    @db_api.retry_if_session_inactive()
    def get_firewall_groups(
        self,
        context: Context,
        filters: dict[str, list[Any]] | None = None,
        fields: list[str] | None = None,
    ) -> list[Resource]:
        stored = dict(filters or {})
        derived = {k: stored.pop(k) for k in _DERIVED if k in stored}
        self.driver.firewall_db.ensure_default_group(
            context, stored.get('project_id', [None])[0]
        )
        with db_api.CONTEXT_READER.using(context):
            groups = super().get_firewall_groups(context, stored)
            _with_statuses(context, groups)
        return [
            db_utils.resource_fields(group, fields)
            for group in groups
            if all(group[key] in values for key, values in derived.items())
        ]

    # Policies.

    @db_api.retry_if_session_inactive()
    def create_firewall_policy(
        self, context: Context, firewall_policy: Resource
    ) -> Any:
        checks.request(firewall_policy['firewall_policy'])
        with self._editing(context):
            return super().create_firewall_policy(context, firewall_policy)

    @db_api.retry_if_session_inactive()
    def update_firewall_policy(
        self, context: Context, id: str, firewall_policy: Resource
    ) -> Any:
        checks.request(firewall_policy['firewall_policy'])
        with self._editing(context) as edit:
            edit.touch(store.groups_with_policy(id))
            return super().update_firewall_policy(context, id, firewall_policy)

    @db_api.retry_if_session_inactive()
    def delete_firewall_policy(self, context: Context, id: str) -> None:
        with self._editing(context):
            super().delete_firewall_policy(context, id)

    @db_api.retry_if_session_inactive()
    def insert_rule(
        self, context: Context, policy_id: str, rule_info: Any = None
    ) -> Any:
        checks.rule_move(rule_info)
        with self._editing(context) as edit:
            edit.touch(store.groups_with_policy(policy_id))
            policy = super().insert_rule(context, policy_id, rule_info)
            checks.size('firewall_rules', len(policy['firewall_rules']))
            return policy

    @db_api.retry_if_session_inactive()
    def remove_rule(
        self, context: Context, policy_id: str, rule_info: Any = None
    ) -> Any:
        checks.rule_move(rule_info)
        with self._editing(context) as edit:
            edit.touch(store.groups_with_policy(policy_id))
            return super().remove_rule(context, policy_id, rule_info)

    # Rules.

    @db_api.retry_if_session_inactive()
    @db_api.CONTEXT_WRITER
    def create_firewall_rule(
        self, context: Context, firewall_rule: Resource
    ) -> Any:
        checks.request(firewall_rule['firewall_rule'])
        rule = super().create_firewall_rule(context, firewall_rule)
        checks.rule(rule)
        return rule

    @db_api.retry_if_session_inactive()
    def update_firewall_rule(
        self, context: Context, id: str, firewall_rule: Resource
    ) -> Any:
        checks.request(firewall_rule['firewall_rule'])
        with self._editing(context) as edit:
            edit.touch(store.groups_with_rule(id))
            rule = super().update_firewall_rule(context, id, firewall_rule)
            checks.rule(rule)
            return rule

    @db_api.retry_if_session_inactive()
    def delete_firewall_rule(self, context: Context, id: str) -> None:
        with self._editing(context):
            super().delete_firewall_rule(context, id)

    # The stock plugin's checks.

    def _ensure_update_firewall_group(
        self, context: Context, fwg_id: str
    ) -> Any:
        """No edit waits for an earlier one."""
        return super().get_firewall_group(context, fwg_id)

    def _ensure_update_firewall_policy(
        self, context: Context, fwp_id: str
    ) -> None:
        self.driver.get_firewall_policy(context, fwp_id)

    def _ensure_update_firewall_rule(
        self, context: Context, fwr_id: str
    ) -> None:
        self.driver.get_firewall_rule(context, fwr_id)

    def _validate_ports_for_firewall_group(
        self, context: Context, project_id: str, fwg_ports: list[str]
    ) -> None:
        for port_id in fwg_ports:
            # A port that the caller may not see gets its 404 here.
            self._core_plugin.get_port(context, port_id)
        checks.ports(context.session.connection(), fwg_ports)

    def _validate_if_firewall_group_on_ports(
        self, context: Context, firewall_group: Resource, id: str | None = None
    ) -> None:
        if taken := store.ports_in_other_groups(
            context.session.connection(), firewall_group.get('ports', ()), id
        ):
            raise fwaas_exc.FirewallGroupPortInUse(port_ids=taken)

    def _is_supported_l2_port(self, context: Context, port_id: str) -> bool:
        return False

    @registry.receives(resources.ROUTER, [events.BEFORE_UPDATE])
    def _keep_router_centralized(
        self, resource: str, event: str, trigger: object, payload: Any
    ) -> None:
        """Neutron publishes this only when it converts a router's kind."""
        old_router = payload.states[0]
        if not (old_router or {}).get('distributed'):
            with db_api.CONTEXT_READER.using(payload.context) as session:
                checks.router_may_be_distributed(
                    session.connection(), payload.resource_id
                )


def _with_statuses(context: Context, groups: list[Resource]) -> list[Resource]:
    found = status.of_groups(
        context.session.connection(), [group['id'] for group in groups]
    )
    for group in groups:
        group['status'], group['status_description'] = found[group['id']]
    return groups
