# SPDX-License-Identifier: Apache-2.0
"""Random changes of networks and routers, with crashes and lost replies.

Afterwards the cluster must equal Neutron. Its writes are then replayed, and
after none of them may it allow what Neutron had not allowed by then.
"""

import contextlib
import time

import pytest
import requests

from midonet_ext.tests import clouds
from midonet_ext.tests import faults
from midonet_ext.tests import interruptions
from midonet_ext.tests import overlays
from midonet_ext.tests import support
from midonet_ext.tests.overlays import GROUPS
from midonet_ext.tests.overlays import RULES

WRITES = '^(POST|PUT|DELETE) /(neutron|hosts)/'
READS = '^GET /(neutron|ports)/'

pytestmark = pytest.mark.timeout(900 + 30 * faults.COUNT)


def permissions(ports, *others):
    """A router's port has no filter, so it tells nothing here."""
    filtered = [
        p for p in ports if not p['device_owner'].startswith('network:')
    ]
    return overlays.permissions(filtered, *others)


class Project(faults.Client):
    """Changes its own objects, and notes when Neutron first allowed what."""

    paths = '/networks', '/subnets', '/ports', GROUPS, RULES

    def __init__(self, cloud, number, hosts):
        super().__init__(cloud, number)
        self.api = overlays.Api(cloud)
        self.id, self.hosts = f'project-{number}', hosts
        self.allowed_since = {}
        self.has = {}
        self.look(0)

    def look(self, changed_at):
        for path in self.paths:
            reply = self.insist(
                self.cloud.request, 'GET', path, project_id=self.id
            )
            (self.has[path],) = reply.json().values()
        # Routers' and floating IPs' ports are changed through their owners.
        self.has['/ports'] = [
            p for p in self.has['/ports'] if not p['device_owner']
        ]
        paths = '/ports', RULES, '/floatingips', '/routers'
        for each in permissions(*(self.has.get(path, ()) for path in paths)):
            self.allowed_since.setdefault(each, changed_at)

    def change(self):
        """Neutron may refuse the change, as for an address that is in use."""
        started_at = time.time()
        method, path, body = self.choose()
        if method == 'POST':
            body['project_id'] = self.id
        if faults.COUNT and self.random.random() < 0.2:
            # A killed server seldom stops between two commits of a request.
            headers = interruptions.after(self.random.randint(1, 4))
            with contextlib.suppress(requests.RequestException):
                self.api.send(method, path, body, headers)
        else:
            self.insist(self.api.send, method, path, body)
        self.look(started_at)

    def choose(self):
        chance = self.random
        makers = {
            '/networks': (2, dict),
            '/subnets': (2, self.new_subnet),
            GROUPS: (4, lambda: {'name': 'web'}),
            '/ports': (5, self.new_port),
            RULES: (20, self.new_rule),
        }
        missing = (path for path in makers if not self.has[path])
        path = (
            next(missing, None)
            or chance.choices(list(makers), [1, 1, 2, 14, 8]).pop()
        )
        most, make = makers[path]
        if chance.random() * most >= len(self.has[path]):
            return 'POST', path, make()
        item = f'{path}/{self.pick(path)}'
        if path == '/ports' and chance.random() < 0.8:
            return 'PUT', item, self.port_change()
        return 'DELETE', item, None

    def pick(self, path):
        return self.random.choice(self.has[path])['id']

    def some_groups(self):
        return list({self.pick(GROUPS) for _ in range(2)})

    def address(self):
        return f'10.0.{self.random.randrange(2)}.{self.random.randint(2, 7)}'

    def new_subnet(self):
        return {
            'network_id': self.pick('/networks'),
            'cidr': f'10.0.{self.random.randrange(2)}.0/28',
            'ip_version': 4,
        }

    def new_port(self):
        return {
            'network_id': self.random.choice(self.has['/subnets'])[
                'network_id'
            ],
            'security_groups': self.some_groups(),
            'binding:host_id': self.random.choice(self.hosts),
        }

    def new_rule(self):
        number = self.random.randint(1, 999)
        return {
            'security_group_id': self.pick(GROUPS),
            'direction': 'ingress',
            'protocol': 'tcp',
            'port_range_min': number,
            'port_range_max': number,
            'remote_group_id': self.random.choice([None, self.pick(GROUPS)]),
        }

    def port_change(self):
        chance = self.random
        secured = {'port_security_enabled': True}
        mac = f'fa:16:3e:00:00:0{chance.randrange(4)}'
        return chance.choice(
            [
                *[{**secured, 'security_groups': self.some_groups()}] * 4,
                {
                    'port_security_enabled': False,
                    'security_groups': [],
                    'allowed_address_pairs': [],
                },
                {'fixed_ips': [{'ip_address': self.address()}]},
                {'allowed_address_pairs': [{'ip_address': self.address()}]},
                {'admin_state_up': chance.random() < 0.7},
                {'binding:host_id': chance.choice([*self.hosts, ''])},
                {'mac_address': mac},
            ]
        )


