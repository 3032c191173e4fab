# SPDX-License-Identifier: Apache-2.0
"""Keep one router's namespace in line with its firewall groups."""

from collections.abc import Callable, Sequence
import threading
import time

from neutron.agent.l3 import router_info
from oslo_log import log as logging

from midonet_ext.common import text
from midonet_ext.privileged import conntrack
from midonet_ext.runtime import timing
from midonet_ext.services.firewall import objects
from midonet_ext.services.firewall import rpc
from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.node import classifier
from midonet_ext.services.firewall.node import compiler
from midonet_ext.services.firewall.node import loader

LOG = logging.getLogger(__name__)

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
        self.guards: Sequence[compiler.Guard] = ()
        # For each group, why it denies everything, if it does.
        self._errors: dict[str, str | None] = {}
        self._loader = loader.TableLoader(router.ns_name)
        # The devices that iptables has closed.
        self._locked_down: set[str] = set()
        # Whether any rules of a lock-down may be left. The iptables manager
        # keeps those of a failed one, and applies them with its next change.
        self._has_drop_rules = False
        self._retry = timing.Backoff(1)
        self._sweep_retry = timing.Backoff(1, 300)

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
            started_at = time.monotonic()
            guards, errors = [], {}
            for group in groups:
                its_guards, errors[group.id] = self._compile(group)
                guards += its_guards
            with self._applying:
                self._groups, self.guards = groups, guards
                self._errors = errors
                self._enforce(started_at)

    def repair(self, generation: int | None) -> None:
        """Enforce the groups again after a failure, or anyone else's change.

        ``generation`` is the namespace's present one, or None if unknown.
        """
        known = self._loader.generation
        if (generation is None or generation != known) and self._retry.due:
            with self._applying:
                self._enforce(time.monotonic())

    def sweep(self) -> None:
        """Clear the connections' marks if that frees tokens, and use those.

        This can take seconds, so it holds up neither a change nor a repair.
        Without it the rules still hold, but every packet meets them.
        """
        # With conntrackd, an HA backup gets the marks of another node.
        is_primary = getattr(self.router, 'ha_state', 'primary') == 'primary'
        if not (self.guards and is_primary and self._sweep_retry.due):
            return
        with self._applying:
            finish = self._loader.begin_sweep()
        if not finish:
            return
        try:
            conntrack.clear_firewall_marks(self.router.ns_name)
        except Exception as error:
            self._sweep_retry.postpone()
            LOG.warning(
                "Router %s's firewall is slow until its conntrack marks are "
                'cleared: %s',
                self.router.router_id,
                error,
            )
            return
        self._sweep_retry.reset()
        with self._applying:
            finish()
            self._enforce()

    def distrust_marks(self) -> None:
        """Have every packet meet the rules, until the next sweep."""
        with self._applying:
            self._loader.withdraw_tokens()
            if self.guards:
                self._enforce()

    def _enforce(self, timed_from: float | None = None) -> None:
        failure = self._load()
        if timed_from is not None and self.guards:
            self._on_apply(time.monotonic() - timed_from)
        devices = {name for guard in self.guards for name in guard.devices}
        try:
            self._lock_down(devices if failure else set())
        except Exception:
            failure = f'{failure or "nft works"}, and iptables failed'
            raise
        finally:
            self._record(failure)

    def _compile(
        self, group: objects.RouterFirewallGroup
    ) -> tuple[list[compiler.Guard], str | None]:
        """Return a group's guards, or else guards that deny all and why."""
        error = 'distributed routers are not supported'
        if not self.router.router.get('distributed'):
            try:
                return self._guards(group, group.policy), None
            except rules.InvalidRule as invalid:
                error = str(invalid)
        return self._guards(group, lambda direction: ((), ())), error

    def _guards(
        self,
        group: objects.RouterFirewallGroup,
        policy: Callable[[str], tuple[Sequence[str], Sequence[str]]],
    ) -> list[compiler.Guard]:
        devices = list(
            map(self.router.get_internal_device_name, group.port_ids)
        )
        guards = []
        for direction in rules.DIRECTIONS:
            lines, rule_ids = policy(direction)
            compiled = classifier.compile_policy(lines)
            guards.append(
                compiler.Guard(
                    group.id,
                    direction,
                    devices,
                    compiled,
                    rule_ids,
                    group.log_rate,
                )
            )
        return guards

    def _load(self) -> str | None:
        """Load the guards into nftables, and return any error."""
        try:
            # After a failure, the table may be damaged.
            failure = self._loader.load(self.guards, bool(self._locked_down))
        except Exception as error:
            # Such as the privsep daemon's death. The ports must still close.
            failure = f'{type(error).__name__}: {error}'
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

    def _record(self, failure: str | None) -> None:
        errors = self._errors
        if failure:
            self._loader.generation = None
            self._retry.postpone()
        else:
            self._retry.reset()
        self.error = failure or next(filter(None, errors.values()), None)
        before = self.outcomes or {}
        self.outcomes = {
            group.id: rpc.Outcome(
                revision=group.revision, error=errors[group.id] or failure
            )
            for group in self._groups
        }
        router_id = self.router.router_id
        for group_id in before.keys() - self.outcomes.keys():
            LOG.info(
                'Removed firewall group %s from router %s', group_id, router_id
            )
        for group_id, outcome in self.outcomes.items():
            if outcome != before.get(group_id) and not outcome['error']:
                LOG.info(
                    'Applied revision %s of firewall group %s on router %s',
                    outcome['revision'],
                    group_id,
                    router_id,
                )
