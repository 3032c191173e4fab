# SPDX-License-Identifier: Apache-2.0
"""The agents of a sandbox's nodes, and their drains."""

import contextlib

from midonet_ext.tests import support
from midonet_ext.tests.firewalls import GROUPS
from midonet_ext.tests.fullstack import networks

L3, DHCP, LB = TYPES = 'L3 agent', 'DHCP agent', 'Loadbalancer agent'


class Nodes:
    def __init__(self, cloud):
        self.cloud = cloud
        self.paths = {
            (agent['host'], agent['agent_type']): f'/agents/{agent["id"]}'
            for agent in cloud.agents(agent_type=TYPES)
        }

    def drain(self, node, kind, **options):
        path = f'{self.paths[node, kind]}/drain'
        return self.cloud.call('POST', path, {'drain': options})['drain']

    def show(self, node, kind):
        path = f'{self.paths[node, kind]}/drain'
        return self.cloud.call('GET', path)['drain']

    def wait(self, node, kind, status='DRAINED', timeout=240):
        """Return each resource's part of the drain, by its id."""

        def has_ended():
            shown = self.show(node, kind)
            assert shown['status'] != 'DRAINING', shown
            return shown

        shown = support.eventually(has_ended, timeout)
        assert shown['status'] == status, shown
        return {each['id']: each for each in shown['resources']}

    def undrain(self):
        for path in self.paths.values():
            self.cloud.call('DELETE', f'{path}/drain')

    @contextlib.contextmanager
    def only(self, node):
        """Keep new work off the other nodes' agents."""
        others = [p for (host, _), p in self.paths.items() if host != node]
        self._enable(others, False)
        try:
            yield
        finally:
            self._enable(others, True)

    def _enable(self, paths, is_up):
        for path in paths:
            self.cloud.call('PUT', path, {'agent': {'admin_state_up': is_up}})

    def namespaces(self, node):
        return networks.on_node(self.cloud, node, 'ls /run/netns').split()

    def dhcp_hosts(self, network):
        found = self.cloud.call('GET', f'/networks/{network}/dhcp-agents')
        return sorted(agent['host'] for agent in found['agents'])

    def dhcp_ports(self, network):
        query = {'network_id': network, 'device_owner': 'network:dhcp'}
        return self.cloud.call('GET', '/ports', **query)['ports']

    def empty(self):
        """Delete every router, and take every network off its agents."""
        call = self.cloud.call
        for group in call('GET', GROUPS)['firewall_groups']:
            if group['ports']:
                body = {'firewall_group': {'ports': []}}
                call('PUT', f'{GROUPS}/{group["id"]}', body)
        for address in call('GET', '/floatingips')['floatingips']:
            call('DELETE', f'/floatingips/{address["id"]}')
        for router in call('GET', '/routers')['routers']:
            path = f'/routers/{router["id"]}'
            for port in call('GET', '/ports', device_id=router['id'])['ports']:
                if 'interface' in port['device_owner'].replace('_ha_i', ''):
                    body = {'port_id': port['id']}
                    call('PUT', f'{path}/remove_router_interface', body)
            call('DELETE', path)
        for subnet in call('GET', '/subnets', enable_dhcp=True)['subnets']:
            body = {'subnet': {'enable_dhcp': False}}
            call('PUT', f'/subnets/{subnet["id"]}', body)
        support.eventually(lambda: not self.dhcp_ports(None), 300)
        self.cloud.sql('DELETE FROM networkdhcpagentbindings')
