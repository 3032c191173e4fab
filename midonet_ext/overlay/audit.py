# SPDX-License-Identifier: Apache-2.0
"""Compare what the cluster holds with the ledger. Nothing here writes."""

from collections.abc import Callable, Iterator, Mapping
import dataclasses
from typing import NamedTuple

import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.cluster import documents
from midonet_ext.cluster import neutron_api
from midonet_ext.membership import audit as membership_audit
from midonet_ext.overlay import ledger

Key = documents.Key
Kind = documents.Kind
Document = documents.Document
_Connect = Callable[[], sa.Connection]


class Difference(NamedTuple):
    """An object of which the ledger and the cluster disagree."""

    key: Key
    expected: Document | None
    found: Document | None
    # Whether the worker is to repair it, and not only to report it.
    is_ours: bool

    @property
    def finding(self) -> membership_audit.Finding:
        if not self.found:
            kind, detail = constants.OBJECT_MISSING, 'is not in the cluster'
        elif self.expected:
            fields = documents.differing_fields(self.expected, self.found)
            kind = constants.OBJECT_DIFFERENT
            detail = f'differs in {", ".join(fields)}'
        elif self.is_ours:
            kind = constants.OBJECT_DIFFERENT
            owner = self.found.parents[0].kind.replace('_', ' ')
            detail = f"is in a {owner} of Neutron's, which lacks it"
        else:
            kind, detail = constants.OBJECT_UNKNOWN, 'is only in the cluster'
        return membership_audit.Finding(
            kind, None, None, f'{self.key} {detail}'
        )


@dataclasses.dataclass
class Report:
    """The outcome of one audit."""

    differences: list[Difference]
    # For each port that is bound or linked, whether it works.
    is_wired: dict[str, bool]

    @property
    def findings(self) -> list[membership_audit.Finding]:
        return sorted(each.finding for each in self.differences)


def compare(connect: _Connect, cluster: neutron_api.NeutronClient) -> Report:
    """Audit the objects that are not changing. A read that fails raises."""
    with connect() as connection:
        before = {entry.key: entry for entry in ledger.select(connection)}
    report = Report(list(_compare_lists(before, cluster)), {})
    differing = {each.key for each in report.differences}
    for key, entry in before.items():
        applied = None if entry.is_pending else entry.applied
        if isinstance(applied, documents.Binding):
            binding, report.is_wired[key.id] = cluster.wiring(key.id)
            if binding != applied:
                report.differences.append(
                    Difference(key, applied, binding, True)
                )
        elif isinstance(applied, documents.Port) and applied.link:
            report.is_wired[key.id] = key not in differing and (
                not applied.link.host or cluster.is_working(applied)
            )
        elif (
            isinstance(applied, documents.Port)
            and entry.inherited
            and Key(Kind.BINDING, key.id) not in before
        ):
            report.is_wired[key.id] = cluster.wiring(key.id).is_active
    # The converger has gone on working meanwhile.
    with connect() as connection:
        after = ledger.get(
            connection, (each.key for each in report.differences)
        )

    def still_stands(difference: Difference) -> bool:
        old, new = before.get(difference.key), after.get(difference.key)
        if old != new:
            return False
        # Without an entry, it may have been ours for a moment in between.
        return (
            not new.is_pending if new else bool(cluster.read(difference.key))
        )

    report.differences = list(filter(still_stands, report.differences))
    return report


def _compare_lists(
    entries: Mapping[Key, ledger.Entry], cluster: neutron_api.NeutronClient
) -> Iterator[Difference]:
    unseen = {
        key: entry.applied
        for key, entry in entries.items()
        if entry.applied and key.kind in neutron_api.LISTED_KINDS
    }
    for kind in neutron_api.LISTED_KINDS:
        for found in cluster.read_all(kind):
            if (expected := unseen.pop(found.key, None)) != found:
                owners = [
                    found.key,
                    *(
                        found.parents[:1]
                        if kind in (Kind.RULE, Kind.ROUTES)
                        else ()
                    ),
                ]
                is_ours = any(
                    k in entries and entries[k].applied for k in owners
                )
                yield Difference(found.key, expected, found, is_ours)
    for key, expected in unseen.items():
        yield Difference(key, expected, None, True)
