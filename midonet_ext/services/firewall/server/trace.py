# SPDX-License-Identifier: Apache-2.0
"""Say which rule decides on a new connection, at each port on its way."""

import sqlalchemy as sa

from midonet_ext._i18n import _
from midonet_ext.common import resources
from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.server import paths
from midonet_ext.services.firewall.server import status
from midonet_ext.services.firewall.server import store
from midonet_ext.services.firewall.server import topology

# The outcomes besides a rule's action.
UNROUTABLE = 'unroutable'
UNKNOWN = 'unknown'


def trace(
    database: sa.Connection,
    connection: rules.Connection,
    project_id: str | None,
    first_router_id: str | None = None,
) -> resources.FirewallTrace:
    """Trace through one project's routers, or through all if it is None."""
    cloud = topology.Topology(database, project_id)
    hops: list[resources.FirewallHop] = []

    def end(outcome: str, reason: str) -> resources.FirewallTrace:
        return {'outcome': outcome, 'reason': reason, 'hops': hops}

    try:
        for crossing in paths.follow(cloud, connection, first_router_id):
            group = _group_on(database, crossing.port_id)
            if group and not _is_visible(group, project_id):
                reason = _("Another project's group guards port %s.")
                return end(UNKNOWN, reason % crossing.port_id)
            hop = _unguarded(crossing)
            hops.append(hop)
            if group and (denial := _judge(database, group, crossing, hop)):
                return end(hop['action'], denial)
    except paths.Unroutable as error:
        return end(UNROUTABLE, str(error))
    if hops:
        return end(rules.ALLOW, _('Each port on the way allows it.'))
    return end(rules.ALLOW, _('No router forwards it, so no group sees it.'))


_Group = sa.Row[str, str | None, str, bool, bool]


def _group_on(database: sa.Connection, port_id: str) -> _Group | None:
    group = store.Group
    query = store.select_group_ports(
        group.id,
        group.name,
        group.project_id,
        group.shared,
        group.admin_state_up,
    )
    return database.execute(
        query.where(store.GroupPort.port_id == port_id)
    ).first()


def _is_visible(group: _Group, project_id: str | None) -> bool:
    return group.shared or project_id in (None, group.project_id)


def _unguarded(crossing: paths.Crossing) -> resources.FirewallHop:
    seen = crossing.connection
    has_ports = (
        rules.protocol_name(seen.protocol) in rules.PROTOCOLS_WITH_PORTS
    )
    return resources.FirewallHop(
        router={'id': crossing.router.id, 'name': crossing.router.name},
        port_id=crossing.port_id,
        direction=crossing.direction,
        source=str(seen.source),
        destination=str(seen.destination),
        destination_port=seen.destination_port if has_ports else None,
        group=None,
        group_status=None,
        policy=None,
        rule=None,
        action=rules.ALLOW,
    )


def _judge(
    database: sa.Connection,
    group: _Group,
    crossing: paths.Crossing,
    hop: resources.FirewallHop,
) -> str | None:
    """Fill in the group's part of a hop. Return the reason if it denies."""
    hop['group'] = {'id': group.id, 'name': group.name}
    hop['group_status'] = status.of_groups(database, [group.id])[group.id].name
    hop['action'] = rules.DENY
    names = {'group': group.id, 'direction': crossing.direction}
    if not group.admin_state_up:
        return _('Group %(group)s is disabled, and so denies all.') % names
    policies = {
        direction: store.policy_of_group(database, group.id, direction)
        for direction in rules.DIRECTIONS
    }
    try:
        parsed = {
            direction: [
                (each.rule, rules.parse(each.line))
                for each in store.enabled_rules(database, policy_id)
            ]
            for direction, policy_id in policies.items()
        }
    except rules.InvalidRule:
        return (
            _('Group %(group)s has an invalid rule, and denies all.') % names
        )
    if policy_id := policies[crossing.direction]:
        name = sa.select(store.Policy.name).filter_by(id=policy_id)
        hop['policy'] = {'id': policy_id, 'name': database.scalar(name)}
    matching = (
        shown
        for shown, rule in parsed[crossing.direction]
        if rule.matches(crossing.connection)
    )
    decisive = hop['rule'] = next(matching, store.CLOSING_DENY)
    hop['action'] = decisive['action']
    if decisive['id'] is None:
        return _('No %(direction)s rule of group %(group)s matches.') % names
    if decisive['action'] == rules.ALLOW:
        return None
    reason = _('Rule %(rule)s of group %(group)s stops it.')
    return reason % (names | {'rule': decisive['id']})
