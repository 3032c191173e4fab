# SPDX-License-Identifier: Apache-2.0
"""Neutron's own options that a node's agent needs, for the agents' samples."""

from collections.abc import Iterable

from neutron.conf.agent import common
from neutron.conf.agent import ovsdb_api
from neutron.conf.plugins.ml2.drivers import ovs_conf
from oslo_config import cfg


def list_opts() -> list[tuple[str | None, list[cfg.Opt]]]:
    """List those for plugging ports, becoming root and reporting a zone."""
    return [
        (None, [*common.INTERFACE_DRIVER_OPTS, *common.INTERFACE_OPTS]),
        ('agent', _pick(common.ROOT_HELPER_OPTS, 'root_helper')),
        ('agent', common.AVAILABILITY_ZONE_OPTS),
        (
            'ovs',
            _pick(ovs_conf.ovs_opts, 'integration_bridge', 'datapath_type'),
        ),
        ('ovs', _pick(ovsdb_api.API_OPTS, 'ovsdb_connection')),
    ]


def _pick(opts: Iterable[cfg.Opt], *names: str) -> list[cfg.Opt]:
    by_name = {opt.name: opt for opt in opts}
    return [by_name[name] for name in names]
