# SPDX-License-Identifier: Apache-2.0
"""The JSON that MidoNet's REST API returns."""

from typing import TypedDict

from midonet_ext.sandbox.midonet import storage

# A JSON object that is only ever sent.
Document = dict[str, object]


class InterfaceDocument(TypedDict):
    """A network interface of a host."""

    hostId: str
    name: str
    mac: str
    mtu: int
    status: int
    type: str
    endpoint: str
    portType: None
    addresses: list[str]
    uri: str


# The collections that the root document names, though most are not served.
# Each has its path, its key if it can be listed, and its template's prefix.
_COLLECTIONS = [
    ('bgp_networks', None, 'bgpNetwork'),
    ('bgp_peers', None, 'bgpPeer'),
    ('bridges', 'bridges', 'bridge'),
    ('chains', 'chains', 'chain'),
    ('health_monitors', 'healthMonitors', 'healthMonitor'),
    ('hosts', 'hosts', 'host'),
    ('ip_addr_groups', 'ipAddrGroups', 'ipAddrGroup'),
    ('l2insertions', 'l2insertions', 'l2Insertion'),
    ('load_balancers', 'loadBalancers', 'loadBalancer'),
    ('mirrors', 'mirrors', 'mirror'),
    ('pool_members', 'poolMembers', 'poolMember'),
    ('pools', 'pools', 'pool'),
    ('port_groups', 'portGroups', 'portGroup'),
    ('ports', 'ports', 'port'),
    ('qos_bw_limit_rules', None, 'qosBwLimitRule'),
    ('qos_dscp_rules', None, 'qosDscpRule'),
    ('qos_policies', 'qosPolicies', 'qosPolicy'),
    ('routers', 'routers', 'router'),
    ('routes', None, 'route'),
    ('rules', None, 'rule'),
    (
        'service_container_groups',
        'serviceContainerGroups',
        'serviceContainerGroup',
    ),
    ('service_containers', 'serviceContainers', 'serviceContainer'),
    ('tenants', 'tenants', 'tenant'),
    ('traces', 'traceRequests', 'traceRequest'),
    ('tunnel_zones', 'tunnelZones', 'tunnelZone'),
    ('vips', 'vips', 'vip'),
]


def root(base: str) -> Document:
    document: Document = {
        'version': 'v5.0',
        'uri': f'{base}/',
        'neutron': f'{base}/neutron',
        'systemState': f'{base}/system_state',
    }
    for path, key, prefix in _COLLECTIONS:
        document[f'{prefix}Template'] = f'{base}/{path}/{{id}}'
        if key:
            document[key] = f'{base}/{path}'
    return document


SYSTEM_STATE = {
    'state': 'ACTIVE',
    'availability': 'READWRITE',
    'version': '5.0.0',
    'information': None,
}


def host(base: str, stored: storage.StoredHost) -> Document:
    uri = f'{base}/hosts/{stored["id"]}'
    links = interfaces(base, stored)
    return {
        'id': stored['id'],
        'name': stored['name'],
        'alive': stored['alive'],
        'addresses': [each for link in links for each in link['addresses']],
        'hostInterfaces': links,
        'floodingProxyWeight': 1,
        'containerWeight': 1,
        'containerLimit': -1,
        'enforceContainerLimit': False,
        'uri': uri,
        'interfaces': f'{uri}/interfaces',
        'ports': f'{uri}/ports',
        **stored['overrides'],
    }


def interfaces(
    base: str, stored: storage.StoredHost
) -> list[InterfaceDocument]:
    """List a live host's loopback, NIC and tap, and then its VLANs."""
    if not stored['alive']:
        return []
    number = stored['number'] & 0xFFFF

    def link(
        index: int, name: str, endpoint: str, addresses: list[str]
    ) -> InterfaceDocument:
        is_loopback = endpoint == 'LOCALHOST'
        high, low = divmod(index, 256)
        mac = bytes([0x52, 0x54, high, *number.to_bytes(2), low])
        link_local = f'fe80:0:0:0:5054:ff:{number:x}:{index:x}'
        return {
            'hostId': stored['id'],
            'name': name,
            'mac': (bytes(6) if is_loopback else mac).hex(':'),
            'mtu': 65536 if is_loopback else 1500,
            'status': 3,
            'type': 'Virtual' if is_loopback else 'Physical',
            'endpoint': endpoint,
            'portType': None,
            'addresses': addresses + ([] if is_loopback else [link_local]),
            'uri': f'{base}/hosts/{stored["id"]}/interfaces/{name}',
        }

    count = stored['interface_count']
    return [
        link(0, 'lo', 'LOCALHOST', ['127.0.0.1', '0:0:0:0:0:0:0:1']),
        link(1, 'eth0', 'DATAPATH', stored['addresses']),
        link(2, f'tap{stored["id"][:11]}', 'TUNTAP', []),
        *(link(i, f'eth0.{i}', 'UNKNOWN', []) for i in range(3, count)),
    ][:count]


def zone(base: str, stored: storage.StoredZone) -> Document:
    uri = f'{base}/tunnel_zones/{stored["id"]}'
    return {**stored, 'uri': uri, 'hosts': f'{uri}/hosts'}


def member(base: str, stored: storage.StoredMember) -> Document:
    zone_uri = f'{base}/tunnel_zones/{stored["tunnelZoneId"]}'
    return {
        **stored,
        'uri': f'{zone_uri}/hosts/{stored["hostId"]}',
        'host': f'{base}/hosts/{stored["hostId"]}',
        'tunnelZone': zone_uri,
    }
