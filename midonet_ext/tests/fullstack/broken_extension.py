# SPDX-License-Identifier: Apache-2.0
"""An extension that raises or hangs, as a file in its state_path says."""

import pathlib
import time

from neutron_lib.agent import l3_extension
from oslo_config import cfg
from oslo_log import log as logging

LOG = logging.getLogger(__name__)


class Broken(l3_extension.L3AgentExtension):
    def initialize(self, connection, driver_type):
        self._mode = pathlib.Path(cfg.CONF.config_file[0]).with_name('broken')

    def _misbehave(self, hook, router_id):
        while (mode := self._mode.read_text()) == 'hang':
            time.sleep(0.1)
        if mode == 'raise':
            raise RuntimeError('out of order')
        LOG.info('Mended: %s %s', hook, router_id)

    def add_router(self, context, data):
        self._misbehave('add', data['id'])

    def update_router(self, context, data):
        self._misbehave('update', data['id'])

    def delete_router(self, context, data):
        self._misbehave('delete', data['id'])

    def ha_state_change(self, context, data):
        self._misbehave(data['state'], data['router_id'])

    def update_network(self, context, data):
        pass
