# SPDX-License-Identifier: Apache-2.0
"""The ``midonet_firewall`` service plugin."""

from typing import Any

from neutron.api import extensions as neutron_extensions
from neutron_fwaas import extensions as fwaas_extensions
from neutron_fwaas.extensions import firewall_v2 as fwaas_api
from neutron_fwaas.services.firewall import fwaas_plugin_v2
from neutron_fwaas.services.firewall.service_drivers import driver_api
from neutron_lib import constants
from neutron_lib import context as n_context
from neutron_lib.api.definitions import firewall_v2
from neutron_lib.callbacks import events
from neutron_lib.callbacks import registry
from neutron_lib.callbacks import resources
from neutron_lib.db import api as db_api
from neutron_lib.db import resource_extend
from oslo_config import cfg
from oslo_log import log as logging
import sqlalchemy as sa

from midonet_ext import extensions
from midonet_ext.common import preload
from midonet_ext.common import rpc
from midonet_ext.conf import service_plugins
from midonet_ext.db import engine as db_engine
from midonet_ext.extensions import _fwaas_large_policies as limits_api
from midonet_ext.extensions import _fwaas_status_description as status_api
from midonet_ext.services.firewall import objects
from midonet_ext.services.firewall.server import checks
from midonet_ext.services.firewall.server import database
from midonet_ext.services.firewall.server import editing
from midonet_ext.services.firewall.server import endpoint
from midonet_ext.services.firewall.server import notifications
from midonet_ext.services.firewall.server import reading
from midonet_ext.services.firewall.server import store
from midonet_ext.services.firewall.server import stored_rules

LOG = logging.getLogger(__name__)

Context = n_context.Context
Resource = dict[str, Any]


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


