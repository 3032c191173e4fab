# SPDX-License-Identifier: Apache-2.0
"""Routers in namespaces, with our firewall, neutron-fwaas's or none."""

import functools
import itertools
import types

from neutron import privileged
from neutron.agent.linux import iptables_manager
from neutron.common import config
from neutron.conf.agent import common as agent_conf
from neutron_fwaas.services.firewall.service_drivers.agents import (
    firewall_agent_api,
)
from neutron_fwaas.services.firewall.service_drivers.agents.drivers.linux import (  # noqa: E501
    iptables_fwaas_v2,
)
from oslo_config import cfg
import pytest

from midonet_ext.services.firewall import rules
from midonet_ext.tests import lab

PROBE = lab.Packet('udp', '10.1.255.1', '10.2.255.1', 1, 65_000)
# It ends every policy, and allows the probe.
LAST_RULE = 'allow 4 udp * * * 65000'
# The packets that are timed together.
BATCH = 1000

_RULE_FIELDS = (
    'action',
    'ip_version',
    'protocol',
    'source_ip_address',
    'destination_ip_address',
    'source_port',
    'destination_port',
)


@pytest.fixture(scope='session')
def in_process_agent(tmp_path_factory):
    """Neither driver pays for the hop to a privsep daemon."""
    config.register_common_config_options()
    agent_conf.register_root_helper(cfg.CONF)
    cfg.CONF.register_opts(firewall_agent_api.FWaaSOpts, 'fwaas')
    cfg.CONF([], default_config_files=[], default_config_dirs=[])
    locks = str(tmp_path_factory.mktemp('locks'))
    cfg.CONF.set_override('lock_path', locks, 'oslo_concurrency')
    privileged.default.set_client_mode(False)


class Unguarded:
    """A router with no firewall. The subclasses guard its server's port."""

    def __init__(self, stack, lines=(), idle_ports=0):
        self.kernel = stack.enter_context(lab.running())
        self.kernel.idle_ports = idle_ports
        # As in any Neutron router, NAT keeps connection tracking on.
        nat = 'iptables -t nat -A POSTROUTING -o qg-x -j MASQUERADE'
        self.kernel.run(*nat.split())
        self._lines = list(lines)
        self._ports = itertools.count(60_000, 2)
        self.apply(self._lines)

    def apply(self, lines):
        """Put an ingress policy in force."""

    def add_rule(self):
        """Put one more rule first, and return a packet that it allows."""
        port = next(self._ports)
        self._lines = [f'allow 4 udp * * * {port}', *self._lines]
        self.apply(self._lines)
        return PROBE._replace(destination_port=port)

    def new_flows(self, rounds, packet=PROBE):
        """Return a function that sends a batch from new source ports."""
        self._check(packet)
        ports = itertools.count(1024)
        return self._sender(
            [
                packet._replace(source_port=next(ports)).frame()
                for _ in range(BATCH)
            ]
            for _ in range(1 + rounds)
        )

    def open_connection(self, rounds):
        """Return a function that sends a batch on an answered connection."""
        protocol, source, destination, *ports = PROBE
        self._check(PROBE)
        answer = lab.Packet(protocol, destination, source, *ports[::-1])
        self._check(answer, 'server')
        return self._sender([[PROBE.frame()] * BATCH] * (1 + rounds))

    def forwarded(self):
        """Return how many packets have left by the server's port."""
        path = '/sys/class/net/qr-server/statistics/tx_packets'
        return int(self.kernel.run('cat', path))

    def _check(self, packet, side='client'):
        self.kernel.arrivals()
        assert self.kernel.verdict(packet, 'allow', side) == 'allow'

    def _sender(self, batches):
        send, left = self.kernel.links['client'].send, list(batches)
        return lambda: list(map(send, left.pop()))


class Ours(Unguarded):
    def apply(self, lines):
        # A rule's line stands in for its id.
        ingress = {'ingress': lines, 'ingress_rule_ids': lines}
        self.kernel.load(server=lab.port() | ingress)


class _RouterInfo(types.SimpleNamespace):
    # The stock driver keeps routers in a set.
    __hash__ = object.__hash__


class Stock(Unguarded):
    @functools.cached_property
    def _update(self):
        namespace = self.kernel.namespace
        router = _RouterInfo(
            ns_name=namespace,
            router={},
            iptables_manager=iptables_manager.IptablesManager(
                namespace=namespace, use_ipv6=True
            ),
        )
        driver = iptables_fwaas_v2.IptablesFwaasDriver()
        ports = [(router, self.kernel.port_ids('server'))]
        return functools.partial(driver.update_firewall_group, 'legacy', ports)

    def apply(self, lines):
        self._update(
            {
                'id': 'g' * 36,
                'project_id': 'p',
                'admin_state_up': True,
                'ingress_rule_list': list(map(_stock_rule, lines)),
                'egress_rule_list': [],
            }
        )


@functools.cache
def _stock_rule(line):
    values = (None if word == rules.ANY else word for word in line.split())
    rule = dict(zip(_RULE_FIELDS, values, strict=True))
    return rule | {'id': line, 'enabled': True, 'ip_version': 4}
