# SPDX-License-Identifier: Apache-2.0
"""The ``[midonet]`` options."""

from oslo_config import cfg

from midonet_ext import constants
from midonet_ext.conf import types

GROUP = 'midonet'

_HOUR = 3600
_DAY = 24 * _HOUR

OPTS = [
    cfg.Opt(
        'midonet_uri',
        type=types.Text(),
        help="Base URL of the MidoNet cluster's REST API, such as "
        'https://cluster.example.com:8443/midonet-api. Required.',
    ),
    cfg.Opt(
        'username',
        type=types.Text(),
        help='A user with the admin role in MidoNet. Required.',
    ),
    cfg.StrOpt(
        'password',
        secret=True,
        help="That user's password, read to the end of the line. MidoNet "
        'cannot take one that contains a colon. Required.',
    ),
    cfg.Opt(
        'project_id',
        type=types.Text(),
        help='Name of the project to log in to. Despite its name, the '
        'option takes no UUID. Unset, the cluster chooses.',
    ),
    cfg.Opt(
        'ca_file',
        type=types.Text(),
        help="PEM file of the authorities that may sign the cluster's "
        'certificate. Unset, those of the requests library apply.',
    ),
    cfg.Opt(
        'request_timeout',
        type=types.Seconds(min=1, max=_HOUR),
        default=20,
        help='Seconds that one REST request may take. It must cover the '
        'listing of all hosts.',
    ),
    cfg.Opt(
        'cluster_ip',
        type=types.OptionalHost(),
        help="Address or name of the cluster's topology RPC service. If "
        'set, new and deleted hosts show without waiting for a poll.',
    ),
    cfg.Opt(
        'cluster_port',
        type=types.PortNumber(min=1),
        default=8088,
        help='TCP port of the topology RPC service.',
    ),
    cfg.Opt(
        'poll_interval',
        type=types.Seconds(min=0.1, max=_DAY),
        default=2,
        help='Seconds between two listings of the hosts. The worker waits '
        'longer if it would otherwise poll more than half of the time.',
    ),
    cfg.Opt(
        'tunnel_protocol',
        type=types.Choice(
            choices=[('vxlan', 'VXLAN tunnels.'), ('gre', 'GRE tunnels.')]
        ),
        default='vxlan',
        help='Protocol of the tunnel zone DEFAULT. An existing zone changes '
        'only through "midonet-ext-manage apply-tunnel-protocol".',
    ),
    cfg.Opt(
        'task_delivery',
        type=types.Choice(
            choices=[
                (
                    constants.DELIVERY_REST,
                    "Neutron writes to the cluster's REST API.",
                ),
                (
                    constants.DELIVERY_IMPORTER,
                    "The cluster's importer reads the midonet_tasks table.",
                ),
            ]
        ),
        default=constants.DELIVERY_REST,
        help='How memberships reach the cluster.',
    ),
    cfg.Opt(
        'task_retention',
        type=types.Seconds(min=0, max=3650 * _DAY),
        default=7 * _DAY,
        help='Age in seconds at which a delivered task is deleted.',
    ),
    cfg.Opt(
        'prune_unknown_members',
        type=types.Boolean(),
        default=False,
        help='Remove from the zone the hosts that have no membership in '
        'Neutron. This cuts their tunnels: run "midonet-ext-manage adopt" '
        'first.',
    ),
]


def list_opts() -> list[tuple[str, list[cfg.Opt]]]:
    return [(GROUP, OPTS)]
