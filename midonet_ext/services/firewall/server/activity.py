# SPDX-License-Identifier: Apache-2.0
"""Store and read what the nodes' firewalls have counted and denied."""

import collections
from collections.abc import Iterable, Iterator
import json
from typing import NamedTuple

from neutron.db.models import agent as agent_model
from neutron.db.models import l3agent
import sqlalchemy as sa

from midonet_ext.common import resources
from midonet_ext.db.models import firewall as firewall_models
from midonet_ext.services.firewall import rpc
from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.server import store

_Report = firewall_models.FirewallReport


class Reported(NamedTuple):
    """The activity of one group, on one node's copy of a router."""

    group_id: str
    router_id: str
    host: str
    activity: rpc.Activity

    def counts(self) -> Iterator[tuple[str, str, int, int]]:
        """Yield each counter's direction, rule id, packets and bytes."""
        for direction, counters in self.activity['counters'].items():
            for rule_id, (packets, size) in counters.items():
                yield direction, rule_id, packets, size


def record(
    connection: sa.Connection,
    host: str,
    router_id: str,
    groups: dict[str, rpc.Activity],
) -> bool:
    """Store a router's activity. Return False if it must be sent again.

    That is so until the node has reported that it enforces these groups.
    """
    updated = [
        connection.execute(
            sa.update(_Report)
            .filter_by(host=host, router_id=router_id, group_id=group_id)
            .values(activity=json.dumps(activity, separators=(',', ':')))
        ).rowcount
        for group_id, activity in sorted(groups.items())
    ]
    return all(updated)


def read(
    connection: sa.Connection, *conditions: sa.ColumnElement[bool]
) -> Iterator[Reported]:
    """Yield the reports of the nodes that host the routers now."""
    binding, agent = l3agent.RouterL3AgentBinding, agent_model.Agent
    is_hosted = (
        sa.select(binding.router_id)
        .join(agent, agent.id == binding.l3_agent_id)
        .where(binding.router_id == _Report.router_id)
        .where(agent.host == _Report.host)
        .exists()
    )
    columns = _Report.group_id, _Report.router_id, _Report.host
    for group_id, router_id, host, stored in connection.execute(
        sa.select(*columns, _Report.activity)
        .where(is_hosted, *conditions)
        .order_by(*columns)
    ):
        if stored:
            yield Reported(group_id, router_id, host, json.loads(stored))


def counters(
    connection: sa.Connection, group_id: str
) -> list[resources.FirewallCounter]:
    """Return each enabled rule's totals, and those of the closing denies."""
    packets: collections.Counter[tuple[str, str]] = collections.Counter()
    sizes = packets.copy()
    for report in read(connection, _Report.group_id == group_id):
        for direction, rule_id, its_packets, its_size in report.counts():
            packets[direction, rule_id] += its_packets
            sizes[direction, rule_id] += its_size
    found = []
    for direction in rules.DIRECTIONS:
        policy_id = store.policy_of_group(connection, group_id, direction)
        listed = [e.rule for e in store.enabled_rules(connection, policy_id)]
        for rule in *listed, store.CLOSING_DENY:
            key = direction, rule['id'] or rpc.CLOSING_DENY
            found.append(
                resources.FirewallCounter(
                    direction=direction,
                    firewall_policy_id=policy_id,
                    rule=rule,
                    packets=packets[key],
                    bytes=sizes[key],
                )
            )
    return found


def denied(
    connection: sa.Connection, group_id: str
) -> list[resources.DeniedConnection]:
    """Return the group's latest denied connections, the oldest first."""
    reports = read(connection, _Report.group_id == group_id)
    entries: Iterable[resources.DeniedConnection] = (
        entry for report in reports for entry in report.activity['denied']
    )
    return sorted(entries, key=lambda e: e['time'])[-rpc.MAX_LOG_ENTRIES :]
