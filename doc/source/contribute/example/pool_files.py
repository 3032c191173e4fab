# SPDX-License-Identifier: Apache-2.0
"""A load balancer driver that writes each pool's members to a file."""

import pathlib

from oslo_config import cfg

from midonet_ext.agent.service import driver
from midonet_ext.services.loadbalancer.node import model


class PoolFiles(driver.ServiceDriver):
    @classmethod
    def devices(cls, conf):
        return [driver.Device('disk', capacity=100)]

    def initialize(self, connection, driver_type):
        self.folder = pathlib.Path(cfg.CONF.state_path, 'pool-files')
        self.folder.mkdir(parents=True, exist_ok=True)

    def survey(self, device):
        return {p.name: driver.Observation() for p in self.folder.iterdir()}

    def ensure(self, device, resource):
        pool = model.parse(resource)
        lines = [f'{m.address} {m.protocol_port}\n' for m in pool.members]
        (self.folder / pool.id).write_text(''.join(lines))

    def remove(self, device, resource_id):
        (self.folder / resource_id).unlink(missing_ok=True)
