# SPDX-License-Identifier: Apache-2.0
"""Checks of firewall requests, beyond those of neutron-fwaas.

They refuse what the database could not store or the nodes could not enforce.
Each raises an error that the API answers with a 4xx status.
"""

from collections.abc import Collection, Mapping

from neutron.db import models_v2
from neutron.db.models import l3 as l3_models
from neutron.db.models import l3_attrs
from neutron_lib import constants
from neutron_lib import context as n_context
from neutron_lib import exceptions as n_exc
from neutron_lib.db import model_query
from neutron_lib.exceptions import firewall_v2 as fwaas_exc
import sqlalchemy as sa

from midonet_ext import exceptions
from midonet_ext._i18n import _
from midonet_ext.common import text
from midonet_ext.extensions import _fwaas_large_policies as limits_api
from midonet_ext.overlay import limits as overlay_limits
from midonet_ext.overlay import tables as overlay_tables
from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.server import store
from midonet_ext.services.firewall.server import stored_rules

_ENFORCED_PORT_TYPES = (
    constants.DEVICE_OWNER_ROUTER_INTF,
    constants.DEVICE_OWNER_HA_REPLICATED_INT,
)
_ADDRESS_LENGTH = store.Rule.source_ip_address.type.length


def check_text_fields(body: Mapping[str, str | None]) -> None:
    """Check that the text in a rule, a policy or a group can be stored."""
    for field in 'name', 'description':
        if not text.is_storable(body.get(field) or ''):
            raise exceptions.InvalidRequest(
                reason=_('The %s has a character that cannot be stored.')
                % field
            )
    for field in 'source_ip_address', 'destination_ip_address':
        address = body.get(field) or ''
        if len(address) > _ADDRESS_LENGTH or not address.isascii():
            raise exceptions.InvalidRequest(
                reason=_(
                    'The %(field)s takes %(most)d ASCII characters at most.'
                )
                % {'field': field, 'most': _ADDRESS_LENGTH}
            )


def check_room_in_policy(connection: sa.Connection, policy_id: str) -> None:
    """Check that a policy can take one more rule. Hold the policy's lock."""
    rule_count = connection.execute(
        sa.select(sa.func.count()).where(
            store.PolicyRule.firewall_policy_id == policy_id
        )
    ).scalar_one()
    if rule_count >= limits_api.MAX_RULES_IN_POLICY:
        raise exceptions.InvalidRequest(
            reason=_('The limit for firewall_rules is %d.')
            % limits_api.MAX_RULES_IN_POLICY
        )


def check_rule(stored: stored_rules.StoredRule) -> None:
    """Check that the nodes can enforce a rule that neutron-fwaas accepts."""
    if (stored.protocol, stored.ip_version) == ('ipv6-icmp', 4):
        raise exceptions.InvalidRequest(
            reason=_('Protocol ipv6-icmp needs ip_version 6.')
        )
    try:
        rules.parse(stored_rules.to_line(stored))
    except rules.InvalidRule as error:
        raise exceptions.InvalidRequest(
            reason=_('The firewall %s.') % error
        ) from None


def check_rule_info(body: object) -> None:
    """Check the body of insert_rule or remove_rule, as no schema does."""
    if not isinstance(body, dict) or not all(
        value is None or (isinstance(value, str) and text.is_storable(value))
        for key, value in body.items()
        if key in ('firewall_rule_id', 'insert_before', 'insert_after')
    ):
        raise exceptions.InvalidRequest(
            reason=_("Expected an object that holds rules' ids.")
        )


def check_new_ports(
    context: n_context.Context, project_id: str, port_ids: Collection[str]
) -> None:
    """Raise unless each port is visible, can be guarded and is in no group.

    Unless the caller is an admin, its router must belong to the project.
    """
    connection = context.session.connection()
    _check_ports_are_visible(context, port_ids)
    _check_ports_are_enforceable(connection, port_ids)
    if not context.is_admin:
        _check_routers_belong_to(project_id, connection, port_ids)
    if taken := store.ports_in_groups(connection, port_ids):
        raise fwaas_exc.FirewallGroupPortInUse(port_ids=taken)


def _check_ports_are_visible(
    context: n_context.Context, port_ids: Collection[str]
) -> None:
    visible = model_query.get_values(
        context, models_v2.Port, 'id', {'id': list(port_ids)}
    )
    if hidden := set(port_ids) - set(visible):
        raise n_exc.PortNotFound(port_id=min(hidden))


def _check_routers_belong_to(
    project_id: str, connection: sa.Connection, port_ids: Collection[str]
) -> None:
    """Refuse a port of another project's router.

    That the caller sees the port is not enough: a network's owner sees all the
    ports on it.
    """
    link, router = store.RouterPort, l3_models.Router
    foreign = connection.execute(
        sa.select(link.port_id, router.project_id)
        .join(router, router.id == link.router_id)
        .where(link.port_id.in_(port_ids), router.project_id != project_id)
        .limit(1)
    )
    for port_id, owner in foreign:
        raise fwaas_exc.FirewallGroupPortInvalidProject(
            port_id=port_id, project_id=owner
        )


def _check_ports_are_enforceable(
    connection: sa.Connection, port_ids: Collection[str]
) -> None:
    link, extras = store.RouterPort, l3_attrs.RouterExtraAttributes
    enforceable = connection.scalars(
        sa.select(link.port_id)
        .outerjoin(extras, extras.router_id == link.router_id)
        .where(
            link.port_id.in_(port_ids),
            link.port_type.in_(_ENFORCED_PORT_TYPES),
            extras.distributed.is_not(True),
        )
    )
    if others := set(port_ids) - set(enforceable):
        raise exceptions.InvalidRequest(
            reason=_(
                'Port %s is not an interface of a legacy or HA router. The '
                'firewall cannot guard the port of a VM, of a gateway, or of '
                'a distributed router.'
            )
            % min(others)
        )
    on_midonet = sa.select(link.port_id).where(
        link.port_id.in_(port_ids),
        overlay_tables.is_midonet_router(link.router_id),
    )
    if connection.scalar(on_midonet.limit(1)):
        overlay_limits.refuse_router(overlay_limits.FIREWALLS)


def check_router_is_unguarded(
    connection: sa.Connection, router_id: str
) -> None:
    """Refuse to make a router distributed while a group guards it."""
    guarding = store.select_group_ports(store.Group.id).where(
        store.RouterPort.router_id == router_id
    )
    if group_id := connection.scalar(guarding):
        raise exceptions.InvalidRequest(
            reason=_(
                'Firewall group %s guards this router, and cannot guard a '
                'distributed one.'
            )
            % group_id
        )
