# SPDX-License-Identifier: Apache-2.0
"""What MidoNet's routers must do. This shares no code with the driver."""

import ipaddress

# A crash can leave a former gateway in routerports.
_ATTACHED = (
    "SELECT port_id FROM routerports WHERE port_type NOT LIKE '%gateway' "
    'UNION SELECT gw_port_id FROM routers'
)


class Routing:
    """Reads from Neutron the routers, their ports and the floating IPs."""

    def __init__(self, api, network_ids, subnets):
        ours = {
            row.resource_id
            for row in api.cloud.sql(
                'SELECT * FROM providerresourceassociations'
            )
            if row.provider_name == 'midonet'
        }
        attached = {row[0] for row in api.cloud.sql(_ATTACHED)}
        self.routers = [r for r in api.all('/routers') if r['id'] in ours]
        self.ports = [
            p for p in api.all('/ports') if p['network_id'] in network_ids
        ]
        self.owned = {p['id']: p for p in self.ports if p['device_id'] in ours}
        self.linked = {i: p for i, p in self.owned.items() if i in attached}
        self.subnets = {subnet['id']: subnet for subnet in subnets}
        self.floating_ips = [
            each
            for each in api.all('/floatingips')
            if each['floating_network_id'] in network_ids
            and each['router_id'] in {None, *ours}
        ]

    def ports_in_cluster(self, inherited):
        return [
            port
            for port in self.ports
            if (port['id'] in self.linked or port['id'] not in self.owned)
            and (
                port['device_owner'] != 'network:floatingip'
                or port['id'] in inherited
            )
        ]

    def effects(self):
        fields = (
            'router_id',
            'port_id',
            'floating_ip_address',
            'fixed_ip_address',
        )
        return {
            'routers': {r['id']: self._router(r) for r in self.routers},
            'floating_ips': {each['id'] for each in self.floating_ips},
            'nat': {
                each['id']: {field: each[field] for field in fields}
                for each in self.floating_ips
                if each['port_id']
            },
        }

    def arp_entries(self):
        return {
            (
                port['network_id'],
                each['floating_ip_address'],
                port['mac_address'],
            )
            for each in self.floating_ips
            for port in self._ports_of(each['router_id'], 'gateway')
        }

    def _ports_of(self, router, kind):
        return [
            port
            for port in self.linked.values()
            if (port['device_id'], port['device_owner'])
            == (router, f'network:router_{kind}')
        ]

    def _prefix(self, port):
        fixed_ip = _ipv4(port)
        length = self.subnets[fixed_ip['subnet_id']]['cidr'].split('/')[1]
        return f'{fixed_ip["ip_address"]}/{length}'

    def _router(self, router):
        interfaces = self._ports_of(router['id'], 'interface')
        gateways = self._ports_of(router['id'], 'gateway')
        reached = [
            ipaddress.ip_interface(self._prefix(port)).network
            for port in interfaces + gateways
        ]
        effect = {
            'admin_state_up': router['admin_state_up'],
            'gateway_port_id': None,
            'default_gateway': None,
            'snat_address': None,
            'interfaces': {p['id']: [self._prefix(p)] for p in interfaces},
            'extra_routes': route_set(
                route
                for route in router['routes']
                if any(
                    ipaddress.ip_address(route['nexthop']) in n
                    for n in reached
                )
            ),
        }
        for port in gateways:
            fixed_ip = _ipv4(port)
            effect['gateway_port_id'] = port['id']
            effect['default_gateway'] = self.subnets[fixed_ip['subnet_id']][
                'gateway_ip'
            ]
            if router['external_gateway_info']['enable_snat']:
                effect['snat_address'] = fixed_ip['ip_address']
        return effect


def _ipv4(port):
    (fixed_ip,) = (i for i in port['fixed_ips'] if '.' in i['ip_address'])
    return fixed_ip


def route_set(routes):
    return {(route['destination'], route['nexthop']) for route in routes}
