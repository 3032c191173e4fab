# SPDX-License-Identifier: Apache-2.0
"""Stand-ins for a node's kernel, routers and server, which need no root."""

import collections

from neutron.agent.linux import iptables_manager
from neutron_lib import constants

from midonet_ext.common import rpc
from midonet_ext.services.firewall import objects
from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.node import compiler

WEB = 'allow 4 tcp * * * 80'
SSH = 'allow 4 tcp * * * 22'
BAD = 'allow 4 tcp * * * 99999'


def group(name='g1', revision=1, ports=('a',), ingress=(WEB,), egress=()):
    return objects.RouterFirewallGroup(
        id=name,
        revision=revision,
        port_ids=list(ports),
        ingress=list(ingress),
        egress=list(egress),
    )


def script(**ingress):
    """Return the script that gives these ports these ingress rules."""
    return compiler.compile_router(
        {
            f'qr-{port}': compiler.PortPolicies(tuple(map(rules.parse, lines)))
            for port, lines in ingress.items()
        }
    )


def drops(*ports):
    """Return the iptables rules that close these ports in both families."""
    return {
        (family, f'{flag} qr-{port} -j DROP')
        for family in (4, 6)
        for flag in ('-i', '-o')
        for port in ports
    }


class Nftables:
    """Takes the place of ``privileged.nftables``."""

    def __init__(self):
        # The scripts that were loaded, by namespace.
        self.scripts = collections.defaultdict(list)
        self.generation = collections.Counter()
        self.attempts = 0
        # What nft says while it fails.
        self.error = None
        self.is_daemon_dead = False
        # Whether another program commits during each of our transactions.
        self.is_contended = False

    def load(self, namespace, text):
        self.attempts += 1
        self._check_daemon()
        if self.error:
            return self.error, None
        self.scripts[namespace].append(text)
        self.generation[namespace] += 1 + self.is_contended
        return None, None if self.is_contended else self.generation[namespace]

    def generations(self, namespaces):
        self._check_daemon()
        return {name: self.generation[name] for name in namespaces}

    def _check_daemon(self):
        if self.is_daemon_dead:
            raise BrokenPipeError('no daemon')


class Iptables(iptables_manager.IptablesManager):
    """Neutron's manager, which applies its rules to a set."""

    def __init__(self):
        super().__init__(use_ipv6=True)
        self.in_kernel = set()
        self.is_broken = False

    def apply(self):
        if self.is_broken:
            raise RuntimeError('iptables-restore failed')
        self.in_kernel = {
            (family, rule.rule)
            for family, tables in ((4, self.ipv4), (6, self.ipv6))
            for rule in tables['filter'].rules
            if rule.chain == 'FORWARD' and rule.wrap and rule.top
        }


class Router:
    """The parts of Neutron's RouterInfo that the firewall uses."""

    def __init__(self, router_id='r1'):
        self.router_id = router_id
        self.ns_name = f'qrouter-{router_id}'
        self.router = {constants.INTERFACE_KEY: [{'id': 'a'}]}
        self.iptables_manager = Iptables()

    def get_internal_device_name(self, port_id):
        return f'qr-{port_id}'


class Server:
    """Takes the place of ``rpc.ServerApi``."""

    def __init__(self):
        # The groups of each router.
        self.wanted = collections.defaultdict(list)
        self.fetches = []
        self.reports = []
        self.is_silent = False

    def groups(self, context, router_id):
        self.fetches.append(router_id)
        self._check_silence()
        return list(self.wanted[router_id])

    def report(self, routers):
        self._check_silence()
        self.reports.append(routers)
        return [
            router_id
            for router_id, outcomes in routers.items()
            if {name: each['revision'] for name, each in outcomes.items()}
            != {each.id: each.revision for each in self.wanted[router_id]}
        ]

    def _check_silence(self):
        if self.is_silent:
            raise rpc.NoAnswer('no answer from the server')
