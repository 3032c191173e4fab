# SPDX-License-Identifier: Apache-2.0
"""The options of an agent that runs extensions."""

from collections.abc import Iterable, Sequence

from oslo_config import cfg

from midonet_ext.conf import sections
from midonet_ext.conf import types

_TIMEOUT = cfg.Opt(
    'extension_timeout',
    type=types.Seconds(min=1, max=3600),
    default=30,
    help='Seconds that the agent waits for one call of an extension. It then '
    'goes on, and reports the extension as hung.',
)

OPTS = [
    cfg.Opt(
        'extension_drivers',
        type=types.Names(),
        default=[],
        # Where Neutron's own option is, and so an easy mistake.
        deprecated_group='agent',
        help='Extensions to load, in the order in which they are called, '
        'such as firewall, port_forwarding, fip_qos and vpnaas. Those in '
        '[agent] extensions follow.',
    ),
    _TIMEOUT,
]

SERVICE_OPTS = [
    cfg.Opt(
        'extension_drivers',
        type=types.Names(),
        default=[],
        deprecated_group='agent',
        help='Drivers to load, such as haproxy and f5. With none, the load '
        'balancer agent loads haproxy.',
    ),
    _TIMEOUT,
    cfg.Opt(
        'survey_interval',
        type=types.Seconds(min=0.1, max=3600),
        default=5,
        help='Seconds between two looks at each device, which bring health '
        'and statistics, and find what has crashed.',
    ),
]


def warn_of_ignored_lines(
    conf: cfg.ConfigOpts, opts: Iterable[cfg.Opt], **others: Sequence[str]
) -> None:
    """Warn of misspelt or misplaced lines for an agent's options.

    ``others`` names further options, each with the sections that may hold it.
    """
    valid_sections = {opt.dest: ['DEFAULT'] for opt in opts}
    # In [ml2] it is the server's option, whose files an agent may share.
    valid_sections['extension_drivers'] += ['agent', 'ml2']
    sections.warn_of_ignored_lines(conf, {**valid_sections, **others})


def list_opts() -> list[tuple[None, list[cfg.Opt]]]:
    return [(None, OPTS)]
