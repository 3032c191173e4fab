# SPDX-License-Identifier: Apache-2.0
"""The nodes of a full sandbox, their namespaces and their agents."""

from midonet_ext.sandbox import layout as sandbox_layout
from midonet_ext.sandbox import namespaces
from midonet_ext.sandbox import processes
from midonet_ext.sandbox.components import base
from midonet_ext.sandbox.components import bigip
from midonet_ext.sandbox.components import neutron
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
        for program, package in _PROGRAMS.items():
            processes.find_program(program, f"Debian's {package}")

    def services(self) -> list[processes.Service]:
        return [namespaces.outer_holder()]


class Nodes(base.Component):
    """Creates a mount namespace for each node."""

    def services(self) -> list[processes.Service]:
        return list(map(namespaces.node_holder, self.options.node_names))


class Agents(base.Component):
    """Runs the L3, DHCP and service agents on each node."""

    def install(self) -> None:
        for node in self.options.node_names:
            own = {
                'l3': self._l3_config(node),
                'dhcp': {},
                'service': self._service_config(node),
            }
            for kind, config in own.items():
                self.layout.write_ini(
                    f'etc/{node}/{_CONFIG_FILES[kind]}',
                    _agent_config(node),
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
        kinds = self.options.agents.split()
        return [kind for kind in kinds if kind != 'service' or has_plugin]

    def _service(self, kind: str, node: str) -> processes.Service:
        l3 = 'neutron-l3-agent-vpn' if self._has_vpn(node) else None
        program, name = {
            'l3': (l3 or self.options.l3_agent, 'L3'),
            'dhcp': ('neutron-dhcp-agent', 'DHCP'),
            'service': ('neutron-loadbalancer-agent', 'Loadbalancer'),
        }[kind]
        files = neutron.CONFIG, f'etc/{node}/{_CONFIG_FILES[kind]}'
        return processes.Service(
            f'{kind}-agent@{node}',
            [
                processes.find_program(program, 'neutron'),
                *(f'--config-file={self.layout.path(file)}' for file in files),
            ],
            ready_line=f'{name} agent started',
            holder=node,
        )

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
