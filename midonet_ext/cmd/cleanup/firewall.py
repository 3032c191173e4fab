# SPDX-License-Identifier: Apache-2.0
"""Find the firewall's nftables tables and lock-downs in routers."""

from collections.abc import Iterable, Iterator
import functools
import re

from neutron.agent.l3 import namespaces as l3_namespaces
from neutron.agent.linux import ip_lib
from oslo_utils import netutils

from midonet_ext.cmd.cleanup import plan as plans
from midonet_ext.common import errors
from midonet_ext.privileged import nftables
from midonet_ext.services.firewall.node import table

# A lock-down's rule, as iptables-save prints it. Neither Neutron nor
# neutron-fwaas drops all of a device's traffic in this chain.
_LOCKDOWN_RULE = re.compile(
    r'^-A (neutron-l3-agent-FORWARD -[io] '
    rf'{l3_namespaces.INTERNAL_DEV_PREFIX}\S+ -j DROP)$',
    re.MULTILINE,
)


def add_leftovers(
    plan: plans.Plan, namespaces: Iterable[str], may_open_routers: bool
) -> None:
    opened = 0
    for namespace in namespaces:
        if namespace.startswith(l3_namespaces.NS_PREFIX):
            with plans.attempting(f'read the rules of {namespace}'):
                found = _find_unless_deleted(namespace)
            plan.leftovers += found
            opened += bool(found)
    if not opened:
        return
    plan.notes.append(
        f'Removing the firewall opens {opened} of the routers here: they '
        'will forward the traffic that their firewall groups deny.'
    )
    if not may_open_routers:
        plan.obstacles.append(
            f'add --open-routers to accept that {opened} of the routers here '
            'will forward the traffic that their firewall groups deny'
        )


def _find_unless_deleted(namespace: str) -> list[plans.Leftover]:
    """Neutron's own L3 agent may be running, and may delete the router."""
    try:
        return list(_find(namespace))
    except (OSError, RuntimeError):
        if ip_lib.network_namespace_exists(namespace):
            raise
        return []


def _find(namespace: str) -> Iterator[plans.Leftover]:
    if nftables.has_inet_table(namespace, table.NAME):
        remove = functools.partial(_delete_table, namespace)
        yield plans.Leftover(
            'nftables table', namespace, remove, f'inet {table.NAME}'
        )
    for program in 'iptables', *['ip6tables'] * netutils.is_ipv6_enabled():
        saved = _execute(namespace, f'{program}-save')
        if rules := _LOCKDOWN_RULE.findall(saved):
            remove = functools.partial(
                _delete_rules, namespace, program, rules
            )
            detail = f'rules: {len(rules)}'
            yield plans.Leftover(
                f'{program} lock-down', namespace, remove, detail
            )


def _delete_table(namespace: str) -> None:
    failure, _ = nftables.load(namespace, table.REMOVAL)
    if failure:
        raise errors.ExpectedError(f'nft failed: {failure}')


def _delete_rules(namespace: str, program: str, rules: Iterable[str]) -> None:
    for rule in rules:
        _execute(namespace, program, '-w', '10', '-D', *rule.split())


def _execute(namespace: str, *command: str) -> str:
    runner = ip_lib.IPWrapper(namespace).netns
    return str(runner.execute(command, privsep_exec=True))
