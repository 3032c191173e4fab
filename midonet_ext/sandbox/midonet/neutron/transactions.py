# SPDX-License-Identifier: Apache-2.0
"""Makes each write of a Neutron object or a binding all or nothing."""

from collections.abc import Callable, Iterable

from midonet_ext.sandbox.midonet import cluster as simulated
from midonet_ext.sandbox.simulation import messages


def wrap_writes(
    cluster: simulated.Cluster, routes: Iterable[messages.Route]
) -> list[messages.Route]:
    """Undo the routes' writes that fail, and announce those that succeed."""
    return [
        (method, path, handler if method == 'GET' else _wrap(cluster, handler))
        for method, path, handler in routes
    ]


def _wrap(
    cluster: simulated.Cluster, handler: Callable[..., messages.Reply]
) -> Callable[..., messages.Reply]:
    def write(request: messages.Request, *ids: str) -> messages.Reply:
        changed_hosts = cluster.neutron.changed_hosts
        changed_hosts.clear()
        with cluster.store.transaction(), cluster.store.undo.atomic():
            reply = handler(request, *ids)
        for host_id in changed_hosts:
            cluster.store.notify_watchers(host_id)
        cluster.writes.add(request)
        return reply

    return write
