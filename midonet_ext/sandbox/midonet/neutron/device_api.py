# SPDX-License-Identifier: Apache-2.0
"""The routes of MidoNet's own API that bind ports and show effects."""

from midonet_ext.sandbox.midonet import cluster as simulated
from midonet_ext.sandbox.midonet import media
from midonet_ext.sandbox.midonet.neutron import bindings
from midonet_ext.sandbox.midonet.neutron import device_documents
from midonet_ext.sandbox.midonet.neutron import fields
from midonet_ext.sandbox.midonet.neutron import transactions
from midonet_ext.sandbox.midonet.neutron.state import find
from midonet_ext.sandbox.simulation import messages
from midonet_ext.sandbox.simulation.messages import Failure
from midonet_ext.sandbox.simulation.messages import Reply
from midonet_ext.sandbox.simulation.messages import Request

_BINDING = 'HostInterfacePort-v1'
_PORT = 'Port-v3'


class DeviceApi:
    """Serves bindings, and reads of ports, bridges and their tables."""

    def __init__(self, cluster: simulated.Cluster) -> None:
        self._state = cluster.neutron
        routes: list[messages.Route] = [
            ('GET', '/hosts/*/ports', self._list_bindings),
            ('POST', '/hosts/*/ports', self._bind),
            ('GET', '/hosts/*/ports/*', self._get_binding),
            ('DELETE', '/hosts/*/ports/*', self._unbind),
            ('GET', '/ports/*', self._get_port),
            ('GET', '/routers/*/ports', self._list_router_ports),
            ('GET', '/bridges/*', self._get_bridge),
            ('GET', '/bridges/*/arp_table', self._list_arp_entries),
            ('GET', '/bridges/*/dhcp', self._list_dhcp_subnets),
            ('GET', '/bridges/*/dhcp/*/hosts', self._list_dhcp_hosts),
        ]
        self.routes = transactions.wrap_writes(cluster, routes)

    def _list_bindings(self, request: Request, host_id: str) -> Reply:
        state = self._state
        host = find(state.store.hosts, simulated.canonical_id(host_id))
        listed = [
            device_documents.binding(request.base, state, port_id)
            for port_id in state.bindings_by_host.keys(host['id'])
        ]
        return media.answer(request, f'collection.{_BINDING}', listed)

    def _get_binding(
        self, request: Request, host_id: str, port_id: str
    ) -> Reply:
        if find(self._state.bindings, port_id)['hostId'] != host_id:
            raise Failure(404, f'Port {port_id} is bound to another host.')
        binding = device_documents.binding(request.base, self._state, port_id)
        return media.answer(request, _BINDING, binding)

    def _bind(self, request: Request, host_id: str) -> Reply:
        if not media.is_one_of(request, [_BINDING]):
            raise Failure(415)
        sent = fields.read(fields.BINDING, media.json_body(request))
        port_id, interface = str(sent['portId']), str(sent['interfaceName'])
        host_id = simulated.canonical_id(host_id) or host_id
        bindings.bind(self._state, port_id, host_id, interface)
        return media.created(request, port_id)

    def _unbind(self, request: Request, host_id: str, port_id: str) -> Reply:
        bindings.unbind(self._state, port_id)
        return Reply(204)

    def _get_port(self, request: Request, port_id: str) -> Reply:
        state, base = self._state, request.base
        if router_port := state.router_ports.get(port_id):
            port = device_documents.router_port(base, state, router_port)
        else:
            bridge_port = find(state.bridge_ports, port_id)
            port = device_documents.bridge_port(base, state, bridge_port)
        return media.answer(request, _PORT, port)

    def _list_router_ports(self, request: Request, router_id: str) -> Reply:
        find(self._state.virtual_routers, router_id)
        listed = [
            device_documents.router_port(request.base, self._state, port)
            for port in self._state.ports_by_router.values(router_id)
        ]
        return media.answer(request, f'collection.{_PORT}', listed)

    def _get_bridge(self, request: Request, bridge_id: str) -> Reply:
        stored = find(self._state.bridges, bridge_id)
        bridge = device_documents.bridge(request.base, stored)
        return media.answer(request, 'Bridge-v4', bridge)

    def _list_arp_entries(self, request: Request, bridge_id: str) -> Reply:
        find(self._state.bridges, bridge_id)
        listed = [
            device_documents.arp_entry(request.base, entry)
            for entry in self._state.arp_by_bridge.values(bridge_id)
        ]
        return media.answer(request, 'collection.IP4Mac-v1', listed)

    def _list_dhcp_subnets(self, request: Request, bridge_id: str) -> Reply:
        find(self._state.bridges, bridge_id)
        listed = [
            device_documents.dhcp_subnet(request.base, dhcp)
            for dhcp in self._state.dhcps_by_bridge.values(bridge_id)
        ]
        return media.answer(request, 'collection.DhcpSubnet-v2', listed)

    def _list_dhcp_hosts(
        self, request: Request, bridge_id: str, prefix: str
    ) -> Reply:
        state = self._state
        for subnet_id in state.dhcps_by_bridge.keys(bridge_id):
            dhcp = state.dhcps[subnet_id]
            if dhcp['cidr'] == prefix.replace('_', '/'):
                listed = [
                    device_documents.dhcp_host(request.base, dhcp, host)
                    for host in state.dhcp_hosts_by_subnet.values(subnet_id)
                ]
                return media.answer(request, 'collection.DhcpHost-v2', listed)
        raise Failure(404, f'Bridge {bridge_id} has no subnet {prefix}.')