@registry.has_registry_receivers
@resource_extend.has_resource_extenders
class FirewallPlugin(reading.ReadMixin, fwaas_plugin_v2.FirewallPluginV2):
    """Serves neutron-fwaas's API, for the L3 agent's ``firewall``."""

    supported_extension_aliases = [
        firewall_v2.ALIAS,
        limits_api.ALIAS,
        status_api.ALIAS,
    ]
    # What midonet_router requires of a guarded router's agent.
    l3_agent_extension = objects.EXTENSION_NAME

    __native_pagination_support = True
    __native_sorting_support = True

    def __init__(self) -> None:
        service_plugins.refuse_duplicates(
            'midonet_firewall', type(self), fwaas_api.Firewallv2PluginBase
        )
        # Past the stock constructor, which only looks for a service_provider.
        super(fwaas_plugin_v2.FirewallPluginV2, self).__init__()
        preload.policy_in_each_worker()
        rpc.reconnect_promptly()
        for package in fwaas_extensions, extensions:
            neutron_extensions.append_api_extensions_path(package.__path__)
        self.driver_name = 'midonet'
        self.driver = Provider(self)
        self._notifier = notifications.NotificationDriverManager(cfg.CONF)
        endpoint.provide_firewalls()

    def start_rpc_listeners(self) -> Any:
        return endpoint.listen()

    def _notify(
        self, context: Context, groups: sa.ColumnElement[bool]
    ) -> None:
        """Call it after the commit, to include concurrent edits' revisions."""
        try:
            with db_api.CONTEXT_WRITER.using(context) as session:
                changed = store.group_revisions(session.connection(), groups)
        except db_engine.ERRORS as error:
            # The edit is committed, and must not be retried.
            LOG.warning(
                'Agents must wait for a firewall edit until they report: %s',
                db_engine.explain(error),
            )
        else:
            self._notifier.notify(context, changed)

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
        with editing.transaction(context, store.Group, None, _policies(body)):
            group = super().create_firewall_group(context, firewall_group)
            reading.add_statuses(context, [group])
        self._notify(context, store.Group.id == group['id'])
        return dict(group)

    @db_api.retry_if_session_inactive()
    def update_firewall_group(
        self, context: Context, id: str, firewall_group: Resource
    ) -> Resource:
        body = firewall_group['firewall_group']
        checks.request(body)
        policies = _policies(body)
        with editing.transaction(context, store.Group, id, policies) as edit:
            group = super().update_firewall_group(context, id, firewall_group)
        # The status is that of the new revision.
        with db_api.CONTEXT_WRITER.using(context):
            reading.add_statuses(context, [group])
        self._notify(context, store.Group.id == id)
        return edit.reply(group)

    @db_api.retry_if_session_inactive()
    def delete_firewall_group(self, context: Context, id: str) -> None:
        with editing.transaction(context, store.Group, id):
            super().delete_firewall_group(context, id)
            store.forget(context.session.connection(), id)

    # Policies.

    @db_api.retry_if_session_inactive()
    def create_firewall_policy(
        self, context: Context, firewall_policy: Resource
    ) -> Any:
        checks.request(firewall_policy['firewall_policy'])
        with editing.transaction(context, store.Policy):
            return super().create_firewall_policy(context, firewall_policy)

    @db_api.retry_if_session_inactive()
    def update_firewall_policy(
        self, context: Context, id: str, firewall_policy: Resource
    ) -> Any:
        checks.request(firewall_policy['firewall_policy'])
        with editing.transaction(context, store.Policy, id) as edit:
            policy = super().update_firewall_policy(
                context, id, firewall_policy
            )
        self._notify(context, store.groups_with_policy(id))
        return edit.reply(policy)

    @db_api.retry_if_session_inactive()
    def delete_firewall_policy(self, context: Context, id: str) -> None:
        with editing.transaction(context, store.Policy, id):
            super().delete_firewall_policy(context, id)

    @db_api.retry_if_session_inactive()
    def insert_rule(
        self, context: Context, policy_id: str, rule_info: Any = None
    ) -> Any:
        checks.rule_move(rule_info)
        with editing.transaction(context, store.Policy, policy_id) as edit:
            checks.room_in_policy(context.session.connection(), policy_id)
            policy = super().insert_rule(context, policy_id, rule_info)
        self._notify(context, store.groups_with_policy(policy_id))
        return edit.reply(policy)

    @db_api.retry_if_session_inactive()
    def remove_rule(
        self, context: Context, policy_id: str, rule_info: Any = None
    ) -> Any:
        checks.rule_move(rule_info)
        with editing.transaction(context, store.Policy, policy_id) as edit:
            policy = super().remove_rule(context, policy_id, rule_info)
        self._notify(context, store.groups_with_policy(policy_id))
        return edit.reply(policy)

    # Rules.

    @db_api.retry_if_session_inactive()
    @db_api.CONTEXT_WRITER
    def create_firewall_rule(
        self, context: Context, firewall_rule: Resource
    ) -> Any:
        checks.request(firewall_rule['firewall_rule'])
        rule = super().create_firewall_rule(context, firewall_rule)
        checks.rule(context.session.get(store.Rule, rule['id']))
        return rule

    @db_api.retry_if_session_inactive()
    def update_firewall_rule(
        self, context: Context, id: str, firewall_rule: Resource
    ) -> Any:
        checks.request(firewall_rule['firewall_rule'])
        with editing.transaction(context, store.Rule, id) as edit:
            rule = super().update_firewall_rule(context, id, firewall_rule)
            checks.rule(context.session.get(store.Rule, rule['id']))
        self._notify(context, store.groups_with_rule(id))
        return edit.reply(rule)

    @db_api.retry_if_session_inactive()
    def delete_firewall_rule(self, context: Context, id: str) -> None:
        with editing.transaction(context, store.Rule, id):
            super().delete_firewall_rule(context, id)

    @staticmethod
    @resource_extend.extends(['firewall_rules'])
    def _show_enforced_ports(
        rule: Resource, stored: stored_rules.StoredRule
    ) -> None:
        """neutron-fwaas shows a range that starts at 0 as any port."""
        for side in stored_rules.SIDES:
            rule[f'{side}_port'] = stored_rules.shown_ports(stored, side)

    # The stock plugin's checks.

    def _ensure_update_firewall_group(
        self, context: Context, fwg_id: str
    ) -> Any:
        """A group can be edited while it is pending."""
        return self.driver.get_firewall_group(context, fwg_id).to_dict()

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
        """The next method does it all, as it knows the group's own ports."""

    def _validate_if_firewall_group_on_ports(
        self, context: Context, firewall_group: Resource, id: str | None = None
    ) -> None:
        """Check only new ports, so that bad ones can leave one at a time."""
        added = set(firewall_group.get('ports', ()))
        if added and id:
            added -= set(self.driver.get_firewall_group(context, id).ports)
        if added:
            checks.new_ports(context, firewall_group['project_id'], added)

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


def _policies(group: Resource) -> list[str]:
    fields = 'ingress_firewall_policy_id', 'egress_firewall_policy_id'
    return [group[field] for field in fields if group.get(field)]
