# SPDX-License-Identifier: Apache-2.0
"""The ``midonet_firewall`` service plugin."""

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
import oslo_messaging
import sqlalchemy as sa

from midonet_ext import extensions
from midonet_ext.common import startup
from midonet_ext.conf import service_plugins
from midonet_ext.db import engine as db_engine
from midonet_ext.extensions import _fwaas_large_policies as limits_api
from midonet_ext.extensions import _fwaas_status_description as status_api
from midonet_ext.services.firewall import objects
from midonet_ext.services.firewall.server import checks
from midonet_ext.services.firewall.server import database
from midonet_ext.services.firewall.server import diagnostics
from midonet_ext.services.firewall.server import editing
from midonet_ext.services.firewall.server import endpoint
from midonet_ext.services.firewall.server import notifications
from midonet_ext.services.firewall.server import reading
from midonet_ext.services.firewall.server import store
from midonet_ext.services.firewall.server import stored_rules

LOG = logging.getLogger(__name__)

Context = n_context.Context
Resource = database.Resource


class DatabaseOnlyDriver(driver_api.FirewallDriverDB):
    """A neutron-fwaas driver that only stores resources.

    The plugin notifies the nodes itself, because a driver's ``*_postcommit``
    hooks would run before the plugin's transaction commits.
    """

    def __init__(self, service_plugin: object) -> None:
        super().__init__(service_plugin)
        self.firewall_db = database.FirewallDb()

    def create_firewall_group_precommit(
        self, context: Context, firewall_group: Resource
    ) -> None:
        # The API never shows this value, but neutron-fwaas's own plugin needs
        # it if the operator changes back to that.
        firewall_group['status'] = constants.INACTIVE


