# SPDX-License-Identifier: Apache-2.0
"""Compare Neutron itself with the cluster, for a takeover or a rebuild.

The audit trusts the ledger, and this does not. Its result goes to the worker
as marks, so the converger stays the only writer of the ledger and the cluster.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
import enum
import functools
from typing import NamedTuple

import sqlalchemy as sa

from midonet_ext.cluster import documents
from midonet_ext.cluster import neutron_api
from midonet_ext.overlay import dependencies
from midonet_ext.overlay import inheritance
from midonet_ext.overlay import intake
from midonet_ext.overlay import marks
from midonet_ext.overlay import plan
from midonet_ext.overlay import port_state
from midonet_ext.overlay import rendering
from midonet_ext.overlay import tables

Key = documents.Key
Kind = documents.Kind
Document = documents.Document
Reason = marks.Reason

_MODELS = {
    Kind.NETWORK: tables.Network,
    Kind.SUBNET: tables.Subnet,
    Kind.ROUTER: tables.Router,
    Kind.PORT: tables.Port,
    Kind.FLOATING_IP: tables.FloatingIp,
}


class Action(enum.StrEnum):
    """What is to become of an object, with the gravest first."""

    REMOVE = 'remove'
    # Delete a port and create it again, which interrupts its traffic.
    REPLACE = 'replace'
    REPAIR = 'repair'
    CREATE = 'create'
    LEAVE = 'leave alone'
    ADOPT = 'adopt'


class Item(NamedTuple):
    """An object, and what is to become of it."""

    action: Action
    kind: str
    id: str
    reason: str | None = None


class CannotKeep(Exception):
    """The id is not that of an object which only the cluster knows."""


class Survey:
    """Reads both sides. Only ``submit`` writes, and only to the database.

    ``kept`` holds the ids of objects that are not to be removed.
    """

    def __init__(
        self,
        engine: sa.Engine,
        cluster: neutron_api.NeutronClient,
        options: rendering.Options,
        is_takeover: bool,
        kept: Collection[str] = (),
    ) -> None:
        self._engine = engine
        # The cluster first: what Neutron gains meanwhile is then only missing.
        self._found = {
            document.key: document
            for kind in neutron_api.LISTED_KINDS
            for document in cluster.read_all(kind)
        }
        with intake.snapshot(engine.connect()) as connection:
            self._read_neutron(connection, options, is_takeover)
        self._read_bindings(cluster, is_takeover)
        self._actions: dict[Key, tuple[Action, str | None]] = {}
        # The objects that are gone or unlinked, while others depend on them.
        self._lost_parents: set[Key] = set()
        self._compare_wanted()
        self._compare_unwanted(kept)
        self._find_damage()
        self._warn_of_unbound_ports()

    @property
    def items(self) -> list[Item]:
        """All that needs doing or knowing, with revoked rules first."""
        actions = dict.fromkeys(
            self._adopted & self._wanted.keys(), (Action.ADOPT, None)
        )
        items = [
            Item(action, key.kind.value, key.id, reason)
            for key, (action, reason) in (actions | self._actions).items()
        ]
        items += (Item(Action.LEAVE, *each) for each in self._unsupported)
        places = {action: place for place, action in enumerate(Action)}
        return sorted(
            items, key=lambda i: (places[i.action], i.kind != Kind.RULE, i)
        )

    @property
    def is_unadopted(self) -> bool:
        """Whether another driver built the cloud, and the ledger is empty."""
        if self._stored or not self._wanted:
            return False
        is_filled = not self._found.keys().isdisjoint(self._wanted)
        return is_filled or self._is_inherited

    @property
    def takes_routers(self) -> bool:
        return bool(self._routers)

    @property
    def has_revoked_rules(self) -> bool:
        """Whether the worker would remove rules, once it has their groups."""
        return any(
            self._is_part_of_wanted(self._found[key])
            for key in self._with(Action.REMOVE)
            if key.kind is Kind.RULE
        )

    def submit(self, remove: bool) -> None:
        """Hand the work to the worker, in one transaction."""
        surveyed = {
            key: self._found.get(key)
            for key in self._with(
                Action.CREATE,
                Action.REPAIR,
                Action.REPLACE,
                *[Action.REMOVE] * remove,
            )
        }
        # The converger finds them gone, and then attends to their dependants.
        surveyed |= {key: self._wanted[key] for key in self._lost_parents}
        adopted = self._adopted & self._wanted.keys() & self._found.keys()
        with self._engine.begin() as connection:
            inheritance.take_routers(connection, self._routers)
            marks.add_documents(
                connection,
                {key: self._found[key] for key in adopted},
                Reason.ADOPTED,
            )
            marks.add_documents(connection, surveyed, Reason.SURVEYED)
            marks.add(connection, self._misbound, Reason.REBOUND)

    def _read_neutron(
        self,
        connection: sa.Connection,
        options: rendering.Options,
        is_takeover: bool,
    ) -> None:
        self._is_inherited = inheritance.exists(connection)
        self._queued = {mark.key for mark in marks.read(connection)}
        self._routers: set[str] = set()
        self._adopted: set[Key] = set()
        if is_takeover:
            self._adopted = self._found.keys() - inheritance.known_keys(
                connection
            )
            self._routers = inheritance.find_routers(
                connection, self._found.keys()
            )
        routers = {Key(Kind.ROUTER, each) for each in self._routers}
        comparison = intake.Comparison(
            connection, options, (), True, self._adopted | routers
        )
        self._stored = comparison.stored
        self._wanted: dict[Key, Document] = {}
        self._left_out: dict[Key, str] = {}
        for key, rendered in comparison.rendered.items():
            if isinstance(rendered, rendering.Unsupported):
                self._left_out[key] = rendered.what
            else:
                self._wanted[key] = rendered
        unwanted = self._found.keys() - self._wanted.keys()
        ours = rendering.Renderer(connection, options).all_keys()
        self._of_other_backends = set(_in_neutron(connection, unwanted - ours))
        self._unsupported = list(
            inheritance.unsupported(connection, self._wanted)
        )
        inherited = [k.id for k, e in self._stored.items() if e.inherited]
        self._mm_ctl_bindings = {
            port.id: port.binding
            for port in port_state.read(connection, inherited)
            if port.is_bound_by_mm_ctl
        }

    def _read_bindings(
        self, cluster: neutron_api.NeutronClient, is_takeover: bool
    ) -> None:
        """An inherited port keeps its binding, unless that is outdated."""
        self._misbound: set[Key] = set()
        for key in [
            k for k in self._found if k.kind is Kind.PORT and k in self._wanted
        ]:
            binding_key, entry = (
                Key(Kind.BINDING, key.id),
                self._stored.get(key),
            )
            is_inherited = key in self._adopted or (entry and entry.inherited)
            if binding_key in self._wanted or not is_inherited:
                if binding := cluster.read(binding_key):
                    self._found[binding_key] = binding
            elif not is_takeover and (
                expected := self._mm_ctl_bindings.get(key.id)
            ):
                actual = cluster.wiring(key.id).binding
                if not actual or actual.host_id != expected.host_id:
                    self._misbound.add(key)

    def _compare_wanted(self) -> None:
        for key, wanted in self._wanted.items():
            found = self._found.get(key)
            if not found:
                self._actions[key] = Action.CREATE, 'the cluster lacks it'
            elif documents.is_unlinked(found):
                self._actions[key] = (
                    Action.REPLACE,
                    'its link to its router is broken',
                )
            elif found != wanted:
                fields = ', '.join(documents.differing_fields(found, wanted))
                is_replaced = key.kind is Kind.PORT and plan.must_recreate(
                    found, wanted
                )
                action = Action.REPLACE if is_replaced else Action.REPAIR
                self._actions[key] = action, f'it differs in {fields}'
        for key in self._misbound:
            self._actions.setdefault(
                key, (Action.REPAIR, 'it is not bound to its host')
            )

    def _compare_unwanted(self, kept: Collection[str]) -> None:
        unwanted = {
            k: d for k, d in self._found.items() if k not in self._wanted
        }
        for key, document in unwanted.items():
            self._actions[key] = self._judge(document)
        self._check_kept(kept, unwanted)
        explained = set(self._with(Action.LEAVE))
        staying = {key for key in unwanted if key.id in kept}
        staying |= self._of_other_backends
        # Parents come first here, so two passes reach all relatives.
        for key, document in unwanted.items():
            if not staying.isdisjoint(document.parents):
                staying.add(key)
        staying |= explained
        for key, document in reversed(unwanted.items()):
            if key in staying:
                staying.update(unwanted.keys() & document.parents)
        for key in staying - explained:
            self._actions[key] = (
                Action.LEAVE,
                'it is kept, or tied to an object that stays',
            )

    def _check_kept(
        self, kept: Collection[str], unwanted: Mapping[Key, Document]
    ) -> None:
        """Refuse to keep what the worker would remove in any case."""
        keepable = {
            key.id
            for key, document in unwanted.items()
            if key not in self._stored
            and key not in self._queued
            and not self._is_part_of_wanted(document)
        }
        if others := set(kept) - keepable:
            raise CannotKeep(min(others))

    def _is_part_of_wanted(self, document: Document) -> bool:
        kinds = Kind.BINDING, Kind.ROUTES, Kind.RULE
        return document.kind in kinds and document.parents[0] in self._wanted

    def _lacks_gateway(self, document: Document) -> bool:
        """The cluster cannot disassociate such a floating IP."""
        return (
            isinstance(document, documents.FloatingIp)
            and bool(document.port_id)
            and (document.router_id, document.floating_network_id)
            not in self._router_networks
        )

    @functools.cached_property
    def _router_networks(self) -> set[tuple[str | None, str]]:
        return {
            (each.router_id, each.network_id)
            for each in (*self._found.values(), *self._wanted.values())
            if isinstance(each, documents.Port) and each.router_id
        }

    def _judge(self, unwanted: Document) -> tuple[Action, str]:
        key = unwanted.key
        if key in self._of_other_backends:
            return Action.LEAVE, "Neutron has it, but not as one of MidoNet's"
        if key.kind is not Kind.RULE and self._is_part_of_wanted(unwanted):
            return Action.REPAIR, 'Neutron has none'
        if self._lacks_gateway(unwanted):
            return Action.LEAVE, 'it cannot be deleted, as its gateway is gone'
        for parent in _needed_for_deletion(unwanted):
            if parent not in self._found and parent not in self._wanted:
                return (
                    Action.LEAVE,
                    f'it cannot be deleted, as its {parent} is gone',
                )
        if what := self._left_out.get(key):
            return Action.REMOVE, f'MidoNet does not support {what}'
        return (
            Action.REMOVE,
            f'Neutron has deleted it, or never had it: {_outline(unwanted)}',
        )

    def _find_damage(self) -> None:
        """What depends on a lost object has lost its effect with it."""
        lost = {
            key: wanted
            for key, wanted in self._wanted.items()
            if key not in self._found
            or documents.is_unlinked(self._found[key])
        }
        index = dependencies.Index(lost.values())
        for key, found in self._found.items():
            parents = lost.keys() & index.parents(found)
            action, _ = self._actions.get(key, (None, None))
            if parents and action is not Action.LEAVE:
                self._lost_parents |= parents
                if action in (None, Action.REPAIR):
                    action = (
                        Action.REPLACE
                        if key.kind is Kind.PORT
                        else Action.REPAIR
                    )
                    self._actions[key] = (
                        action,
                        f'the cluster has lost its {min(parents)}',
                    )

    def _warn_of_unbound_ports(self) -> None:
        """mm-ctl could bind a port on a host that we cannot find by name."""
        keys = self._with(Action.CREATE, Action.REPLACE)
        ids = [key.id for key in keys if key.kind is Kind.PORT]
        with self._engine.connect() as connection:
            for port in port_state.read(connection, ids):
                is_bound = port.vif_type in rendering.BOUND_VIF_TYPES
                if is_bound and not (port.binding or port.router_port):
                    action, reason = self._actions[Key(Kind.PORT, port.id)]
                    self._actions[Key(Kind.PORT, port.id)] = (
                        action,
                        f'{reason}; it will not be bound while '
                        f'{port.match.problem}',
                    )

    def _with(self, *actions: Action) -> list[Key]:
        return [
            key
            for key, (action, _) in self._actions.items()
            if action in actions
        ]


def _in_neutron(
    connection: sa.Connection, keys: Collection[Key]
) -> Iterator[Key]:
    for kind, model in _MODELS.items():
        ids = [key.id for key in keys if key.kind is kind]
        for row in tables.rows(connection, sa.select(model.id), model.id, ids):
            yield Key(kind, row['id'])


def _needed_for_deletion(document: Document) -> Iterable[Key]:
    kinds = {Kind.NETWORK, Kind.SUBNET, Kind.ROUTER}
    if isinstance(document, documents.Port):
        kinds = {
            documents.VM_OWNER: {Kind.NETWORK, Kind.SUBNET},
            documents.INTERFACE_OWNER: {Kind.NETWORK, Kind.ROUTER},
            documents.FLOATING_IP_OWNER: set(),
        }.get(document.device_owner, {Kind.NETWORK})
    return (parent for parent in document.parents if parent.kind in kinds)


def _outline(document: Document) -> str:
    """Say enough of an object for an operator to know it again."""
    match document:
        case documents.Rule() as rule:
            ports = f' ports {rule.port_range_min}-{rule.port_range_max}'
            return (
                f'{rule.direction} protocol {rule.protocol or "any"}'
                f'{ports if rule.port_range_min is not None else ""}, remote '
                f'{rule.remote_ip_prefix or rule.remote_group_id or "any"}, '
                f'in group {rule.security_group_id}'
            )
        case documents.Port(fixed_ips=fixed_ips, device_owner=owner):
            return ' '.join([owner, *sorted(ip for ip, _ in fixed_ips)])
        case (
            documents.Subnet(cidr=text)
            | documents.FloatingIp(floating_ip_address=text)
        ):
            return text
    return ascii(getattr(document, 'name', 'its routes'))
