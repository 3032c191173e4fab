# SPDX-License-Identifier: Apache-2.0
"""MidoNet networks made through the API, and what the cluster makes of them.

The comparisons here share no code with the driver.
"""

import ipaddress
import itertools

from midonet_ext import constants
from midonet_ext.overlay import backlog
from midonet_ext.tests import balancers
from midonet_ext.tests import routing
from midonet_ext.tests import support

GROUPS = '/security-groups'
RULES = '/security-group-rules'
OBJECTS = '/midonet_objects'
UNLIMITED = {
    f'quota_{resource}': -1
    for resource in (
        'network',
        'subnet',
        'port',
        'security_group',
        'security_group_rule',
        'router',
        'floatingip',
    )
}
# One leads through a gateway, and one through an interface.
ROUTES = [
    {'destination': '172.16.0.0/24', 'nexthop': '203.0.113.254'},
    {'destination': '172.16.1.0/24', 'nexthop': '10.0.0.254'},
]
# Routers then go to L3 agents, unless they have MidoNet's flavor.
NOT_THE_DEFAULT = {'service_provider': constants.ROUTER_PROVIDER_LINE}
AGENT_PROVIDER = (
    'neutron.services.l3_router.service_providers.single_node.SingleNodeDriver'
)

# By Neutron's default policy, only a service may set a binding's profile.
SERVICE = {
    'X-User-Id': 'admin',
    'X-Project-Id': 'admin',
    'X-Roles': 'admin,service',
}

_PROTOCOLS = {
    '1': 'icmp',
    '6': 'tcp',
    '17': 'udp',
    '58': 'icmpv6',
    'ipv6-icmp': 'icmpv6',
}
_NUMBERS = itertools.count(1)


