# SPDX-License-Identifier: Apache-2.0
"""Refuse what the nodes would not enforce."""

from collections.abc import Collection, Mapping
from typing import Any

from neutron.db.models import l3_attrs
from neutron_lib import constants
import sqlalchemy as sa

from midonet_ext import exceptions
from midonet_ext._i18n import _
from midonet_ext.common import text
from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.server import store

MAX_RULES_IN_POLICY = 50_000
MAX_PORTS_IN_GROUP = 5_000

_ENFORCED_PORT_TYPES = (
    constants.DEVICE_OWNER_ROUTER_INTF,
    constants.DEVICE_OWNER_HA_REPLICATED_INT,
)
_RULE_FIELDS = (
    'action',
    'ip_version',
    'protocol',
    'source_ip_address',
    'destination_ip_address',
    'source_port',
    'destination_port',
)


def request(body: Mapping[str, Any]) -> None:
    """Check what needs no database, in a rule, a policy or a group."""
    for field in 'name', 'description':
        if not text.is_storable(body.get(field) or ''):
            raise exceptions.InvalidRequest(
                reason=_('The %s has a character that cannot be stored.')
                % field
            )
    for field in 'source_port', 'destination_port':
        # neutron-fwaas would store such a range, but show it as "any".
        if body.get(field) and int(body[field].partition(':')[0]) == 0:
            raise exceptions.InvalidRequest(
                reason=_('The lowest %s is 1.') % field
            )
    size('firewall_rules', len(body.get('firewall_rules') or ()))
    size('ports', len(body.get('ports') or ()))


def size(field: str, count: int) -> None:
    most = MAX_PORTS_IN_GROUP if field == 'ports' else MAX_RULES_IN_POLICY
    if count > most:
        raise exceptions.InvalidRequest(
            reason=_('The limit for %(field)s is %(most)d.')
            % {'field': field, 'most': most}
        )


def rule(whole: Mapping[str, Any]) -> None:
    """Check a rule that neutron-fwaas has found valid."""
    if (whole['protocol'], whole['ip_version']) == ('ipv6-icmp', 4):
        raise exceptions.InvalidRequest(
            reason=_('Protocol ipv6-icmp needs ip_version 6.')
        )
    try:
        rules.parse(rules.to_line(*(whole[field] for field in _RULE_FIELDS)))
    except rules.InvalidRule as error:
        raise exceptions.InvalidRequest(
            reason=_('The firewall %s.') % error
        ) from None


def rule_move(body: object) -> None:
    """Check the body of insert_rule or remove_rule, as no schema does."""
    if not isinstance(body, dict) or not all(
        value is None or (isinstance(value, str) and text.is_storable(value))
        for key, value in body.items()
        if key in ('firewall_rule_id', 'insert_before', 'insert_after')
    ):
        raise exceptions.InvalidRequest(
            reason=_("Expected an object that holds rules' ids.")
        )


def ports(connection: sa.Connection, port_ids: Collection[str]) -> None:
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


def router_may_be_distributed(
    connection: sa.Connection, router_id: str
) -> None:
    guarding = store.placements(store.Group.id).where(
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
