# SPDX-License-Identifier: Apache-2.0
"""The base of our core plugin mixins, which owns the sync worker."""

import dataclasses
from typing import Any

from neutron_lib import worker as n_worker
from oslo_config import cfg

from midonet_ext import constants
from midonet_ext.cluster import rest
from midonet_ext.common import http
from midonet_ext.common import http_errors
from midonet_ext.common import startup
from midonet_ext.conf import settings
from midonet_ext.runtime import handover
from midonet_ext.runtime import worker


class ClusterProbe:
    """A check that returns why this server cannot use the cluster, or None."""

    def __init__(self, endpoint: http.RestEndpoint) -> None:
        timeout = min(endpoint.timeout, handover.PROBE_TIMEOUT)
        self._cluster = rest.RestClient(
            dataclasses.replace(endpoint, timeout=timeout)
        )

    def __call__(self) -> str | None:
        try:
            self._cluster.zones()
        except http_errors.RemoteError as error:
            return str(error)
        return None


class SyncMixin:
    """Loads the ``[midonet]`` options, and gives the plugin its sync worker.

    A subclass adds its jobs to ``_sync_worker`` in its constructor.
    """

    def __init_subclass__(cls, **kwargs: object) -> None:
        # Neutron looks these flags up under the name of the plugin's own
        # class. A subclass that forgot them would page every resource in
        # memory, and list no MidoNet agent.
        super().__init_subclass__(**kwargs)
        for feature in 'bulk', 'pagination', 'sorting':
            flag = f'_{cls.__name__}__native_{feature}_support'
            if not hasattr(cls, flag):
                setattr(cls, flag, True)

    def __init__(self) -> None:
        self.midonet_settings = settings.load(cfg.CONF)
        super().__init__()
        startup.prepare_server()
        self._sync_worker = worker.LeasedWorker(
            constants.SYNC_LEASE,
            own_process=True,
            probe=ClusterProbe(self.midonet_settings.endpoint),
        )

    def get_workers(self) -> list[n_worker.BaseWorker]:
        plugin: Any = super()
        return [*plugin.get_workers(), self._sync_worker]
