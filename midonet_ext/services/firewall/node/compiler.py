# SPDX-License-Identifier: Apache-2.0
"""Write a router's firewall as an nftables table. No I/O.

The chain ``forward`` sends a packet to the guard of each port that it crosses.
A guard returns the packet at once if its connection has the policy's token.
Otherwise it has the classifier rank the packet, and acts on the rank.
"""

from collections.abc import Mapping, Sequence
import dataclasses
import functools
import re

from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.node import classifier
from midonet_ext.services.firewall.node import denials
from midonet_ext.services.firewall.node import ranks
from midonet_ext.services.firewall.node import table

_DEVICE_NAME = re.compile(r'[\w.-]{1,15}', re.ASCII)
# While a transaction commits, a packet that is halfway through the old rules
# finds the old maps empty, and might slip past a denial. It then misses this
# map too, and is dropped.
_IF_CURRENT = 'meta nfproto vmap {{ ipv4 : {0}, ipv6 : {0} }}'
_IF_FIRST_PACKET = 'ct status & confirmed == 0'
# Up to this many guarded ports, comparing their names costs less than a map.
MOST_PORTS_TO_COMPARE = 4

# The place of each direction's token in a connection's mark. The upper half
# of the mark is Neutron's, for address scopes.
_TOKEN_SHIFTS = {rules.INGRESS: 0, rules.EGRESS: 8}
_WHOLE_MARK = 0xFFFF_FFFF
_NEUTRONS_BITS = 0xFFFF_0000


@dataclasses.dataclass(frozen=True)
class Guard:
    """One direction of a firewall group, on one router."""

    group_id: str
    direction: str
    devices: Sequence[str]
    policy: classifier.Classifier
    # The ids of the policy's rules, in order.
    rule_ids: Sequence[str] = ()
    # How many denied connections to log in a second; 0 for none.
    log_rate: int = 0

    @functools.cached_property
    def name(self) -> str:
        """The name of its chain and of its counters.

        It changes with the rules, so that a rank in the kernel means the same
        rule even to an agent that has restarted.
        """
        parts = self.group_id, self.policy.digest, *self.rule_ids
        return f'{self.direction}_{classifier.digest(parts)}'

    def rule_id(self, rank: int) -> str | None:
        """Return the id of the rule with a rank; None for the closing deny."""
        position = ranks.position(rank)
        is_rule = position < len(self.rule_ids)
        return self.rule_ids[position] if is_rule else None


def compile_router(
    guards: Sequence[Guard], tokens: Mapping[str, int]
) -> table.Table:
    """Return the table for a router, given the tokens by policy digest."""
    if not guards:
        return table.Table({}, {})
    chains = {'reject_now': 'meta l4proto tcp reject with tcp reset\nreject'}
    sets = {}
    for guard in guards:
        chains |= guard.policy.chains
        token = tokens.get(guard.policy.digest)
        for name, lines in _guard_chains(guard, token).items():
            chains[name] = '\n'.join(lines)
        sets[guard.name] = 'type classid; flags dynamic; counter'
        if guard.log_rate:
            sets |= denials.sets(guard.name)
    for name, lines in _port_chains(guards).items():
        chains[name] = '\n'.join(lines)
    return table.Table(chains, sets)


def _port_chains(guards: Sequence[Guard]) -> dict[str, list[str]]:
    jumps: dict[str, dict[str, str]] = {each: {} for each in rules.DIRECTIONS}
    for guard in guards:
        for device in guard.devices:
            if not _DEVICE_NAME.fullmatch(device):
                raise ValueError(f'{device!r} is not the name of a device')
            jumps[guard.direction][device] = f'jump {guard.name}'
    ingress, egress = jumps[rules.INGRESS], jumps[rules.EGRESS]
    drops = dict.fromkeys(ingress | egress, 'drop')
    has_maps = len(drops) > MOST_PORTS_TO_COMPARE
    by_device = _look_up_device if has_maps else _compare_devices
    return {
        table.HOOK: [
            'type filter hook forward priority filter - 10; policy accept',
            'ct state != established jump not_established',
            *by_device('ct direction original iifname', egress),
            *by_device('ct direction original oifname', ingress),
            *by_device('ct direction reply oifname', egress),
            *by_device('ct direction reply iifname', ingress),
            *([_IF_CURRENT.format('accept'), 'drop'] if has_maps else []),
        ],
        'not_established': [
            *by_device('ct state invalid,untracked iifname', drops),
            *by_device('ct state invalid,untracked oifname', drops),
            # A connection that a helper expected has the mark of its parent.
            f'{_IF_FIRST_PACKET} ct mark set ct mark & {_NEUTRONS_BITS:#x}',
        ],
    }


def _compare_devices(match: str, verdicts: Mapping[str, str]) -> list[str]:
    return [f'{match} "{name}" {each}' for name, each in verdicts.items()]


def _look_up_device(match: str, verdicts: Mapping[str, str]) -> list[str]:
    items = ', '.join(f'"{name}" : {each}' for name, each in verdicts.items())
    return [f'{match} vmap {{ {items} }}'] if items else []


def _guard_chains(guard: Guard, token: int | None) -> dict[str, list[str]]:
    name, count = guard.name, f'update @{guard.name} {{ {ranks.FIELD} }}'
    recall, remember = [], []
    if token:
        shift = _TOKEN_SHIFTS[guard.direction]
        mask, value = 0xFF << shift, token << shift
        recall = [f'ct mark & {mask:#x} == {value:#x} return']
        kept = _WHOLE_MARK ^ mask
        remember = [f'ct mark set ct mark & {kept:#x} | {value:#x}']
    return {
        name: [
            *recall,
            f'{ranks.FIELD} set {guard.policy.last_rank}',
            f'jump {guard.policy.entry}',
            _IF_CURRENT.format(f'goto {name}_decide'),
            'drop',
        ],
        f'{name}_decide': [
            f'{ranks.has_action(rules.ALLOW)} goto {name}_allow',
            count,
            *([f'jump {name}_log'] if guard.log_rate else []),
            f'{ranks.has_action(rules.REJECT)} goto reject_now',
            'drop',
        ],
        f'{name}_allow': [
            f'{_IF_FIRST_PACKET} {count}',
            f'{ranks.FIELD} set 0',
            *remember,
        ],
        **(denials.chains(name, guard.log_rate) if guard.log_rate else {}),
    }