@registry.has_registry_receivers
@resource_extend.has_resource_extenders
class FirewallPlugin(
    reading.ReadMixin,
    diagnostics.DiagnosticsMixin,
    fwaas_plugin_v2.FirewallPluginV2,
):
    """Serves neutron-fwaas's API. The L3 agents enforce what it stores."""

    supported_extension_aliases = [
        firewall_v2.ALIAS,
        limits_api.ALIAS,
        status_api.ALIAS,
        'fwaas-diagnostics',
    ]
    # midonet_router puts a guarded router only on an agent that has this.
    l3_agent_extension = objects.EXTENSION_NAME

    __native_pagination_support = True
    __native_sorting_support = True

    def __init__(self) -> None:
        service_plugins.refuse_duplicates(
            'midonet_firewall', type(self), fwaas_api.Firewallv2PluginBase
        )
        # Skip the stock constructor, which only loads a service_provider.
        super(fwaas_plugin_v2.FirewallPluginV2, self).__init__()
        startup.prepare_server()
        for package in fwaas_extensions, extensions:
            neutron_extensions.append_api_extensions_path(package.__path__)
        self.driver_name = 'midonet'
        self.driver = DatabaseOnlyDriver(self)
        self._notifier = notifications.NotificationDriverManager(cfg.CONF)
        endpoint.provide_firewalls()

    def start_rpc_listeners(
        self,
    ) -> list[oslo_messaging.MessageHandlingServer]:
        return endpoint.listen()

    def _notify(
        self, context: Context, groups: sa.ColumnElement[bool]
    ) -> None:
        """Announce the current revisions of the matching groups.

        Call this after the commit, so that the revisions include any
        concurrent edits.
        """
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
        checks.check_text_fields(body)
        self.driver.firewall_db.ensure_default_group(
            context, body['project_id']
        )
        with editing.transaction(
            context, store.Group, None, _policy_ids(body)
        ):
            group = super().create_firewall_group(context, firewall_group)
            reading.add_statuses(context, [group])
        self._notify(context, store.Group.id == group['id'])
        return dict(group)

    @db_api.retry_if_session_inactive()
    def update_firewall_group(
        self, context: Context, id: str, firewall_group: Resource
    ) -> Resource:
        body = firewall_group['firewall_group']
        checks.check_text_fields(body)
        policies = _policy_ids(body)
        with editing.transaction(context, store.Group, id, policies) as edit:
            group = super().update_firewall_group(context, id, firewall_group)
        # The status is that of the new revision.
        with db_api.CONTEXT_WRITER.using(context):
            reading.add_statuses(context, [group])
        self._notify(context, store.Group.id == id)
        return edit.with_revision(group)

    @db_api.retry_if_session_inactive()
    def delete_firewall_group(self, context: Context, id: str) -> None:
        with editing.transaction(context, store.Group, id):
            super().delete_firewall_group(context, id)
            store.delete_group_records(context.session.connection(), id)

    # Policies.

    @db_api.retry_if_session_inactive()
    def create_firewall_policy(
        self, context: Context, firewall_policy: Resource
    ) -> Resource:
        checks.check_text_fields(firewall_policy['firewall_policy'])
        with editing.transaction(context, store.Policy):
            policy: Resource = super().create_firewall_policy(
                context, firewall_policy
            )
        return policy

    @db_api.retry_if_session_inactive()
    def update_firewall_policy(
        self, context: Context, id: str, firewall_policy: Resource
    ) -> Resource:
        checks.check_text_fields(firewall_policy['firewall_policy'])
        with editing.transaction(context, store.Policy, id) as edit:
            policy = super().update_firewall_policy(
                context, id, firewall_policy
            )
        self._notify(context, store.groups_with_policy(id))
        return edit.with_revision(policy)

    @db_api.retry_if_session_inactive()
    def delete_firewall_policy(self, context: Context, id: str) -> None:
        with editing.transaction(context, store.Policy, id):
            super().delete_firewall_policy(context, id)

    @db_api.retry_if_session_inactive()
    def insert_rule(
        self, context: Context, policy_id: str, rule_info: object = None
    ) -> Resource:
        checks.check_rule_info(rule_info)
        with editing.transaction(context, store.Policy, policy_id) as edit:
            checks.check_room_in_policy(
                context.session.connection(), policy_id
            )
            policy = super().insert_rule(context, policy_id, rule_info)
        self._notify(context, store.groups_with_policy(policy_id))
        return edit.with_revision(policy)

    @db_api.retry_if_session_inactive()
    def remove_rule(
        self, context: Context, policy_id: str, rule_info: object = None
    ) -> Resource:
        checks.check_rule_info(rule_info)
        with editing.transaction(context, store.Policy, policy_id) as edit:
            policy = super().remove_rule(context, policy_id, rule_info)
        self._notify(context, store.groups_with_policy(policy_id))
        return edit.with_revision(policy)

    # Rules.

    @db_api.retry_if_session_inactive()
    @db_api.CONTEXT_WRITER
    def create_firewall_rule(
        self, context: Context, firewall_rule: Resource
    ) -> Resource:
        checks.check_text_fields(firewall_rule['firewall_rule'])
        rule: Resource = super().create_firewall_rule(context, firewall_rule)
        checks.check_rule(context.session.get(store.Rule, rule['id']))
        return rule

    @db_api.retry_if_session_inactive()
    def update_firewall_rule(
        self, context: Context, id: str, firewall_rule: Resource
    ) -> Resource:
        checks.check_text_fields(firewall_rule['firewall_rule'])
        with editing.transaction(context, store.Rule, id) as edit:
            rule = super().update_firewall_rule(context, id, firewall_rule)
            checks.check_rule(context.session.get(store.Rule, rule['id']))
        self._notify(context, store.groups_with_rule(id))
        return edit.with_revision(rule)

    @db_api.retry_if_session_inactive()
    def delete_firewall_rule(self, context: Context, id: str) -> None:
        with editing.transaction(context, store.Rule, id):
            super().delete_firewall_rule(context, id)

    @staticmethod
    @resource_extend.extends(['firewall_rules'])
    def _show_enforced_ports(
        rule: Resource, stored: stored_rules.StoredRule
    ) -> None:
        """Show a rule's ports as the nodes enforce them.

        neutron-fwaas would show a range that starts at 0 as any port.
        """
        for side in stored_rules.SIDES:
            rule[f'{side}_port'] = stored_rules.shown_ports(stored, side)

    # These replace the stock plugin's private checks.

    def _ensure_update_firewall_group(
        self, context: Context, fwg_id: str
    ) -> Resource:
        """Return the group, and allow the edit even if it is pending."""
        group: Resource = self.driver.get_firewall_group(
            context, fwg_id
        ).to_dict()
        return group

    def _ensure_update_firewall_policy(
        self, context: Context, fwp_id: str
    ) -> None:
        """Check only that the policy exists; its groups may be pending."""
        self.driver.get_firewall_policy(context, fwp_id)

    def _ensure_update_firewall_rule(
        self, context: Context, fwr_id: str
    ) -> None:
        """Allow the edit even if the rule's groups are pending.

        The driver's next step is to load the rule, or refuse an unknown one.
        """

    def _validate_ports_for_firewall_group(
        self, context: Context, project_id: str, fwg_ports: list[str]
    ) -> None:
        """Leave the ports to ``_validate_if_firewall_group_on_ports``.

        Only that method is told which group they are for.
        """

    def _validate_if_firewall_group_on_ports(
        self, context: Context, firewall_group: Resource, id: str | None = None
    ) -> None:
        """Check the ports that the request adds to the group.

        The ports that it already has are not checked, so that a user can
        remove invalid ones one at a time.
        """
        added = set(firewall_group.get('ports', ()))
        if added and id:
            added -= set(self.driver.get_firewall_group(context, id).ports)
        if added:
            checks.check_new_ports(
                context, firewall_group['project_id'], added
            )

    def _is_supported_l2_port(self, context: Context, port_id: str) -> bool:
        return False

    @registry.receives(resources.ROUTER, [events.BEFORE_UPDATE])
    def _refuse_distributing_guarded_router(
        self,
        resource: str,
        event: str,
        trigger: object,
        payload: events.DBEventPayload,
    ) -> None:
        """Refuse to make a router distributed while a group guards it.

        Neutron publishes this event only when it converts a router to or from
        the distributed kind.
        """
        old_router = payload.states[0]
        if not (old_router or {}).get('distributed'):
            with db_api.CONTEXT_READER.using(payload.context) as session:
                checks.check_router_is_unguarded(
                    session.connection(), payload.resource_id
                )


def _policy_ids(group: Resource) -> list[str]:
    fields = 'ingress_firewall_policy_id', 'egress_firewall_policy_id'
    return [group[field] for field in fields if group.get(field)]
