# SPDX-License-Identifier: Apache-2.0
"""The options of the load balancer plugin, and of its agent's drivers."""

from oslo_config import cfg

from midonet_ext.conf import agent
from midonet_ext.conf import types

GROUP = 'lbaas'
HAPROXY_GROUP = 'haproxy'
F5_GROUP = 'f5'

_MOST_POOLS = 100_000

OPTS = [
    cfg.Opt(
        'providers',
        type=types.Names(),
        default=['haproxy', 'f5'],
        help='The drivers that a pool may name as its provider. The first '
        'is the default.',
    ),
    cfg.Opt(
        'isolated_providers',
        type=types.Names(),
        default=['haproxy'],
        help="The providers that send a pool's traffic through its VIP's "
        'port, and so reach no further than its project can. With any other, '
        "members and VIPs may only have addresses that the pool's project "
        'may use.',
    ),
]

QUOTA_OPTS = [
    cfg.Opt(
        f'quota_{name}',
        type=types.Count(),
        default=default,
        help=f'Load balancer {name.replace("_", " ")}s for each project. '
        'A negative number is no limit.',
    )
    for name, default in {
        'pool': 10,
        'vip': 10,
        'member': -1,
        'health_monitor': -1,
    }.items()
]

HAPROXY_OPTS = [
    cfg.Opt(
        'capacity',
        type=types.Count(min=0, max=_MOST_POOLS),
        default=500,
        help='The most pools that this node takes.',
    ),
    cfg.Opt(
        'user',
        type=types.Text(),
        default='nobody',
        help='The user that haproxy runs as.',
    ),
    cfg.Opt(
        'threads',
        type=types.Count(min=1, max=64),
        default=4,
        help='Threads for each pool, up to one for each CPU.',
    ),
    cfg.Opt(
        'max_connections',
        type=types.Count(min=1, max=1_000_000),
        default=10_000,
        help='The most open connections for each pool, whatever its VIP '
        'allows.',
    ),
]

F5_OPTS = [
    cfg.Opt(
        'devices',
        type=types.Names(),
        default=[],
        help='Names of BIG-IP devices. Each has a section [f5:NAME].',
    ),
]

F5_DEVICE_OPTS = [
    cfg.Opt(
        'url',
        type=types.Text(),
        help='Such as https://bigip1.example.com. Required.',
    ),
    cfg.Opt('username', type=types.Text(), help='Required.'),
    cfg.StrOpt(
        'password',
        secret=True,
        help='Read to the end of the line. Required.',
    ),
    cfg.Opt(
        'ca_file',
        type=types.Text(),
        help="PEM file of the authorities that may sign the device's "
        'certificate. Unset, those of the requests library apply.',
    ),
    cfg.Opt(
        'capacity',
        type=types.Count(min=0, max=_MOST_POOLS),
        default=100,
        help='The most pools that this device takes.',
    ),
    cfg.Opt(
        'partition',
        type=types.Text(),
        help='The partition that this agent owns, and shares with no other. '
        "Unset, it is openstack_ and the agent's host name.",
    ),
    cfg.Opt(
        'request_timeout',
        type=types.Seconds(min=1, max=3600),
        default=20,
        help='Seconds that one request may take.',
    ),
]


def list_opts() -> list[tuple[str, list[cfg.Opt]]]:
    return [(GROUP, OPTS), ('quotas', QUOTA_OPTS)]


def list_agent_opts() -> list[tuple[str | None, list[cfg.Opt]]]:
    return [
        (None, agent.SERVICE_OPTS),
        (HAPROXY_GROUP, HAPROXY_OPTS),
        (F5_GROUP, F5_OPTS),
        (f'{F5_GROUP}:name', F5_DEVICE_OPTS),
    ]