class Api(balancers.Api):
    def create(self, path, **body):
        """Neutron picks addresses at random, so keep it off the tests' own."""
        if body.get('cidr', '').endswith('.0/24'):
            prefix = body['cidr'].removesuffix('0/24')
            pool = {'start': f'{prefix}100', 'end': f'{prefix}199'}
            body.setdefault('allocation_pools', [pool])
        return super().create(path, **body)

    def send(self, method, path, body, headers=None):
        """Send any change. The body of a router's action has no wrapper."""
        is_plain = body is None or path.endswith('_interface')
        request = self.cloud.request if is_plain else self.request
        return request(method, path, body, headers=headers)

    def host(self, name=None):
        """Add and admit a host, and return it as the API shows it."""
        number = next(_NUMBERS)
        address = f'198.18.{number // 250}.{number % 250 + 1}'
        (host_id,) = self.cloud.add_hosts(
            {'name': name or f'compute-{number}', 'addresses': [address]}
        )
        assert self.cloud.admit(host_id, address).ok
        self.cloud.wait_for(host_id)
        return self.show('/midonet_hosts', host_id)

    def port(self, network, host=None, **body):
        """With a host, the port is an instance's."""
        if host:
            body = {
                'binding:host_id': host,
                'device_owner': 'compute:nova',
                'device_id': support.new_id(),
                **body,
            }
        return self.create('/ports', network_id=network, **body)['id']

    def edge_port(self, uplink, host, name):
        body = {'network_id': uplink, **edge_binding(host, name)}
        reply = self.request('POST', '/ports', body, headers=SERVICE)
        return self._result(reply)['id']

    def security_group(self, **body):
        return self.create(GROUPS, name='web', **body)['id']

    def allow(self, group, **body):
        body = {'direction': 'ingress', 'security_group_id': group, **body}
        return self.create(RULES, **body)['id']

    def flavor(self, driver):
        flavor = self.create('/flavors', service_type='L3_ROUTER_NAT')['id']
        profile = self.create('/service_profiles', driver=driver)['id']
        body = {'service_profile': {'id': profile}}
        self.cloud.call('POST', f'/flavors/{flavor}/service_profiles', body)
        return flavor

    def public_network(self, *cidrs):
        cidrs = cidrs or ['203.0.113.0/24']
        return self.network(*cidrs, **{'router:external': True})[0]

    def router(self, public=None, *subnets, **body):
        if public:
            body.setdefault('external_gateway_info', {'network_id': public})
        router = self.create('/routers', **body)['id']
        for subnet in subnets:
            self.attach(router, subnet)
        return router

    def router_ports(self, router, kind='interface'):
        owner = f'network:router_{kind}'
        return self.all('/ports', device_id=router, device_owner=owner)

    def change_router(self, router, action, **body):
        return self.cloud.request('PUT', f'/routers/{router}/{action}', body)

    def floating_ip(self, public, port=None, **body):
        body = {'floating_network_id': public, 'port_id': port, **body}
        return self.create('/floatingips', **body)['id']

    def wait_for_status(self, path, resource_id, status='ACTIVE'):
        return self.wait({'id': resource_id}, status, path)

    def all(self, path, **query):
        name = path.removeprefix('/').replace('-', '_')
        return self.cloud.call('GET', path, **query)[name]

    def delete(self, path, resource_id):
        self.cloud.call('DELETE', f'{path}/{resource_id}')

    def wait_for_port(self, port, status='ACTIVE'):
        self.wait({'id': port}, status, '/ports')

    def wait_for_object(self, object_id, **fields):
        """Wait until each of these fields holds the given text."""

        def has_them():
            found = self.all(OBJECTS, id=object_id)
            assert found, object_id
            for field, part in fields.items():
                assert part in (found[0][field] or ''), found
            return found[0]

        return support.eventually(has_them, 120)

    def backlog(self):
        with self.cloud.engine.connect() as connection:
            return backlog.read(connection)

    def delivered(self, timeout=120):
        """Wait until no change is on its way, and return the topology."""
        support.eventually(lambda: not self.backlog().size, timeout)
        return self.cloud.midonet.topology()

    def check_cluster(self, inherited=()):
        """Wait until the cluster holds what Neutron does, and nothing else.

        Unused groups and floating IPs' ports count only if ``inherited``.
        """
        support.eventually(lambda: self.check_delivery(inherited) or True, 120)

    def check_delivery(self, inherited=()):
        """Compare once, so that no audit makes up for a missing mark."""
        found = _effects(self.delivered())
        for name, expected in self._expected(inherited).items():
            assert found[name] == expected, (
                f'{name}: only the cluster has '
                f'{_lines(found[name]) - _lines(expected)}, and only Neutron '
                f'{_lines(expected) - _lines(found[name])}'
            )

    def clear_floating_ips(self):
        for each in self.all('/floatingips'):
            self.delete('/floatingips', each['id'])

    def clear_routers(self):
        for router in self.all('/routers'):
            self.update('/routers', router['id'], routes=[])
            for port in self.router_ports(router['id']):
                self.change_router(
                    router['id'], 'remove_router_interface', port_id=port['id']
                )
            self.delete('/routers', router['id'])

    def clear(self):
        self.clear_floating_ips()
        self.clear_routers()
        for port in self.all('/ports'):
            self.delete('/ports', port['id'])
        for path in '/networks', GROUPS:
            for each in self.all(path):
                if each['name'] != 'default':
                    self.delete(path, each['id'])

    def _expected(self, inherited):
        kinds = {'provider:network_type': ['midonet', 'uplink']}
        networks = self.all('/networks', **kinds)
        bridges = {
            n['id']: n['admin_state_up']
            for n in networks
            if n['provider:network_type'] == 'midonet'
        }
        ids = {network['id'] for network in networks}
        subnets = [s for s in self.all('/subnets') if s['network_id'] in ids]
        routers = routing.Routing(self, ids, subnets)
        ports = routers.ports_in_cluster(inherited)
        built = [
            p
            for p in ports
            if p['network_id'] in bridges
            and p['device_owner'] != 'network:floatingip'
        ]
        static = [
            p
            for p in built
            if p['device_owner'] != 'network:dhcp' or not p['fixed_ips']
        ]
        filtered = [p for p in static if p['id'] not in routers.linked]
        # MidoNet must not take another service's port for its own router's.
        for port in ports:
            if port['device_owner'].startswith('network:') and not (
                port['id'] in routers.linked or port['id'] in inherited
            ):
                port['device_id'] = ''
        used = {g for port in routers.ports for g in port['security_groups']}
        used |= {g['id'] for g in self.all(GROUPS) if g['id'] in inherited}
        rules = [r for r in self.all(RULES) if r['security_group_id'] in used]
        hosts = {host['host']: host['id'] for host in self.cloud.hosts()}
        return {
            **_documents(networks, subnets, ports, rules),
            **routers.effects(),
            'groups': used | {r['remote_group_id'] for r in rules} - {None},
            'bridges': bridges,
            # MidoNet makes an entry for one address of each port.
            'arp': routers.arp_entries()
            | {
                (p['network_id'], address, p['mac_address'])
                for p in static
                for address in _ipv4_addresses(p)[:1]
            },
            'macs': {(p['mac_address'], p['id']) for p in static},
            'filters': {
                p['id']: (p['port_security_enabled'], {*p['security_groups']})
                for p in filtered
            },
            'bindings': {
                (hosts[p['binding:host_id']], f'tap{p["id"][:11]}', p['id'])
                for p in filtered
                # A crash of the API can leave a port that has a host unbound.
                if p['binding:host_id'] in hosts
                and p['binding:vif_type'] != 'binding_failed'
            }
            | {
                (
                    hosts[p['binding:host_id']],
                    p['binding:profile']['interface_name'],
                    None,
                )
                for p in ports
                if p['id'] in routers.linked and p['network_id'] not in bridges
            },
        }


