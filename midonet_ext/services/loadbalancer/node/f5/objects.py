# SPDX-License-Identifier: Apache-2.0
"""Write a pool as a BIG-IP's objects, and as changes to them. No I/O."""

from collections.abc import Iterable, Iterator, Mapping
import hashlib
import json
import math

from midonet_ext.common import lbaas_fields
from midonet_ext.services.loadbalancer.node import model
from midonet_ext.services.loadbalancer.node.f5 import client
from midonet_ext.services.loadbalancer.node.f5 import nodes as f5_nodes

# Bodies by path, each after those that it refers to.
Objects = dict[str, client.Item]

POOL_PREFIX = 'pool_'

_HIGHEST_RATIO = 100
_MONITORS = {
    lbaas_fields.PING: 'gateway-icmp',
    lbaas_fields.TCP: 'tcp',
    lbaas_fields.HTTP: 'http',
    lbaas_fields.HTTPS: 'https',
}
_PERSISTENCE = {
    lbaas_fields.SOURCE_IP: '/Common/source_addr',
    lbaas_fields.HTTP_COOKIE: '/Common/cookie',
}
_IMMUTABLE_FIELDS = ('name', 'partition', 'address', 'defaultsFrom')


class Names:
    """The names and paths of one pool's objects on the device."""

    def __init__(self, partition: str, pool_id: str) -> None:
        self.partition = partition
        self.pool_name = POOL_PREFIX + pool_id
        self.pool = self.path('ltm/pool', self.pool_name)
        self.members = f'{self.pool}/members'
        self.virtual = self.path('ltm/virtual', f'vip_{pool_id}')
        self.cookie = self.path('ltm/persistence/cookie', f'cookie_{pool_id}')

    def path(self, collection: str, name: str) -> str:
        return client.item_path(collection, self.partition, name)

    def member(self, partition: str, name: str) -> str:
        """Return a member's path. Its partition is that of its node."""
        return client.item_path(self.members, partition, name)

    def monitor(self, kind: str, monitor_id: str) -> str:
        """Return the path of this pool's own copy of a monitor."""
        name = f'{self.pool_name}_{kind}_{monitor_id}'
        return self.path(f'ltm/monitor/{kind}', name)

    def monitors_in(self, rule: str) -> list[str]:
        """Return the paths of our monitors in a pool's ``monitor`` field."""
        prefix = f'/{self.partition}/{self.pool_name}_'
        return [
            self.monitor(*word.removeprefix(prefix).split('_', 1))
            for word in rule.split()
            if word.startswith(prefix)
        ]


def render(pool: model.Pool, names: Names, nodes: f5_nodes.Nodes) -> Objects:
    """Return the objects that the device needs for a pool."""
    objects = dict(_monitor(monitor, names) for monitor in pool.monitors)
    is_weighted = len({m.weight for m in pool.members if m.weight}) > 1
    mode = 'ratio-member' if is_weighted else 'round-robin'
    if pool.lb_method == lbaas_fields.LEAST_CONNECTIONS:
        mode = f'{"ratio-" if is_weighted else ""}least-connections-member'
    objects[names.pool] = {
        'loadBalancingMode': mode,
        'monitor': ' and '.join(map(_full_name, objects)) or 'none',
    }
    objects.update(_members(pool, names, nodes))
    if pool.vip:
        objects.update(_virtual(pool, pool.vip, names))
    return {
        path: _add_name_and_digest(path, body)
        for path, body in objects.items()
    }


def changes(
    present: Mapping[str, client.Item], wanted: Objects
) -> list[client.Change]:
    """Return the requests that turn the present objects into those wanted.

    In both, each object must come after those that it refers to.
    """
    found = []
    for path, body in wanted.items():
        if path not in present:
            found.append(client.Change('POST', path.rpartition('/')[0], body))
        elif present[path].get('description') != body['description']:
            update = {
                k: v for k, v in body.items() if k not in _IMMUTABLE_FIELDS
            }
            found.append(client.Change('PATCH', path, update))
    unwanted = [path for path in reversed([*present]) if path not in wanted]
    return found + [client.Change('DELETE', path) for path in unwanted]


