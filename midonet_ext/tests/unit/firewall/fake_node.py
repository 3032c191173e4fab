# SPDX-License-Identifier: Apache-2.0
"""Stand-ins for a node's kernel, routers and server, which need no root."""

import collections

from neutron.agent.linux import iptables_manager
from neutron_lib import constants

from midonet_ext.common import rpc
from midonet_ext.services.firewall import objects
from midonet_ext.services.firewall.node import classifier
from midonet_ext.services.firewall.node import compiler
from midonet_ext.services.firewall.node import table

WEB = 'allow 4 tcp * * * 80'
SSH = 'allow 4 tcp * * * 22'
BAD = 'allow 4 tcp * * * 99999'
# Marks a load that deletes the table before it fills it.
REPLACED = {'replaced': True}
_compile_router = compiler.compile_router


def group(
    name='g1', revision=1, ports=('a',), ingress=(WEB,), egress=(), **more
):
    return objects.RouterFirewallGroup(
        id=name,
        revision=revision,
        port_ids=list(ports),
        ingress=list(ingress),
        egress=list(egress),
        **more,
    )


def script(**ingress):
    """Describe a load that gives these ports these ingress rules."""
    return {
        (f'qr-{port}', direction): classifier.digest(its_lines)
        for port, lines in ingress.items()
        for direction, its_lines in (('ingress', lines), ('egress', ()))
    }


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
        # What was loaded, as ``script`` describes it, by namespace.
        self.scripts = collections.defaultdict(list)
        self.generation = collections.Counter()
        self.attempts = 0
        # What nft says while it fails.
        self.error = None
        self.is_daemon_dead = False
        # Whether another program commits during each of our transactions.
        self.is_contended = False
        # The arguments with which the latest table was compiled.
        self.guards, self.tokens = (), {}
        # The elements of each set.
        self.sets = {}

    def compile_router(self, guards, tokens):
        self.guards, self.tokens = guards, tokens
        return _compile_router(guards, tokens)

    def list_names(self, namespace, name):
        self._check_daemon()
        return [], []

    def read_sets(self, namespace, name):
        self._check_daemon()
        return self.sets

    def load(self, namespace, text):
        self.attempts += 1
        self._check_daemon()
        if self.error:
            return self.error, None
        loaded = {
            (device, guard.direction): guard.policy.digest
            for guard in self.guards
            for device in guard.devices
        }
        if loaded and text.startswith(table.REMOVAL):
            loaded |= REPLACED
        self.scripts[namespace].append(loaded)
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
        self.activities = []
        # The routers whose activity it cannot store yet.
        self.unknown = []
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

    def report_activity(self, routers):
        self._check_silence()
        self.activities.append(routers)
        return self.unknown

    def _check_silence(self):
        if self.is_silent:
            raise rpc.NoAnswer('no answer from the server')
