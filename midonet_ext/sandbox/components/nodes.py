# SPDX-License-Identifier: Apache-2.0
from midonet_ext.sandbox import layout as sandbox_layout
from midonet_ext.sandbox import namespaces
from midonet_ext.sandbox import processes
from midonet_ext.sandbox.components import base
from midonet_ext.sandbox.components import neutron

# Programs that the agents run, by Debian package.
_PROGRAMS = {
    'arping': 'iputils-arping',
    'conntrack': 'conntrack',
    'dnsmasq': 'dnsmasq-base',
    'ip': 'iproute2',
    'iptables': 'iptables',
    'keepalived': 'keepalived',
    'nft': 'nftables',
    'radvd': 'radvd',
}
_PRIVSEP_SECTIONS = (
    'privsep',
    'privsep_conntrack',
    'privsep_dhcp_release',
    'privsep_link',
    'privsep_midonet_ext',
    'privsep_namespace',
)


class Namespaces(base.Component):
    def install(self) -> None:
        for program, package in _PROGRAMS.items():
            processes.find_program(program, f"Debian's {package}")

    def services(self) -> list[processes.Service]:
        return [namespaces.outer_holder()]


class Nodes(base.Component):
    def services(self) -> list[processes.Service]:
        return list(map(namespaces.node_holder, self.options.node_names))


class Agents(base.Component):
    def install(self) -> None:
        for node in self.options.node_names:
            common = _agent_config(node)
            overrides = self.options.settings
            self.layout.write_ini(
                f'etc/{node}/dhcp_agent.ini', common, overrides
            )
            extensions = {'DEFAULT': {'extension_drivers': 'firewall'}}
            self.layout.write_ini(
                f'etc/{node}/l3_agent.ini', common, extensions, overrides
            )

    def services(self) -> list[processes.Service]:
        return [
            processes.Service(
                f'{kind}-agent@{node}',
                [
                    processes.find_program(program, 'neutron'),
                    f'--config-file={self.layout.path(neutron.CONFIG)}',
                    f'--config-file={self.layout.path(config)}',
                ],
                ready_line=line,
                holder=node,
            )
            for node in self.options.node_names
            for kind, program, line in (
                ('l3', self.options.l3_agent, 'L3 agent started'),
                ('dhcp', 'neutron-dhcp-agent', 'DHCP agent started'),
            )
            for config in [f'etc/{node}/{kind}_agent.ini']
        ]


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
