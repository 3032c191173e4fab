# SPDX-License-Identifier: Apache-2.0
"""The options of the servers that schedule onto service agents."""

from oslo_config import cfg

from midonet_ext.conf import types

GROUP = 'service_agents'

OPTS = [
    cfg.Opt(
        'scheduler_driver',
        type=types.Choice(),
        default='capacity',
        help='How to choose among the devices that fit: capacity (the '
        'smallest share in use), least_loaded (the fewest resources) or '
        'chance.',
    ),
    cfg.Opt(
        'failover',
        type=types.Boolean(),
        default=True,
        help='Move resources off an enabled agent that has been silent for '
        'twice agent_down_time.',
    ),
    cfg.Opt(
        'failovers_per_minute',
        type=types.Count(min=1, max=60_000),
        default=120,
        help='The most resources that failover moves in a minute.',
    ),
]


def list_opts() -> list[tuple[str, list[cfg.Opt]]]:
    return [(GROUP, OPTS)]
