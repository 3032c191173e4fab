# SPDX-License-Identifier: Apache-2.0
"""A small topology, and the requests that build and change it."""

import uuid

from midonet_ext.sandbox.simulation import messages


def make_id(number):
    return str(uuid.UUID(int=number, version=4))


NET, EXTERNAL_NET, SUBNET, EXTERNAL_SUBNET = map(make_id, range(1, 5))
VM, INTERFACE, GATEWAY, OTHER_PORT = map(make_id, range(11, 15))
GROUP, RULE, ROUTER, FLOATING_IP, ZONE = map(make_id, range(21, 26))
ROUTE = {'destination': '198.51.100.0/24', 'nexthop': '192.0.2.9'}


def fixed_ips(address):
    subnet_id = SUBNET if address.startswith('192.') else EXTERNAL_SUBNET
    return [{'ip_address': address, 'subnet_id': subnet_id}]


class NeutronApi:
    """Creating an object must succeed. Other writes return their status."""

    def __init__(self, session):
        self.session = session
        self._sent = {}

    def post(self, kind, id, **fields):
        body = {'id': id, 'admin_state_up': True, **fields}
        self._sent[id] = kind, body
        status, reply = self._send('POST', f'/neutron/{kind}', kind, body)
        assert status == 201, reply

    def put(self, id, /, **changes):
        """Send what was POSTed, with changes."""
        kind, body = self._sent[id]
        path = f'/neutron/{kind}/{id}'
        return self._send('PUT', path, kind, body | changes)[0]

    def delete(self, id):
        kind, _ = self._sent[id]
        return self.session.send('DELETE', f'/neutron/{kind}/{id}')[0]

    def add_port(self, id, address, owner='compute:nova', **fields):
        port = {
            'network_id': NET if address.startswith('192.') else EXTERNAL_NET,
            'mac_address': uuid.UUID(id).bytes[-6:].hex(':'),
            'fixed_ips': fixed_ips(address),
            'device_owner': owner,
            'device_id': ROUTER,
        }
        self.post('ports', id, **port | fields)

    def add_networks(self):
        for network, subnet, prefix in (
            (NET, SUBNET, '192.0.2'),
            (EXTERNAL_NET, EXTERNAL_SUBNET, '203.0.113'),
        ):
            self.post('networks', network)
            self.post(
                'subnets',
                subnet,
                network_id=network,
                cidr=f'{prefix}.0/24',
                gateway_ip=f'{prefix}.1',
            )

    def add_router(self, **fields):
        self.add_port(GATEWAY, '203.0.113.2', 'network:router_gateway')
        self.add_port(INTERFACE, '192.0.2.1', 'network:router_interface')
        self.post(
            'routers',
            ROUTER,
            gw_port_id=GATEWAY,
            external_gateway_info={'enable_snat': True},
            **fields,
        )
        assert self.change_interface('add', INTERFACE, SUBNET) == 204

    def add_floating_ip(self):
        self.post(
            'floating_ips',
            FLOATING_IP,
            floating_ip_address='203.0.113.50',
            floating_network_id=EXTERNAL_NET,
            router_id=ROUTER,
            port_id=VM,
            fixed_ip_address='192.0.2.11',
        )

    def change_interface(self, verb, port_id, *subnet_ids):
        path = f'/neutron/routers/{ROUTER}/{verb}_router_interface'
        body = {'id': ROUTER, 'port_id': port_id, 'subnet_ids': subnet_ids}
        return self._send('PUT', path, 'router_interfaces', body)[0]

    def bind(self, host_id, port_id):
        body = {'portId': port_id, 'interfaceName': f'tap{port_id[-4:]}'}
        kind = messages.media_type('HostInterfacePort-v1')
        return self.session.send(
            'POST', f'/hosts/{host_id}/ports', body, kind
        )[0]

    def unbind(self, host_id, port_id):
        return self.session.send(
            'DELETE', f'/hosts/{host_id}/ports/{port_id}'
        )[0]

    def _send(self, method, path, kind, body):
        name = kind.removesuffix('s').title().replace('_', '')
        media_type = messages.media_type(f'neutron.{name}-v1')
        return self.session.send(method, path, body, media_type)


def add_admitted_host(simulator):
    cluster = simulator.cluster
    with cluster.store.transaction():
        host = cluster.register_host()
        cluster.put_zone(ZONE, 'DEFAULT', 'vxlan')
        cluster.add_member(ZONE, host['id'], host['addresses'][0])
    return host['id']