def edge_binding(host, name):
    profile = {'interface_name': name}
    return {'binding:host_id': host, 'binding:profile': profile}


def permissions(ports, rules, floating_ips=(), routers=()):
    """Return all that these ports may do, and where packets may be sent.

    They are documents of Neutron's API, or of the cluster's.
    """
    members = {}
    for port in ports:
        for group in port['security_groups']:
            members.setdefault(group, set()).update(
                ip['ip_address'] for ip in port['fixed_ips']
            )
    found = {
        (
            each['floating_ip_address'],
            each['port_id'],
            each['fixed_ip_address'],
        )
        for each in floating_ips
        if each['port_id']
    }
    for router in routers:
        routes = routing.route_set(router.get('routes') or ())
        found |= {(router['id'], *route) for route in routes}
    for port in ports:
        if not port['admin_state_up']:
            continue
        if not port['port_security_enabled']:
            found.add((port['id'], 'everything'))
        found |= {(port['id'], 'sends from', *s) for s in _sources(port)}
        for rule in rules:
            if rule['security_group_id'] in port['security_groups']:
                remote = rule['remote_group_id']
                peers = members.get(remote, ()) if remote else ['its prefix']
                found |= {(port['id'], rule['id'], peer) for peer in peers}
    return found


def _ipv4_addresses(port):
    addresses = (each['ip_address'] for each in port['fixed_ips'])
    return sorted(address for address in addresses if '.' in address)


def _lines(values):
    return set(
        map(str, values.items() if isinstance(values, dict) else values)
    )


def _sources(port):
    own = {(ip['ip_address'], port['mac_address']) for ip in port['fixed_ips']}
    pairs = {
        (pair['ip_address'], pair['mac_address'])
        for pair in port['allowed_address_pairs']
    }
    return {(str(ipaddress.ip_network(ip)), mac) for ip, mac in own | pairs}


def _documents(networks, subnets, ports, rules):
    def pick(documents, *fields):
        return {d['id']: [d[field] for field in fields] for d in documents}

    return {
        'networks': pick(networks, 'name', 'tenant_id'),
        'subnets': pick(
            subnets,
            'network_id',
            'cidr',
            'gateway_ip',
            'enable_dhcp',
            'dns_nameservers',
            'host_routes',
        ),
        'ports': pick(ports, 'network_id', 'admin_state_up', 'device_id'),
        'sources': {port['id']: _sources(port) for port in ports},
        'rules': pick(
            rules,
            'security_group_id',
            'direction',
            'port_range_min',
            'port_range_max',
            'remote_ip_prefix',
            'remote_group_id',
        ),
        'protocols': {
            rule['id']: (
                rule['ethertype'].lower(),
                _PROTOCOLS.get(rule['protocol'], rule['protocol']),
            )
            for rule in rules
        },
    }


def _effects(topology):
    kinds = 'networks', 'subnets', 'ports', 'security_group_rules'
    return {
        **_documents(*(topology[kind].values() for kind in kinds)),
        'groups': set(topology['security_groups']),
        'bridges': {
            key: bridge['admin_state_up']
            for key, bridge in topology['bridges'].items()
        },
        'arp': {
            (network, *entry)
            for network, table in topology['arp'].items()
            for entry in table.items()
        },
        'macs': {
            entry
            for table in topology['mac_tables'].values()
            for entry in table.items()
        },
        'filters': {
            key: (chains['enabled'], set(chains['security_groups']))
            for key, chains in topology['filters'].items()
        },
        # An edge router's binding is not under the id of Neutron's port.
        'bindings': {
            (
                b['hostId'],
                b['interfaceName'],
                key if key in topology['ports'] else None,
            )
            for key, b in topology['bindings'].items()
        },
        'routers': {
            key: {
                **router,
                'extra_routes': routing.route_set(router['extra_routes']),
            }
            for key, router in topology['virtual_routers'].items()
        },
        'floating_ips': set(topology['floating_ips']),
        'nat': topology['nat'],
    }
