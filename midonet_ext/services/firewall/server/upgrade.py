# SPDX-License-Identifier: Apache-2.0
"""Find stored firewall resources that an operator should review."""

from neutron.db.models import l3 as l3_models
import sqlalchemy as sa

from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.server import store


def rules_with_range_from_zero(connection: sa.Connection) -> list[str]:
    """Return the ids of the rules with a port range that starts at 0.

    neutron-fwaas shows and enforces such a range as any port.
    """
    rule = store.Rule

    def is_hidden(
        first: sa.Column[int], last: sa.Column[int]
    ) -> sa.ColumnElement[bool]:
        return (first == 0) & last.not_in(rules.ALL_PORTS)

    query = sa.select(rule.id).where(
        rule.protocol.in_(rules.PROTOCOLS_WITH_PORTS),
        is_hidden(rule.source_port_range_min, rule.source_port_range_max)
        | is_hidden(
            rule.destination_port_range_min, rule.destination_port_range_max
        ),
    )
    return list(connection.scalars(query.order_by(rule.id)))


def groups_on_other_projects_routers(connection: sa.Connection) -> list[str]:
    """Return the ids of the groups that guard another project's router."""
    router = l3_models.Router
    query = (
        store.select_group_ports(store.Group.id)
        .join(router, router.id == store.RouterPort.router_id)
        .where(router.project_id != store.Group.project_id)
    )
    return list(connection.scalars(query.distinct().order_by(store.Group.id)))