class RoutingProject(Project):
    """Also changes routers and floating IPs, around its ports."""

    paths = (*Project.paths, '/routers', '/floatingips')

    def __init__(self, cloud, number, hosts, public):
        self.public = public
        api = overlays.Api(cloud)
        owner = {'project_id': f'project-{number}'}
        network = api.create('/networks', **owner)['id']
        subnet = api.create(
            '/subnets',
            network_id=network,
            cidr='10.0.0.0/28',
            ip_version=4,
            **owner,
        )
        router = api.router(public, subnet['id'], **owner)
        for _ in range(2):
            api.floating_ip(public, api.port(network, **owner), **owner)
        api.update('/routers', router, routes=[self.route(0, '10.0.0.14')])
        super().__init__(cloud, number, hosts)

    @staticmethod
    def route(number, next_hop):
        return {'destination': f'172.16.{number}.0/24', 'nexthop': next_hop}

    def choose(self):
        chance = self.random
        if chance.random() < 0.3 or not all(map(self.has.get, Project.paths)):
            return super().choose()
        gateway = {'network_id': self.public}
        if chance.random() * 2 >= len(self.has['/routers']) + 0.8:
            return 'POST', '/routers', {'external_gateway_info': gateway}
        if not self.has['/routers']:
            return 'POST', '/routers', {}
        if chance.random() < 0.5:
            return self.floating_ip_change()
        router = f'/routers/{self.pick("/routers")}'
        subnet = {'subnet_id': self.pick('/subnets')}
        hop = chance.choice(['10.0.0.14', '10.0.1.14', '203.0.113.254'])
        address = {'ip_address': f'203.0.113.{chance.randint(2, 9)}'}
        gateways = [
            {},
            {**gateway, 'enable_snat': chance.random() < 0.5},
            {**gateway, 'external_fixed_ips': [address]},
        ]
        routes = [self.route(n, hop) for n in range(chance.randrange(3))]
        return chance.choice(
            [
                *[('PUT', f'{router}/add_router_interface', subnet)] * 2,
                ('PUT', f'{router}/remove_router_interface', subnet),
                *(
                    ('PUT', router, {'external_gateway_info': g})
                    for g in gateways
                ),
                *[('PUT', router, {'routes': routes})] * 2,
                ('DELETE', router, None),
            ]
        )

    def floating_ip_change(self):
        chance, path = self.random, '/floatingips'
        body = {'port_id': chance.choice([None, *[self.pick('/ports')] * 3])}
        if chance.random() * 4 >= len(self.has[path]):
            return 'POST', path, {'floating_network_id': self.public, **body}
        if chance.random() < 0.3:
            return 'DELETE', f'{path}/{self.pick(path)}', None
        return 'PUT', f'{path}/{self.pick(path)}', body


def writes_sent(cloud):
    counts = cloud.midonet.report()['requests']
    return sum(
        count
        for route, count in counts.items()
        if not route.startswith('GET') and 'login' not in route
    )


def hit_writes(cloud, count, *rules):
    """Set faults, and wait for that many writes, whether they match or not."""
    cloud.midonet.set_faults(*rules)
    goal = writes_sent(cloud) + count
    support.eventually(lambda: writes_sent(cloud) >= goal, 300)


def lose_replies(cloud, chance):
    times = chance.randint(1, 2)
    action = chance.choice(['drop-reply', 'truncate'])
    hit_writes(cloud, times, {'action': action, 'match': WRITES})
    cloud.midonet.set_faults()


def fail_writes(cloud, chance):
    action = chance.choice([409, 500, 502])
    hit_writes(
        cloud, chance.randint(1, 2), {'action': action, 'match': WRITES}
    )
    cloud.midonet.set_faults()


def fail_one_kind_of_write(cloud, chance):
    """The other writes go on, and must not overtake these unsafely."""
    match = chance.choice(
        [
            *('^DELETE.*_rules/', '^DELETE.*/ports/', '^DELETE.*_ips/'),
            *('^PUT.*/ports/', '^PUT.*/routers/', '^POST'),
        ]
    )
    hit_writes(cloud, chance.randint(1, 4), {'action': 500, 'match': match})
    cloud.midonet.set_faults()


