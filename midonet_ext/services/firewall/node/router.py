# SPDX-License-Identifier: Apache-2.0
"""Keep one router's namespace in line with its firewall groups."""

from collections.abc import Callable, Sequence
import threading
import time

from neutron.agent.l3 import router_info

from midonet_ext.common import text
from midonet_ext.privileged import nftables
from midonet_ext.runtime import timing
from midonet_ext.services.firewall import objects
from midonet_ext.services.firewall import rpc
from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.node import compiler

_LOCKDOWN_TAG = 'midonet-firewall-lockdown'

_Groups = Sequence[objects.RouterFirewallGroup]


class FirewallEnforcer:
    """Enforces one router's firewall groups, and fails closed.

    - A group that cannot be compiled denies all traffic on its ports.
    - If nft fails, iptables closes the ports of all groups until nft works.
      This is called a lock-down.
    - If iptables fails too, the method raises.

    Any thread may call. ``on_apply`` gets the seconds that each load took.
    """

    def __init__(
        self,
        router: router_info.RouterInfo,
        on_apply: Callable[[float], object] = lambda seconds: None,
    ) -> None:
        self.router = router
        self._on_apply = on_apply
        # Each group's outcome; None until the server has been heard.
        self.outcomes: dict[str, rpc.Outcome] | None = None
        # Why some group is not enforced as written.
        self.error: str | None = None
        # Two locks, so that a silent server cannot delay a repair.
        self._fetching = threading.Lock()
        self._applying = threading.Lock()
        self._groups: _Groups = ()
        # What was last loaded, and the nftables generation that resulted. The
        # generation is None if what the kernel holds is not known.
        self._applied: dict[str, compiler.PortPolicies] = {}
        self._generation: int | None = None
        # The devices that iptables has closed.
        self._locked_down: set[str] = set()
        # Whether any rules of a lock-down may be left. The iptables manager
        # keeps those of a failed one, and applies them with its next change.
        self._has_drop_rules = False
        self._retry = timing.Backoff(1)

    @property
    def needs_watching(self) -> bool:
        """Whether ``repair`` has anything to check."""
        return bool(self._groups or self.error)

    def refresh(self, fetch: Callable[[], _Groups]) -> None:
        """Fetch the router's groups, and enforce them.

        If this returns, each group's ports are filtered or closed, and may be
        plugged. If it raises, they must not be.
        """
        with self._fetching:
            groups = fetch()
            with self._applying:
                self._groups = groups
                self._enforce()

    def repair(self, generation: int | None) -> None:
        """Enforce the groups again after a failure, or anyone else's change.

        ``generation`` is the namespace's present one, or None if unknown.
        """
        is_intact = generation is not None and generation == self._generation
        if not is_intact and self._retry.due:
            with self._applying:
                self._enforce()

    def _enforce(self) -> None:
        started_at = time.monotonic()
        wanted: dict[str, compiler.PortPolicies] = {}
        errors = {}
        for group in self._groups:
            port, errors[group.id] = self._compile(group)
            devices = map(self.router.get_internal_device_name, group.port_ids)
            wanted |= dict.fromkeys(devices, port)

        failure = self._load(wanted)
        if wanted:
            self._on_apply(time.monotonic() - started_at)
        try:
            self._lock_down(set(wanted) if failure else set())
        except Exception:
            failure = f'{failure or "nft works"}, and iptables failed'
            raise
        finally:
            self._record(errors, failure)

    def _compile(
        self, group: objects.RouterFirewallGroup
    ) -> tuple[compiler.PortPolicies, str | None]:
        """Return a group's policies, or else deny-all policies and why."""
        if self.router.router.get('distributed'):
            return (
                compiler.PortPolicies(),
                'distributed routers are not supported',
            )
        try:
            ingress = tuple(map(rules.parse, group.ingress))
            egress = tuple(map(rules.parse, group.egress))
        except rules.InvalidRule as error:
            return compiler.PortPolicies(), str(error)
        return compiler.PortPolicies(ingress, egress), None

    def _load(self, wanted: dict[str, compiler.PortPolicies]) -> str | None:
        """Load the policies into nftables, and return any error."""
        namespace = self.router.ns_name
        try:
            if self._generation is not None and wanted == self._applied:
                now = nftables.generations([namespace]).get(namespace)
                if now == self._generation:
                    return None
            script = compiler.compile_router(wanted)
            if self._locked_down:
                # The table may be damaged, so replace it. That is safe while
                # iptables keeps the ports closed.
                script = compiler.REMOVAL + script
            failure, self._generation = nftables.load(namespace, script)
        except Exception as error:
            # Such as the privsep daemon's death. The ports must still close.
            failure = f'{type(error).__name__}: {error}'
        self._applied = wanted
        return failure and text.one_line(f'nft failed: {failure}', 200)

    def _lock_down(self, devices: set[str]) -> None:
        """Close exactly these ports, with Neutron's own iptables manager."""
        if not devices and not self._has_drop_rules:
            return
        self._has_drop_rules = True
        iptables = self.router.iptables_manager
        for table in iptables.ipv4['filter'], iptables.ipv6['filter']:
            table.clear_rules_by_tag(_LOCKDOWN_TAG)
            for device in sorted(devices):
                for flag in '-i', '-o':
                    rule = f'{flag} {device} -j DROP'
                    table.add_rule(
                        'FORWARD', rule, top=True, tag=_LOCKDOWN_TAG
                    )
        iptables.apply()
        self._locked_down = devices
        self._has_drop_rules = bool(devices)

    def _record(
        self, errors: dict[str, str | None], failure: str | None
    ) -> None:
        if failure:
            self._generation = None
            self._retry.postpone()
        else:
            self._retry.reset()
        self.error = failure or next(filter(None, errors.values()), None)
        self.outcomes = {
            group.id: rpc.Outcome(
                revision=group.revision, error=errors[group.id] or failure
            )
            for group in self._groups
        }
