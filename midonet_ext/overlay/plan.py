# SPDX-License-Identifier: Apache-2.0
"""Work out the steps that turn what the cluster has into what is wanted.

The cluster takes one object at a time, so it passes through mixtures of old
and new. No mixture may allow what Neutron never has: a port that has left a
group must not get a rule that the group gained afterwards. So whatever takes
access away is done before anything nearby that grants it.

Each step names the conditions that it helps to bring about, and those that it
needs. A step that fails holds up only the later steps that need one of its
conditions. Nothing here does I/O.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
import dataclasses
import enum
from typing import NamedTuple

from midonet_ext.cluster import documents
from midonet_ext.overlay import dependencies
from midonet_ext.overlay import ledger

Key = documents.Key
Kind = documents.Kind
Document = documents.Document
Port = documents.Port
Rule = documents.Rule
Routes = documents.Routes

# The kinds that other objects depend on, and that grant nothing themselves.
CONTAINERS = frozenset(
    {Kind.NETWORK, Kind.SUBNET, Kind.SECURITY_GROUP, Kind.ROUTER}
)

_PARENTS_FIRST = {kind: place for place, kind in enumerate(Kind)}


class Action(enum.Enum):
    """What a step asks of the cluster."""

    READ = enum.auto()
    # Delete and create a damaged container or gateway, so that what depends on
    # it can be deleted: the cluster refuses that while it is gone.
    RESTORE = enum.auto()
    DELETE = enum.auto()
    # Update a port or routes to what both the old and the new document allow.
    NARROW = enum.auto()
    CREATE = enum.auto()
    UPDATE = enum.auto()


class Fact(enum.Enum):
    """What a condition says of its subject."""

    # The ledger is right about this object, and it is not damaged.
    INTACT = enum.auto()
    # This object has nothing any more that it is not to have.
    CLEARED = enum.auto()
    # This object is as wanted.
    BUILT = enum.auto()
    # Nothing that is to let go of this parent, address or prefix still has it.
    RELEASED = enum.auto()
    # No revoked rule is left that belongs to this group or names it.
    RULES_REVOKED = enum.auto()
    # No port has more than it is to have through this group.
    MEMBERS_NARROWED = enum.auto()
    # The same holds for each group that a rule ties to this one.
    PEERS_NARROWED = enum.auto()
    # This group has its new rules.
    RULES_ADDED = enum.auto()


Condition = tuple[Fact, object]
# The groups that a rule ties to each group.
Links = Mapping[str, Collection[str]]


class Step(NamedTuple):
    """One action on one object."""

    action: Action
    key: Key
    # What to send or to delete. A read has none.
    document: Document | None
    provides: frozenset[Condition]
    needs: frozenset[Condition] = frozenset()
    # Conditions that should come first, but whose failure holds up nothing.
    follows: frozenset[Condition] = frozenset()


def plan(entries: Collection[ledger.Entry], links: Links) -> list[Step]:
    """Return the steps in the order in which to take them.

    ``entries`` must hold every pending object, and ``links`` must cover
    ``narrowed_groups(entries)``. The routes and floating IPs that depend on
    ``leaving_ports(entries)`` must have been through ``withdrawn``. An object
    in doubt only gets read, so the steps that need it have to wait for the
    next plan.
    """
    pending = [entry for entry in entries if entry.is_pending]
    index = dependencies.Index(
        d for e in pending for d in (e.applied, e.wanted)
    )
    steps = [step for entry in pending for step in _steps(entry, links, index)]
    steps.sort(key=_phase)
    newest_first = sorted(entries, key=lambda e: e.changed_at, reverse=True)
    ages = {entry.key: age for age, entry in enumerate(newest_first)}
    return _by_urgency(steps, ages)


def narrowed_groups(entries: Iterable[ledger.Entry]) -> set[str]:
    """Return the groups through which a port is to lose something."""
    return {
        group_id
        for entry in entries
        if isinstance(entry.applied, Port)
        for group_id in _narrowed_groups(entry.applied, entry.wanted)
    }


def leaving_ports(entries: Iterable[ledger.Entry]) -> list[Port]:
    """Return the ports to be deleted on which wanted objects may rest."""
    return [
        entry.applied
        for entry in entries
        if isinstance(entry.applied, Port)
        and not entry.in_doubt
        and (entry.wanted or entry.applied.router_id)
        and (entry.damaged or _must_delete(entry))
    ]


def withdrawn(
    dependants: Iterable[ledger.Entry], ports: Collection[Port]
) -> Iterator[ledger.Entry]:
    """Yield those that must go before these ports, and return after them."""
    index, keys = dependencies.Index(ports), {port.key for port in ports}
    for entry in dependants:
        if entry.wanted and not (
            entry.damaged or keys.isdisjoint(index.parents(entry.wanted))
        ):
            yield entry


def culprit(step: Step, unmet: Mapping[Condition, Key | None]) -> Key | None:
    """Return the object to blame for a skipped step.

    ``unmet`` has the object at fault for each condition. The step's own object
    comes first, so that it goes on showing its error. None means that the step
    only waits for the next plan.
    """
    blamed = {unmet[each] for each in step.needs if each in unmet}
    if not blamed or step.key in blamed:
        return step.key
    return min(filter(None, blamed), default=None)


def is_restorable(document: Document | None) -> bool:
    """Return whether its dependants cannot be deleted while it is gone."""
    return bool(
        document and document.kind in CONTAINERS
    ) or documents.is_gateway(document)


def must_recreate(applied: Document, wanted: Document) -> bool:
    """Return whether the cluster would ignore or misapply the update."""
    if isinstance(applied, Port) and isinstance(wanted, Port):
        return _fixed_part(applied) != _fixed_part(wanted)
    return applied.kind not in {*CONTAINERS, Kind.ROUTES} and applied != wanted


def _fixed_part(port: Port) -> object:
    """Return the fields of a port that no update can change."""
    if port.link and documents.is_gateway(port):
        return dataclasses.replace(
            port, link=port.link._replace(enable_snat=False)
        )
    has_fixed_address = port.device_owner != documents.VM_OWNER
    return (
        port.mac_address,
        port.device_owner,
        port.network_id,
        port.router_id,
        port.link,
        has_fixed_address and port.fixed_ips,
    )


def _must_delete(entry: ledger.Entry) -> bool:
    if not (entry.wanted and entry.applied):
        return True
    if entry.damaged and not is_restorable(entry.applied):
        return True
    return must_recreate(entry.applied, entry.wanted)


def _steps(
    entry: ledger.Entry, links: Links, index: dependencies.Index
) -> Iterator[Step]:
    key, applied, wanted = entry.key, entry.applied, entry.wanted
    intact, cleared = (Fact.INTACT, key), (Fact.CLEARED, key)
    must_delete = _must_delete(entry)
    kept = _release_conditions(None if must_delete else wanted, index)
    releases = _revocations(applied, wanted, links) | {cleared}
    releases |= _release_conditions(applied, index) - kept
    if entry.in_doubt:
        yield Step(
            Action.READ, key, None, releases | _builds(wanted) | {intact}
        )
        return
    if applied:
        containers = frozenset(
            (Fact.INTACT, each)
            for each in applied.parents
            if each.kind in CONTAINERS
        )
        if entry.damaged and is_restorable(applied):
            yield Step(
                Action.RESTORE, key, applied, frozenset({intact}), containers
            )
        if must_delete:
            unused = {intact, (Fact.RELEASED, key)}
            parents = frozenset(
                (Fact.INTACT, p) for p in index.parents(applied)
            )
            yield Step(
                Action.DELETE,
                key,
                applied,
                releases,
                containers | unused,
                parents,
            )
            applied = None
        elif wanted and (narrowed := _narrowed(applied, wanted)):
            provides = releases | _builds(
                wanted if narrowed == wanted else None
            )
            yield Step(
                Action.NARROW, key, narrowed, provides, containers | {intact}
            )
            applied = narrowed
    if wanted and wanted != applied:
        yield Step(
            Action.UPDATE if applied else Action.CREATE,
            key,
            wanted,
            _builds(wanted),
            _prerequisites(wanted, index) | {intact, cleared},
            frozenset(
                (Fact.RULES_ADDED, group_id)
                for group_id in getattr(wanted, 'security_groups', ())
            ),
        )


def _narrowed(applied: Document, wanted: Document) -> Document | None:
    """Return the document to send before anything nearby gains access."""
    if applied == wanted:
        return None
    if isinstance(applied, Routes) and isinstance(wanted, Routes):
        common = applied.routes & wanted.routes
        return Routes(wanted.id, common) if common != applied.routes else None
    if isinstance(applied, Port) and isinstance(wanted, Port):
        narrowed = _narrow(applied, wanted)
        if narrowed == wanted or _loses_access(applied, wanted):
            return narrowed
    return None


def _narrow(applied: Port, wanted: Port) -> Port:
    return dataclasses.replace(
        wanted,
        admin_state_up=applied.admin_state_up and wanted.admin_state_up,
        port_security_enabled=(
            applied.port_security_enabled or wanted.port_security_enabled
        ),
        fixed_ips=applied.fixed_ips & wanted.fixed_ips,
        security_groups=applied.security_groups & wanted.security_groups,
        allowed_address_pairs=(
            applied.allowed_address_pairs & wanted.allowed_address_pairs
        ),
    )


def _loses_access(applied: Port, wanted: Port) -> bool:
    return _narrow(wanted, applied) != applied


def _narrowed_groups(applied: Port, wanted: Document | None) -> frozenset[str]:
    if (
        not isinstance(wanted, Port)
        or applied.mac_address != wanted.mac_address
    ):
        return applied.security_groups
    same_groups = dataclasses.replace(
        wanted, security_groups=applied.security_groups
    )
    if _loses_access(applied, same_groups):
        return applied.security_groups
    return applied.security_groups - wanted.security_groups


def _exclusive(document: Document | None) -> set[Condition]:
    """Return the conditions on what no two objects may have at once."""
    values: list[str] = []
    if isinstance(document, Port):
        values = [document.mac_address, *(ip for ip, _ in document.fixed_ips)]
    elif isinstance(document, documents.Subnet):
        values = [document.cidr]
    elif isinstance(document, documents.FloatingIp) and document.port_id:
        return {
            (
                Fact.RELEASED,
                (document.floating_network_id, document.floating_ip_address),
            ),
            (Fact.RELEASED, (document.port_id, document.fixed_ip_address)),
        }
    else:
        return set()
    held: set[object] = {(document.network_id, each) for each in values}
    if documents.is_gateway(document):
        held.add((document.router_id, document.device_owner))
    return {(Fact.RELEASED, each) for each in held}


def _release_conditions(
    document: Document | None, index: dependencies.Index
) -> set[Condition]:
    parents = index.parents(document) if document else ()
    return _exclusive(document) | {(Fact.RELEASED, each) for each in parents}


def _revocations(
    applied: Document | None, wanted: Document | None, links: Links
) -> frozenset[Condition]:
    """Return what it means for groups to take away all that is not wanted."""
    conditions: set[Condition] = set()
    if isinstance(applied, Rule) and applied != wanted:
        conditions |= {(Fact.RULES_REVOKED, each) for each in applied.groups}
    if isinstance(applied, Port):
        for group_id in _narrowed_groups(applied, wanted):
            conditions.add((Fact.MEMBERS_NARROWED, group_id))
            peers = links.get(group_id, ())
            conditions |= {(Fact.PEERS_NARROWED, each) for each in peers}
    return frozenset(conditions)


def _builds(wanted: Document | None) -> frozenset[Condition]:
    conditions: set[Condition] = (
        {(Fact.BUILT, wanted.key)} if wanted else set()
    )
    if isinstance(wanted, Rule):
        conditions.add((Fact.RULES_ADDED, wanted.security_group_id))
    return frozenset(conditions)


def _prerequisites(
    wanted: Document, index: dependencies.Index
) -> frozenset[Condition]:
    conditions = _exclusive(wanted)
    for parent in index.parents(wanted):
        conditions |= {(Fact.INTACT, parent), (Fact.BUILT, parent)}
        if wanted.kind in dependencies.ROUTED_KINDS:
            conditions.add((Fact.CLEARED, parent))
    if isinstance(wanted, Rule):
        conditions |= {(Fact.MEMBERS_NARROWED, each) for each in wanted.groups}
    if isinstance(wanted, Port):
        for fact in Fact.RULES_REVOKED, Fact.PEERS_NARROWED:
            conditions |= {(fact, each) for each in wanted.security_groups}
    return frozenset(conditions)


def _phase(step: Step) -> tuple[int, int]:
    """Sort each step after all those whose conditions it may need."""
    place = _PARENTS_FIRST[step.key.kind]
    if step.action in (Action.DELETE, Action.NARROW):
        return Action.DELETE.value, -place
    return min(step.action.value, Action.CREATE.value), place


def _urgency(step: Step) -> int:
    """Revoked rules come first, and then what an instance is waiting for."""
    if (step.key.kind, step.action) == (Kind.RULE, Action.DELETE):
        return 0
    if step.key.kind is Kind.BINDING:
        return 1
    return 2 if step.action in (Action.DELETE, Action.NARROW) else 3


def _by_urgency(steps: list[Step], ages: Mapping[Key, int]) -> list[Step]:
    """Move the urgent and the recent steps forward, with all that they need.

    A change that is made during a backlog thus does not wait for its end.
    """
    demand: dict[Condition, tuple[int, int]] = {}
    ranked = []
    for place, step in reversed(list(enumerate(steps))):
        own = _urgency(step), ages[step.key]
        rank = min([own, *(demand.get(each, own) for each in step.provides)])
        for condition in step.needs | step.follows:
            demand[condition] = min(rank, demand.get(condition, rank))
        ranked.append((rank, place))
    return [steps[place] for _, place in sorted(ranked)]
