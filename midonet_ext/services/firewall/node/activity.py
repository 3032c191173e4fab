# SPDX-License-Identifier: Apache-2.0
"""Read what the routers' firewalls have counted and denied."""

import collections
from collections.abc import Collection, Iterable, Mapping, Sequence
import time

from oslo_log import log as logging
from oslo_utils import timeutils

from midonet_ext.common import resources
from midonet_ext.privileged import nftables
from midonet_ext.runtime import faults
from midonet_ext.services.firewall import rpc
from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.node import compiler
from midonet_ext.services.firewall.node import denials
from midonet_ext.services.firewall.node import ranks
from midonet_ext.services.firewall.node import router as node_router
from midonet_ext.services.firewall.node import table

# A name of its own, so that operators can send these lines elsewhere.
DENIED_LOG = logging.getLogger('midonet_ext.firewall.denied')

# Between two readings of all routers lie at least these seconds, and at least
# this multiple of the time that a reading takes.
_MIN_PAUSE = 3
_PAUSE_FACTOR = 9

_Elements = Mapping[str, Sequence[nftables.Element]]


class ActivityReader:
    """Reads the tables of a node's routers. Call ``read`` from one thread."""

    def __init__(self) -> None:
        # Any thread may read this, as it is replaced and never changed.
        self.latest: rpc.ActivityReport = {}
        self._logs: dict[tuple[str, str], _DenialLog] = {}
        self._read_all_at = 0.0
        self._faults = faults.FaultLog(
            "Cannot read a firewall's counters", 'Reading the counters again'
        )

    def read(
        self, enforcers: Collection[node_router.FirewallEnforcer]
    ) -> None:
        """Read the routers that log, and all others if that is due."""
        started_at = time.monotonic()
        is_all_due = started_at >= self._read_all_at
        latest, failure = {}, None
        for enforcer in enforcers:
            router, guards = enforcer.router, enforcer.guards
            if guards and router.router_id in self.latest:
                latest[router.router_id] = self.latest[router.router_id]
            if not any(is_all_due or guard.log_rate for guard in guards):
                continue
            try:
                elements = nftables.read_sets(router.ns_name, table.NAME)
            except Exception as error:
                failure = f'router {router.router_id}: {error}'
            else:
                latest[router.router_id] = self._activities(
                    router.router_id, guards, elements
                )
        self.latest = latest
        self._logs = {
            (router_id, group_id): log
            for (router_id, group_id), log in self._logs.items()
            if group_id in latest.get(router_id, ())
        }
        if failure:
            self._faults.report(failure)
        elif is_all_due:
            self._faults.clear()
        if is_all_due:
            now = time.monotonic()
            pause = max(_PAUSE_FACTOR * (now - started_at), _MIN_PAUSE)
            self._read_all_at = now + pause

    def _activities(
        self,
        router_id: str,
        guards: Iterable[compiler.Guard],
        elements: _Elements,
    ) -> dict[str, rpc.Activity]:
        counters: dict[str, dict[str, rpc.Counters]]
        counters = collections.defaultdict(dict)
        for guard in guards:
            log = self._logs.setdefault(
                (router_id, guard.group_id), _DenialLog(router_id)
            )
            log.add_new(guard, elements)
            counters[guard.group_id][guard.direction] = _counters(
                guard, elements
            )
        return {
            group_id: rpc.Activity(
                counters=counted,
                denied=list(self._logs[router_id, group_id].entries),
            )
            for group_id, counted in counters.items()
        }


def _counters(guard: compiler.Guard, elements: _Elements) -> rpc.Counters:
    counted = {rpc.CLOSING_DENY: [0, 0]}
    for element in elements.get(guard.name, ()):
        rule_id = guard.rule_id(ranks.parse(element['val']))
        counter = element['counter']
        counted[rule_id or rpc.CLOSING_DENY] = [
            counter['packets'],
            counter['bytes'],
        ]
    return counted


class _DenialLog:
    """The connections that one group has lately denied on one router."""

    def __init__(self, router_id: str) -> None:
        self._router_id = router_id
        self.entries: collections.deque[resources.DeniedConnection]
        self.entries = collections.deque(maxlen=rpc.MAX_LOG_ENTRIES)
        # What the kernel's sets held at the last reading, by direction.
        self._seen: dict[str, set[denials.Denial]] = {}

    def add_new(self, guard: compiler.Guard, elements: _Elements) -> None:
        seen = self._seen.get(guard.direction, set())
        present = list(denials.read(guard.name, elements))
        self._seen[guard.direction] = set(present)
        for denial in present:
            if denial not in seen:
                self._add(guard, denial)

    def _add(self, guard: compiler.Guard, denial: denials.Denial) -> None:
        entry = resources.DeniedConnection(
            time=f'{timeutils.utcnow():%Y-%m-%dT%H:%M:%SZ}',
            action=ranks.action(denial.rank),
            firewall_group_id=guard.group_id,
            firewall_rule_id=guard.rule_id(denial.rank),
            direction=guard.direction,
            router_id=self._router_id,
            protocol=rules.protocol_name(denial.protocol),
            source=denial.source,
            source_port=denial.source_port,
            destination=denial.destination,
            destination_port=denial.destination_port,
        )
        self.entries.append(entry)
        shown = entry | {
            'firewall_rule_id': entry['firewall_rule_id'] or rpc.CLOSING_DENY
        }
        words = (
            f'{key}={value}'
            for key, value in shown.items()
            if key != 'time' and value is not None
        )
        DENIED_LOG.info('Denied %s', ' '.join(words))
