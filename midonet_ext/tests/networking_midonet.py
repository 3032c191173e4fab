# SPDX-License-Identifier: Apache-2.0
"""Leave a database and a cluster as networking-midonet would have.

It sent the documents of Neutron's API to the cluster as they were. This
shares no code with the driver.
"""

from midonet_ext.cluster import transport
from midonet_ext.tests import overlays

_TYPE = 'application/vnd.org.midonet.{}-v1+json'
_NAMES = {
    'networks': 'Network',
    'subnets': 'Subnet',
    'security_groups': 'SecurityGroup',
    'security_group_rules': 'SecurityGroupRule',
    'ports': 'Port',
    'routers': 'Router',
    'floating_ips': 'FloatingIp',
}


def add_tables(sql, owner_column='project_id'):
    """Its tables as its migrations leave them, with some rows."""
    sql(
        'CREATE TABLE midonet_tasks (id INT AUTO_INCREMENT PRIMARY KEY, '
        'type VARCHAR(36), data_type VARCHAR(36), data LONGTEXT, '
        f'resource_id VARCHAR(36), {owner_column} VARCHAR(255), '
        'transaction_id VARCHAR(40) NOT NULL, '
        'created_at DATETIME NOT NULL)'
    )
    sql(
        'CREATE TABLE midonet_data_versions (id INT PRIMARY KEY, '
        'sync_started_at DATETIME, sync_finished_at DATETIME, '
        'sync_status VARCHAR(50), sync_tasks_status VARCHAR(50), '
        'stale BOOL NOT NULL)'
    )
    sql(
        'CREATE TABLE midonet_data_state (id INT PRIMARY KEY, '
        'last_processed_task_id INT REFERENCES midonet_tasks (id), '
        'updated_at DATETIME NOT NULL, '
        'active_version INT REFERENCES midonet_data_versions (id), '
        'readonly BOOL NOT NULL)'
    )
    sql(
        'INSERT INTO midonet_tasks VALUES '
        "(41, 'CREATE', 'NETWORK', '{}', 'n', 'p', 'req-1', NOW())"
    )
    sql('INSERT INTO midonet_data_state VALUES (1, 41, NOW(), NULL, 0)')


def rewrite_rows(cloud):
    """Turn VXLAN networks and agents' routers into networking-midonet's.

    A network that is named ``uplink`` gets that type.
    """
    for statement in (
        "UPDATE networksegments SET network_type = 'midonet', "
        'segmentation_id = NULL',
        "UPDATE networksegments SET network_type = 'uplink' WHERE network_id "
        "IN (SELECT id FROM networks WHERE name = 'uplink')",
        'UPDATE networks SET mtu = 1500 WHERE mtu = 1450',
        "UPDATE ml2_port_bindings SET vif_type = 'midonet' WHERE host > ''",
        "UPDATE ports SET status = 'ACTIVE' WHERE device_owner > ''",
        'INSERT INTO ml2_port_binding_levels '
        '(port_id, host, level, driver, segment_id) '
        "SELECT p.id, b.host, 0, 'midonet', s.id FROM ports p "
        "JOIN ml2_port_bindings b ON b.port_id = p.id AND b.host > '' "
        'JOIN networksegments s ON s.network_id = p.network_id',
        'DELETE FROM provisioningblocks',
        'UPDATE routers SET flavor_id = NULL',
        'DELETE FROM providerresourceassociations',
        'DELETE FROM router_extra_attributes',
    ):
        cloud.sql(statement)


class Cluster:
    """The cluster's API, as networking-midonet and mm-ctl called it."""

    def __init__(self, cloud):
        self._cloud = cloud
        self._http = transport.Transport(cloud.endpoint)
        self._base = cloud.endpoint.uri

    def close(self):
        self._http.close()

    def post(self, kind, body):
        url = f'{self._base}/neutron/{kind}'
        self._http.post(url, _TYPE.format(f'neutron.{_NAMES[kind]}'), body)

    def change(self, kind, object_id, **changes):
        url = f'{self._base}/neutron/{kind}/{object_id}'
        media_type = _TYPE.format(f'neutron.{_NAMES[kind]}')
        stored = self._http.get(url, media_type)
        self._http.put(url, media_type, {**stored, **changes})

    def delete(self, kind, object_id):
        self._http.delete(f'{self._base}/neutron/{kind}/{object_id}')

    def link(self, port):
        router = port['device_id']
        subnets = [each['subnet_id'] for each in port['fixed_ips']]
        self._http.put(
            f'{self._base}/neutron/routers/{router}/add_router_interface',
            _TYPE.format('neutron.RouterInterface'),
            {'id': router, 'port_id': port['id'], 'subnet_ids': subnets},
        )

    def bind(self, port):
        self._http.post(
            self._bindings_url(port),
            _TYPE.format('HostInterfacePort'),
            {'portId': port['id'], 'interfaceName': f'tap{port["id"][:11]}'},
        )

    def unbind(self, port):
        self._http.delete(f'{self._bindings_url(port)}/{port["id"]}')

    def fill(self):
        """Send all that Neutron has."""
        api = overlays.Api(self._cloud)
        for kind in 'networks', 'subnets', 'security_groups', 'ports':
            for body in api.all(f'/{kind.replace("_", "-")}'):
                for rule in body.get('security_group_rules', ()):
                    if rule['protocol'] == 'ipv6-icmp':
                        rule['protocol'] = 'icmpv6'
                # MidoNet reads only a gateway's first address.
                body.get('fixed_ips', []).sort(
                    key=lambda i: ':' in i['ip_address']
                )
                self.post(kind, body)
        for router in api.all('/routers'):
            gateways = api.router_ports(router['id'], 'gateway')
            gateway = next((port['id'] for port in gateways), None)
            self.post(
                'routers', {**router, 'routes': [], 'gw_port_id': gateway}
            )
            for port in api.router_ports(router['id']):
                self.link(port)
            self.change('routers', router['id'], routes=router['routes'])
        for body in api.all('/floatingips'):
            self.post('floating_ips', body)
        for port in api.all('/ports'):
            if port['device_owner'].startswith('compute:'):
                self.bind(port)

    def _bindings_url(self, port):
        hosts = {h['name']: h['id'] for h in self._cloud.midonet.hosts()}
        return f'{self._base}/hosts/{hosts[port["binding:host_id"]]}/ports'
