# SPDX-License-Identifier: Apache-2.0
"""The firewall plugin's options."""

from oslo_config import cfg

from midonet_ext.conf import types

GROUP = 'fwaas'

OPTS = [
    cfg.Opt(
        'notification_drivers',
        type=types.Names(),
        default=['message_queue'],
        help='Drivers that are told of each change to a firewall group. '
        'Without message_queue, agents learn of it only when they next '
        'report.',
    ),
]


def list_opts() -> list[tuple[str, list[cfg.Opt]]]:
    return [(GROUP, OPTS)]
