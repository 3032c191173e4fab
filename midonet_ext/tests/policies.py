# SPDX-License-Identifier: Apache-2.0
"""Random overlapping policies, and a plain first-match interpreter."""

import ipaddress

from midonet_ext.tests import lab

_PORTS = [1, 22, 23, 24, 80, 81, 1000, 1024, 1040, 50_000, 65_535]


def _address(chance, side, version):
    base = ipaddress.ip_network(lab.NETWORKS[side][version])
    return base[chance.choice([1, 2, 3, 130, 257, 258, 4097])]


def _network(chance, side, version):
    if chance.random() < 0.4:
        return '*'
    address = _address(chance, side, version)
    spare = chance.choice([0, 0, 1, 7, 8, 12, address.max_prefixlen])
    return f'{address}/{address.max_prefixlen - spare}'


def _ports(chance, chance_of_any):
    if chance.random() < chance_of_any:
        return '*'
    if chance.random() < 0.6:
        return str(chance.choice(_PORTS))
    return '{}:{}'.format(*sorted(chance.sample(_PORTS, 2)))


def random_rule(chance):
    version = chance.choice([4, 6])
    protocol = chance.choice(['tcp', 'udp'] * 5 + ['icmp', 'sctp', '*'])
    has_ports = protocol in ('tcp', 'udp')
    fields = [
        chance.choice(['allow', 'allow', 'deny', 'reject']),
        version,
        protocol,
        _network(chance, 'client', version),
        _network(chance, 'server', version),
        _ports(chance, 0.6) if has_ports else '*',
        _ports(chance, 0.2) if has_ports else '*',
    ]
    return ' '.join(map(str, fields))


def random_policy(chance):
    """Rules come in families, so that many share a shape, and a table."""
    policy = []
    for _ in range(chance.choice([0, 3, 20, 60, 150, 400])):
        fields = random_rule(chance).split()
        if policy and chance.random() < 0.6:
            model = chance.choice(policy[: chance.choice([4, 400])]).split()
            fields[1:] = model[1:]
            for place, side in (3, 'client'), (4, 'server'):
                if '/' in model[place]:
                    address = _address(chance, side, int(model[1]))
                    fields[place] = f'{address}/{model[place].split("/")[1]}'
            if model[6].isdigit():
                fields[6] = str(chance.choice(_PORTS))
        policy.append(' '.join(fields))
    return policy


def random_packet(chance):
    version = chance.choice([4, 6])
    return lab.Packet(
        chance.choice(['tcp', 'udp', 'tcp', 'udp', 'icmp']),
        str(_address(chance, 'client', version)),
        str(_address(chance, 'server', version)),
        chance.choice([*_PORTS, 21, 1025]),
        chance.choice([*_PORTS, 21, 1025]),
    )


def first_match(policy, packet):
    place = first_index(policy, packet)
    return 'deny' if place is None else policy[place].split()[0]


def first_index(policy, packet):
    def has_address(network, address):
        return network == '*' or ipaddress.ip_address(
            address
        ) in ipaddress.ip_network(network, strict=False)

    def has_port(ports, port):
        ends = ports.split(':')
        return ports == '*' or int(ends[0]) <= port <= int(ends[-1])

    for place, line in enumerate(policy):
        _, version, protocol, *fields = line.split()
        if (
            int(version) == packet.version
            and protocol in ('*', packet.protocol)
            and all(map(has_port, fields[2:], packet[3:]))
            and all(map(has_address, fields[:2], packet[1:3]))
        ):
            return place
    return None
