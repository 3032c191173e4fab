# SPDX-License-Identifier: Apache-2.0
"""What one pass of the converger has read."""

import dataclasses

from midonet_ext.cluster import model
from midonet_ext.membership import plan
from midonet_ext.membership import store


@dataclasses.dataclass(frozen=True)
class Snapshot:
    """The zone's entries beside Neutron's rows, all keyed by host id."""

    entries: model.ZoneEntries
    members: dict[str, store.StoredMembership]
    departures: dict[str, store.Departure]
    # Hosts with a task that the importer has yet to apply.
    queued: set[str]

    def make_plan(self, prune: bool) -> plan.Plan:
        wanted = {i: member.ip_address for i, member in self.members.items()}
        return plan.make(
            wanted, self.entries, self.departures, self.queued, prune
        )
