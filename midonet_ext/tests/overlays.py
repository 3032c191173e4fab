# SPDX-License-Identifier: Apache-2.0
"""MidoNet networks made through the API, and what the cluster makes of them.

The comparisons here share no code with the driver.
"""

import ipaddress
import itertools

from midonet_ext.overlay import backlog
from midonet_ext.tests import balancers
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
    )
}

_PROTOCOLS = {'1': 'icmp', '6': 'tcp', '17': 'udp'}
_NUMBERS = itertools.count(1)


class Api(balancers.Api):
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

    def security_group(self, **body):
        return self.create(GROUPS, name='web', **body)['id']

    def allow(self, group, **body):
        body = {'direction': 'ingress', 'security_group_id': group, **body}
        return self.create(RULES, **body)['id']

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

    def check_cluster(self):
        """Wait until the cluster holds what Neutron does, and nothing else."""

        def is_equal():
            found, expected = _effects(self.delivered()), self._expected()
            for name in expected:
                assert found[name] == expected[name], (
                    f'{name}: {found[name]} != {expected[name]}'
                )
            return True

        support.eventually(is_equal, 120)

    def clear(self):
        for port in self.all('/ports'):
            self.delete('/ports', port['id'])
        for path in '/networks', GROUPS:
            for each in self.all(path):
                if each['name'] != 'default':
                    self.delete(path, each['id'])

    def _expected(self):
        networks = self.all(
            '/networks', **{'provider:network_type': 'midonet'}
        )
        ids = {network['id'] for network in networks}
        subnets = [s for s in self.all('/subnets') if s['network_id'] in ids]
        ports = [p for p in self.all('/ports') if p['network_id'] in ids]
        used = {group for port in ports for group in port['security_groups']}
        rules = [r for r in self.all(RULES) if r['security_group_id'] in used]
        hosts = {host['host']: host['id'] for host in self.cloud.hosts()}
        return {
            **_documents(networks, subnets, ports, rules),
            'groups': used | {r['remote_group_id'] for r in rules} - {None},
            'bridges': {n['id']: n['admin_state_up'] for n in networks},
            # MidoNet makes an entry for one address of each port.
            'arp': {
                (p['network_id'], address, p['mac_address'])
                for p in ports
                for address in sorted(i['ip_address'] for i in p['fixed_ips'])[
                    :1
                ]
            },
            'macs': {(p['mac_address'], p['id']) for p in ports},
            'filters': {
                p['id']: (p['port_security_enabled'], {*p['security_groups']})
                for p in ports
            },
            'bindings': {
                p['id']: (hosts[p['binding:host_id']], f'tap{p["id"][:11]}')
                for p in ports
                # A crash of the API can leave a port that has a host unbound.
                if p['binding:host_id'] in hosts
                and p['binding:vif_type'] != 'binding_failed'
            },
        }


def permissions(ports, rules):
    """Return all that these ports may do under these rules.

    They are documents of Neutron's API, or of the cluster's.
    """
    members = {}
    for port in ports:
        for group in port['security_groups']:
            members.setdefault(group, set()).update(
                ip['ip_address'] for ip in port['fixed_ips']
            )
    found = set()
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
        'bindings': {
            key: (binding['hostId'], binding['interfaceName'])
            for key, binding in topology['bindings'].items()
        },
    }
