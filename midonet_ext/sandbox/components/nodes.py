# SPDX-License-Identifier: Apache-2.0
"""The nodes of a full sandbox, their namespaces and their agents."""

from midonet_ext.sandbox import layout as sandbox_layout
from midonet_ext.sandbox import namespaces
from midonet_ext.sandbox import overlay
from midonet_ext.sandbox import processes
from midonet_ext.sandbox import production
from midonet_ext.sandbox.components import base
from midonet_ext.sandbox.components import bigip
from midonet_ext.sandbox.components import neutron
from midonet_ext.sandbox.components import rabbitmq
from midonet_ext.sandbox.components import vpn

# Programs that the agents run, by Debian package.
_PROGRAMS = {
    'arping': 'iputils-arping',
    'conntrack': 'conntrack',
    'dnsmasq': 'dnsmasq-base',
    'haproxy': 'haproxy',
    'ip': 'iproute2',
    'iptables': 'iptables',
    'keepalived': 'keepalived',
    'nft': 'nftables',
    'radvd': 'radvd',
}
_CONFIG_FILES = {
    'ovs': 'openvswitch_agent.ini',
    'l3': 'l3_agent.ini',
    'dhcp': 'dhcp_agent.ini',
    'service': 'service-agent.conf',
}
_PRIVSEP_SECTIONS = (
    'privsep',
    'privsep_conntrack',
    'privsep_dhcp_release',
    'privsep_link',
    'privsep_midonet_ext',
    'privsep_midonet_ext_processes',
    'privsep_namespace',
)


class Namespaces(base.Component):
    """Creates the private namespaces in which a full sandbox runs."""

    def install(self) -> None:
        more = production.PROGRAMS if self.options.production else {}
        for program, package in (_PROGRAMS | more).items():
            processes.find_program(program, f"Debian's {package}")

    def services(self) -> list[processes.Service]:
        if self.options.production:
            return [namespaces.outer_holder(production.controller_script())]
        return [namespaces.outer_holder()]


class Nodes(base.Component):
    """Creates each node's namespaces."""

    def services(self) -> list[processes.Service]:
        layout, names = self.layout, self.options.node_names
        if not self.options.production:
            return list(map(namespaces.node_holder, names))
        return [
            namespaces.node_holder(node, production.node_script(layout, node))
            for node in names
        ]


class Switches(base.Component):
    """Runs Open vSwitch on each node."""

    def services(self) -> list[processes.Service]:
        return [
            production.switch(self.options, node)
            for node in self.options.node_names
        ]


class Agents(base.Component):
    """Runs the L3, DHCP, service and Open vSwitch agents on each node."""

    def install(self) -> None:
        for node in self.options.node_names:
            own = {
                'l3': self._l3_config(node),
                'dhcp': {},
                'ovs': {},
                'service': self._service_config(node),
            }
            for kind, config in own.items():
                self.layout.write_ini(
                    f'etc/{node}/{_CONFIG_FILES[kind]}',
                    _agent_config(node),
                    self._production_config(node),
                    self._overlay_config(),
                    config,
                    self.options.settings,
                )

    def services(self) -> list[processes.Service]:
        return [
            self._service(kind, node)
            for node in self.options.node_names
            for kind in self._kinds()
        ]

    def count_devices(self) -> int:
        """Count the devices that the service agents will report."""
        if 'service' not in self._kinds():
            return 0
        return self.options.nodes + self.options.bigips

    def _kinds(self) -> list[str]:
        """List the kinds of agent. A service agent needs its plugin."""
        plugins = self.options.settings.get('DEFAULT', {}).get(
            'service_plugins'
        )
        has_plugin = plugins is None or 'lbaas' in str(plugins)
        kinds = ['ovs'] * self.options.production + self.options.agents.split()
        return [kind for kind in kinds if kind != 'service' or has_plugin]

    def _service(self, kind: str, node: str) -> processes.Service:
        l3 = 'neutron-l3-agent-vpn' if self._has_vpn(node) else None
        program, ready_line = {
            'ovs': ('neutron-openvswitch-agent', 'iteration:0 completed'),
            'l3': (l3 or self.options.l3_agent, 'L3 agent started'),
            'dhcp': ('neutron-dhcp-agent', 'DHCP agent started'),
            'service': (
                'neutron-loadbalancer-agent',
                'Loadbalancer agent started',
            ),
        }[kind]
        path = processes.find_program(program, 'neutron')
        own = f'etc/{node}/{_CONFIG_FILES[kind]}'
        files = [self.layout.path(file) for file in (neutron.CONFIG, own)]
        command = [path, *(f'--config-file={file}' for file in files)]
        if self.options.production:
            command = production.agent_command(node, path, files)
        return processes.Service(
            f'{kind}-agent@{node}', command, ready_line=ready_line, holder=node
        )

    def _production_config(self, node: str) -> sandbox_layout.Ini:
        if not self.options.production:
            return {}
        config = production.agent_config(self.options, node)
        broker = rabbitmq.transport_url(production.CONTROLLER_ADDRESS)
        config['DEFAULT']['transport_url'] = broker
        return config

    def _overlay_config(self) -> sandbox_layout.Ini:
        if not overlay.has_midonet_nodes(self.options):
            return {}
        return {'DEFAULT': {'interface_driver': 'midonet_ext_sandbox_overlay'}}

    def _has_vpn(self, node: str) -> bool:
        names = self.options.node_names
        return self.options.vpn and node in (names[:-1] or names)

    def _l3_config(self, node: str) -> sandbox_layout.Ini:
        if self._has_vpn(node):
            return vpn.install_agent(self.layout)
        return {'DEFAULT': {'extension_drivers': 'firewall'}}

    def _service_config(self, node: str) -> sandbox_layout.Ini:
        defaults: dict[str, object] = {
            'extension_drivers': 'haproxy',
            'survey_interval': 1,
        }
        if node != 'node1' or not self.options.bigips:
            return {'DEFAULT': defaults}
        defaults['extension_drivers'] = 'haproxy, f5'
        return {'DEFAULT': defaults, **bigip.agent_config(self.layout)}


def _agent_config(node: str) -> sandbox_layout.Ini:
    return {
        'DEFAULT': {
            'host': node,
            # It holds sockets, whose paths must be short.
            'state_path': f'/run/{node}',
            'interface_driver': 'midonet_ext_sandbox',
            'enable_metadata_proxy': False,
            'periodic_fuzzy_delay': 0,
            'periodic_interval': 2,
            'ha_vrrp_advert_int': 1,
        },
        'agent': {'root_helper': 'env', 'report_interval': 4},
        'oslo_concurrency': {'lock_path': f'/run/{node}/lock'},
        **{name: {'thread_pool_size': 16} for name in _PRIVSEP_SECTIONS},
    }
