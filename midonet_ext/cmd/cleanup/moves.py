# SPDX-License-Identifier: Apache-2.0
"""Find what a move that was cut short has left: namespaces that are muted."""

import functools

from neutron.agent.linux import ip_lib

from midonet_ext.agent import standby
from midonet_ext.cmd.cleanup import plan as plans


def add_leftovers(plan: plans.Plan) -> None:
    """Neutron's own agent would never unmute a router."""
    folder = standby.marker_folder()
    with plans.attempting(f'read {folder}'):
        if not folder.exists():
            return
        muted = standby.muted_namespaces()
    for namespace in muted:
        remove = functools.partial(_unmute, namespace)
        plan.leftovers.append(plans.Leftover('mute', namespace, remove))
    plan.leftovers.append(plans.Leftover('folder', str(folder), folder.rmdir))


def _unmute(namespace: str) -> None:
    if ip_lib.network_namespace_exists(namespace):
        standby.unmute(namespace)
    standby.forget(namespace)