def lose_a_reply_and_fail_reads(cloud, chance):
    hit_writes(
        cloud,
        1,
        {'action': 'drop-reply', 'match': WRITES},
        {'action': 503, 'match': READS, 'times': chance.randint(1, 4)},
    )
    cloud.midonet.set_faults()


def take_the_cluster_away(cloud, chance):
    cloud.midonet.set_faults({'action': 503})
    time.sleep(chance.uniform(0.5, 3))
    cloud.midonet.set_faults()


def kill_the_worker_during_a_write(cloud, chance):
    hit_writes(cloud, 1, {'action': 'hang', 'match': WRITES})
    worker = cloud.active_worker('overlay')
    worker.kill()
    cloud.midonet.set_faults()
    support.eventually(lambda: cloud.active_worker('overlay') != worker)


def kill_the_worker_at_any_time(cloud, chance):
    worker = cloud.active_worker('overlay')
    faults.restart(cloud, cloud.workers('overlay')[worker])
    cloud.active_worker('overlay')


KINDS = [
    faults.Fault(lose_replies, 'midonet', 36),
    faults.Fault(fail_writes, 'midonet', 18),
    faults.Fault(fail_one_kind_of_write, 'midonet', 18),
    faults.Fault(lose_a_reply_and_fail_reads, 'midonet', 18),
    faults.Fault(take_the_cluster_away, 'midonet', 5),
    faults.Fault(kill_the_worker_during_a_write, 'midonet', 1),
    faults.Fault(kill_the_worker_at_any_time, 'midonet', 1),
    faults.Fault(faults.kill_an_api_worker, 'api', 1),
    faults.Fault(faults.kill_mariadb, 'database', 1),
]


def free_floating_ips_without_gateway(api):
    """Neutron accepts these if a crash has left a gateway's port behind."""
    for router in api.all('/routers'):
        if not router['external_gateway_info']:
            for each in api.all('/floatingips', router_id=router['id']):
                api.update('/floatingips', each['id'], port_id=None)


def replay(history, unfiltered):
    """Yield each write, and all that the cluster allowed after it."""
    kinds = 'ports', 'security_group_rules', 'floating_ips', 'routers'
    held = {kind: {} for kind in kinds}
    for write in history:
        _, api, collection, *rest = write['path'].split('/')
        if api == 'neutron' and collection in held and len(rest) < 2:
            if write['method'] == 'DELETE':
                held[collection].pop(rest[0], None)
            elif write['body']['id'] not in unfiltered:
                held[collection][write['body']['id']] = write['body']
            yield write, permissions(*map(dict.values, held.values()))


def test_the_cluster_ends_equal_to_neutron_and_never_allowed_more(tmp_path):
    with clouds.running(
        tmp_path,
        {'poll_interval': '0.5'},
        settings={
            'DEFAULT': {
                'service_plugins': f'midonet_router,{interruptions.PLUGIN}'
            },
            'quotas': overlays.UNLIMITED,
        },
        database='mariadb',
        api_workers=4 if faults.COUNT else 2,
        sync_workers=2,
        overlay=True,
    ) as cloud:
        api = overlays.Api(cloud)
        hosts = [api.host()['host'] for _ in range(2)]
        cloud.midonet.record_history(True)
        public = api.public_network()
        projects = [
            Project(cloud, 0, hosts),
            *(RoutingProject(cloud, n, hosts, public) for n in (1, 2)),
        ]

        faults.run(cloud, projects, KINDS)

        free_floating_ips_without_gateway(api)
        api.check_cluster()
        for port in api.all('/ports', admin_state_up=True):
            if port['binding:vif_type'] == 'tap':
                api.wait_for_port(port['id'])
        for router in api.all('/routers'):
            api.wait_for_status('/routers', router['id'])
        for each in api.all('/floatingips'):
            status = 'ACTIVE' if each['port_id'] else 'DOWN'
            api.wait_for_status('/floatingips', each['id'], status)
        # After a crash, a router's port can outlive its router. The cluster
        # then has it as an ordinary port, and Neutron still trusts it.
        unfiltered = {p['id'] for p in api.all('/ports') if p['device_owner']}
        history = cloud.midonet.history()
        faults.check_workers_logs(cloud)

    print(f'{len(history)} writes reached the cluster')
    allowed_since = {
        k: v for p in projects for k, v in p.allowed_since.items()
    }
    ever_allowed = set()
    for write, allowed in replay(history, unfiltered):
        ever_allowed |= allowed
        never = float('inf')
        assert [
            each
            for each in allowed
            if allowed_since.get(each, never) > write['time']
        ] == [], write
    assert ever_allowed