def addresses(items: Iterable[client.Item]) -> set[str]:
    """Take any objects, and return the addresses of the members."""
    return {item['address'] for item in items if 'address' in item}


def member_id(item: client.Item) -> str:
    """Return the Neutron id of a member, which starts its description."""
    return str(item.get('description', '')).partition(' ')[0]


def _monitor(monitor: model.Monitor, names: Names) -> tuple[str, client.Item]:
    kind = _MONITORS[monitor.type]
    body: client.Item = {
        'defaultsFrom': f'/Common/{kind.replace("-", "_")}',
        'interval': monitor.delay,
        # The device's timeout is how long a member may go on failing.
        'timeout': monitor.delay * monitor.max_retries + 1,
    }
    if monitor.is_http:
        codes = map(str, lbaas_fields.status_codes(monitor.expected_codes))
        request = f'{monitor.http_method} {monitor.url_path} HTTP/1.0'
        body['send'] = rf'{request}\r\n\r\n'
        body['recv'] = f'^HTTP/1[.][01] ({"|".join(codes)})'
    return names.monitor(kind, monitor.id), body


def _members(
    pool: model.Pool, names: Names, nodes: f5_nodes.Nodes
) -> Iterator[tuple[str, client.Item]]:
    heaviest = max([_HIGHEST_RATIO, *(m.weight for m in pool.members)])
    for member in pool.members:
        node = nodes.get(member.address)
        name = _address_and_port(node.name, member.protocol_port)
        ratio = math.ceil(member.weight * _HIGHEST_RATIO / heaviest)
        is_enabled = member.weight and pool.admin_state_up
        yield (
            names.member(node.partition, name),
            {
                'description': member.id,
                'address': member.address,
                'ratio': max(ratio, 1),
                'session': 'user-enabled' if is_enabled else 'user-disabled',
                'state': 'user-up' if pool.admin_state_up else 'user-down',
            },
        )


def _virtual(
    pool: model.Pool, vip: model.Vip, names: Names
) -> Iterator[tuple[str, client.Item]]:
    persistence = _PERSISTENCE.get(vip.persistence or '')
    if vip.persistence == lbaas_fields.APP_COOKIE:
        persistence = _full_name(names.cookie)
        yield (
            names.cookie,
            {
                'defaultsFrom': '/Common/cookie',
                'method': 'hash',
                'cookieName': vip.cookie_name,
            },
        )
    elif not persistence and pool.lb_method == lbaas_fields.SOURCE_IP:
        persistence = _PERSISTENCE[lbaas_fields.SOURCE_IP]
    profiles = (
        ['tcp', 'http'] if pool.protocol == lbaas_fields.HTTP else ['fastL4']
    )
    destination = _address_and_port(vip.address, vip.protocol_port)
    is_ipv6 = ':' in vip.address
    yield (
        names.virtual,
        {
            'destination': f'/{names.partition}/{destination}',
            'mask': ':'.join(['ffff'] * 8) if is_ipv6 else '255.255.255.255',
            'ipProtocol': 'tcp',
            'pool': _full_name(names.pool),
            'connectionLimit': max(vip.connection_limit, 0),
            'persist': [{'name': persistence}] if persistence else [],
            'profiles': [{'name': f'/Common/{name}'} for name in profiles],
            'sourceAddressTranslation': {'type': 'automap'},
        },
    )


def _add_name_and_digest(path: str, body: client.Item) -> client.Item:
    """Complete a body with its name, and a digest in its description.

    The device spells values in its own way, so ``changes`` compares the
    digests and not the values.
    """
    _, partition, name = _full_name(path).split('/')
    digest = hashlib.sha256(json.dumps(body).encode()).hexdigest()[:16]
    description = f'{body.get("description", "openstack")} {digest}'
    named = {'name': name, 'partition': partition}
    return {**named, **body, 'description': description}


def _full_name(path: str) -> str:
    return path.rpartition('/')[2].replace('~', '/')


def _address_and_port(address: str, port: int) -> str:
    return f'{address}.{port}' if ':' in address else f'{address}:{port}'
